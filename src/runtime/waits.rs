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
        Placement, Request, RowKey, RowState, SequenceIndex, Subject, Target, TieBreak, WaitId,
        Waits,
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
    request: (Request, SiteId),
    tie: TieBreak,
    target: Target,
) {
    let stamp = rt.stamps.next(tie);
    match rt.waits.start(id, request, (stamp, target), &rt.timeline) {
        Placement::NextTick => rt.due.add_to_next_tick(Waits::due_next_tick(id, stamp, target)),
        placement => schedule::place(rt, RowKey::Wait(id), placement),
    }
}

/// The running sequence's cached row if that is idle, or else a new one.
pub(super) fn idle_row(rt: &mut Runtime) -> WaitId {
    let running = rt.run.running();
    let Some(cached) = rt.sequences.get(running).map(|it| it.cached_row()) else {
        return rt.waits.allocate();
    };
    if rt.waits.is_idle(cached) {
        return cached;
    }
    let id = if cached == WaitId::NONE {
        let id = rt.waits.allocate_cached();
        rt.sequences.set_cached_row(running, id);
        id
    } else {
        let id = rt.waits.allocate();
        link_to_owner(rt, id, running);
        id
    };
    scales::follow_owner(rt, id, running);
    id
}

fn link_to_owner(rt: &mut Runtime, id: WaitId, sequence: SequenceIndex) {
    if let Some(owner) = rt.sequences[sequence].owner().filter(|&it| rt.entities.is_hooked(it)) {
        rt.waits.link_to_entity(id, id_of(owner), rt.entities.waits_mut(id_of(owner)));
    }
}

/// Takes a sequence's cached row from it. A wait that outlives the sequence keeps the row.
pub(super) fn uncache(rt: &mut Runtime, sequence: SequenceIndex) {
    if let Some(id) = rt.sequences[sequence].cached_row().some() {
        rt.sequences.set_cached_row(sequence, WaitId::NONE);
        if !rt.waits.uncache(id) {
            link_to_owner(rt, id, sequence);
        }
    }
}

/// Releases the row if it has ended, and yields whether what it waited for came. Otherwise has it
/// wake `waker`, or else the running sequence, and returns a waker that is no longer needed.
pub(super) fn poll(
    rt: &mut Runtime,
    id: WaitId,
    waker: Option<&Waker>,
) -> (Poll<bool>, Option<Waker>) {
    let state = rt.waits.state(id);
    if state.is_waiting() {
        (Poll::Pending, rt.wakers.retarget(rt.waits.target_mut(id), waker, rt.run.running()))
    } else {
        (Poll::Ready(state == RowState::Done), release(rt, id))
    }
}

/// Returns a waker that is no longer needed.
pub(super) fn release(rt: &mut Runtime, id: WaitId) -> Option<Waker> {
    unlink(rt, id);
    rt.wakers.take(rt.waits.release(id))
}

pub(super) fn unlink(rt: &mut Runtime, id: WaitId) {
    match rt.waits.subject(id) {
        Some(Subject::Entity(entity)) => {
            rt.waits.unlink_from_entity(id, rt.entities.waits_mut(entity))
        }
        Some(Subject::Timer(timer)) => rt.waits.unlink_from_timer(id, timer),
        None => {}
    }
}

/// Ends a wait out of turn, and wakes whoever awaits it.
pub(super) fn end(rt: &mut Runtime, id: WaitId, outcome: RowState) {
    let target = rt.waits.end(id, outcome);
    schedule::wake_target(rt, target);
}
