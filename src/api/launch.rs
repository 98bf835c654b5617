//! What the scheduler's, the commands' and a `Ctx`'s ways to start a sequence have in common.

use std::panic::Location;

use hecs::Entity;

use crate::{
    Ctx, GameState,
    base::site::{Label, Site},
    raw::{Pooled, Stage, Task},
    runtime::{
        Core,
        lifecycle::{self, Ownership},
    },
    tables::{Key, Slot},
};

/// What to do when a sequence is started in a slot that is taken.
///
/// A *slot* is a name on an entity that holds one sequence at a time. See
/// [`Scheduler::start_in`](crate::Scheduler::start_in).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IfRunning {
    /// Cancel the running sequence. Its clean-up runs before the new one begins.
    Replace,
    /// Keep the running sequence. The new one never runs, and its handle yields `Cancelled`.
    Ignore,
}

#[inline]
pub(crate) fn task_of<S, B, F>(body: B) -> impl Task + 'static
where
    S: GameState,
    B: FnOnce(Ctx<S>) -> F + 'static,
    F: Future<Output: 'static> + 'static,
{
    Stage::<_, F>::Body { body: move || body(Ctx::new()) }
}

/// Adds a sequence, which the caller must run or queue, and give a `Handle`.
#[inline]
#[track_caller]
pub(crate) fn insert<S, B, F>(core: &Core, ownership: Ownership, body: B) -> Key
where
    S: GameState,
    B: FnOnce(Ctx<S>) -> F + 'static,
    F: Future<Output: 'static> + 'static,
{
    insert_as(core, Site { location: Location::caller(), label: Label::of::<B>() }, ownership, body)
}

/// Like [`insert`], for a body whose own type would make a poor name.
#[inline]
pub(crate) fn insert_as<S: GameState, F: Future<Output: 'static> + 'static>(
    core: &Core,
    site: Site,
    ownership: Ownership,
    body: impl FnOnce(Ctx<S>) -> F + 'static,
) -> Key {
    insert_task(core, core.pool.store(|| task_of(body)), site, ownership)
}

pub(crate) fn insert_task(core: &Core, task: Pooled, site: Site, ownership: Ownership) -> Key {
    // A task that is refused is dropped after this borrow has ended.
    let rt = &mut *core.runtime();
    let Some(site) = lifecycle::admit(rt, site) else { return Key::INVALID };
    lifecycle::insert(rt, task, site, ownership)
}

/// Adds a sequence to a named slot, or cancels it if it loses to the one there.
#[track_caller]
pub(crate) fn insert_in_slot<S: GameState, F: Future<Output: 'static> + 'static>(
    core: &Core,
    ownership: fn(Entity) -> Ownership,
    slot: Slot,
    if_running: IfRunning,
    body: impl FnOnce(Ctx<S>) -> F + 'static,
) -> Key {
    let key = insert(core, ownership(slot.0), body);
    lifecycle::claim_slot(&mut core.runtime(), key, slot, if_running == IfRunning::Replace);
    key
}
