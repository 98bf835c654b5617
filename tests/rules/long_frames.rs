//! T4: a long frame plays all of its time, up to the limit of turns.

use std::time::Duration;

use hecs_wait::{Clock, Ctx, ProblemKind};

use crate::support::*;

struct Pulse;

async fn pay(cx: Ctx, every: Duration) {
    loop {
        cx.seconds(every).await;
        note("paid");
    }
}

#[test]
fn t4_eight_hours_in_one_tick_pay_out_in_full() {
    let mut game = Game::new();
    game.start(|cx| pay(cx, ms(10_000)));
    game.tick(8.0 * HOUR);
    assert_eq!((notes().len(), game.take_problems()), (2_880, vec![]));
}

#[test]
fn t4_a_repeating_timer_expires_for_every_period_of_a_long_tick() {
    let mut game = Game::new();
    let entity = game.entity();
    let _pulse = game.repeating::<Pulse>(entity, 0.5);
    game.tick(600.0);
    assert_eq!(game.expired::<Pulse>().count(), 1_200);
}

#[test]
fn t4_only_waits_of_under_a_millisecond_add_depth() {
    for (every, passes) in [(ms(1), 1_000), (ms(1) - Duration::from_nanos(1), 257)] {
        let mut game = Game::new();
        game.start(move |cx| pay(cx, every));
        game.tick(1.0);
        assert_eq!(notes().len(), passes);
    }
}

#[test]
fn t4_past_the_limit_the_rest_of_the_frame_is_dropped_and_nothing_runs_out_of_order() {
    let mut game = Game::new();
    game.set_max_turns(10);
    game.start(|cx| pay(cx, ms(1_000)));
    game.start(|cx| after(cx.seconds(12.5), "later"));
    game.start(|cx| after(cx.seconds_realtime(50.0), "real"));
    game.start(|cx| after(cx.game_frames(1), "frame"));
    game.tick(100.0);
    assert_eq!(notes(), [["paid"; 11].as_slice(), &["real", "frame"]].concat());
    assert_eq!(
        [Clock::Game, Clock::Unscaled, Clock::Real].map(|it| game.dt(it)),
        [11.0, 11.0, 100.0]
    );

    let [problem] = &game.take_problems()[..] else { panic!("one problem") };
    assert_eq!((problem.kind, problem.time_lost), (ProblemKind::TooManyTurns, ms(89_000)));
    assert_eq!(call_at(problem.location.unwrap()), "seconds");
    assert!(problem.to_string().contains("losing 89s"));

    game.tick(2.0);
    assert_eq!(notes(), ["paid", "later", "paid"]);
}

#[test]
fn t4_past_the_limit_a_chain_on_real_time_is_put_off() {
    let mut game = Game::new();
    game.set_max_turns(10);
    game.start(|cx| pay(cx.on(Clock::Real), ms(1_000)));
    game.tick(100.0);
    assert_eq!(notes().len(), 11);
    game.tick(0.5);
    assert_eq!(notes().len(), 1);
}

#[test]
fn t4_waits_from_earlier_ticks_do_not_count_towards_the_limit() {
    let mut game = Game::new();
    game.set_max_turns(0);
    for _ in 0..50 {
        game.start(|cx| after(cx.seconds(3.0), "due"));
    }
    game.start(async |cx| {
        cx.seconds(0.5).await;
        cx.commands().set_time_scale(8.0);
    });
    game.tick(1.0);
    assert_eq!((notes().len(), game.take_problems()), (50, vec![]));
}

#[test]
fn t4_the_longest_tick_returns_at_the_default_limit_and_the_game_goes_on() {
    let mut game = Game::new();
    let entity = game.entity();
    let _pulse = game.repeating::<Pulse>(entity, 1.0);
    game.tick(Duration::MAX);
    assert_eq!(game.expired::<Pulse>().count(), 3_000_001);
    game.tick(2.0);
    assert_eq!(game.expired::<Pulse>().count(), 2);
}

#[test]
fn t4_the_limit_bounds_loops_that_escape_the_depth_limit() {
    for factor in [1.0, f32::MAX] {
        let mut game = Game::new();
        game.set_max_turns(1_000);
        let owner = game.entity();
        let _fast = (game.scale_time(factor), game.scale_time_on(owner, factor));
        game.start_on(owner, |cx| pay(cx, ms(1)));
        game.start(async |cx| {
            loop {
                cx.scale_time(0.5).lasting(1e-9).await
            }
        });
        game.tick(Duration::MAX);
        assert!(game.stats().resumed <= 1_002);
        assert!(game.take_problems().iter().any(|it| it.kind == ProblemKind::TooManyTurns));
    }
}
