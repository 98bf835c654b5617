//! A loop that awaits what has ended, or will never run, is bounded, as any other cycle is (T4).

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use hecs::Entity;
use hecs_wait::{
    Ctx, Either, Handle, IfRunning, Job, ProblemKind, Signal, Stopped, Token, all_list, race,
};

use crate::support::*;

const MAX_DEPTH: u32 = 256;

struct Alpha(f32);

async fn never(_: Ctx) {
    unreachable!("this sequence must not run");
}

/// Loops on `pass`, which is given a dead entity and a living one whose slot "busy" is taken.
/// Returns the number of passes in the start and in each of three ticks.
fn passes(pass: impl AsyncFn(Ctx, Entity, Entity) + 'static) -> (Game, [u32; 4]) {
    let mut game = Game::new();
    let (dead, living) = (game.world.spawn((Alpha(0.0),)), game.entity());
    game.despawn(dead);
    game.queue_in(living, "busy", IfRunning::Ignore, |cx| cx.seconds(HOUR));
    let count = Rc::new(Cell::new(0));
    let counted = Rc::clone(&count);
    game.start_on(living, async move |cx| {
        loop {
            pass(cx, dead, living).await;
            counted.set(counted.get() + 1);
            assert!(counted.get() < 200_000, "the loop hangs the tick");
        }
    });
    let passes = [0, 1, 1, 1].map(|frames| {
        game.frames(frames);
        count.take()
    });
    (game, passes)
}

#[track_caller]
fn assert_bounded(pass: impl AsyncFn(Ctx, Entity, Entity) + 'static) {
    let (game, passes) = passes(pass);
    assert!(passes[0] <= 2 * MAX_DEPTH, "{passes:?}");
    assert!(passes[1..].iter().all(|count| (1..=2 * MAX_DEPTH).contains(count)), "{passes:?}");
    let problems = game.take_problems();
    assert!(!problems.is_empty());
    for problem in problems {
        assert_eq!(problem.kind, ProblemKind::TooDeep);
        assert_eq!(problem.location.map(|at| at.file()), Some(file!()));
    }
}

async fn assert_cancelled(handle: Handle<()>) {
    assert_eq!(handle.await, Err(Stopped::Cancelled));
}

#[test]
fn a_started_tween_of_a_dead_entity() {
    assert_bounded(async |cx, dead, _| {
        let fade = cx.tween_to(dead, 1.0, |alpha: &mut Alpha| &mut alpha.0, 1.0);
        assert_eq!(fade.start().await, Err(Stopped::Cancelled));
    });
}

#[test]
fn a_sequence_of_a_dead_entity() {
    assert_bounded(async |cx, dead, _| assert_cancelled(cx.start_on(dead, never)).await);
    assert_bounded(async |cx, dead, _| {
        assert_cancelled(cx.start_in(dead, "slot", IfRunning::Replace, never)).await;
    });
    assert_bounded(async |cx, dead, _| assert_cancelled(cx.commands().queue_on(dead, never)).await);
    assert_bounded(async |cx, dead, _| {
        assert_cancelled(cx.commands().action_queue_on(dead).push(never)).await;
    });
}

#[test]
fn a_sequence_that_loses_its_slot() {
    assert_bounded(async |cx, _, living| {
        assert_cancelled(cx.start_in(living, "busy", IfRunning::Ignore, never)).await;
    });
    assert_bounded(async |cx, _, living| {
        assert_cancelled(cx.commands().queue_in(living, "busy", IfRunning::Ignore, never)).await;
    });
}

#[test]
fn a_sequence_that_is_cancelled_before_it_runs() {
    assert_bounded(async |cx, _, _| {
        let handle = cx.start(never);
        handle.cancel();
        assert_cancelled(handle).await;
    });
    assert_bounded(async |cx, _, _| {
        let scene = Token::new();
        scene.cancel();
        assert_cancelled(cx.start(never).cancel_with(&scene)).await;
    });
    assert_bounded(async |cx, _, _| {
        let actions = cx.commands().action_queue();
        let handle = actions.push(never);
        actions.clear();
        assert_cancelled(handle).await;
    });
}

#[test]
fn a_dead_entity_or_a_timer_that_is_missing_or_finished() {
    assert_bounded(async |cx, dead, _| cx.despawned(dead).await);
    assert_bounded(async |cx, dead, _| assert!(cx.expiry::<()>(dead).await.is_err()));
    let finished = std::cell::OnceCell::new();
    assert_bounded(async move |cx, _, living| {
        let _timer = finished.get_or_init(|| cx.commands().timer::<()>(living, 0.0));
        cx.timeout(HOUR, cx.expiry::<()>(living)).await.flatten().unwrap();
    });
}

#[test]
fn a_closed_listener() {
    let listener = RefCell::new(Some(Signal::<()>::new().listen()));
    assert_bounded(async move |cx, _, _| {
        let mut taken = listener.take().unwrap();
        assert_eq!(race(taken.next(), cx.seconds(HOUR)).await, Either::Left(Err(Stopped::Closed)));
        listener.replace(Some(taken));
    });
}

#[test]
fn a_cancelled_tokens_guard_whose_future_still_never_runs() {
    let token = Token::new();
    token.cancel();
    assert_bounded(async move |cx, _, _| {
        assert_eq!(token.guard(never(cx)).await, Err(Stopped::Cancelled));
    });
}

#[test]
fn a_future_that_has_given_its_result() {
    fn again<F: Future + Unpin + 'static>(make: impl Fn(Ctx) -> F + 'static) {
        let kept = RefCell::new(None);
        assert_bounded(async move |cx, _, _| {
            let mut future = kept.take().unwrap_or_else(|| make(cx));
            (&mut future).await;
            kept.replace(Some(future));
        });
    }
    again(|cx| cx.start(async |_| ()));
    again(|_| Signal::<()>::new().wait());
    again(|_| {
        let job = Job::spawn(|_| ());
        job.control().cancel();
        job
    });
}

#[test]
fn one_ending_answers_any_number_of_waits_at_once() {
    let (mut game, token, signal) = (Game::new(), Token::new(), Signal::<()>::new());
    let guards = all_list((0..1000).map(|_| token.guard(std::future::pending::<()>())));
    let waits = all_list((0..1000).map(|_| signal.wait()));
    token.cancel();
    drop(signal);
    game.start(|_| after(hecs_wait::all(guards, waits), "answered"));
    assert_eq!(notes(), ["answered"]);
}

#[test]
fn under_any_combinator() {
    assert_bounded(async |cx, dead, _| _ = cx.start_on(dead, never).cancel_on_drop().await);
    assert_bounded(async |cx, dead, _| _ = cx.timeout(HOUR, cx.start_on(dead, never)).await);
    assert_bounded(async |cx, dead, _| _ = race(cx.seconds(HOUR), cx.start_on(dead, never)).await);
    assert_bounded(async |cx, dead, _| drop(all_list([cx.start_on(dead, never)]).await));
}

#[test]
fn a_loop_that_has_despawned_its_own_owner_ends() {
    let (game, passes) = passes(async |cx, _, _| {
        cx.despawn_owner();
        assert_cancelled(cx.start(never)).await;
    });
    assert_eq!(passes, [MAX_DEPTH, 0, 0, 0]);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn up_to_the_depth_limit_the_answer_comes_without_suspending() {
    let mut game = Game::new();
    game.start(async |cx| {
        for _ in 0..2 {
            cx.start(async |_| note("bystander"));
            for _ in 0..MAX_DEPTH {
                assert_cancelled(cx.start_on(Entity::DANGLING, never)).await;
            }
            note("answered");
            yield_now().await;
        }
    });
    assert_eq!(notes(), ["answered", "bystander", "answered", "bystander"]);
    assert_eq!(game.take_problems(), []);
}

#[test]
fn any_number_that_did_run_are_answered_at_once() {
    let mut game = Game::new();
    let handles: Vec<_> = (0..1000).map(|_| game.start(|cx| cx.seconds(HOUR))).collect();
    handles.iter().for_each(Handle::cancel);
    game.start(|_| after(all_list(handles), "answered"));
    assert_eq!(notes(), ["answered"]);
}

#[test]
fn a_long_list_of_sequences_that_never_ran_is_answered_in_the_end() {
    let mut game = Game::new();
    game.start(async |cx| {
        let results = all_list((0..1000).map(|_| cx.start_on(Entity::DANGLING, never))).await;
        note(results.iter().filter(|&&result| result == Err(Stopped::Cancelled)).count());
    });
    game.frames(3);
    assert_eq!(notes(), ["1000"]);
}
