//! O1, O3, E3 and E4: the order in which the program's own code runs.

use std::{
    any::Any,
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    task::{Context, Poll},
};

use hecs_wait::Stopped;

use super::{
    state::{State, state},
    time::{Dial, nanos},
    waits::Until,
};
use crate::{
    backend::{Event, on_drop, panic_number},
    program::{Edit, Phase, TimerKind},
};

/// One call into the scheduler, which ends by raising the first panic.
fn call(run: impl FnOnce()) {
    state(|state| state.is_inside = true);
    run();
    state(|state| (state.is_inside, state.is_running_sequences) = (false, false));
    if let Some(payload) = state(|state| state.first_panic.take()) {
        resume_unwind(payload);
    }
}

pub fn tick(phase: Phase) {
    call(|| {
        state(|state| state.begin(phase));
        take_turns();
        if let Phase::Tick(_) = phase {
            state(|state| {
                state.time.go_to_end_of_frame();
                state.count(phase)
            });
            take_turns();
        }
        state(|state| {
            state.time.go_to_end_of_frame();
            if mem::take(&mut state.is_in_tick) {
                state.polls_in_last_tick = state.polls;
                state.forget_turns();
                state.get_to_know_guarded();
            }
        });
    });
}

fn take_turns() {
    settle();
    while let Some(wait) = state(State::take_turn) {
        end_wait(wait);
        settle();
    }
}

pub fn start(sequence: usize) {
    call(|| {
        settle();
        state(|state| (state.is_running_sequences, state.depth) = (true, 0));
        poll(sequence);
        settle();
    });
}

pub fn close() {
    call(|| {
        state(|state| {
            (state.is_closed, state.is_dropping_scheduler) = (true, true);
            state.cancel_all();
        });
        drop(state(|state| mem::take(&mut state.defers)));
        settle();
        drop(state(|state| mem::take(&mut state.handlers)));
        state(|state| state.is_dropping_scheduler = false);
    });
}

impl State {
    fn begin(&mut self, phase: Phase) {
        if phase != Phase::Late {
            self.read_all_scales();
        }
        if let Phase::Tick(dt) = phase {
            let dt = if dt.is_finite() { nanos(dt) } else { 0 };
            self.time.advance(dt, self.max_delta, Dial::SHARED.map(|it| self.shared_rate(it)));
            (self.is_in_tick, self.polls) = (true, 0);
            self.expired.clear();
            self.is_before_count = true;
            self.admit_overdue();
        } else {
            self.count(phase);
        }
        self.forget_turns();
        let admitted =
            self.to_run_later.extract_if(.., |(_, put_off)| self.is_in_tick || !*put_off);
        self.to_run.extend(admitted.map(|(sequence, _)| (sequence, 0)));
        (self.is_running_sequences, self.depth) = (true, 0);
    }

    fn report(&mut self, payload: Box<dyn Any + Send>) {
        match &self.panic_hook {
            Some(trace) => trace.borrow_mut().push(Event::Hooked(panic_number(payload))),
            None => drop(self.first_panic.get_or_insert(payload)),
        }
    }

    pub fn can_lend_world(&self) -> bool {
        !self.is_world_lent && !self.is_dropping_scheduler
    }

    fn may_run(&mut self, sequence: usize) -> bool {
        if self.is_live(sequence) {
            self.check_owner(sequence);
        }
        let it = &mut self.sequences[sequence];
        it.missed_a_turn = it.is_suspended;
        it.result.is_none() && !it.is_suspended
    }
}

fn end_wait(wait: usize) {
    if let Some(spec) = state(|state| state.waits[wait].timer) {
        return expire(wait, spec.kind);
    }
    let Some(waker) = state(|state| state.waits[wait].waker.take()) else { return };
    if let Some(sequence) = state(|state| state.sequence_behind(&waker)) {
        return poll(sequence);
    }
    state(|state| state.is_passing_on_a_turn = true);
    waker.wake();
    state(|state| state.is_passing_on_a_turn = false);
}

/// T9.
fn expire(timer: usize, kind: TimerKind) {
    let (entity, handlers) = state(|state| {
        state.expire(timer);
        (state.waits[timer].entity.unwrap(), state.handlers.clone())
    });
    for (_, handler) in handlers.iter().filter(|handler| handler.0 == kind) {
        if state(|state| state.world.contains(entity)) {
            contain(|| try_with(|| handler(entity)).unwrap());
            clean_up();
        }
    }
    if kind == TimerKind::Lifetime && state(|state| state.waits[timer].until != Until::Dropped) {
        state(|state| state.edit(entity, Edit::Despawn));
    }
}

/// E3.
fn clean_up() {
    loop {
        // One at a time, so that a panic is reported before the next can panic (E4).
        while let Some(undo) = next_defer() {
            contain(|| lend(undo));
        }
        let Some(sequence) = state(|state| state.to_drop.pop_front()) else { return };
        drop_future(sequence);
    }
}

/// Does all that comes before the next wait is taken.
fn settle() {
    loop {
        clean_up();
        if let Some(waker) = state(|state| state.to_relay.pop_front()) {
            waker.wake();
        } else if let Some((sequence, depth)) = state(|state| state.to_run.pop_front()) {
            state(|state| (state.depth, state.sequences[sequence].is_queued) = (depth, false));
            poll(sequence);
        } else {
            return;
        }
    }
}

fn poll(sequence: usize) {
    if !state(|state| state.may_run(sequence)) {
        return;
    }
    let (mut task, waker) = state(|state| {
        (state.running, state.polls) = (Some(sequence), state.polls + 1);
        let it = &mut state.sequences[sequence];
        (it.task.take().unwrap(), it.waker.clone().unwrap())
    });
    let polled =
        catch_unwind(AssertUnwindSafe(|| task.as_mut().poll(&mut Context::from_waker(&waker))));
    state(|state| (state.running, state.sequences[sequence].task) = (None, Some(task)));
    let result = match polled {
        Ok(Poll::Pending) => return,
        Ok(Poll::Ready(value)) => Ok(value),
        Err(payload) => {
            state(|state| state.report(payload));
            Err(Stopped::Panicked)
        }
    };
    state(|state| state.sequences[sequence].result = Some(result));
    drop_future(sequence);
}

fn drop_future(sequence: usize) {
    if state(|state| state.sequences[sequence].is_dropped) {
        return;
    }
    let task = state(|state| {
        state.running = Some(sequence);
        state.sequences[sequence].task.take()
    });
    contain(|| drop(task));
    state(|state| {
        state.running = None;
        state.note_dropped(sequence);
    });
}

fn contain(run: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(run)) {
        state(|state| state.report(payload));
    }
}

pub fn try_with<R>(use_world: impl FnOnce() -> R) -> Option<R> {
    if !state(|state| state.can_lend_world()) {
        return None;
    }
    let _afterwards = on_drop(run_defers);
    Some(lend(use_world))
}

fn lend<R>(use_world: impl FnOnce() -> R) -> R {
    state(|state| state.is_world_lent = true);
    let _give_back = on_drop(|| state(|state| state.is_world_lent = false));
    use_world()
}

pub fn defer(undo: Box<dyn FnOnce()>) {
    if !state(|state| state.is_closed) {
        state(|state| state.defers.push_back(undo));
        run_defers();
    }
}

fn next_defer() -> Option<Box<dyn FnOnce()>> {
    state(|state| (state.is_inside && state.can_lend_world()).then(|| state.defers.pop_front())?)
}

fn run_defers() {
    if let Some(undo) = next_defer() {
        // Giving the world back runs the next one.
        try_with(undo);
    }
}
