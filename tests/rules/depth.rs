//! No cycle of waits, wakes or starts can hang a tick.

use hecs_wait::{Ctx, Signal, race_list};

use crate::support::*;

async fn beat_every(cx: Ctx, span: f64) {
    loop {
        cx.seconds(span).await;
        note_time(cx, "beat");
    }
}

async fn spin(_: Ctx) {
    loop {
        after(yield_now(), "spin").await;
    }
}

#[test]
fn t4_a_chain_of_tiny_waits_does_bounded_work_and_drops_the_rest() {
    let mut game = Game::new();
    game.start(|cx| beat_every(cx, 0.000_5));
    game.tick(HOUR);
    assert_eq!(notes().len(), 257, "depths 0 to 256");
    game.tick(0.001_2);
    assert_eq!(notes(), ["beat 3600s", "beat 3600.0005s", "beat 3600.001s"]);
}

#[test]
fn t1_max_delta_keeps_a_hitch_from_being_replayed() {
    let mut game = Game::new();
    game.set_max_delta(0.25);
    game.start(|cx| beat_every(cx, 0.1));
    game.tick(HOUR);
    assert_eq!(notes(), ["beat 100ms", "beat 200ms"]);
}

#[test]
fn t4_the_limit_can_be_set() {
    for (max_depth, beats) in [(0, 1), (1, 2), (5, 6), (1000, 1001)] {
        let mut game = Game::new();
        game.set_max_depth(max_depth);
        game.start(|cx| beat_every(cx, 1e-9));
        for _ in 0..2 {
            game.frames(1);
            assert_eq!(notes().len(), beats);
        }
    }
}

#[test]
fn t4_a_sequence_that_always_wakes_itself_lets_the_tick_return() {
    let mut game = Game::new();
    game.start(spin);
    assert_eq!(notes().len(), 256);
    game.start(|cx| beat_every(cx, 0.0));
    for _ in 0..3 {
        game.frames(1);
        assert_eq!(notes().len(), 257 + 1);
        assert_eq!(game.stats().resumed, 257 + 1);
    }
}

#[test]
fn t4_two_sequences_that_wake_each_other_share_one_depth() {
    let mut game = Game::new();
    game.set_max_depth(2);
    let (ping, pong) = (Signal::new(), Signal::new());
    for (label, mut heard, reply) in
        [("ping", ping.listen(), pong.clone()), ("pong", pong.listen(), ping.clone())]
    {
        game.start(async move |_| {
            loop {
                after(heard.next(), label).await;
                reply.emit(());
            }
        });
    }
    ping.emit(());
    game.frames(2);
    assert_eq!(timeline(), ["ping @1", "pong @1", "ping @1", "pong @2", "ping @2", "pong @2"]);
}

#[test]
fn t4_a_chain_of_starts_is_cut_too() {
    fn relay(cx: Ctx, number: u32) {
        note(number);
        cx.start(async move |cx| relay(cx, number + 1));
    }
    let mut game = Game::new();
    game.set_max_depth(1);
    game.start(async |cx| relay(cx, 0));
    game.frames(2);
    assert_eq!(timeline(), ["0 @0", "1 @0", "2 @1", "3 @1", "4 @2", "5 @2"]);
}

#[test]
fn t4_breadth_is_not_depth() {
    let mut game = Game::new();
    game.set_max_depth(1);
    game.queue(async |cx| {
        for _ in 0..300 {
            cx.start(async |_| note("child"));
        }
    });
    game.frames(1);
    assert_eq!(notes().len(), 300);
}

#[test]
fn t4_a_wait_from_an_earlier_tick_resumes_at_depth_zero() {
    let mut game = Game::new();
    game.set_max_depth(2);
    game.start(async |cx| {
        let old = cx.seconds(ms(5));
        cx.seconds(ms(1)).await;
        yield_now().await;
        yield_now().await;
        old.await;
        for _ in 0..3 {
            after(yield_now(), "step").await;
        }
    });
    game.frames(2);
    assert_eq!(timeline(), ["step @1", "step @1", "step @2"]);
}

async fn beat_under_another_waker(cx: Ctx) {
    loop {
        after(race_list([cx.seconds(1e-6)]), "beat").await;
    }
}

#[test]
fn t4_a_new_wait_under_another_waker_is_no_deeper() {
    let mut game = Game::new();
    game.set_max_depth(4);
    game.queue(beat_under_another_waker);
    game.frames(1);
    assert_eq!(notes().len(), 4, "depths 1 to 4");
}

#[test]
fn t4_an_old_wait_under_another_waker_resumes_at_depth_zero() {
    let mut game = Game::new();
    game.set_max_depth(4);
    game.start(beat_under_another_waker);
    game.frames(1);
    assert_eq!(notes().len(), 5, "depths 0 to 4");
}

#[test]
fn o1_work_that_was_put_off_runs_first_and_only_in_tick() {
    let mut game = Game::new();
    game.set_max_depth(0);
    game.start(spin);
    game.queue(async |_| note("queued before the phases"));
    game.physics_tick(FRAME);
    game.late_tick();
    assert_eq!(notes(), ["queued before the phases"]);
    game.queue(async |_| note("queued"));
    game.frames(1);
    assert_eq!(notes(), ["spin", "queued"]);
}
