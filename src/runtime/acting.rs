//! Lets a tool do a waiting sequence's work for it, frame by frame, without resuming it.

use std::task::Waker;

use hecs::Entity;

use super::{Runtime, Scope, poll, waits};
use crate::{
    base::site::SiteId,
    tables::{Key, Request, RowState, SequenceIndex, TieBreak, WaitId},
    time::{Counter, Nanos},
};

/// A wait for the next tick that belongs to no sequence.
pub(crate) fn wake_next_tick(rt: &mut Runtime, waker: Waker) -> WaitId {
    let (id, target) = (rt.waits.allocate(), rt.wakers.add(waker, SequenceIndex::NONE));
    let request = (Request::counted(Counter::Ticks, false, 1), SiteId::default());
    waits::start(rt, id, request, TieBreak::CreationOrder, target);
    id
}

/// Whether `end` has to be called before the next act.
#[inline]
pub(crate) fn has_drops(rt: &Runtime) -> bool {
    rt.run.has_drops()
}

/// Makes a sequence the running one, if it may run. The caller must make sure that its owner exists.
///
/// Call it only from the waker of a due wait. The act ends when that returns, or with `end`.
#[inline(always)]
pub(crate) fn act_for(rt: &mut Runtime, key: Key) -> bool {
    let may_run = rt.sequences.find(key).is_some_and(|sequence| sequence.may_run(|_| true));
    if may_run {
        rt.run.set_running(key.index);
    }
    may_run
}

/// What a timed wait has left, unless it has been stopped.
#[inline]
pub(crate) fn time_left_unless_stopped(rt: &Runtime, wait: WaitId) -> Option<Nanos> {
    rt.waits.time_left(wait, &rt.timeline)
}

/// A wait's deadline on the shared game clock. It holds until an entity clock is added.
#[inline]
pub(crate) fn game_deadline(rt: &Runtime, wait: WaitId) -> Option<Nanos> {
    rt.waits.game_deadline(wait)
}

/// Ends an act, and runs the clean-up that must come before the next.
pub(crate) fn end(scope: &Scope<'_>) {
    scope.core().runtime().run.set_running(SequenceIndex::NONE);
    poll::clean_up(scope);
}

/// Gives what `read` finds at the end of the frame.
#[inline]
pub(crate) fn at_frame_end<R>(rt: &mut Runtime, read: impl FnOnce(&Runtime) -> R) -> R {
    let moment = rt.timeline.moment();
    rt.timeline.set_moment(rt.timeline.frame_end());
    let result = read(rt);
    rt.timeline.set_moment(moment);
    result
}

pub(crate) fn time_left(rt: &Runtime, wait: WaitId) -> Nanos {
    rt.waits.left(wait, &rt.timeline).nanos()
}

pub(crate) fn owner_of(rt: &Runtime, key: Key) -> Option<Entity> {
    rt.sequences[key.index].owner()
}

pub(crate) fn is_running_orphaned(rt: &Runtime) -> bool {
    rt.sequences.get(rt.run.running()).is_some_and(|sequence| sequence.is_orphaned())
}

/// Ends a wait early, as one whose event can no longer come.
pub(crate) fn stop_wait(rt: &mut Runtime, id: WaitId) {
    waits::end(rt, id, RowState::Stopped);
}
