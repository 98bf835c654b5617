//! Long chains of clean-up take no more stack than short ones.

use std::{panic::resume_unwind, thread};

use hecs_wait::{Ctx, Defer, JobLimit, Promise, Signal, Token};

use crate::support::*;

const COUNT: usize = 20_000;

/// Plays on a stack that a few bytes for each link would overflow. Each must note its number.
fn assert_in_turn(play: fn(&mut Game)) {
    let play = move || {
        let mut game = Game::new();
        game.scheduler.set_max_depth(u32::MAX);
        play(&mut game);
        game.frames(1);
        assert!(notes().into_iter().eq((0..COUNT).map(|number| number.to_string())));
        assert_eq!(game.counts(), (0, 0));
    };
    thread::Builder::new().stack_size(256 << 10).spawn(play).unwrap().join().unwrap();
}

fn defers(cx: Ctx) -> Vec<Defer> {
    (0..COUNT).map(|number| cx.defer(move |_| note(number))).collect()
}

#[test]
fn defers_dropped_inside_with() {
    assert_in_turn(|game| {
        made_in_sequence(game, |cx| {
            let defers = defers(cx);
            cx.with(|_| drop(defers));
        });
    });
}

#[test]
fn defers_dropped_between_ticks() {
    assert_in_turn(|game| drop(made_in_sequence(game, defers)));
}

#[test]
fn defers_dropped_by_another_defer() {
    assert_in_turn(|game| {
        made_in_sequence(game, |cx| {
            let defers = defers(cx);
            drop(cx.defer(|_| drop(defers)));
        });
    });
}

#[test]
fn defers_that_each_drop_the_next() {
    assert_in_turn(|game| {
        made_in_sequence(game, |cx| {
            let link = |next, number| {
                Some(cx.defer(move |_| {
                    note(number);
                    drop::<Option<Defer>>(next);
                }))
            };
            drop((0..COUNT).rev().fold(None, link));
        });
    });
}

#[test]
fn defers_dropped_by_a_panic_inside_with() {
    assert_in_turn(|game| {
        game.scheduler.set_panic_hook(drop);
        game.start(async |cx| {
            let defers = defers(cx);
            cx.with(|_| {
                let _unwound = defers;
                resume_unwind(Box::new(()));
            })
        });
    });
}

#[test]
fn defers_of_a_cancelled_sequence() {
    assert_in_turn(|game| {
        let holder = game.start(async |cx| {
            let _defers = defers(cx);
            cx.seconds(HOUR).await;
        });
        holder.cancel();
    });
}

/// `link` starts a sequence that calls a closure as it ends, and returns a value whose drop ends
/// it. This has each drop the next one's value, and drops the first's.
fn chain<T: 'static>(game: &mut Game, link: impl Fn(&mut Game, Box<dyn FnOnce()>) -> T) {
    let first = (0..COUNT).rev().fold(None, |next: Option<T>, number| {
        let on_end = move || {
            note(number);
            drop(next);
        };
        Some(link(game, Box::new(on_end)))
    });
    drop(first);
}

/// Runs `on_end` when it is dropped, which is once `wait` has ended at the latest.
async fn holding(wait: impl Future, on_end: Box<dyn FnOnce()>) {
    let mut on_end = Some(on_end);
    let _guard = OnDrop(move || on_end.take().unwrap()());
    wait.await;
}

#[test]
fn sequences_that_each_cancel_the_next() {
    assert_in_turn(|game| {
        let link = |game: &mut Game, on_end| {
            game.start(|cx| holding(cx.seconds(HOUR), on_end)).cancel_on_drop()
        };
        chain(game, link);
    });
}

#[test]
fn sequences_that_each_cancel_the_next_ones_token() {
    assert_in_turn(|game| {
        let link = |game: &mut Game, on_end| {
            let token = Token::new();
            game.start(|cx| holding(cx.seconds(HOUR), on_end)).cancel_with(&token);
            OnDrop(move || token.cancel())
        };
        chain(game, link);
    });
}

#[test]
fn sequences_that_each_close_the_next_ones_signal_or_promise() {
    assert_in_turn(|game| {
        let link = |game: &mut Game, on_end| {
            let (signal, promise) = (Signal::<()>::new(), Promise::<()>::new());
            let closed = hecs_wait::all(signal.wait(), promise.wait());
            game.start(|_| holding(closed, on_end));
            (signal, promise)
        };
        chain(game, link);
    });
}

#[test]
fn owners_whose_clean_up_despawns_the_next() {
    assert_in_turn(|game| {
        let owners: Vec<_> = (0..=COUNT).map(|_| game.entity()).collect();
        for (number, (&owner, &next)) in owners.iter().zip(&owners[1..]).enumerate() {
            game.start_on(owner, async move |cx| {
                let _take_along = cx.defer(move |world| {
                    note(number);
                    world.despawn(next).unwrap();
                });
                cx.seconds(HOUR).await;
            });
        }
        game.despawn(owners[0]);
    });
}

#[test]
fn actions_that_end_at_once() {
    assert_in_turn(|game| {
        let actions = game.action_queue();
        (0..COUNT).for_each(|number| drop(actions.push(async move |_| note(number))));
    });
}

#[test]
fn cancelled_jobs_that_wait_under_a_limit() {
    let (limit, (open, gate)) = (JobLimit::new(1), std::sync::mpsc::channel::<()>());
    let _first = limit.spawn_blocking(move |_| gate.recv());
    let waiting: Vec<_> = (0..10 * COUNT).map(|_| limit.spawn(|_| ())).collect();
    let last = limit.spawn(|_| 7);
    drop((waiting, open));
    assert_eq!(futures::executor::block_on(last), Ok(7));
}
