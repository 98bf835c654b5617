//! O2, E2 and F1: what a sequence awaits.

use std::{
    future::poll_fn,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
};

use hecs::Entity;
use hecs_wait::Clock;

use super::{
    state::state,
    time::nanos,
    waits::{Counted, Until},
};
use crate::{
    backend::{Task, Value, on_drop},
    program::{Pair, Seconds, TimerKind},
};

fn awaiting(wait: usize) -> Task {
    let release = on_drop(move || state(|state| state.waits[wait].until = Until::Dropped));
    Box::pin(poll_fn(move |context| {
        let _kept = &release;
        state(|state| {
            if let Until::Ended(outcome) = state.waits[wait].until {
                return Poll::Ready(Value::or_stopped(outcome.map(|()| Value::Unit)));
            }
            state.waits[wait].waker = Some(context.waker().clone());
            Poll::Pending
        })
    }))
}

pub fn timed(clock: Clock, span: Seconds, is_timeout: bool) -> Task {
    awaiting(state(|state| {
        let wait = state.add_wait(clock, Until::ClockMoves);
        state.waits[wait].is_timeout = is_timeout;
        state.count_from_now(wait, nanos(span));
        wait
    }))
}

pub fn counted(clock: Clock, counted: Counted, n: u32) -> Task {
    let until = if n == 0 { Until::Ended(Ok(())) } else { Until::Count(counted, n) };
    awaiting(state(|state| state.add_wait(clock, until)))
}

pub fn expiry(entity: Entity, kind: TimerKind) -> Task {
    awaiting(state(|state| {
        let until = match state.timer(entity, kind) {
            Some(timer) if state.waits[timer].is_timed() => Until::Expiry(timer),
            Some(_) => Until::Ended(Ok(())),
            None => Until::Ended(Err(hecs_wait::Stopped::Cancelled)),
        };
        state.add_wait(Clock::Real, until)
    }))
}

pub fn despawned(entity: Entity) -> Task {
    if !state(|state| state.can_lend_world()) {
        return Box::pin(async move { despawned(entity).await });
    }
    awaiting(state(|state| {
        if !state.world.contains(entity) {
            return state.add_wait(Clock::Real, Until::Ended(Ok(())));
        }
        state.get_to_know(entity);
        state.add_wait(Clock::Real, Until::Despawn(entity))
    }))
}

pub fn handle(sequence: usize) -> Task {
    let release = on_drop(move || state(|state| state.sequences[sequence].joiner = None));
    Box::pin(poll_fn(move |context| {
        let _kept = &release;
        state(|state| {
            let sequence = &mut state.sequences[sequence];
            sequence.joiner = Some(context.waker().clone());
            sequence.result.clone().map_or(Poll::Pending, |it| Poll::Ready(Value::or_stopped(it)))
        })
    }))
}

/// The waker of one arm of a list. The list passes on one wake between two polls.
struct ArmWaker {
    is_woken: AtomicBool,
    list: Arc<Mutex<Option<Waker>>>,
}

impl Wake for ArmWaker {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Relaxed);
        let list = self.list.lock().unwrap().take();
        list.into_iter().for_each(Waker::wake);
    }
}

/// Polls arms from left to right: all of a pair, and of a list those that were woken.
pub fn combine(goal: Pair, is_list: bool, arms: Vec<Task>) -> Task {
    let list = Arc::new(Mutex::new(None));
    let new_waker = |_| Arc::new(ArmWaker { is_woken: true.into(), list: Arc::clone(&list) });
    let wakers: Vec<_> = arms.iter().map(new_waker).collect();
    let mut values = vec![Value::Nothing; arms.len()];
    let mut arms: Vec<_> = arms.into_iter().map(Some).collect();
    Box::pin(poll_fn(move |context| {
        *list.lock().unwrap() = Some(context.waker().clone());
        let woken: Vec<_> = wakers.iter().map(|it| it.is_woken.swap(false, Relaxed)).collect();
        for index in (0..arms.len()).filter(|&index| !is_list || woken[index]) {
            let Some(arm) = &mut arms[index] else { continue };
            let own = Waker::from(Arc::clone(&wakers[index]));
            let mut context = Context::from_waker(if is_list { &own } else { context.waker() });
            let Poll::Ready(value) = arm.as_mut().poll(&mut context) else { continue };
            arms[index] = None;
            if let Pair::Race = goal {
                arms.clear();
                return Poll::Ready(Value::Won(index, value.into()));
            }
            values[index] = value;
        }
        match goal {
            _ if arms.iter().any(Option::is_some) => Poll::Pending,
            Pair::Race => Poll::Ready(Value::Nothing),
            Pair::All => Poll::Ready(Value::All(values.clone())),
        }
    }))
}
