//! Gives waits their rows, and takes them back.

use std::task::{Poll, Waker};

use super::{Runtime, scales, schedule};
use crate::{
    base::{
        entity::id_of,
        site::{Caller, Label, Site, SiteId},
    },
    report::problem::{Problem, ProblemKind},
    tables::{
        Request, Route, RowKey, RowState, SequenceIndex, Subject, Target, TieBreak, WaitId, Waits,
    },
    time::{Length, Nanos},
};

/// How long a wait or timer of this length lasts. NaN is reported.
#[inline]
pub(crate) fn checked_span(rt: &mut Runtime, length: Length, at: Caller) -> Nanos {
    if let Length::Finite(span) = length { span } else { odd_span(rt, length, at) }
}

#[cold]
fn odd_span(rt: &mut Runtime, length: Length, at: Caller) -> Nanos {
    if length == Length::NotANumber {
        rt.problems.report(Problem::at(ProblemKind::NanSpan, at));
    }
    length.as_wait()
}

pub(super) fn site(rt: &mut Runtime, location: Caller) -> SiteId {
    rt.sites.id(Site { location, label: Label::of::<()>() })
}

#[inline(always)]
pub(super) fn start(
    rt: &mut Runtime,
    id: WaitId,
    request: Request,
    site: SiteId,
    tie: TieBreak,
    target: Target,
) {
    let stamp = rt.sim.stamps.next(tie);
    if request.counts_moving_ticks() && rt.sim.timeline.is_before_count() {
        rt.sim.due.made_before_count().push(Waits::due_next_tick(id, stamp, target));
    }
    match rt.sim.waits.start(id, request, site, stamp, target, &rt.sim.timeline) {
        Route::NextTick => rt.sim.due.add_to_next_tick(Waits::due_next_tick(id, stamp, target)),
        route => schedule::route(rt, RowKey::Wait(id), route),
    }
}

/// The running sequence's cached row if that is idle, or else a new one.
pub(super) fn idle_row(rt: &mut Runtime) -> WaitId {
    let running = rt.sim.run.running();
    let Some(cached) = rt.sim.sequences.get(running).map(|it| it.cached_row()) else {
        return rt.sim.waits.allocate();
    };
    if rt.sim.waits.is_idle(cached) {
        return cached;
    }
    let id = if cached == WaitId::NONE {
        let id = rt.sim.waits.allocate_cached();
        rt.sim.sequences.set_cached_row(running, id);
        id
    } else {
        let id = rt.sim.waits.allocate();
        link_to_owner(rt, id, running);
        id
    };
    scales::follow_owner(rt, id, running);
    id
}

fn link_to_owner(rt: &mut Runtime, id: WaitId, sequence: SequenceIndex) {
    if let Some(owner) =
        rt.sim.sequences[sequence].owner().filter(|&it| rt.sim.entities.is_hooked(it))
    {
        rt.sim.waits.link_to_entity(id, id_of(owner), rt.sim.entities.waits_mut(id_of(owner)));
    }
}

/// Takes a sequence's cached row from it. A wait that outlives the sequence keeps the row.
pub(super) fn uncache(rt: &mut Runtime, sequence: SequenceIndex) {
    if let Some(id) = rt.sim.sequences[sequence].cached_row().some() {
        rt.sim.sequences.set_cached_row(sequence, WaitId::NONE);
        if !rt.sim.waits.uncache(id) {
            link_to_owner(rt, id, sequence);
        }
    }
}

/// If the wait has ended, releases its row and yields whether it was `Done`. Otherwise has the wait wake
/// `waker`, or else the running sequence. Also returns a waker that is no longer needed.
pub(super) fn poll(
    rt: &mut Runtime,
    id: WaitId,
    waker: Option<&Waker>,
) -> (Poll<bool>, Option<Waker>) {
    let state = rt.sim.waits.state(id);
    if state.is_waiting() {
        (
            Poll::Pending,
            rt.sim.wakers.retarget(rt.sim.waits.target_mut(id), waker, rt.sim.run.running()),
        )
    } else {
        (Poll::Ready(state == RowState::Done), release(rt, id))
    }
}

/// Returns a waker that is no longer needed.
pub(super) fn release(rt: &mut Runtime, id: WaitId) -> Option<Waker> {
    unlink(rt, id);
    rt.sim.wakers.take(rt.sim.waits.release(id))
}

pub(super) fn unlink(rt: &mut Runtime, id: WaitId) {
    match rt.sim.waits.subject(id) {
        Some(Subject::Entity(entity)) => {
            rt.sim.waits.unlink_from_entity(id, rt.sim.entities.waits_mut(entity))
        }
        Some(Subject::Timer(timer)) => rt.sim.waits.unlink_from_timer(id, timer),
        None => {}
    }
}

/// Ends a wait out of turn, and wakes whoever awaits it.
pub(super) fn end(rt: &mut Runtime, id: WaitId, outcome: RowState) {
    let target = rt.sim.waits.end(id, outcome);
    schedule::wake_target(rt, target);
}
