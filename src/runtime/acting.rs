//! Lets a tool do a waiting sequence's work for it, frame by frame, without resuming it.

use std::task::Waker;

use hecs::Entity;

use super::{Runtime, Scope, poll, wait_rows};
use crate::{
    base::site::SiteId,
    tables::{Key, Request, RowState, SequenceIndex, TieBreak, WaitId},
    time::{Counter, Nanos},
};

/// A wait for the next tick that belongs to no sequence.
pub(crate) fn wake_next_tick(rt: &mut Runtime, waker: Waker) -> WaitId {
    let (id, target) = (rt.sim.waits.allocate(), rt.sim.wakers.add(waker, SequenceIndex::NONE));
    let request = Request::counted(Counter::Ticks, false, 1);
    wait_rows::start(rt, id, request, SiteId::default(), TieBreak::CreationOrder, target);
    id
}

/// Whether `end` has to be called before the next act.
pub(crate) fn has_drops(rt: &Runtime) -> bool {
    rt.sim.run.has_drops()
}

/// Makes a sequence the running one, if it may run. The caller must make sure that its owner exists.
///
/// Call it only from the waker of a due wait. The act ends when that returns, or with `end`.
#[inline(always)]
pub(crate) fn act_for(rt: &mut Runtime, key: Key) -> bool {
    let may_run = rt.sim.sequences.find(key).is_some_and(|sequence| sequence.may_run(|_| true));
    if may_run {
        rt.sim.run.set_running(key.index);
    }
    may_run
}

/// What a timed wait has left, unless it has been stopped.
pub(crate) fn time_left_unless_stopped(rt: &Runtime, wait: WaitId) -> Option<Nanos> {
    rt.sim.waits.time_left(wait, &rt.sim.timeline)
}

/// A wait's deadline on the shared game clock. It holds until an entity clock is added.
pub(crate) fn game_deadline(rt: &Runtime, wait: WaitId) -> Option<Nanos> {
    rt.sim.waits.game_deadline(wait)
}

/// Ends an act, and runs the clean-up that must come before the next.
pub(crate) fn end(scope: &Scope<'_>) {
    scope.core().runtime().sim.run.set_running(SequenceIndex::NONE);
    poll::clean_up(scope);
}

/// Gives what `read` finds at the end of the frame.
pub(crate) fn at_frame_end<R>(rt: &mut Runtime, read: impl FnOnce(&Runtime) -> R) -> R {
    let moment = rt.sim.timeline.moment();
    rt.sim.timeline.set_moment(rt.sim.timeline.frame_end());
    let result = read(rt);
    rt.sim.timeline.set_moment(moment);
    result
}

pub(crate) fn time_left(rt: &Runtime, wait: WaitId) -> Nanos {
    rt.sim.waits.left(wait, &rt.sim.timeline).nanos()
}

pub(crate) fn owner_of(rt: &Runtime, key: Key) -> Option<Entity> {
    rt.sim.sequences[key.index].owner()
}

pub(crate) fn is_running_orphaned(rt: &Runtime) -> bool {
    rt.sim.sequences.get(rt.sim.run.running()).is_some_and(|sequence| sequence.is_orphaned())
}

/// Ends a wait early, as one whose event can no longer come.
pub(crate) fn stop_wait(rt: &mut Runtime, id: WaitId) {
    wait_rows::end(rt, id, RowState::Stopped);
}
