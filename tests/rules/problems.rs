//! Reports of bad input: logged once, counted every time.

use hecs_wait::{Clock, ProblemKind, TimeScale};

use crate::support::*;

fn problems(game: &Game) -> Vec<String> {
    let describe = |it: &hecs_wait::Problem| {
        format!("{:?} at {} x{}", it.kind, call_at(it.location.unwrap()), it.count)
    };
    game.take_problems().iter().map(describe).collect()
}

#[test]
fn t5_an_invalid_dt_counts_as_zero_and_is_reported() {
    let mut game = Game::new();
    game.start(|cx| after(cx.frames(4), "frames still count"));
    game.start(|cx| after(cx.seconds(0.0), "time moved"));
    for dt in [f32::NAN, -0.001, f32::INFINITY, f32::NEG_INFINITY] {
        game.tick(dt);
        game.physics_tick(dt);
    }
    assert_eq!(notes(), ["frames still count"]);
    assert_eq!(game.elapsed(Clock::Real), ms(0));
    assert_eq!(problems(&game), ["InvalidDelta at tick x4", "InvalidDelta at physics_tick x4"]);
}

#[test]
fn t5_an_invalid_scale_or_limit_is_refused_and_reported() {
    let mut game = Game::new();
    game.set_time_scale(0.5);
    game.set_max_delta(ms(100));
    for scale in [f32::NAN, -1.0, f32::INFINITY] {
        game.set_time_scale(scale);
    }
    for limit in [f64::NAN, -1.0] {
        game.set_max_delta(limit);
        game.set_watchdog(limit);
    }
    game.tick(1.0);
    assert_eq!((game.time_scale(), game.elapsed(Clock::Game)), (0.5, ms(50)));
    let expected = [
        "InvalidScale at set_time_scale x3",
        "InvalidLimit at set_max_delta x2",
        "InvalidLimit at set_watchdog x2",
    ];
    assert_eq!(problems(&game), expected);
}

#[test]
fn t5_every_call_that_takes_a_span_reports_nan_at_its_own_call_site() {
    const NAN: f32 = f32::NAN;
    let mut game = Game::new();
    let entity = game.scheduler.spawn_for(&mut game.world, (), NAN);
    let timer = game.timer::<()>(entity, NAN);
    game.restart_with(&timer, NAN);
    drop(game.repeating::<()>(entity, NAN));
    game.start(async |cx| {
        drop((cx.seconds(NAN), cx.seconds_realtime(NAN), cx.timeout(NAN, async {})));
        drop((cx.scale_time(1.0).lasting(NAN), cx.spawn_for((), NAN)));
        cx.until_every(NAN, |_| false).await;
    });
    let calls = "spawn_for timer restart_with repeating seconds seconds_realtime timeout lasting \
                 spawn_for until_every";
    let expected: Vec<_> = calls.split(' ').map(|call| format!("NanSpan at {call} x1")).collect();
    assert_eq!(problems(&game), expected);
}

#[test]
fn t5_a_problem_in_every_frame_is_logged_once_even_if_it_is_taken() {
    let mut game = Game::new();
    game.start(async |cx| {
        loop {
            cx.seconds(f32::NAN).await;
        }
    });
    game.frames(99);
    assert_eq!(problems(&game), ["NanSpan at seconds x100"]);
    assert_eq!(problems(&game), NOTHING);
    game.frames(2);
    let [problem] = game.take_problems().try_into().unwrap();
    let text = format!("a NaN span counts as zero, at {}", problem.location.unwrap());
    assert_eq!(problem.to_string(), format!("{text} (2 times)"));
    assert_eq!(logged(), [format!("WARN: {text}")]);
}

#[test]
fn t5_a_flood_of_different_problems_is_bounded_and_recovers_once_they_are_taken() {
    let mut game = Game::new();
    game.world.spawn_batch([(TimeScale(f32::NAN),); 300]).for_each(drop);
    game.frames(2);
    let flood = game.take_problems();
    assert_eq!((flood.len(), logged().len()), (257, 257));
    assert_eq!((flood[256].kind, flood[256].count), (ProblemKind::TooMany, 300 - 256));

    game.set_time_scale(-1.0);
    assert_eq!(problems(&game), ["InvalidScale at set_time_scale x1"]);
    game.world.spawn_batch([(TimeScale(-1.0),); 300]).for_each(drop);
    game.frames(1);
    assert_eq!((game.take_problems().len(), logged().len()), (257, 0));
}

#[test]
fn ordinary_play_reports_and_logs_nothing() {
    let mut game = Game::new();
    game.set_time_scale(0.0);
    game.set_max_delta(f64::INFINITY);
    game.start(|cx| cx.on(Clock::Real).timeout(-1.0, cx.seconds(f64::INFINITY)));
    game.tick(0.0);
    game.tick(HOUR);
    assert_eq!((game.take_problems(), logged()), (vec![], vec![]));
}

#[test]
fn each_kind_of_problem_says_what_happened() {
    let kinds = [
        (ProblemKind::InvalidScale, "time scale was refused"),
        (ProblemKind::InvalidScaleComponent, "TimeScale counts as 1"),
        (ProblemKind::InvalidLimit, "limit was refused"),
        (ProblemKind::PhysicsTickNeverRuns, "until physics_tick is called"),
        (ProblemKind::LateTickNeverRuns, "until late_tick is called"),
        (ProblemKind::TimedOut, "a timeout ran out"),
        (ProblemKind::TooMany, "until take_problems is called"),
    ];
    for (kind, ending) in kinds {
        assert!(kind.to_string().ends_with(ending), "{kind}");
    }
}
