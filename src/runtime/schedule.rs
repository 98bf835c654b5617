//! Hands what is woken to the `RunQueue` and what is due to the `DueQueue`, within the depth limit.

use super::{Runtime, diagnostics};
use crate::{
    report::problem::{Problem, ProblemKind},
    tables::{Retimed, Route, RowKey, SequenceIndex, Target},
};

pub(crate) fn set_max_depth(rt: &mut Runtime, depth: u32) {
    rt.sim.run.set_max_depth(depth);
}

/// Queues a sequence, unless it is queued already or has ended.
pub(crate) fn wake(rt: &mut Runtime, index: SequenceIndex) {
    if let Some(key) = rt.sim.sequences.mark_queued(index)
        && !rt.sim.run.push_resume(key)
    {
        diagnostics::report_sequence(rt, ProblemKind::TooDeep, index);
    }
}

#[inline]
pub(super) fn wake_target(rt: &mut Runtime, target: Target) {
    if let Some(index) = target.sequence() {
        wake(rt, index);
    } else if let Some(waker) = rt.sim.wakers.take(target) {
        rt.sim.run.push_waker(waker);
    }
}

/// Queues a row that has been given a deadline, if no sweep will find it.
#[inline(always)]
pub(super) fn route(rt: &mut Runtime, row: RowKey, route: Route) {
    debug_assert_ne!(route, Route::NextTick, "only a new wait goes there");
    if route == Route::ThisTick {
        add_to_this_tick(rt, row);
    }
}

#[inline(never)]
fn add_to_this_tick(rt: &mut Runtime, row: RowKey) {
    let site = match (row, rt.sim.run.next_depth()) {
        (RowKey::Wait(id), Some(depth)) => {
            return rt.sim.due.add(rt.sim.waits.due(id, &rt.sim.timeline), depth);
        }
        (RowKey::Timer(id), Some(depth)) => {
            return rt.sim.due.add(rt.sim.timers.due(id, &rt.sim.timeline), depth);
        }
        (RowKey::Wait(id), None) => rt.sim.waits.put_off(id, &rt.sim.timeline),
        (RowKey::Timer(id), None) => rt.sim.timers.put_off(id, &rt.sim.timeline),
    };
    rt.problems.report(Problem::at(ProblemKind::TooDeep, rt.sites[site].location));
}

/// Like [`route`], for a row that may already have been found due.
pub(super) fn reroute(rt: &mut Runtime, row: RowKey, Retimed { lost_turn, route }: Retimed) {
    if lost_turn {
        rt.sim.due.revoke(row);
    }
    self::route(rt, row, route);
}
