//! Lets a batch run the game's closures for many waiting sequences, each as its own sequence,
//! without borrowing the runtime for each.
//!
//! An *act* is one such call of a closure, and its *actor* is the sequence or tween that it is for. The
//! batch only notes the actor. If the closure then uses the runtime, `Core::runtime` first makes the
//! actor's sequence the running one, and the batch sees afterwards that it was *disturbed*.

use std::any::Any;

use hecs::Entity;

use super::{Core, Runtime, Scope, defers, lifecycle, poll, scales, staged::Actors};
use crate::{
    base::id::Id,
    tables::{Key, SequenceIndex, TweenId, WaitId},
    time::{Clock, Nanos},
};

/// Begins a series of acts for tweens, or continues the series after the runtime has been used.
pub(crate) fn begin(core: &Core) {
    core.staged.begin_acting(Actors::Tweens);
}

/// Says for which sequence or tween the next closure runs.
pub(crate) fn act_for<T>(core: &Core, actor: Id<T>) {
    core.staged.actor.set(actor.number());
}

/// The tween for which the last closure ran.
pub(crate) fn last_tween(core: &Core) -> TweenId {
    Id::new(core.staged.actor.get())
}

/// Whether the runtime has been used since [`begin`], or has an ending to hear of.
#[inline]
pub(crate) fn is_disturbed(core: &Core) -> bool {
    !core.staged.is_undisturbed()
}

/// Whether there are cancelled sequences to drop or defers to run, before the next act (E3).
pub(crate) fn has_clean_up(core: &Core) -> bool {
    core.runtime().sim.run.has_drops() || defers::has_any(core)
}

/// Ends a series of acts, and runs the clean-up that they have caused.
pub(crate) fn end(scope: &Scope<'_>) {
    scope.core().runtime().sim.run.set_running(SequenceIndex::NONE);
    poll::clean_up(scope);
}

/// Reports a panic that no future is left to raise.
pub(crate) fn report(core: &Core, panic: Box<dyn Any + Send>) {
    core.report_panic(panic);
}

/// Gives what `read` finds at the end of the frame.
pub(crate) fn at_frame_end<R>(rt: &mut Runtime, read: impl FnOnce(&Runtime) -> R) -> R {
    let moment = rt.sim.timeline.moment();
    rt.sim.timeline.set_moment(rt.sim.timeline.frame_end());
    let result = read(rt);
    rt.sim.timeline.set_moment(moment);
    result
}

#[inline]
pub(crate) fn time_left(rt: &Runtime, wait: WaitId) -> Nanos {
    rt.sim.waits.time_left(wait, &rt.sim.timeline).unwrap_or(0)
}

/// What `clock` reads for a live sequence at the current moment.
pub(crate) fn reading(rt: &Runtime, sequence: Key, clock: Clock) -> Nanos {
    scales::reading(rt, clock, rt.sim.sequences[sequence.index].owner())
}

pub(crate) fn is_stopped(rt: &Runtime, sequence: Key, clock: Clock) -> bool {
    scales::is_stopped(rt, clock, rt.sim.sequences[sequence.index].owner())
}

/// The running sequence's owner. It avoids `Core::runtime` where it can, which would write a staged wait.
#[inline]
pub(crate) fn running_owner(core: &Core) -> Option<Entity> {
    if core.has_endings() || core.staged.is_acting() {
        drop(core.runtime());
    }
    lifecycle::running_owner(&core.runtime.borrow_mut())
}

pub(crate) fn is_running_orphaned(rt: &Runtime) -> bool {
    rt.sim.sequences.get(rt.sim.run.running()).is_some_and(|sequence| sequence.is_orphaned())
}
