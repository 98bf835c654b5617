//! `timeout`, `race`, `all`, and their forms for more arms.

use std::{
    future::{pending, poll_fn, ready},
    pin::{Pin, pin},
};

use futures::FutureExt;
use hecs_wait::{Clock, Ctx, Either, Signal, Stopped, Wait, all, all_list, race, race_list};

use crate::support::*;

async fn yield_after(cx: Ctx, span: u64) -> u64 {
    cx.seconds(ms(span)).await;
    span
}

/// The result of a sequence that ends within one tick of a second, and the moment that it did.
fn outcome<T: 'static, F: Future<Output = T> + 'static>(
    body: impl FnOnce(Ctx) -> F + 'static,
) -> (T, u128) {
    let mut game = Game::new();
    let mut handle = game.start(async move |cx| (body(cx).await, cx.elapsed().as_millis()));
    game.tick(1.0);
    assert_eq!(game.counts(), (0, 0));
    handle.try_take().unwrap().unwrap()
}

#[test]
fn o2_of_two_waits_in_one_frame_the_earlier_wins() {
    assert_eq!(
        outcome(|cx| race(yield_after(cx, 20), yield_after(cx, 10))),
        (Either::Right(10), 10)
    );
    assert_eq!(
        outcome(|cx| race(yield_after(cx, 10), yield_after(cx, 20))),
        (Either::Left(10), 10)
    );
    assert_eq!(outcome(|cx| race(cx.next_frame(), cx.seconds(1.0))), (Either::Right(()), 1000));
}

#[test]
fn o2_of_two_waits_with_one_deadline_the_older_wins() {
    let winner = outcome(|cx| {
        let older = cx.seconds(ms(10));
        race(cx.seconds(ms(10)), older)
    });
    assert_eq!(winner, (Either::Right(()), 10));
}

#[test]
fn o2_if_both_arms_are_ready_at_one_poll_the_left_wins() {
    assert_eq!(outcome(|_| race(ready(1), ready(2))), (Either::Left(1), 0));
    assert_eq!(outcome(|_| race_list([ready(1), ready(2)])), (Some((0, 1)), 0));
    let woken_in_reverse = outcome(async |cx| {
        let signals = [Signal::new(), Signal::new()];
        let waits = signals.each_ref().map(|signal| signal.wait());
        cx.start(async move |_| signals.iter().rev().for_each(|signal| signal.emit(())));
        race_list(waits).await
    });
    assert_eq!(woken_in_reverse, (Some((0, Ok(()))), 0));
}

#[test]
fn o2_a_timeout_lets_the_inner_future_win_a_tie() {
    assert_eq!(outcome(|cx| cx.timeout(ms(10), yield_after(cx, 9))), (Ok(9), 9));
    assert_eq!(outcome(|cx| cx.timeout(ms(10), yield_after(cx, 10))), (Ok(10), 10));
    assert_eq!(outcome(|cx| cx.timeout(ms(10), yield_after(cx, 11))), (Err(Stopped::TimedOut), 10));
    assert_eq!(outcome(|cx| cx.timeout(0.0, ready(7))), (Ok(7), 0));
    let through_a_child = outcome(|cx| cx.timeout(ms(10), cx.start(|cx| yield_after(cx, 10))));
    assert_eq!(through_a_child, (Ok(Ok(10)), 10));
}

#[test]
fn a_timeout_counts_from_its_creation() {
    let late = outcome(async |cx| {
        let limited = cx.timeout(ms(30), pending::<()>());
        cx.seconds(ms(20)).await;
        limited.await
    });
    assert_eq!(late, (Err(Stopped::TimedOut), 30));
}

#[test]
fn nested_timeouts_end_at_the_nearer_limit() {
    let inner = outcome(|cx| cx.timeout(ms(20), cx.timeout(ms(10), pending::<()>())));
    assert_eq!(inner, (Ok(Err(Stopped::TimedOut)), 10));
    let outer = outcome(|cx| cx.timeout(ms(10), cx.timeout(ms(20), pending::<()>())));
    assert_eq!(outer, (Err(Stopped::TimedOut), 10));
}

#[test]
fn t1_a_timeout_runs_on_the_clock_of_its_ctx() {
    let mut game = Game::new();
    game.set_paused(true);
    game.start(|cx| after(cx.timeout(0.1, pending::<()>()), "game"));
    game.start(|cx| after(cx.on(Clock::Real).timeout(0.1, cx.seconds(0.01)), "real"));
    game.frames(10);
    assert_eq!(timeline(), ["real @6"]);
}

#[test]
fn losers_are_dropped_at_once_even_if_the_combinator_is_kept() {
    async fn keep(cx: Ctx, combinator: impl Future) {
        let mut kept = pin!(combinator);
        kept.as_mut().await;
        note(format!("{} waits", cx.commands().stats().waits));
    }
    let mut game = Game::new();
    game.start(async |cx| {
        keep(cx, race(linger(cx, "race"), cx.next_frame())).await;
        keep(cx, cx.timeout(0.0, linger(cx, "timeout"))).await;
        keep(cx, cx.timeout(HOUR, cx.next_frame())).await;
        let arms = [linger(cx, "list").boxed_local(), cx.next_frame().boxed_local()];
        keep(cx, race_list(arms)).await;
    });
    game.frames(4);
    let expected =
        ["drop race", "0 waits", "drop timeout", "0 waits", "0 waits", "drop list", "0 waits"];
    assert_eq!(notes(), expected);
}

#[test]
fn all_runs_its_arms_side_by_side_and_keeps_their_order() {
    assert_eq!(outcome(|cx| all(yield_after(cx, 30), yield_after(cx, 10))), ((30, 10), 30));
    assert_eq!(outcome(|cx| all(yield_after(cx, 10), yield_after(cx, 30))), ((10, 30), 30));
    let list = outcome(|cx| all_list([20, 30, 10].map(|span| yield_after(cx, span))));
    assert_eq!(list, (vec![20, 30, 10], 30));
    let many = outcome(async |cx| all!(yield_after(cx, 20), ready("two"), yield_after(cx, 10),));
    assert_eq!(many, ((20, "two", 10), 20));
    assert_eq!(outcome(async |_| all!(ready(1))), ((1,), 0));
}

#[test]
fn all_drops_each_arm_as_it_ends() {
    fn witnessed(mut wait: Wait, label: &'static str) -> impl Future<Output = ()> {
        let witness = NoteOnDrop(label);
        poll_fn(move |context| {
            let _captured = &witness;
            Pin::new(&mut wait).poll(context)
        })
    }
    let mut game = Game::new();
    game.start(|cx| all(witnessed(cx.frames(3), "left"), witnessed(cx.frames(1), "right")));
    game.start(|cx| all_list([witnessed(cx.frames(2), "0"), witnessed(cx.frames(4), "1")]));
    game.frames(4);
    assert_eq!(timeline(), ["drop right @1", "drop 0 @2", "drop left @3", "drop 1 @4"]);
}

#[test]
fn an_empty_list_does_not_wait() {
    assert_eq!(outcome(|_| all_list(Vec::<Wait>::new())), (vec![], 0));
    assert_eq!(outcome(|_| race_list(Vec::<Wait>::new())), (None, 0));
}

#[test]
fn a_race_of_a_list_says_which_arm_won() {
    let winner = outcome(|cx| race_list([30, 20, 10, 10].map(|span| yield_after(cx, span))));
    assert_eq!(winner, (Some((2, 10)), 10));
}

#[test]
fn a_wake_polls_only_its_own_arm_of_a_list() {
    let mut game = Game::new();
    game.start(|cx| {
        all_list([2, 1, 3].map(|frames| {
            let mut wait = cx.frames(frames);
            poll_fn(move |context| {
                note(frames);
                Pin::new(&mut wait).poll(context)
            })
        }))
    });
    game.frames(3);
    assert_eq!(timeline(), ["2 @0", "1 @0", "3 @0", "1 @1", "2 @2", "3 @3"]);
}

#[test]
fn an_arm_of_a_list_can_wake_itself() {
    let arms = outcome(|_| {
        all_list([3, 1].map(async |yields| {
            for _ in 0..yields {
                yield_now().await;
            }
            yields
        }))
    });
    assert_eq!(arms, (vec![3, 1], 0));
}

#[test]
fn the_race_macro_runs_the_winners_arm_after_dropping_the_losers() {
    for (spans, expected) in [([1, 2, 3], "first 1"), ([2, 1, 1], "second 1"), ([3, 2, 1], "third")]
    {
        let mut game = Game::new();
        game.start(async move |cx| {
            race! {
                span = yield_after(cx, spans[0]) => note(format!("first {span}")),
                span = yield_after(cx, spans[1]) => note(format!("second {span}")),
                () = linger(cx, "loser") => unreachable!(),
                _ = yield_after(cx, spans[2]) => after(cx.seconds(ms(1)), "third").await,
            }
        });
        game.frames(1);
        assert_eq!(notes(), ["drop loser", expected]);
    }
}

#[test]
fn an_arm_of_the_race_macro_can_reuse_a_losers_borrow_and_leave_the_loop() {
    let heard = outcome(async |cx| {
        let signal = Signal::new();
        let mut listener = signal.listen();
        loop {
            race! {
                value = listener.next() => break (value, listener.try_next()),
                () = cx.seconds(ms(10)) => [3, 7].into_iter().for_each(|it| signal.emit(it)),
            }
        }
    });
    assert_eq!(heard, ((Ok(3), Some(7)), 10));
    assert_eq!(outcome(async |cx| race! { span = yield_after(cx, 5) => span * 2 }), (10, 5));
}

#[test]
fn polling_a_combinator_after_its_end_panics_with_a_reason() {
    let (mut raced, mut joined) = (race(ready(1), ready(2)), all(ready(1), ready(2)));
    assert!(poll_once(&mut raced).is_ready() && poll_once(&mut joined).is_ready());
    let messages =
        [panic_message(|| poll_once(&mut raced)), panic_message(|| poll_once(&mut joined))];
    assert_eq!(messages, ["a future was polled after it had ended"; 2]);
}
