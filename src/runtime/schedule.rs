//! Hands what is woken to the `RunQueue` and what is due to the `DueQueue`, within the depth limit.

use super::{Runtime, diagnostics};
use crate::{
    report::problem::{Problem, ProblemKind},
    tables::{Placement, Retimed, RowKey, SequenceIndex, Target},
};

pub(crate) fn set_max_depth(rt: &mut Runtime, depth: u32) {
    rt.run.set_max_depth(depth);
}

/// Queues a sequence, unless it is queued already or has ended.
pub(crate) fn wake(rt: &mut Runtime, index: SequenceIndex) {
    if let Some(key) = rt.sequences.mark_queued(index)
        && !rt.run.push_resume(key)
    {
        diagnostics::report_sequence(rt, ProblemKind::TooDeep, index);
    }
}

#[inline]
pub(super) fn wake_target(rt: &mut Runtime, target: Target) {
    if let Some(index) = target.sequence() {
        wake(rt, index);
    } else if let Some(waker) = rt.wakers.take(target) {
        rt.run.push_waker(waker);
    }
}

/// Sees to a row that has been given a deadline.
#[inline(always)]
pub(super) fn place(rt: &mut Runtime, row: RowKey, placement: Placement) {
    debug_assert_ne!(placement, Placement::NextTick, "only a new wait goes there");
    if placement == Placement::ThisTick {
        place_in_this_tick(rt, row);
    }
}

#[inline(never)]
fn place_in_this_tick(rt: &mut Runtime, row: RowKey) {
    let site = match (row, rt.run.next_depth()) {
        (RowKey::Wait(id), Some(depth)) => {
            return rt.due.add(rt.waits.due(id, &rt.timeline), depth);
        }
        (RowKey::Timer(id), Some(depth)) => {
            return rt.due.add(rt.timers.due(id, &rt.timeline), depth);
        }
        (RowKey::Wait(id), None) => rt.waits.put_off(id, &rt.timeline),
        (RowKey::Timer(id), None) => rt.timers.put_off(id, &rt.timeline),
    };
    rt.problems.report(Problem::at(ProblemKind::TooDeep, rt.sites[site].location));
}

/// Sees to a row whose deadline has moved.
#[inline]
pub(super) fn replace(rt: &mut Runtime, row: RowKey, Retimed { lost_turn, placement }: Retimed) {
    if lost_turn {
        rt.due.revoke(row);
    }
    place(rt, row, placement);
}
