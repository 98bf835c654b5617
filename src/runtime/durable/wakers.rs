//! The wakers that the runtime keeps for the arms of a durable body's lists. A checkpoint and a save
//! have to find them, and put them back.

use std::task::Waker;

use crate::{
    runtime::Runtime,
    tables::{Key, Target, WaitId},
};

/// The waker that a wait will wake, unless it wakes its sequence directly, or nobody.
pub(crate) fn of_wait(rt: &Runtime, row: WaitId) -> Option<&Waker> {
    rt.sim.wakers.get(rt.sim.waits.view(row).target)
}

/// Has a loaded wait wake `waker` instead of `sequence`. If the wait has ended, `waker` is queued at
/// once.
pub(crate) fn set_for_wait(rt: &mut Runtime, row: WaitId, sequence: Key, waker: Waker) {
    if !rt.sim.waits.state(row).is_waiting() {
        return queue(rt, waker, false);
    }
    let target = rt.sim.waits.target_mut(row);
    if *target == Target::of(sequence.index) {
        *target = rt.sim.wakers.add(waker, sequence.index);
    }
}

/// The wakers that are waiting to be woken, in order, each with whether only `tick` will do that.
pub(crate) fn queued(rt: &Runtime) -> impl Iterator<Item = (&Waker, bool)> {
    rt.sim.run.wakers()
}

pub(crate) fn queue(rt: &mut Runtime, waker: Waker, needs_tick: bool) {
    if needs_tick { rt.sim.run.put_off_waker(waker) } else { rt.sim.run.push_waker(waker) }
}

pub(crate) fn retain_queued(rt: &mut Runtime, keep: impl Fn(&Waker) -> bool) {
    rt.sim.run.retain_wakers(keep);
}
