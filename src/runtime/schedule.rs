//! Hands what is woken to the `RunQueue` and what is due to the `DueQueue`, within the depth limit.

use super::{Runtime, diagnostics};
use crate::{
    base::site::SiteId,
    list::Due,
    report::problem::{Problem, ProblemKind},
    tables::{Retimed, Route, RowKey, SequenceIndex, Target, Timers, Unarmed, Waits},
    time::{Nanos, Source},
};

/// A wait or period of at least this length has depth zero (T4).
const LONG_WAIT: Nanos = 1_000_000;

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
fn add_to_this_tick(rt: &mut Runtime, key: RowKey) {
    let (row, timeline) = (unarmed(&rt.sim.waits, &rt.sim.timers, key), &rt.sim.timeline);
    let row = row.expect("the row has just been given a deadline");
    let (source, deadline) =
        row.own.map_or((Source::shared(row.base), row.deadline), |(clock, deadline)| {
            (Source::entity(clock), deadline)
        });
    let is_long = deadline.saturating_sub(timeline.now(source)) >= LONG_WAIT;
    let depth = if is_long { Some(0) } else { rt.sim.run.next_depth() };
    let is_due = || {
        let on_base = row
            .own
            .map_or(deadline, |(clock, _)| timeline.clocks.get(clock).game_deadline(deadline));
        timeline.due_offset(row.base, on_base).is_some()
    };
    if depth.is_none() && is_due() {
        let site = put_off(rt, key);
        return rt.problems.report(Problem::at(ProblemKind::TooDeep, rt.sites[site].location));
    }
    rt.sim.due.add(&row, depth.unwrap_or(0), timeline);
}

/// Moves a row that is due in this tick to the start of the next. Returns where it was made.
pub(super) fn put_off(rt: &mut Runtime, row: RowKey) -> SiteId {
    match row {
        RowKey::Wait(id) => rt.sim.waits.put_off(id, &rt.sim.timeline),
        RowKey::Timer(id) => rt.sim.timers.put_off(id, &rt.sim.timeline),
    }
}

/// Like [`route`], for a row that may already have been found due.
pub(super) fn reroute(rt: &mut Runtime, row: RowKey, Retimed { lost_turn, route }: Retimed) {
    if lost_turn {
        rt.sim.due.revoke(row);
    }
    self::route(rt, row, route);
}

/// Like [`reroute`], for a row whose clock has changed its rate. That puts it at depth zero (T4).
pub(super) fn reroute_for_rate(
    rt: &mut Runtime,
    row: RowKey,
    Retimed { lost_turn, route }: Retimed,
) {
    if lost_turn {
        rt.sim.due.revoke(row);
    }
    if route == Route::ThisTick
        && let Some(row) = unarmed(&rt.sim.waits, &rt.sim.timers, row)
    {
        rt.sim.due.add(&row, 0, &rt.sim.timeline);
    }
}

fn unarmed(waits: &Waits, timers: &Timers, row: RowKey) -> Option<Unarmed> {
    match row {
        RowKey::Wait(id) => waits.unarmed(id),
        RowKey::Timer(id) => timers.unarmed(id),
    }
}

/// The timed row that an entry of the `DueQueue` was made for, unless the entry is stale.
pub(super) fn row_of(waits: &Waits, timers: &Timers, due: &Due) -> Option<Unarmed> {
    unarmed(waits, timers, RowKey::of(due)).filter(|row| row.due.stamp == due.stamp)
}
