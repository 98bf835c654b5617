//! How a sequence starts, is suspended and ends, and what its handle learns.

use std::task::Waker;

use hecs::Entity;

use super::{Runtime, cosmetics, endings, scales, schedule, wait_rows};
use crate::{
    base::{
        cancel::CancelGroup,
        entity::id_of,
        site::{Site, SiteId},
        stopped::Stopped,
    },
    raw::Pooled,
    tables::{Key, Name, SequenceIndex, Slot},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ownership {
    /// No owner, and none of the running sequence's tokens.
    Detached,
    /// The running sequence's owner and tokens.
    Inherited,
    /// This owner, and the running sequence's tokens.
    On(Entity),
    /// This owner, and no tokens.
    QueuedOn(Entity),
}

/// The number of a new sequence's call site, unless the scheduler is gone and starts nothing.
#[inline]
pub(crate) fn admit(rt: &mut Runtime, site: Site) -> Option<SiteId> {
    (!rt.is_closed).then(|| rt.sites.id(site))
}

/// Adds a sequence that a handle holds, and that is not yet queued.
#[inline]
pub(crate) fn insert(rt: &mut Runtime, task: Pooled, site: SiteId, ownership: Ownership) -> Key {
    let key = rt.sim.sequences.insert(task, site, rt.sim.timeline.real_now());
    cosmetics::note_start(rt, key);
    if ownership != Ownership::Detached {
        adopt(rt, key, ownership);
    }
    key
}

#[inline(never)]
fn adopt(rt: &mut Runtime, key: Key, ownership: Ownership) {
    let (index, starter) = (key.index, rt.sim.sequences.get(rt.sim.run.running()));
    let has_tokens = starter.is_some_and(|it| it.has_metadata());
    match (ownership, starter) {
        (Ownership::On(owner) | Ownership::QueuedOn(owner), _) => join_owner(rt, index, owner),
        (_, Some(starter)) if starter.is_orphaned() => orphan(rt, index),
        (_, Some(starter)) if starter.owner().is_some() => {
            let (owner, is_attached) = (starter.owner(), !starter.is_unattached());
            owner.into_iter().for_each(|owner| join_owner(rt, index, owner));
            if is_attached {
                mark_attached(rt, index);
            }
        }
        _ => {}
    }
    if has_tokens && !matches!(ownership, Ownership::QueuedOn(_)) {
        let join = |group: CancelGroup| group.join(endings::canceller(&rt.inbox, key));
        if rt.sim.metadata.inherit_tokens(index, rt.sim.run.running(), join) {
            rt.sim.sequences.mark_metadata(index);
        }
    }
}

pub(super) fn join_owner(rt: &mut Runtime, index: SequenceIndex, owner: Entity) {
    rt.sim.sequences.join_owner(index, owner, rt.sim.entities.sequences_mut(id_of(owner)));
}

/// The sequence's owner has a despawn hook, so its waits may go on that entity's clock.
pub(super) fn mark_attached(rt: &mut Runtime, index: SequenceIndex) {
    rt.sim.sequences.mark_attached(index);
    if let Some(row) = rt.sim.sequences[index].cached_row().some() {
        scales::follow_owner(rt, row, index);
    }
}

#[inline(always)]
fn leave_owner(rt: &mut Runtime, index: SequenceIndex) {
    let sequence = &rt.sim.sequences[index];
    if let (Some(owner), row) = (sequence.owner(), sequence.cached_row()) {
        rt.tweens.mark_changed(id_of(owner));
        rt.sim.sequences.leave_owner(index, rt.sim.entities.sequences_mut(id_of(owner)));
        row.some().into_iter().for_each(|row| scales::leave_clock(rt, row));
    }
}

pub(crate) fn running(rt: &Runtime) -> Option<Key> {
    rt.sim.run.running().some().map(|index| rt.sim.sequences.key(index))
}

#[inline]
pub(crate) fn running_owner(rt: &Runtime) -> Option<Entity> {
    rt.sim.sequences.get(rt.sim.run.running())?.owner()
}

pub(crate) fn is_live(rt: &Runtime, key: Key) -> bool {
    rt.sim.sequences.is_live(key)
}

pub(crate) fn has_run(rt: &Runtime, key: Key) -> bool {
    rt.sim.sequences.find(key).is_some_and(|sequence| sequence.has_run())
}

#[inline]
pub(crate) fn cancel(rt: &mut Runtime, key: Key) {
    if rt.sim.sequences.is_live(key) {
        rt.sim.sequences.end(key.index);
        rt.sim.run.push_drop(key);
    }
}

pub(crate) fn cancel_all(rt: &mut Runtime) {
    rt.sim.sequences.live_keys().into_iter().for_each(|key| cancel(rt, key));
}

/// Ends a sequence because its owner is gone.
#[inline]
pub(super) fn orphan(rt: &mut Runtime, index: SequenceIndex) {
    cancel(rt, rt.sim.sequences.key(index));
    rt.sim.sequences.mark_orphaned(index);
    leave_owner(rt, index);
}

/// Visits the sequences of `owner`, oldest first.
#[inline]
pub(crate) fn for_each_owned(
    rt: &mut Runtime,
    owner: Entity,
    mut visit: impl FnMut(&mut Runtime, Key),
) {
    let mut walk = rt.sim.sequences.walk(rt.sim.entities.sequences(id_of(owner)));
    while let Some(index) = rt.sim.sequences.next(&mut walk) {
        if rt.sim.sequences[index].owner() == Some(owner) {
            visit(rt, rt.sim.sequences.key(index));
        }
    }
}

/// Frees all that an ended sequence had, now that its future is gone. Gives `result` back if no handle
/// wants it.
#[inline]
pub(super) fn release(
    rt: &mut Runtime,
    index: SequenceIndex,
    result: Option<Pooled>,
) -> Option<Pooled> {
    let sequence = &rt.sim.sequences[index];
    let (has_owner, has_metadata) = (sequence.owner().is_some(), sequence.has_metadata());
    if sequence.cached_row().some().is_some_and(|row| !rt.sim.waits.is_idle(row)) {
        wait_rows::uncache(rt, index);
    }
    if has_owner {
        leave_owner(rt, index);
    }
    if has_metadata {
        rt.sim.metadata.remove(rt.sim.sequences.key(index));
    }
    let (joiner, unwanted) = rt.sim.sequences.release(index, result);
    schedule::wake_target(rt, joiner);
    unwanted
}

pub(crate) fn suspend(rt: &mut Runtime, key: Key) {
    if rt.sim.sequences.is_live(key) {
        rt.sim.sequences.suspend(key.index);
        if let Some(owner) = rt.sim.sequences[key.index].owner() {
            rt.tweens.mark_changed(id_of(owner));
        }
    }
}

pub(crate) fn unsuspend(rt: &mut Runtime, key: Key) {
    if is_suspended(rt, key) {
        rt.tweens.forget_catch_ups();
        if rt.sim.sequences.unsuspend(key.index) {
            schedule::wake(rt, key.index);
        }
    }
}

pub(crate) fn is_suspended(rt: &Runtime, key: Key) -> bool {
    rt.sim.sequences.find(key).is_some_and(|it| it.is_live() && it.is_suspended())
}

/// Notes that the sequence has metadata. Returns false, and does nothing, if its future has been dropped.
fn mark_metadata(rt: &mut Runtime, key: Key) -> bool {
    let is_there = rt.sim.sequences.find(key).is_some_and(|sequence| !sequence.is_dropped());
    if is_there {
        rt.sim.sequences.mark_metadata(key.index);
    }
    is_there
}

pub(crate) fn set_name(rt: &mut Runtime, key: Key, name: Name) {
    if mark_metadata(rt, key) {
        rt.sim.metadata.set_name(key.index, name);
    }
}

pub(crate) fn cancel_with(rt: &mut Runtime, key: Key, group: CancelGroup) {
    if mark_metadata(rt, key) {
        rt.sim
            .metadata
            .add_token(key.index, group, |it| it.join(endings::canceller(&rt.inbox, key)));
    }
}

pub(crate) fn occupant(rt: &Runtime, slot: &Slot) -> Option<Key> {
    rt.sim.metadata.occupant(slot).filter(|&key| rt.sim.sequences.is_live(key))
}

/// Puts a new sequence in a slot. If the slot is taken, cancels either its occupant or the new sequence.
pub(crate) fn claim_slot(rt: &mut Runtime, key: Key, slot: Slot, replaces: bool) {
    if !rt.sim.sequences.is_live(key) {
        return;
    }
    match occupant(rt, &slot) {
        Some(occupant) if replaces || rt.sim.sequences[occupant.index].offers_slot() => {
            cancel(rt, occupant);
            if rt.tweens.are_fields_behind() {
                rt.sim.sequences.mark_replaced(occupant.index);
            }
        }
        Some(_) => return cancel(rt, key),
        None => {}
    }
    rt.sim.sequences.mark_metadata(key.index);
    rt.sim.metadata.occupy(key, slot);
}

/// Lets any newcomer replace a live sequence in its slot.
pub(crate) fn offer_slot(rt: &mut Runtime, key: Key) {
    rt.sim.sequences.offer_slot(key.index);
}

/// Has the end of a sequence that a handle holds wake `waker`, or else the running sequence. Returns a
/// waker that is no longer needed.
pub(crate) fn await_end(rt: &mut Runtime, key: Key, waker: Option<&Waker>) -> Option<Waker> {
    rt.sim.wakers.retarget(rt.sim.sequences.joiner_mut(key.index), waker, rt.sim.run.running())
}

/// A short cut for `release_handle`, if the sequence still has its future and is not awaited. Returns
/// whether it applied.
#[inline]
pub(crate) fn try_detach(rt: &mut Runtime, key: Key) -> bool {
    rt.sim.sequences.try_detach(key.index)
}

/// Lets go of a handle's hold on a sequence, ended or not. Both values must be dropped outside the
/// runtime's borrow.
pub(crate) fn release_handle(
    rt: &mut Runtime,
    key: Key,
) -> (Result<Pooled, Stopped>, Option<Waker>) {
    let (result, joiner) = rt.sim.sequences.release_handle(key.index);
    (result, rt.sim.wakers.take(joiner))
}
