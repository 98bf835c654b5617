//! What runs before what, inside one tick.

use hecs_wait::{Clock, Signal, Sweep, TimeScale};

use crate::support::*;

#[test]
fn o1_timed_waits_run_by_deadline_and_then_by_creation() {
    let mut game = Game::new();
    for (label, span) in [("A", 30), ("B", 10), ("C", 10)] {
        game.start(move |cx| after(cx.seconds(ms(span)), label));
    }
    game.tick(ms(50));
    assert_eq!(notes(), ["B", "C", "A"]);
}

#[test]
fn o1_ties_go_by_the_wait_and_not_by_the_sequence_or_its_storage() {
    let mut game = Game::new();
    let earlier = [(); 3].map(|()| game.start(|cx| cx.seconds(HOUR)));
    game.start(async |cx| {
        cx.seconds(ms(10)).await;
        after(cx.seconds(ms(10)), "oldest sequence, newest wait").await;
    });
    earlier.iter().for_each(|handle| handle.cancel());
    for label in ["a", "b", "c"] {
        game.start(move |cx| after(cx.seconds(ms(20)), label));
    }
    game.tick(ms(50));
    assert_eq!(notes(), ["a", "b", "c", "oldest sequence, newest wait"]);
}

#[test]
fn o1_a_tick_runs_wakes_then_timed_waits_then_frame_waits() {
    let mut game = Game::new();
    game.start(|cx| after(cx.game_frames(1), "game frame"));
    game.start(|cx| after(cx.next_frame(), "frame"));
    game.start(|cx| after(cx.on(Clock::Real).game_frames(1), "real frame"));
    game.start(|cx| after(cx.seconds(FRAME + 4e-5), "timed, in the allowance"));
    game.start(|cx| after(cx.seconds(0.0), "timed"));
    game.queue(async |_| note("queued"));
    game.frames(1);
    let expected =
        ["queued", "timed", "timed, in the allowance", "game frame", "frame", "real frame"];
    assert_eq!(notes(), expected);
}

#[test]
fn o1_wakes_and_queues_between_ticks_keep_their_order() {
    let mut game = Game::new();
    let signals = ["first", "second", "third"].map(|label| {
        let signal = Signal::new();
        let heard = signal.wait();
        game.start(move |_| after(heard, label));
        signal
    });
    signals[2].emit(());
    game.queue(async |_| note("queued"));
    signals[0].emit(());
    signals[1].emit(());
    game.queue(async |_| note("queued last"));
    game.frames(1);
    assert_eq!(notes(), ["third", "queued", "first", "second", "queued last"]);
}

#[test]
fn o1_what_a_sequence_causes_runs_first_in_first_out_before_the_next_wait() {
    let mut game = Game::new();
    let signal = Signal::new();
    let heard = signal.wait();
    game.start(|_| after(heard, "woken"));
    game.start(async move |cx| {
        cx.seconds(ms(10)).await;
        cx.start(async |cx| {
            note("child");
            cx.start(async |_| note("grandchild"));
        });
        signal.emit(());
        cx.commands().queue(async |_| note("queued"));
        after(yield_now(), "itself").await;
    });
    game.start(|cx| after(cx.seconds(ms(10)), "next wait"));
    game.frames(1);
    assert_eq!(notes(), ["child", "woken", "queued", "itself", "grandchild", "next wait"]);
}

#[test]
fn o1_waits_made_in_a_tick_interleave_with_older_ones() {
    let mut game = Game::new();
    for (label, span) in [("fast", 20), ("slow", 30)] {
        game.start(async move |cx| {
            loop {
                cx.seconds(ms(span)).await;
                note_time(cx, label);
            }
        });
    }
    game.start(|cx| after(cx.seconds(ms(50)), "once"));
    game.tick(ms(60));
    assert_eq!(notes(), ["fast 20ms", "slow 30ms", "fast 40ms", "once", "slow 60ms", "fast 60ms"]);
}

#[test]
fn o1_a_timed_wait_that_is_already_due_runs_before_the_next_frame_wait() {
    let mut game = Game::new();
    game.start(async |cx| {
        cx.next_frame().await;
        after(cx.seconds(1e-6), "timed").await;
    });
    game.start(|cx| after(cx.next_frame(), "frame"));
    game.frames(1);
    assert_eq!(notes(), ["timed", "frame"]);
}

#[test]
fn o1_timeout_limits_come_last_among_ties() {
    let mut game = Game::new();
    game.start(|cx| after(cx.timeout(ms(10), std::future::pending::<()>()), "limit"));
    game.start(|cx| after(cx.seconds(ms(10)), "tie"));
    game.start(|cx| after(cx.seconds(ms(11)), "later"));
    game.frames(1);
    assert_eq!(notes(), ["tie", "limit", "later"]);
}

#[test]
fn o1_a_limit_comes_last_also_when_it_follows_another_wait() {
    let mut game = Game::new();
    let mut result = game.start(async |cx| {
        cx.seconds(ms(1)).await;
        cx.timeout(ms(10), async { cx.seconds(ms(10)).await }).await
    });
    game.frames(1);
    assert_eq!(result.try_take(), Some(Ok(Ok(()))));
}

#[test]
fn o1_a_wait_goes_before_a_timer_that_its_sequence_makes_next() {
    let mut game = Game::new();
    let entity = game.entity();
    game.start(async move |cx| {
        cx.seconds(ms(1)).await;
        let wait = cx.seconds(ms(10));
        let _timer = cx.commands().timer::<()>(entity, ms(10));
        wait.await;
        note(cx.commands().expired::<()>().count());
    });
    game.frames(1);
    assert_eq!(notes(), ["0"]);
}

#[test]
fn o1_a_thawed_frame_wait_keeps_its_place_among_waits_for_one_tick() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(0.0),));
    game.start(|cx| after(cx.next_frame(), "before"));
    game.start_on(owner, |cx| after(cx.game_frames(1), "thawed"));
    game.start(|cx| after(cx.next_frame(), "after"));
    game.world.remove_one::<TimeScale>(owner).unwrap();
    game.frames(1);
    assert_eq!(notes(), ["before", "thawed", "after"]);
}

#[test]
fn o1_a_sequence_that_is_woken_again_keeps_its_place() {
    let mut game = Game::new();
    let [first, second, third] = [(); 3].map(|()| Signal::new());
    let (twice, once) = (hecs_wait::all(first.wait(), third.wait()), second.wait());
    game.start(|_| after(once, "woken once"));
    game.start(|_| after(twice, "woken twice"));
    [first, second, third].iter().for_each(|signal| signal.emit(()));
    game.frames(1);
    assert_eq!(notes(), ["woken twice", "woken once"]);
}

#[test]
fn o1_many_wakes_before_a_run_make_one_poll() {
    let mut game = Game::new();
    let mut waker = game.start(async |cx| {
        let (sender, receiver) = futures::channel::oneshot::channel();
        cx.start(async |cx| {
            sender.send(own_waker().await).unwrap();
            cx.seconds(HOUR).await;
        });
        receiver.await.unwrap()
    });
    let waker = waker.try_take().unwrap().unwrap();
    (0..3).for_each(|_| waker.wake_by_ref());
    game.frames(1);
    assert_eq!((game.stats().resumed, game.counts()), (1, (1, 1)));
}

#[test]
fn o5_the_order_is_the_same_in_every_sweep_mode() {
    let span_of = |number: u64| 1 + number * 7919 % 97;
    let mut expected: Vec<_> = (0..1500).collect();
    expected.sort_by_key(|&number| span_of(number));
    let expected: Vec<_> = expected.iter().map(u64::to_string).collect();
    let checksums = [Sweep::Auto, Sweep::Serial, Sweep::Parallel].map(|sweep| {
        let mut game = Game::new();
        game.set_sweep(sweep);
        game.set_checksum(true);
        let hasted = game.world.spawn((TimeScale(2.0),));
        for number in 0..1500 {
            game.start_on(hasted, async move |cx| {
                let span = ms(span_of(number));
                match number % 3 {
                    0 => cx.seconds(span * 2).await,
                    1 => cx.on(Clock::Game).seconds(span).await,
                    _ => cx.seconds_realtime(span).await,
                }
                note(number);
            });
        }
        game.ticks(2, ms(50));
        assert_eq!(notes(), expected, "with {sweep:?}");
        game.checksum().unwrap()
    });
    assert_eq!(checksums, [checksums[0]; 3]);
}

#[test]
fn o5_the_checksum_tells_apart_ticks_moments_order_and_expiries() {
    let checksum = |dt, spans: [u64; 2], timer| {
        let mut game = Game::new();
        game.set_checksum(true);
        for span in spans {
            game.start(move |cx| cx.seconds(ms(span)));
        }
        let entity = game.entity();
        let _timer = game.timer::<()>(entity, ms(timer));
        game.tick(ms(dt));
        game.checksum().unwrap()
    };
    let mut all = vec![
        checksum(50, [10, 20], 30),
        checksum(51, [10, 20], 30),
        checksum(50, [10, 21], 30),
        checksum(50, [20, 10], 30),
        checksum(50, [10, 20], 31),
        checksum(50, [10, 20], 99),
    ];
    assert_eq!(all[0], checksum(50, [10, 20], 30));
    assert_eq!(all[0], 11_391_930_075_653_853_813, "every target must give the same number");
    all.sort_unstable();
    all.dedup();
    assert_eq!(all.len(), 6);
}

#[test]
fn the_checksum_is_off_until_asked_for_and_then_starts_afresh() {
    let mut game = Game::new();
    assert_eq!(game.checksum(), None);
    game.set_checksum(true);
    let fresh = game.checksum();
    game.frames(1);
    assert_ne!(game.checksum(), fresh);
    game.set_checksum(true);
    assert_eq!(game.checksum(), fresh);
    game.set_checksum(false);
    assert_eq!(game.checksum(), None);
}

#[test]
fn o5_a_crowded_frame_is_the_same_when_another_thread_sorts_its_later_part() {
    struct Pulse;

    let traces = [Sweep::Serial, Sweep::Parallel].map(|sweep| {
        let (mut game, mut rng) = (Game::new(), fastrand::Rng::with_seed(1));
        game.set_sweep(sweep);
        game.on_expiry::<Pulse>(|_, _, entity| note(entity.id()));
        for number in 0..3_000 {
            let (entity, span) = (game.entity(), ms(rng.u64(4..=80)));
            let timer = game.repeating::<Pulse>(entity, ms(rng.u64(40..=80)));
            game.start(async move |cx| {
                loop {
                    // Some waits are made within the frame, and some timers lose their turns.
                    cx.seconds(if number % 20 == 0 { span } else { span + ms(40) }).await;
                    note(-number);
                    match number % 50 {
                        1 => cx.commands().restart(&timer),
                        2 => cx.frames(1).await,
                        3 => cx.frames(2).await,
                        _ => {}
                    }
                }
            });
        }
        game.ticks(12, ms(80));
        timeline()
    });
    assert!(traces[0].len() > 12 * 6_000 && traces[0] == traces[1]);
}
