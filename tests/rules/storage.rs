//! Reserving memory and giving it back change nothing that a game can see.

use std::{cell::RefCell, rc::Rc, task::Waker};

use allocation_counter::measure;
use hecs_wait::{Ctx, IfRunning, Scheduler, Signal, Stopped, TimeScale, Token, all_list};

use crate::support::*;

const LIMIT: usize = 1 << 30;

async fn sleep(cx: Ctx) {
    cx.seconds(HOUR).await;
}

#[test]
fn reserving_past_the_limit_is_refused_at_once() {
    let mut game = Game::new();
    game.start(|cx| after(cx.seconds(0.01), "still works"));
    let expected =
        format!("a scheduler holds at most {LIMIT} waits and timers, and as many sequences");
    for additional in [LIMIT, LIMIT + 1, usize::MAX] {
        assert_eq!(panic_message(|| game.scheduler.reserve_timers(additional)), expected);
        assert_eq!(
            panic_message(|| game.scheduler.reserve_sequences(additional, &sleep)),
            expected
        );
    }
    game.frames(1);
    assert_eq!(notes(), ["still works"]);
}

#[test]
fn reserved_sequences_start_without_allocating() {
    let mut game = Game::new();
    let start = |game: &mut Game, count| (0..count).for_each(|_| drop(game.start(sleep)));
    start(&mut game, 100);
    game.scheduler.reserve_sequences(1000, &sleep);
    assert_eq!(measure(|| start(&mut game, 1000)).count_total, 0);
    assert_eq!(game.counts(), (1100, 1100));
}

#[test]
fn reserved_timers_start_without_allocating() {
    let mut game = Game::new();
    let (entity, mut timers) = (game.entity(), Vec::with_capacity(10_100));
    let mut start = |game: &Game, n| timers.extend((0..n).map(|_| game.timer::<()>(entity, HOUR)));
    start(&game, 100);
    game.scheduler.reserve_timers(10_000);
    assert_eq!(measure(|| start(&game, 10_000)).count_total, 0);
    assert_eq!(game.counts(), (0, 10_100));
}

#[test]
fn shrinking_gives_back_what_a_peak_took() {
    let mut game = Game::new();
    let peak = |game: &mut Game, size| {
        let (token, mut world) = (Token::new(), hecs::World::new());
        let scheduler = &mut game.scheduler;
        for _ in 0..size {
            let owner = world.spawn((TimeScale(2.0),));
            let (timer, guard) =
                (scheduler.timer::<()>(owner, 0.01), scheduler.scale_time_on(owner, 2.0));
            let body = async |cx: Ctx| {
                let _held = (timer, guard, cx.defer(|_| ()));
                all_list([cx.seconds(0.01), cx.seconds(HOUR)]).await;
            };
            scheduler.queue_in(owner, "slot", IfRunning::Ignore, body).cancel_with(&token);
        }
        scheduler.tick(&mut world, FRAME);
        scheduler.tick(&mut world, FRAME);
        world.clear();
        scheduler.tick(&mut world, FRAME);
        scheduler.tick(&mut world, FRAME);
        scheduler.shrink_to_fit();
    };
    peak(&mut game, 1);
    let memory = measure(|| peak(&mut game, 5000));
    assert!(memory.bytes_max > 1_000_000, "{memory:?}");
    assert!(memory.bytes_current < 4000, "{memory:?}");
}

#[test]
fn f1_wakes_between_ticks_keep_their_order_and_repeats_take_no_memory() {
    let mut game = Game::new();
    let wakers = Rc::new(RefCell::new(Vec::new()));
    for number in 0..300 {
        let wakers = Rc::clone(&wakers);
        game.start(async move |_| {
            let waker = own_waker().await;
            wakers.borrow_mut().push(waker);
            futures::pending!();
            note(number);
        });
    }
    let wake_all = || wakers.borrow().iter().rev().for_each(Waker::wake_by_ref);
    wake_all();
    assert_eq!(measure(|| (0..100).for_each(|_| wake_all())).count_total, 0);
    game.frames(1);
    assert_eq!(notes(), Vec::from_iter((0..300).rev().map(|number| number.to_string())));
}

#[test]
fn e1_an_entity_does_not_keep_the_memory_of_schedulers_that_are_gone() {
    let mut world = hecs::World::new();
    let owner = world.spawn(());
    let mut serve = |schedulers| {
        for _ in 0..schedulers {
            Scheduler::new().start_on(&mut world, owner, sleep).unwrap();
        }
    };
    serve(3);
    assert_eq!(measure(|| serve(50)).bytes_current, 0);
}

#[test]
fn shrinking_in_the_middle_of_things_disturbs_nothing() {
    let mut game = Game::new();
    let crowd = |game: &mut Game| -> Vec<_> { (0..200).map(|_| game.start(sleep)).collect() };
    let mut gone = crowd(&mut game);
    let (owner, signal) = (game.world.spawn((TimeScale(0.5),)), Signal::new());
    let (heard, _timer) = (signal.wait(), game.timer::<()>(owner, 0.1));
    game.start(|_| after(heard, "signal"));
    game.start(|cx| after(all_list([cx.frames(3)]), "list"));
    game.start_on(owner, |cx| after(cx.seconds(0.05), "scaled"));
    game.start(move |cx| after(cx.expiry::<()>(owner), "expiry"));
    game.start_on(owner, |cx| linger(cx, "owned"));
    let (mut finished, cancelled) =
        (game.start(async |_| 7), game.start(|cx| linger(cx, "doomed")));
    gone.extend(crowd(&mut game));
    gone.drain(..).for_each(|handle| handle.cancel());
    game.frames(1);

    signal.emit(());
    cancelled.cancel();
    game.queue(async |_| note("queued"));
    for _ in 0..11 {
        game.scheduler.shrink_to_fit();
        game.frames(1);
    }
    game.scheduler.shrink_to_fit();
    assert_eq!(game.expired::<()>().collect::<Vec<_>>(), [owner]);
    assert_eq!(crowd(&mut game).len() + 1, game.stats().sequences);
    game.despawn(owner);
    game.frames(1);
    let expected = [
        "drop doomed @2",
        "signal @2",
        "queued @2",
        "list @3",
        "scaled @6",
        "expiry @12",
        "drop owned @13",
    ];
    assert_eq!(timeline(), expected);
    assert_eq!(finished.try_take(), Some(Ok(7)));
}

#[test]
fn e2_ids_and_wakers_from_before_a_shrink_stay_harmless() {
    let mut game = Game::new();
    let mut handles: Vec<_> = (0..100).map(|_| game.start(|_| own_waker())).collect();
    let wakers: Vec<_> = handles.iter_mut().map(|it| it.try_take().unwrap().unwrap()).collect();
    game.scheduler.shrink_to_fit();
    game.start(|cx| after(cx.frames(2), "heir"));
    wakers.iter().for_each(|waker| waker.wake_by_ref());
    for handle in &mut handles {
        handle.cancel();
        assert_eq!(handle.try_take().map(Result::err), Some(Some(Stopped::Closed)));
    }
    game.frames(3);
    assert_eq!(timeline(), ["heir @2"]);
}

#[test]
fn futures_of_any_size_and_alignment_keep_their_contents() {
    #[repr(align(256))]
    struct Aligned<const N: usize>([u8; N]);
    async fn hold<const N: usize>(cx: Ctx) {
        let held = Aligned([N as u8; N]);
        cx.next_frame().await;
        let is_intact = held.0.iter().all(|&byte| byte == N as u8);
        note(format!("{is_intact} {}", (&raw const held).addr() % 256));
    }
    let mut game = Game::new();
    for _ in 0..3 {
        game.start(hold::<1>);
        game.start(hold::<1001>);
        game.start(hold::<20_001>);
    }
    game.frames(1);
    assert_eq!(notes(), ["true 0"; 9]);
}
