//! Other crates' futures, combinators, wakers and executors.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
    thread,
};

use futures::{
    FutureExt, StreamExt,
    channel::oneshot,
    executor::block_on,
    future::{join_all, select_all},
    stream::FuturesUnordered,
};
use hecs_wait::{Either, Promise, Signal, Token, all_list, race};

use crate::support::*;

#[derive(Default)]
struct WakeCount(AtomicUsize);

impl Wake for WakeCount {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl WakeCount {
    fn poll(self: &Arc<Self>, future: &mut (impl Future + Unpin)) -> bool {
        let waker = Waker::from(Arc::clone(self));
        Pin::new(future).poll(&mut Context::from_waker(&waker)).is_ready()
    }

    /// How often it was woken, and how many clones of it are still held.
    fn wakes_and_clones(self: &Arc<Self>) -> (usize, usize) {
        (self.0.load(Ordering::Relaxed), Arc::strong_count(self) - 1)
    }
}

#[test]
fn o2_the_earlier_wait_wins_under_a_select_that_chooses_at_random() {
    let mut game = Game::new();
    for _ in 0..50 {
        game.start(async |cx| {
            futures::select! {
                () = cx.seconds(ms(2)).fuse() => note("later"),
                () = cx.seconds(ms(1)).fuse() => note("earlier"),
            }
        });
    }
    game.frames(1);
    assert_eq!(notes(), ["earlier"; 50]);
}

#[test]
fn o2_waits_end_at_their_moments_under_combinators_with_their_own_wakers() {
    let mut game = Game::new();
    game.start(async |cx| {
        let mut set: FuturesUnordered<_> =
            [30, 10, 20].map(|it| cx.seconds(ms(it))).into_iter().collect();
        while set.next().await.is_some() {
            note_time(cx, "unordered");
        }
        join_all((1..=100).map(|span| cx.seconds(ms(span)))).await;
        note_time(cx, "joined");
        let ((), winner, _) = select_all([cx.seconds(ms(2)), cx.seconds(ms(1))]).await;
        note_time(cx, winner);
    });
    game.start(|cx| after(cx.seconds(ms(15)), "another sequence"));
    game.tick(1.0);
    let expected = [
        "unordered 10ms",
        "another sequence",
        "unordered 20ms",
        "unordered 30ms",
        "joined 130ms",
        "1 131ms",
    ];
    assert_eq!(notes(), expected);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn f1_any_future_can_be_woken_from_any_thread() {
    let mut game = Game::new();
    let (sender, receiver) = oneshot::channel();
    let mut received = game.start(|_| receiver);
    game.frames(1);
    thread::spawn(move || sender.send(7)).join().unwrap().unwrap();
    assert_eq!(received.try_take(), None);
    game.frames(1);
    assert_eq!(received.try_take(), Some(Ok(Ok(7))));
}

#[test]
fn f1_every_wait_wakes_only_the_waker_that_it_was_last_polled_with() {
    let mut game = Game::new();
    let (signal, token, doomed) = (Signal::new(), Token::new(), game.entity());
    let mut listener = signal.listen();
    let mut waits = made_in_sequence(&mut game, move |cx| {
        vec![
            cx.seconds(0.01).boxed_local(),
            cx.next_frame().boxed_local(),
            cx.despawned(doomed).boxed_local(),
            cx.start(|cx| cx.next_frame()).map(drop).boxed_local(),
            all_list([cx.next_frame()]).map(drop).boxed_local(),
        ]
    });
    waits.extend([
        signal.wait().map(drop).boxed_local(),
        async move { listener.next().await.unwrap() }.boxed_local(),
        token.guard(std::future::pending::<()>()).map(drop).boxed_local(),
    ]);
    let [old, new] = [(); 2].map(|()| Arc::<WakeCount>::default());
    for wait in &mut waits {
        assert_eq!([old.poll(wait), new.poll(wait), new.poll(wait)], [false; 3]);
    }
    assert_eq!((old.wakes_and_clones(), new.wakes_and_clones()), ((0, 0), (0, 8)));
    signal.emit(());
    token.cancel();
    game.despawn(doomed);
    game.frames(1);
    assert_eq!((old.wakes_and_clones(), new.wakes_and_clones()), ((0, 0), (8, 0)));
    assert!(waits.iter_mut().all(|wait| new.poll(wait)));
}

#[test]
fn f1_a_dropped_wait_lets_go_of_its_waker() {
    let mut game = Game::new();
    let signal = Signal::<()>::new();
    let mut wait = made_in_sequence(&mut game, |cx| cx.next_frame());
    let (mut handle, mut heard) = (game.start(|cx| cx.next_frame()), signal.wait());
    let count = Arc::<WakeCount>::default();
    assert_eq!(
        [count.poll(&mut wait), count.poll(&mut handle), count.poll(&mut heard)],
        [false; 3]
    );
    drop((wait, handle, heard));
    game.frames(1);
    assert_eq!(count.wakes_and_clones(), (0, 0));
}

#[test]
fn f1_a_wait_moves_between_wakers_and_sequences() {
    let mut game = Game::new();
    let count = Arc::<WakeCount>::default();
    let foreign = Arc::clone(&count);
    game.start(async move |cx| {
        let mut wait = cx.frames(2);
        assert!(!foreign.poll(&mut wait));
        drop(foreign);
        race(&mut wait, cx.next_frame()).await;
        cx.start(|_| after(wait, "second holder"));
        cx.seconds(HOUR).await;
    });
    game.frames(2);
    assert_eq!(timeline(), ["second holder @2"]);
    assert_eq!((game.stats().resumed, count.wakes_and_clones()), (1, (0, 0)));
}

#[test]
fn f1_a_wait_that_is_made_before_an_ended_one_is_polled_does_not_take_its_place() {
    let mut game = Game::new();
    game.start(async |cx| {
        let mut first = cx.seconds(ms(10));
        assert!(futures::poll!(&mut first).is_pending());
        futures::pending!();
        let second = cx.seconds(ms(30));
        after(first, "first").await;
        after(second, "second").await;
    });
    game.ticks(5, ms(10));
    assert_eq!(timeline(), ["first @1", "second @4"]);
}

#[test]
fn f1_a_stale_waker_ends_no_wait() {
    let mut game = Game::new();
    let stale = game.start(|_| own_waker()).try_take().unwrap().unwrap();
    let signal = Signal::<()>::new();
    let heard = signal.wait();
    game.start(|cx| after(race(heard, race(cx.frames(5), cx.seconds(1.0))), "due"));
    for _ in 0..6 {
        stale.wake_by_ref();
        game.frames(1);
    }
    assert_eq!(timeline(), ["due @5"]);
}

#[test]
fn f1_a_wait_that_has_ended_stays_ready() {
    let mut game = Game::new();
    game.start(async |cx| {
        let mut first = cx.next_frame();
        (&mut first).await;
        let second = cx.frames(2);
        after(first, "first again").await;
        after(second, "second").await;
    });
    game.frames(3);
    assert_eq!(timeline(), ["first again @1", "second @3"]);
}

#[test]
fn f1_signals_and_combinators_work_under_another_executor() {
    let (promise, never) = (Promise::new(), Signal::<()>::new());
    let wait = race(never.wait(), all_list([promise.wait(), promise.wait()]));
    let waiter = thread::spawn(move || block_on(wait));
    promise.set(7).unwrap();
    assert_eq!(waiter.join().unwrap(), Either::Right(vec![Ok(7), Ok(7)]));
}

#[test]
fn poll_each_frame_drives_a_future_that_never_wakes_even_in_a_pause() {
    let mut game = Game::new();
    game.set_paused(true);
    let mut polls = 0;
    let silent = poll_fn(move |_| {
        note("poll");
        polls += 1;
        if polls == 3 { Poll::Ready(7) } else { Poll::Pending }
    });
    let mut handle = game.start(|cx| cx.poll_each_frame(silent));
    game.late_tick();
    game.frames(3);
    assert_eq!(timeline(), ["poll @0", "poll @1", "poll @2"]);
    assert_eq!(handle.try_take(), Some(Ok(7)));
}
