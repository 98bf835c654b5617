//! Changes to a timer while it runs. Each acts at the current moment. If a load or restore has stopped
//! the timer for good, it reports `StaleTimer` and does nothing.

use std::panic::Location;

use super::{Runtime, TimerKey, schedule, wait_rows, watches};
use crate::{
    base::site::Caller,
    report::problem::{Problem, ProblemKind},
    tables::{Left, Repeats, RowKey, RowState, TieBreak, TimerId, TimerState},
    time::{Clock, END_OF_TIME, Length, NEVER, Nanos},
};

/// Applies `edit` to the timer's state, and writes the result back if it differs.
#[track_caller]
fn change(
    rt: &mut Runtime,
    key: &TimerKey,
    edit: impl FnOnce(&mut Runtime, TimerId, &mut TimerState),
) {
    let Some(id) = key.id_in(rt.sim.timers.generation()) else {
        return rt.problems.report(Problem::at(ProblemKind::StaleTimer, Location::caller()));
    };
    let before = rt.sim.timers.read(id, &rt.sim.timeline);
    let mut timer = before;
    edit(rt, id, &mut timer);
    if timer == before {
        return;
    }
    let mut retimed = rt.sim.timers.write(id, &timer, &rt.sim.timeline);
    // A new stamp makes any turn stale by itself.
    retimed.lost_turn &= timer.stamp == before.stamp;
    schedule::reroute(rt, RowKey::Timer(id), retimed);
    if before.state.is_waiting() && !timer.state.is_waiting() {
        watches::end_those_of_timer(rt, id, RowState::Stopped);
    }
}

/// Has the timer fall due after `left`, finished or not. A paused one stays paused.
fn run_for(timer: &mut TimerState, left: u64) {
    (timer.left, timer.is_extended) = (Left::of_new(left), left > timer.span);
    if !timer.state.is_waiting() {
        timer.state = RowState::Pending;
    }
}

#[track_caller]
pub(crate) fn restart(rt: &mut Runtime, key: &TimerKey, span: Option<Length>, at: Caller) {
    change(rt, key, |rt, _, timer| {
        timer.span = span.map_or(timer.span, |span| wait_rows::checked_span(rt, span, at));
        timer.stamp = rt.sim.stamps.next(TieBreak::CreationOrder);
        let count = timer.repeats.map(|repeats| repeats.set).filter(|&count| count > 0);
        timer.repeats = count.map(|set| Repeats { set, left: set });
        run_for(timer, timer.span);
    });
}

#[track_caller]
pub(crate) fn set_remaining(rt: &mut Runtime, key: &TimerKey, left: Length, at: Caller) {
    change(rt, key, |rt, _, timer| {
        timer.stamp = rt.sim.stamps.next(TieBreak::CreationOrder);
        if let Some(repeats) = timer.repeats.as_mut().filter(|_| !timer.state.is_waiting()) {
            repeats.left = 1;
        }
        run_for(timer, wait_rows::checked_span(rt, left, at));
    });
}

#[track_caller]
pub(crate) fn set_paused(rt: &mut Runtime, key: &TimerKey, is_paused: bool) {
    change(rt, key, |_, _, timer| {
        if timer.state.is_waiting() {
            timer.state = if is_paused { RowState::Held } else { RowState::Pending };
        }
    });
}

#[track_caller]
pub(crate) fn set_clock(rt: &mut Runtime, key: &TimerKey, clock: Clock) {
    change(rt, key, |_, _, timer| timer.clock = clock);
}

#[track_caller]
pub(crate) fn set_repeats(rt: &mut Runtime, key: &TimerKey, count: u32) {
    change(rt, key, |rt, id, timer| {
        let repeats = Some(Repeats { set: count, left: count });
        if count == 0 {
            timer.repeats = Some(Repeats { set: timer.repeats.map_or(0, |it| it.set), left: 0 });
            (timer.state, timer.left, timer.is_extended) = (RowState::Done, Left::Span(0), false);
        } else if timer.state.is_waiting() {
            // Its deadline stays as it is, with any turn and depth that it has.
            rt.sim.timers.set_repeats(id, false, repeats);
        } else {
            (timer.is_endless, timer.repeats) = (false, repeats);
            run_for(timer, timer.span);
        }
    });
}

#[track_caller]
pub(crate) fn set_span(rt: &mut Runtime, key: &TimerKey, span: Length, at: Caller) {
    change(rt, key, |rt, _, timer| {
        let (old, new) = (timer.span, wait_rows::checked_span(rt, span, at));
        timer.span = new;
        if let Left::Span(left @ 1..) = timer.left
            && new != old
        {
            let left = match (left, old, new) {
                // Only `set_remaining` leaves time on a zero span. That time is no fraction of the span,
                // so it is not scaled.
                (_, 0, _) => left,
                (NEVER, NEVER, _) | (_, _, NEVER) => new,
                (NEVER, ..) => NEVER,
                _ => {
                    let scaled = (u128::from(left) * u128::from(new)).div_ceil(old.into());
                    if scaled < END_OF_TIME.into() { scaled as Nanos } else { NEVER }
                }
            };
            (timer.left, timer.is_extended) = (Left::of_new(left), timer.is_extended && left > new);
        }
    });
}
