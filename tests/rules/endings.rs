//! Handles, cancelling, and dropping the scheduler.

use std::{cell::Cell, rc::Rc, task::Poll, thread};

use hecs_wait::{Signal, Stopped};

use crate::support::*;

#[test]
fn e1_a_cancelled_sequence_never_runs_even_if_it_was_due() {
    let mut game = Game::new();
    let victims = Rc::new(Cell::new(Vec::new()));
    let to_cancel = Rc::clone(&victims);
    game.start(async move |cx| {
        after(cx.seconds(0.01), "first").await;
        to_cancel.take().into_iter().for_each(|id| cx.commands().cancel(id));
    });
    victims.set(vec![
        game.start(|cx| after(cx.seconds(0.01), "second")).id(),
        game.start(|cx| after(cx.seconds(0.01), "third")).id(),
        game.start(|cx| after(cx.next_frame(), "frame")).id(),
    ]);
    game.frames(1);
    assert_eq!(notes(), ["first"]);
    assert_eq!((game.counts(), game.stats().resumed), ((0, 0), 1));
}

#[test]
fn e1_a_due_wait_that_is_dropped_does_not_end_the_one_that_reuses_its_row() {
    let mut game = Game::new();
    game.start(async |cx| {
        let due_later_in_this_tick = cx.seconds(ms(10));
        cx.seconds(ms(5)).await;
        drop(due_later_in_this_tick);
        after(cx.seconds(ms(50)), "due").await;
    });
    game.ticks(3, ms(20));
    assert_eq!(timeline(), ["due @3"]);
}

#[test]
fn e1_a_queued_sequence_can_be_cancelled_before_it_runs() {
    let mut game = Game::new();
    let queued = game.queue(async |_| note("ran"));
    assert!(game.is_running(queued.id()));
    queued.cancel();
    game.frames(1);
    assert_eq!((notes().len(), game.counts()), (0, (0, 0)));
}

#[test]
fn e1_a_sequence_that_cancels_itself_runs_on_to_its_next_wait() {
    let mut game = Game::new();
    let mut waits = game.start(async |cx| {
        cx.commands().cancel(cx.id().unwrap());
        note("runs on");
        after(yield_now(), "resumed").await;
    });
    let mut returns = game.start(async |cx| {
        cx.commands().cancel_all();
        7
    });
    game.frames(1);
    assert_eq!(notes(), ["runs on"]);
    assert_eq!(
        (waits.try_take(), returns.try_take()),
        (Some(Err(Stopped::Cancelled)), Some(Ok(7)))
    );
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e2_a_cancel_shows_at_once_and_a_second_does_nothing() {
    let mut game = Game::new();
    let handle = game.start(|cx| linger(cx, "victim"));
    assert_eq!((handle.is_finished(), game.is_running(handle.id())), (false, true));
    handle.cancel();
    assert_eq!((handle.is_finished(), game.is_running(handle.id())), (true, false));
    handle.cancel();
    game.frames(1);
    handle.cancel();
    game.frames(1);
    assert_eq!(timeline(), ["drop victim @1"]);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e2_a_stale_handle_or_id_cannot_touch_a_later_sequence() {
    let mut game = Game::new();
    let mut stale = game.start(async |_| {});
    stale.try_take();
    let heir = game.start(|cx| after(cx.next_frame(), "heir"));
    assert!(stale.id() < heir.id());
    stale.cancel();
    game.cancel(stale.id());
    game.suspend(stale.id());
    assert!(stale.is_finished() && !game.is_running(stale.id()));
    drop(stale);
    game.frames(1);
    assert_eq!(notes(), ["heir"]);
}

#[test]
fn e2_a_result_waits_for_its_handle_and_is_given_once() {
    let mut game = Game::new();
    let mut job = game.start(async |_| Vec::<u32>::new());
    game.frames(5);
    job.cancel();
    game.start(async move |_| {
        note(format!("{:?}", (&mut job).await));
        note(format!("{:?}", job.await));
    });
    assert_eq!(notes(), ["Ok([])", "Err(Closed)"]);
}

#[test]
fn e2_whoever_awaits_a_handle_resumes_at_the_moment_of_its_end() {
    let mut game = Game::new();
    game.start(async |cx| {
        let child = cx.start(async |cx| {
            cx.seconds(ms(30)).await;
            "result"
        });
        note_time(cx, child.await.unwrap());
    });
    game.tick(ms(100));
    assert_eq!(notes(), ["result 30ms"]);
}

#[test]
fn dropping_a_handle_detaches_and_the_result_is_dropped_once() {
    let mut game = Game::new();
    let [detached, kept] = ["detached", "kept"].map(|label| {
        game.start(async move |cx| {
            cx.next_frame().await;
            NoteOnDrop(label)
        })
    });
    drop(detached);
    game.frames(2);
    drop(kept);
    assert_eq!(timeline(), ["drop detached @1", "drop kept @2"]);
}

#[test]
fn cancel_on_drop_ends_a_child_with_its_scope_and_can_be_awaited() {
    let mut game = Game::new();
    let parent = game.start(async |cx| {
        assert_eq!(cx.start(async |_| 7).cancel_on_drop().await, Ok(7));
        let child = cx.start(|cx| linger(cx, "child")).cancel_on_drop();
        assert!(!child.handle().is_finished());
        linger(cx, "parent").await;
    });
    game.frames(1);
    drop(parent.cancel_on_drop());
    game.frames(1);
    assert_eq!(timeline(), ["drop parent @2", "drop child @2"]);
}

#[test]
fn e2_a_dropped_wait_frees_its_row_at_once() {
    let mut game = Game::new();
    let mut waits = made_in_sequence(&mut game, |cx| vec![cx.seconds(1.0), cx.seconds(HOUR)]);
    for left in [2, 1, 0] {
        assert_eq!(game.stats().waits, left);
        waits.pop();
    }
}

#[test]
fn e3_cancelled_sequences_are_dropped_in_order_before_any_other_runs() {
    let mut game = Game::new();
    let [a, b, c] = ["a", "b", "c"].map(|label| game.start(move |cx| linger(cx, label)));
    game.queue(async |_| note("queued"));
    c.cancel();
    a.cancel();
    game.start(async |_| note("started"));
    b.cancel();
    game.frames(1);
    assert_eq!(notes(), ["drop c", "drop a", "started", "drop b", "queued"]);
}

#[test]
fn e3_ending_many_goes_oldest_first() {
    let endings: [fn(&mut Game, hecs::Entity); 3] =
        [|game, owner| game.cancel_on(owner), |game, _| game.cancel_all(), Game::despawn];
    for end in endings {
        let mut game = Game::new();
        let owner = game.entity();
        // Frees the first slots, so that age and place differ.
        let placeholders = [(); 2].map(|()| game.start(async |_| {}));
        game.start_on(owner, |cx| linger(cx, "a"));
        drop(placeholders);
        game.start_on(owner, |cx| linger(cx, "b"));
        game.start_on(owner, |cx| linger(cx, "c"));
        end(&mut game, owner);
        game.frames(1);
        assert_eq!(notes(), ["drop a", "drop b", "drop c"]);
    }
}

#[test]
fn cancel_on_spares_other_entities_and_every_cancel_spares_timers() {
    let mut game = Game::new();
    let stale = game.entity();
    game.despawn(stale);
    let (target, other) = (game.entity(), game.entity());
    game.start_on(target, |cx| linger(cx, "target"));
    game.start_on(other, |cx| linger(cx, "other"));
    let _timer = game.timer::<()>(target, HOUR);
    game.cancel_on(stale);
    game.frames(1);
    game.cancel_on(target);
    game.frames(1);
    game.cancel_all();
    game.frames(1);
    assert_eq!(timeline(), ["drop target @2", "drop other @3"]);
    assert_eq!(game.counts(), (0, 1));
}

#[test]
fn e3_whoever_awaits_a_cancelled_sequence_wakes_after_its_drop() {
    let mut game = Game::new();
    let victim = game.start(|cx| linger(cx, "victim"));
    let id = victim.id();
    game.start(|_| after(victim, "awaiter"));
    game.cancel(id);
    game.frames(1);
    assert_eq!(notes(), ["drop victim", "awaiter"]);
}

#[test]
fn e5_destructors_may_emit_start_cancel_and_drop_waits() {
    let mut game = Game::new();
    let signal = Signal::new();
    let heard = signal.wait();
    game.start(|_| after(heard, "woken"));
    let other = game.start(|cx| linger(cx, "other"));
    let busy = game.start(async move |cx| {
        let mut wait = Some(cx.seconds(HOUR));
        let _busy = OnDrop(move || {
            signal.emit(());
            cx.start(async |_| note("started"));
            other.cancel();
            wait.take();
        });
        cx.seconds(HOUR).await;
    });
    busy.cancel();
    game.frames(1);
    assert_eq!(notes(), ["drop other", "woken", "started"]);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e5_dropping_the_scheduler_drops_every_sequence_and_later_wakes_are_harmless() {
    let mut game = Game::new();
    let (sender, wakers) = std::sync::mpsc::channel();
    for _ in 0..10 {
        let sender = sender.clone();
        game.start(async move |cx| {
            sender.send(own_waker().await).unwrap();
            let _keeps_the_scheduler_alive = cx.commands();
            linger(cx, "one").await;
        });
    }
    drop(game);
    assert_eq!(notes(), ["drop one"; 10]);
    let woken = thread::spawn(move || wakers.try_iter().map(|waker| waker.wake()).count());
    assert_eq!(woken.join().unwrap(), 10);
}

#[test]
fn e5_everything_may_outlive_the_scheduler() {
    let mut game = Game::new();
    let owner = game.entity();
    let (commands, timer) = (game.scheduler.commands(), game.timer::<()>(owner, ms(10)));
    let (mut running, mut finished) =
        (game.start_on(owner, |cx| cx.seconds(HOUR)), game.start(async |_| 7));
    let (mut wait, guard, defer) = made_in_sequence(&mut game, |cx| {
        (cx.seconds(1.0), cx.scale_time(0.5), cx.defer(|_| note("deferred")))
    });
    let Game { world, scheduler } = game;
    drop(scheduler);

    assert_eq!(running.try_take(), Some(Err(Stopped::Cancelled)));
    assert_eq!(finished.try_take(), Some(Ok(7)));
    assert_eq!((poll_once(&mut wait), commands.remaining(&timer)), (Poll::Pending, ms(10)));
    let witness = NoteOnDrop("refused");
    let mut refused = commands.queue(async move |_| drop(witness));
    assert_eq!(notes(), ["drop refused"]);
    assert_eq!(refused.try_take(), Some(Err(Stopped::Cancelled)));
    drop((wait, guard, defer, timer, world));
    assert_eq!((notes().len(), commands.stats().sequences), (0, 0));
}
