//! Suspending and resuming sequences.

use hecs_wait::{Signal, Stopped};

use crate::support::*;

#[test]
fn e6_a_suspended_sequence_is_not_polled_and_is_woken_once() {
    let mut game = Game::new();
    let signal = Signal::new();
    let mut listener = signal.listen();
    let handle = game.start(async move |cx| {
        hecs_wait::all!(cx.seconds(0.02), cx.next_frame(), async {
            while let Ok(value) = listener.next().await {
                note(value);
            }
        });
    });
    game.suspend(handle.id());
    for value in [3, 7, 9] {
        signal.emit(value);
        game.frames(1);
        assert_eq!(game.stats().resumed, 0);
    }
    game.resume(handle.id());
    game.resume(handle.id());
    game.frames(1);
    assert_eq!(timeline(), ["3 @4", "7 @4", "9 @4"]);
    assert_eq!(game.stats().resumed, 1);
}

#[test]
fn e6_its_clocks_run_on() {
    let mut game = Game::new();
    let id = game.start(|cx| after(cx.seconds(0.1), "due")).id();
    game.suspend(id);
    game.frames(3);
    game.resume(id);
    game.frames(1);
    assert_eq!(game.stats().resumed, 0, "it missed nothing, so it is not woken");
    game.frames(3);
    assert_eq!(timeline(), ["due @6"]);
}

#[test]
fn e6_a_loop_does_not_replay_the_time_it_missed() {
    let mut game = Game::new();
    let looping = game.start(async |cx| {
        loop {
            cx.seconds(ms(100)).await;
            note_time(cx, "beat");
        }
    });
    game.suspend(looping.id());
    game.tick(ms(1000));
    game.resume(looping.id());
    game.tick(ms(150));
    assert_eq!(notes(), ["beat 1s", "beat 1.1s"]);
}

#[test]
fn e6_it_takes_effect_within_a_tick_both_ways() {
    let mut game = Game::new();
    let sleeper = game.start(async |cx| {
        cx.seconds(ms(20)).await;
        note_time(cx, "resumed");
    });
    game.start(async move |cx| {
        cx.seconds(ms(10)).await;
        cx.commands().suspend(sleeper.id());
        cx.seconds(ms(20)).await;
        cx.commands().resume(sleeper.id());
    });
    game.tick(ms(100));
    assert_eq!(notes(), ["resumed 30ms"]);
}

#[test]
fn e6_suspensions_do_not_nest_and_can_be_renewed_before_the_wake_is_served() {
    let mut game = Game::new();
    let id = game.queue(async |_| note("ran")).id();
    assert!(!game.is_suspended(id));
    game.suspend(id);
    game.frames(1);
    game.resume(id);
    game.suspend(id);
    game.suspend(id);
    game.frames(1);
    assert!(game.is_suspended(id) && game.is_running(id));
    game.resume(id);
    assert!(!game.is_suspended(id));
    game.frames(1);
    assert_eq!(timeline(), ["ran @3"]);
}

#[test]
fn e6_a_sequence_that_suspends_itself_runs_on_to_its_next_wait() {
    let mut game = Game::new();
    let handle = game.start(async |cx| {
        cx.commands().suspend(cx.id().unwrap());
        note("runs on");
        after(cx.next_frame(), "resumed").await;
    });
    game.frames(3);
    game.resume(handle.id());
    game.frames(1);
    assert_eq!(timeline(), ["runs on @0", "resumed @4"]);
}

#[test]
fn e6_suspend_on_takes_only_the_sequences_that_an_entity_has_now() {
    let mut game = Game::new();
    let (owner, other) = (game.entity(), game.entity());
    game.start_on(owner, |cx| after(cx.frames(2), "older"));
    game.start_on(owner, |cx| after(cx.frames(1), "newer"));
    game.start_on(other, |cx| after(cx.frames(1), "other"));
    game.suspend_on(owner);
    game.start_on(owner, |cx| after(cx.frames(1), "later"));
    game.frames(2);
    game.resume_on(other);
    game.frames(1);
    game.resume_on(owner);
    game.frames(1);
    assert_eq!(timeline(), ["other @1", "later @1", "older @4", "newer @4"]);
}

#[test]
fn e6_it_can_be_cancelled_and_ends_with_its_owner() {
    let mut game = Game::new();
    let owner = game.entity();
    let mut handles =
        [game.start(|cx| linger(cx, "cancelled")), game.start_on(owner, |cx| linger(cx, "owned"))];
    handles.iter().for_each(|handle| game.suspend(handle.id()));
    handles[0].cancel();
    game.despawn(owner);
    game.frames(1);
    assert_eq!(notes(), ["drop cancelled", "drop owned"]);
    for handle in &mut handles {
        assert!(!game.is_suspended(handle.id()));
        assert_eq!(handle.try_take(), Some(Err(Stopped::Cancelled)));
    }
    game.start(|cx| after(cx.next_frame(), "the next is not suspended"));
    game.frames(1);
    assert_eq!(notes(), ["the next is not suspended"]);
}
