//! `until` and its relatives.

use hecs::World;
use hecs_wait::{Clock, ProblemKind, inspect::WaitKind, race};

use crate::support::*;

fn is_populated(world: &mut World) -> bool {
    note("test");
    !world.is_empty()
}

#[test]
fn t6_until_does_not_suspend_if_its_test_holds() {
    let mut game = Game::new();
    game.entity();
    game.start(async |cx| {
        let (each_frame, each_second) = (cx.until(is_populated), cx.until_every(1.0, is_populated));
        note("made");
        each_frame.await;
        after(each_second, "done").await;
    });
    assert_eq!(notes(), ["made", "test", "test", "done"]);
}

#[test]
fn t6_until_tests_once_in_each_tick_that_its_clock_moves() {
    let mut game = Game::new();
    game.start(|cx| after(cx.until(is_populated), "done"));
    game.frames(2);
    game.set_paused(true);
    game.entity();
    game.frames(2);
    game.set_paused(false);
    game.physics_tick(FRAME);
    game.late_tick();
    game.frames(2);
    assert_eq!(timeline(), ["test @0", "test @1", "test @2", "test @5", "done @5"]);
}

#[test]
fn t6_until_on_real_time_tests_in_a_pause() {
    let mut game = Game::new();
    game.set_paused(true);
    game.start(|cx| cx.on(Clock::Real).until(is_populated));
    game.frames(2);
    assert_eq!(timeline(), ["test @0", "test @1", "test @2"]);
}

#[test]
fn t6_until_does_not_test_on_a_spurious_poll() {
    let mut game = Game::new();
    game.start(async |cx| {
        let restless = async {
            loop {
                cx.seconds(ms(1)).await;
            }
        };
        race(cx.until(is_populated), restless).await;
    });
    game.frames(2);
    assert_eq!(timeline(), ["test @0", "test @1", "test @2"]);
}

#[test]
fn until_some_yields_what_it_found() {
    let mut game = Game::new();
    let mut found = game
        .start(|cx| cx.until_some(|world| world.query_mut::<&u32>().into_iter().next().copied()));
    game.frames(2);
    game.world.spawn((7_u32,));
    assert_eq!(found.try_take(), None);
    game.frames(1);
    assert_eq!(found.try_take(), Some(Ok(7)));
}

#[test]
fn until_every_costs_no_resume_between_tests() {
    let mut game = Game::new();
    game.start(|cx| after(cx.until_every(0.5, is_populated), "done"));
    let mut resumes = 0;
    for frame in 1..=100 {
        if frame == 40 {
            game.entity();
        }
        game.frames(1);
        resumes += game.stats().resumed;
    }
    assert_eq!(timeline(), ["test @0", "test @30", "test @60", "done @60"]);
    assert_eq!(resumes, 2);
}

#[test]
fn t6_until_owner_fails_while_the_component_is_missing() {
    let mut game = Game::new();
    let owner = game.entity();
    let waiter = game.start_on(owner, async |cx| cx.until_owner(|&health: &u32| health < 50).await);
    for health in [None, Some(80_u32), Some(30)] {
        assert!(!waiter.is_finished());
        if let Some(health) = health {
            game.world.insert_one(owner, health).unwrap();
        }
        game.frames(1);
    }
    assert!(waiter.is_finished());
}

#[test]
fn t6_until_owner_resumes_its_sequence_only_when_the_test_passes() {
    let mut game = Game::new();
    let owner = game.world.spawn((80_u32,));
    let waiter = game.start_on(owner, async |cx| cx.until_owner(|&health: &u32| health < 50).await);
    game.frames(3);
    assert_eq!(game.stats().resumed, 0);
    let wait = &game.inspect().sequences[0].waits[0];
    assert_eq!((wait.kind, wait.clock), (WaitKind::GameFrames, Some(Clock::Owner)));
    game.world.insert_one(owner, 30_u32).unwrap();
    game.frames(1);
    assert_eq!((waiter.is_finished(), game.stats().resumed), (true, 1));
}

#[test]
fn the_watchdog_reports_a_condition_that_never_holds() {
    let mut game = Game::new();
    game.set_watchdog(1.0);
    let owner = game.world.spawn((0_u32,));
    game.start(|cx| cx.until(|_| false));
    game.start(|cx| race(cx.seconds(0.1), cx.until(|_| false)));
    game.start(|cx| cx.until_every(0.25, |_| false));
    game.start_on(owner, |cx| cx.until_owner(|_: &u32| false));
    game.start(|cx| cx.poll_each_frame(std::future::pending::<()>()));
    game.frames(600);
    let problems = game.take_problems();
    let stuck = problems.iter().filter(|it| it.kind == ProblemKind::Stuck && it.count == 1);
    assert_eq!((stuck.count(), problems.len()), (4, 4));
}
