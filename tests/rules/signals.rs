//! Signals, listeners and promises.

use std::{sync::Arc, task::Poll, thread};

use hecs_wait::{Either, Promise, Signal, Stopped, race};

use crate::support::*;

async fn note_outcome(wait: impl Future<Output = Result<u32, Stopped>>) {
    note(format!("{:?}", wait.await));
}

#[test]
fn f2_a_wait_gets_the_first_value_and_a_listener_every_value() {
    let mut game = Game::new();
    let signal = Signal::new();
    signal.emit(1);
    let (wait, mut listener) = (signal.wait(), signal.listen());
    game.start(|_| note_outcome(wait));
    game.start(async move |_| {
        while let Ok(value) = listener.next().await {
            note(format!("heard {value}"));
        }
    });
    signal.emit(3);
    signal.emit(7);
    game.frames(1);
    signal.emit(9);
    game.frames(1);
    assert_eq!(timeline(), ["Ok(3) @1", "heard 3 @1", "heard 7 @1", "heard 9 @2"]);
}

#[test]
fn f2_a_wait_hears_from_its_creation_and_yields_once() {
    let signal = Signal::default();
    let mut wait = signal.wait();
    signal.emit(3);
    assert_eq!(poll_once(&mut wait), Poll::Ready(Ok(3)));
    signal.emit(7);
    assert_eq!(poll_once(&mut wait), Poll::Ready(Err(Stopped::Closed)));
}

#[test]
fn f2_waiters_wake_in_creation_order_however_they_were_polled() {
    let mut game = Game::new();
    let signal = Signal::new();
    // Leaves holes, so that the order of storage is not the order of creation.
    drop([(); 5].map(|()| signal.wait()));
    let waits: Vec<_> = (0..40).map(|number| (number, signal.wait())).collect();
    for (number, wait) in waits.into_iter().rev() {
        game.start(async move |_| {
            wait.await.unwrap();
            note(number);
        });
    }
    signal.emit(());
    game.frames(1);
    assert_eq!(notes(), (0..40).map(|number| number.to_string()).collect::<Vec<_>>());
}

#[test]
fn f2_a_cancelled_waiter_never_runs_and_the_other_gets_closed() {
    let mut game = Game::new();
    let signal = Signal::new();
    let [first, second] = [(); 2].map(|()| signal.wait());
    let cancelled = game.start(|_| after(first, "first"));
    game.start(|_| note_outcome(second));
    cancelled.cancel();
    drop(signal);
    game.frames(1);
    assert_eq!(notes(), ["Err(Closed)"]);
}

#[test]
fn f2_only_the_last_clone_closes_a_signal() {
    let mut game = Game::new();
    let signal = Signal::new();
    let holder = game.world.spawn((signal.clone(),));
    let (wait, mut listener) = (signal.wait(), signal.listen());
    game.start(|_| note_outcome(wait));
    game.start(async move |_| note_outcome(listener.next()).await);
    drop(signal);
    game.frames(1);
    game.despawn(holder);
    game.frames(1);
    assert_eq!(timeline(), ["Err(Closed) @2"; 2]);
}

#[test]
fn f2_values_emitted_before_the_close_are_not_lost() {
    let mut game = Game::new();
    let signal = Signal::new();
    let (wait, mut listener) = (signal.wait(), signal.listen());
    signal.emit(3);
    signal.emit(7);
    drop(signal);
    game.start(async move |_| {
        note_outcome(wait).await;
        for _ in 0..4 {
            note_outcome(listener.next()).await;
        }
    });
    assert_eq!(notes(), ["Ok(3)", "Ok(3)", "Ok(7)", "Err(Closed)", "Err(Closed)"]);
}

#[test]
fn f2_a_listener_that_loses_a_race_keeps_its_value() {
    let mut game = Game::new();
    let (interrupt, hits) = (Signal::new(), Signal::new());
    let (interrupted, mut listener) = (interrupt.wait(), hits.listen());
    game.start(async move |_| {
        assert_eq!(race(interrupted, listener.next()).await, Either::Left(Ok(())));
        note_outcome(listener.next()).await;
    });
    hits.emit(7);
    interrupt.emit(());
    game.frames(1);
    assert_eq!(notes(), ["Ok(7)"]);
}

#[test]
fn a_listener_that_is_not_being_awaited_wakes_nothing() {
    let mut game = Game::new();
    let signal = Signal::new();
    let mut listener = signal.listen();
    game.start(async move |cx| {
        race(listener.next(), cx.next_frame()).await;
        cx.frames(2).await;
        note_outcome(listener.next()).await;
    });
    game.frames(1);
    signal.emit(7);
    game.frames(1);
    assert_eq!(game.stats().resumed, 0);
    game.frames(1);
    assert_eq!(notes(), ["Ok(7)"]);
}

#[test]
fn a_system_can_drain_a_listener_without_waiting() {
    let signal = Signal::new();
    let mut listener = signal.listen();
    assert_eq!(listener.try_next(), None);
    signal.emit(3);
    signal.emit(7);
    drop(signal);
    assert_eq!([(); 3].map(|()| listener.try_next()), [Some(3), Some(7), None]);
}

#[test]
fn values_are_kept_only_while_someone_can_still_take_them() {
    let (signal, value) = (Signal::new(), Arc::new(()));
    let copies = || Arc::strong_count(&value) - 1;
    signal.emit(Arc::clone(&value));
    assert_eq!(copies(), 0);
    let (wait, listener) = (signal.wait(), signal.listen());
    signal.emit(Arc::clone(&value));
    signal.emit(Arc::clone(&value));
    assert_eq!(copies(), 3);
    drop(wait);
    assert_eq!(copies(), 2);
    drop(listener);
    assert_eq!(copies(), 0);
}

#[test]
fn e5_a_value_may_carry_its_own_signal_and_emit_when_it_is_dropped() {
    #[derive(Clone)]
    struct Echo(Option<Signal<Self>>);
    impl Drop for Echo {
        fn drop(&mut self) {
            if let Some(signal) = self.0.take() {
                signal.emit(Self(None));
            }
        }
    }
    let signal = Signal::new();
    let unread = signal.wait();
    signal.emit(Echo(Some(signal.clone())));
    let mut echoes = signal.listen();
    drop(unread);
    assert_eq!([(); 2].map(|()| echoes.try_next().is_some()), [true, false]);
}

#[test]
fn o1_an_emit_from_another_thread_counts_from_the_next_call() {
    let mut game = Game::new();
    let signal = Signal::new();
    let wait = signal.wait();
    game.start(|_| note_outcome(wait));
    game.queue(async move |_| thread::spawn(move || signal.emit(7)).join().unwrap());
    game.frames(1);
    assert_eq!(notes(), NOTHING);
    game.late_tick();
    assert_eq!(notes(), ["Ok(7)"]);
}

#[test]
fn a_promise_keeps_its_first_value_for_whoever_asks() {
    let mut game = Game::new();
    let promise = Promise::default();
    let early = promise.wait();
    game.start(|_| note_outcome(early));
    assert_eq!(promise.get(), None);
    assert_eq!((promise.clone().set(3), promise.set(7), promise.get()), (Ok(()), Err(7), Some(3)));
    game.frames(1);
    let late = promise.wait();
    drop(promise);
    game.frames(1);
    game.start(|_| note_outcome(late));
    assert_eq!(timeline(), ["Ok(3) @1", "Ok(3) @2"]);
}

#[test]
fn e2_a_promise_that_is_dropped_unset_closes() {
    let mut game = Game::new();
    let promise = Promise::new();
    let wait = promise.wait();
    let holder = game.world.spawn((promise,));
    game.start(|_| note_outcome(wait));
    game.despawn(holder);
    game.frames(1);
    assert_eq!(notes(), ["Err(Closed)"]);
}
