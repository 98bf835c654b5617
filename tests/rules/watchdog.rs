//! Reports of timeouts, of stuck waits and of phases that never run.

use std::future::pending;

use hecs_wait::{ProblemKind, Signal};

use crate::support::*;

/// Runs ticks of 100 ms, and lists each problem with the tick, counted from here, that found it.
fn patrol(game: &mut Game, ticks: u32) -> Vec<String> {
    let mut found = Vec::new();
    for tick in 1..=ticks {
        game.tick(ms(100));
        for problem in game.take_problems() {
            let call = call_at(problem.location.unwrap());
            found.push(format!("{:?} at {call} x{} @{tick}", problem.kind, problem.count));
        }
    }
    found
}

#[test]
fn waiting_on_a_phase_that_never_runs_is_reported_once_after_a_second_of_play() {
    let mut game = Game::new();
    assert_eq!(patrol(&mut game, 20), NOTHING);
    for _ in 0..3 {
        game.start(|cx| cx.physics_frames(1));
    }
    game.set_paused(true);
    assert_eq!(patrol(&mut game, 20), NOTHING);
    game.set_paused(false);
    game.ticks(2, ms(100));
    game.start(|cx| cx.end_of_frame());
    let expected = [
        "PhysicsTickNeverRuns at physics_frames x1 @8",
        "LateTickNeverRuns at end_of_frame x1 @10",
    ];
    assert_eq!(patrol(&mut game, 30), expected);
    assert_eq!(logged().len(), 2);
}

#[test]
fn a_phase_that_has_ever_run_is_not_reported() {
    let mut game = Game::new();
    game.set_paused(true);
    game.physics_tick(FRAME);
    game.late_tick();
    game.set_paused(false);
    game.start(|cx| hecs_wait::all(cx.physics_frames(1), cx.end_of_frame()));
    assert_eq!(patrol(&mut game, 20), NOTHING);
}

#[test]
fn timeouts_that_run_out_are_reported_only_on_request() {
    let mut game = Game::new();
    game.start(async |cx| {
        cx.set_name("handshake");
        loop {
            cx.timeout(ms(60), cx.seconds(ms(50))).await.unwrap();
            cx.timeout(ms(50), pending::<()>()).await.unwrap_err();
        }
    });
    assert_eq!(patrol(&mut game, 2), NOTHING);
    game.set_report_timeouts(true);
    assert_eq!(patrol(&mut game, 2), ["TimedOut at timeout x1 @1", "TimedOut at timeout x1 @2"]);
    let [line] = logged().try_into().unwrap();
    assert!(line.starts_with(r#"WARN: a timeout ran out, in "handshake", at tests"#), "{line}");
    game.set_report_timeouts(false);
    assert_eq!(patrol(&mut game, 2), NOTHING);
}

#[test]
fn the_watchdog_names_a_stuck_wait_its_sequence_and_its_owner() {
    let mut game = Game::new();
    game.set_watchdog(1.0);
    let (door, opened) = (game.entity(), Signal::<()>::new());
    game.start_on(door, async move |cx| {
        cx.set_name("open\nsesame");
        opened.wait().await
    });
    game.frames(600);
    let [problem] = game.take_problems().try_into().unwrap();
    let location = problem.location.unwrap();
    assert_eq!((problem.kind, problem.entity, problem.count), (ProblemKind::Stuck, Some(door), 1));
    assert_eq!((problem.name.as_deref(), &*call_at(location)), (Some("open\nsesame"), "wait"));
    let text = r#"a wait is older than the watchdog's limit, in "open\nsesame", on entity 0v1"#;
    assert_eq!(logged(), [format!("WARN: {text}, at {location}")]);
}

#[test]
fn the_watchdog_reports_each_old_wait_once_by_real_time() {
    let mut game = Game::new();
    game.set_watchdog(ms(400));
    game.set_paused(true);
    game.start(|cx| cx.seconds(ms(1)));
    game.start(|_| pending::<()>());
    game.start(async |cx| {
        loop {
            cx.seconds_realtime(ms(300)).await;
        }
    });
    game.start(async |cx| {
        cx.frames(3).await;
        cx.game_frames(1).await;
    });
    let entity = game.entity();
    let _timers_are_not_stuck = game.timer::<()>(entity, HOUR);
    let expected = ["Stuck at seconds x1 @5", "Stuck at start x1 @5", "Stuck at game_frames x1 @8"];
    assert_eq!(patrol(&mut game, 20), expected);
}

#[test]
fn the_watchdog_looks_four_times_a_limit_and_at_least_once_a_second() {
    for (limit, report) in [(2000, "Stuck at seconds x1 @26"), (8000, "Stuck at seconds x1 @91")] {
        let mut game = Game::new();
        game.set_watchdog(ms(limit));
        game.start(async |cx| {
            cx.next_frame().await;
            cx.seconds(HOUR).await;
        });
        assert_eq!(patrol(&mut game, 120), [report]);
    }
}

#[test]
fn the_watchdog_can_be_turned_on_late_set_every_frame_and_turned_off() {
    let mut game = Game::new();
    game.start(|cx| cx.seconds(HOUR));
    assert_eq!(patrol(&mut game, 50), NOTHING);
    game.set_watchdog(1.0);
    assert_eq!(patrol(&mut game, 5), ["Stuck at seconds x1 @1"]);
    game.set_watchdog(1.0);
    assert_eq!(patrol(&mut game, 5), NOTHING);
    game.start(|cx| cx.frames(1000));
    game.set_watchdog(f64::INFINITY);
    assert_eq!(patrol(&mut game, 50), NOTHING);
}

#[test]
fn a_busy_arm_does_not_hide_a_stuck_one() {
    let mut game = Game::new();
    game.set_watchdog(ms(400));
    game.start(async |cx| {
        let silent = Signal::<()>::new();
        let busy = async {
            loop {
                cx.next_frame().await;
            }
        };
        hecs_wait::race(silent.wait(), busy).await
    });
    assert_eq!(patrol(&mut game, 20), ["Stuck at wait x1 @5"]);
}
