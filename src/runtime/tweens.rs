//! When tweens write (O6): all of them as step 3 begins, and an entity's before its code runs.
//!
//! A batch's row remembers its deadline, so that a write looks at no table. Whatever could make
//! that deadline wrong calls `Tweens::mark_changed`, and the row forgets it before its next write.

use std::{cell::RefMut, rc::Rc};

use hecs::Entity;

pub(crate) use super::batches::{Batch, Occasion};
use super::{Core, Runtime, lifecycle, wait_rows, watches};
use crate::{
    base::entity::id_of,
    tables::{Awaiter, Key, RowPlace, RowState, SequenceIndex, Subject, TweenId, WaitId},
    time::{Base, Nanos},
};

/// The scheduler's one batch of this type. If there is none yet, `make` is given its number.
pub(crate) fn batch<B: Batch<Core> + 'static>(core: &Core, make: impl FnOnce(u16) -> B) -> Rc<B> {
    core.tweens.all.of_type(make, |batch| batch)
}

pub(super) fn shrink_to_fit(core: &Core) {
    core.tweens.all.iter().for_each(|(_, batch)| batch.shrink_to_fit(core));
    core.tweens.of_entity.take();
    core.runtime().tweens.shrink_to_fit();
}

// A restore adds and removes tweens while it must not hear of endings, and a batch looks rows up
// without disturbing its own acts. So these functions do not go through `Core::runtime`.

/// `row` is at the end of the batch. Returns the index that the row is to have, which may be a gap's.
#[inline]
pub(crate) fn add(
    core: &Core,
    awaiter: Awaiter,
    entity: Option<Entity>,
    row: RowPlace,
) -> (TweenId, u32) {
    let rt = &mut *core.runtime.borrow_mut();
    let poll = rt.sim.run.is_open().then(|| rt.sim.sequences.polls());
    rt.tweens.add(awaiter, entity.map(id_of), row, poll)
}

/// Returns the index of its row.
#[inline]
pub(crate) fn remove(core: &Core, id: TweenId) -> u32 {
    let rt = &mut *core.runtime.borrow_mut();
    rt.tweens.remove(id, rt.sim.sequences.polls())
}

/// The place of a tween among all tweens.
#[cfg(feature = "durable")]
pub(crate) fn place(core: &Core, id: TweenId) -> u64 {
    core.runtime.borrow().tweens.get(id).expect("its future holds it").place()
}

pub(crate) fn sequence_of(core: &Core, id: TweenId) -> Key {
    core.runtime.borrow().tweens.get(id).expect("its row holds it").awaiter().sequence
}

/// Whether the tween's sequence has just lost its slot to another.
pub(crate) fn is_replaced(core: &Core, id: TweenId) -> bool {
    let sequence = sequence_of(core, id);
    core.runtime.borrow().sim.sequences.find(sequence).is_some_and(|it| it.is_replaced())
}

pub(crate) fn row_index(core: &Core, id: TweenId) -> Option<u32> {
    core.runtime.borrow().tweens.get(id).map(|tween| tween.row().index)
}

/// Notes the new index of each of these tweens' rows.
pub(crate) fn move_rows(core: &Core, moved: impl Iterator<Item = (u32, TweenId)>) {
    core.runtime.borrow_mut().tweens.move_rows(moved);
}

/// What the tables say of a tween that may write.
pub(crate) struct Standing {
    pub sequence: Key,
    /// What the wait for its end has left at the current moment.
    pub left: Nanos,
    /// That wait's deadline in game time, if the row may remember it, or else zero.
    pub deadline: Nanos,
    /// The sequence's owner, if it is not the target. The write would not notice that `take` has moved it
    /// out.
    pub other_owner: Option<Entity>,
}

/// `None` if the tween's sequence may not run, its wait was stopped, or its target was despawned.
#[inline(always)]
pub(crate) fn look_up(core: &Core, id: TweenId, target: Option<Entity>) -> Option<Standing> {
    let rt = &*core.runtime.borrow_mut();
    let awaiter @ Awaiter { sequence: key, end, despawn } = rt.tweens.get(id)?.awaiter();
    let sequence = rt.sim.sequences.find(key)?;
    let may_write = sequence.may_run(|_| true) || sequence.is_replaced();
    if !may_write || despawn != WaitId::NONE && !watches::is_watching(rt, despawn) {
        return None;
    }
    let (left, owner) = (rt.sim.waits.time_left(end, &rt.sim.timeline)?, sequence.owner());
    let deadline = target.filter(|_| owner == target).map_or(0, |it| deadline(rt, awaiter, it));
    Some(Standing { sequence: key, left, deadline, other_owner: owner.filter(|_| owner != target) })
}

/// The game time at which a tween of `target` ends, if its row may remember that, or else zero.
/// Changes are noted by entity, so the sequence and the wait must both be the target's.
#[inline]
pub(crate) fn deadline(rt: &Runtime, awaiter: Awaiter, target: Entity) -> Nanos {
    let is_the_targets = rt.sim.sequences.get(awaiter.sequence.index).is_some_and(|sequence| {
        sequence.owner() == Some(target)
            && sequence.may_run(|_| true)
            && awaiter.despawn == WaitId::NONE
            && (sequence.cached_row() == awaiter.end
                || rt.sim.waits.subject(awaiter.end) == Some(Subject::Entity(id_of(target))))
    });
    if is_the_targets {
        rt.sim.waits.game_deadline(awaiter.end, &rt.sim.timeline).unwrap_or(0)
    } else {
        0
    }
}

/// Makes the running sequence the tween's awaiter. If that is a change, returns the index of the tween's
/// row.
pub(crate) fn hand_to_running(rt: &mut Runtime, id: TweenId) -> Option<u32> {
    let (running, tween) = (lifecycle::running(rt).unwrap_or(Key::INVALID), rt.tweens.get(id)?);
    let index = (tween.awaiter().sequence != running).then_some(tween.row().index)?;
    rt.tweens.set_sequence(id, running);
    Some(index)
}

/// Ends the wait for a tween's end early, so that its future finds that it was stopped.
#[cold]
pub(crate) fn stop(rt: &mut Runtime, id: TweenId) {
    let end = rt.tweens.get(id).expect("its row holds it").awaiter().end;
    wait_rows::end(rt, end, RowState::Stopped);
}

/// The game clock in step 3.
#[derive(Clone, Copy)]
pub(crate) struct GameTime {
    pub now: Nanos,
    /// A wait whose deadline is later has not ended.
    pub horizon: Nanos,
}

/// Call before a batch goes on writing. Has the rows of changed entities forget their deadlines.
pub(crate) fn prepare_writes(core: &Core) -> GameTime {
    let rt = &mut *core.runtime();
    while let Some(entity) = rt.tweens.next_changed() {
        for tween in rt.tweens.of_entity(entity).filter_map(|id| rt.tweens.get(id)) {
            let RowPlace { batch, index } = tween.row();
            core.tweens.all.get(batch).forget_deadline(index);
        }
    }
    let now = rt.sim.timeline.game_now();
    GameTime { now, horizon: now.max(rt.sim.timeline.reach(Base::Game)) }
}

/// Whether [`prepare_writes`] has to be called again.
pub(crate) fn has_changed(core: &Core) -> bool {
    core.runtime().tweens.has_changed()
}

/// Writes every tween for the end of the frame. Batches go in the order of their first tweens, which is
/// an order that a load can rebuild.
pub(super) fn write_all<'a>(core: &'a Core, mut rt: RefMut<'a, Runtime>) -> RefMut<'a, Runtime> {
    rt.tweens.set_time_moved(false);
    if rt.tweens.is_empty() {
        return rt;
    }
    let mut in_order = core.tweens.in_order.take();
    for (number, batch) in core.tweens.all.iter() {
        let first = batch.first().and_then(|id| rt.tweens.get(id));
        in_order.extend(first.map(|tween| (tween.place(), number)));
    }
    drop(rt);
    in_order.sort_unstable();
    in_order.drain(..).for_each(|(_, number)| core.tweens.all.get(number).write_all(core));
    core.tweens.in_order.set(in_order);
    core.runtime()
}

/// Whether the entity has tweens that [`catch_up`] would write.
pub(crate) fn is_behind(rt: &Runtime, entity: Entity) -> bool {
    rt.tweens.is_behind(id_of(entity), rt.sim.timeline.moment())
}

/// The owner of a sequence that is about to be resumed, if the owner [is behind](is_behind). `None` if
/// the owner's only tween has just ended and is the reason for the resume, since the tween's future
/// writes next.
#[inline]
pub(super) fn owner_behind(
    rt: &Runtime,
    index: SequenceIndex,
    ended: Option<WaitId>,
) -> Option<Entity> {
    let owner =
        rt.sim.sequences.get(index).filter(|it| !it.is_tween() || it.is_replaced())?.owner()?;
    let only_end = rt.tweens.only_one_of(id_of(owner)).map(|tween| tween.awaiter().end);
    ((ended.is_none() || only_end != ended) && is_behind(rt, owner)).then_some(owner)
}

/// Calls [`catch_up`] for a new tween, if there is anything to write. If not, a staged wait stays staged.
#[inline]
pub(crate) fn catch_up_for_new_tween(core: &Core, entity: Entity) {
    if is_behind(&core.runtime.borrow_mut(), entity) {
        catch_up(core, entity, Occasion::NewTween);
    }
}

/// Like [`catch_up_for_new_tween`], when a tween's delay ends. An entity with very many tweens is left
/// alone: those are staggered over many fields, such as a text's letters, and would take quadratic time.
pub(crate) fn catch_up_after_delay(core: &Core, entity: Entity) {
    const MOST_TWEENS: usize = 64;
    if core.runtime().tweens.of_entity(id_of(entity)).nth(MOST_TWEENS).is_none() {
        catch_up_for_new_tween(core, entity);
    }
}

/// Marks a new sequence as one that only plays a tween of a field. Such a sequence reads no other field,
/// so it skips the catch-up, which would take quadratic time for many tweens on one entity.
pub(crate) fn mark_sequence(rt: &mut Runtime, sequence: Key) {
    rt.sim.sequences.mark_tween(sequence.index);
}

/// Brings the tweens of an entity's fields to the current moment. The game state must be free.
pub(super) fn catch_up(core: &Core, entity: Entity, occasion: Occasion) {
    // A write may remove any of them, so they are listed first.
    let mut tweens = core.tweens.of_entity.take();
    let mut rt = core.runtime();
    core.staged.write(&mut rt);
    let (running, actor) = (rt.sim.run.running(), core.staged.actor.get());
    let moment = rt.sim.timeline.moment();
    rt.tweens.mark_caught_up(id_of(entity), moment);
    tweens.extend(rt.tweens.of_entity(id_of(entity)));
    for id in tweens.drain(..) {
        if let Some(RowPlace { batch, index }) = rt.tweens.get(id).map(|tween| tween.row()) {
            drop(rt);
            core.tweens.all.get(batch).write_one(core, index, occasion);
            rt = core.runtime();
        }
    }
    rt.sim.run.set_running(running);
    core.staged.actor.set(actor);
    core.tweens.of_entity.set(tweens);
}
