//! Copies the tables for a checkpoint, and puts them back.
//!
//! They are copied whole, so every ring, queue and free list comes back in its order. That is sound
//! only if nothing outside a durable sequence's record holds a row, which [`Usage`] lets the caller
//! check. Futures stay in their slots: the caller replaces those that differ.

use std::{borrow::Cow, sync::Arc};

use hecs::Entity;

use super::Additions;
use crate::{
    base::{entity::id_of, hash::Hasher, site::Caller},
    list::Due,
    raw::{Pooled, Tickets},
    runtime::{
        Checksum, Core, Inbox, Runtime, TimerKey, diagnostics,
        hook::{DespawnHooks, Hook},
        saving::NextGeneration,
    },
    tables::{
        EntitiesCopy, ExpiredCopy, Guards, Key, Metadata, RunQueueCopy, ScaleScan, SequenceIndex,
        SequencesCopy, Stamps, TimerId, Timers, Waits, Wakers,
    },
    time::Timeline,
};

/// All that a tick reads and changes, but for futures, settings and reports.
pub(crate) struct Tables {
    inbox: Arc<Inbox>,
    timeline: Timeline,
    checksum: Option<Checksum>,
    waits: Waits,
    wakers: Wakers,
    timers: Timers,
    expired: ExpiredCopy,
    stamps: Stamps,
    next_tick: Vec<Due>,
    sequences: SequencesCopy,
    metadata: Metadata,
    run: RunQueueCopy,
    entities: EntitiesCopy,
    guards: Guards,
    scale_scan: ScaleScan,
    additions: Additions,
}

pub(crate) fn copy(rt: &Runtime) -> Tables {
    debug_assert!(!rt.run.is_open() && !rt.durable.has_loaded_entities);
    Tables {
        inbox: Arc::clone(&rt.inbox),
        timeline: rt.timeline.clone(),
        checksum: rt.checksum,
        waits: rt.waits.clone(),
        wakers: rt.wakers.clone(),
        timers: rt.timers.clone(),
        expired: rt.timer_kinds.copy_expired(),
        stamps: rt.stamps.clone(),
        next_tick: rt.due.next_tick().to_vec(),
        sequences: rt.sequences.copy(),
        metadata: rt.metadata.clone(),
        run: rt.run.copy(),
        entities: rt.entities.copy(),
        guards: rt.guards.clone(),
        scale_scan: rt.scale_scan.clone(),
        additions: rt.durable,
    }
}

/// Puts the tables back. What has ended since the runtime was last used is forgotten, so drop the
/// outgoing components first. Call [`hook_again`] for the restored ones before any is dropped.
pub(crate) fn restore(core: &Core, tables: &Tables) -> TimerKeys {
    core.local_endings.clear();
    let rt = &mut *core.runtime();
    rt.timeline.clone_from(&tables.timeline);
    rt.checksum = tables.checksum;
    rt.waits.clone_from(&tables.waits);
    rt.wakers.clone_from(&tables.wakers);
    rt.timer_kinds.restore_expired(&tables.expired);
    rt.stamps.clone_from(&tables.stamps);
    rt.due.restore_next_tick(&tables.next_tick);
    rt.sequences.restore(&tables.sequences);
    rt.metadata.clone_from(&tables.metadata);
    rt.run.restore(&tables.run);
    rt.entities.restore(&tables.entities);
    rt.guards.clone_from(&tables.guards);
    rt.scale_scan.clone_from(&tables.scale_scan);
    rt.durable = Additions { plain_guards: rt.durable.plain_guards, ..tables.additions };

    let keys = NextGeneration::new(rt).into_keys();
    rt.timers.restore(&tables.timers, rt.loading.generation());
    TimerKeys { outgoing: core.timer_keys.replace(keys) }
}

impl Tables {
    pub fn is_of(&self, core: &Core) -> bool {
        Arc::ptr_eq(&self.inbox, &core.inbox)
    }

    /// Adds all that is the same for every peer, whatever rows, slots and stamps it was given, and
    /// whether or not it joined from a save.
    pub fn hash(&self, hasher: &mut Hasher) {
        let number_of = |serial| self.additions.number_of(serial);
        let sequence_at = |index| number_of(self.sequences.serial(index));
        self.timeline.hash(hasher);
        self.guards.hash(hasher);
        self.timers.hash(hasher, &self.timeline);
        self.waits.hash(hasher, &self.timeline, sequence_at);
        self.sequences.hash(hasher, number_of);
        let occupants = self.metadata.occupants().filter(|&(_, key)| self.sequences.is_live(key));
        hasher.add_unordered(occupants, |hasher, (slot, key)| {
            hasher.add_bytes(slot.as_bytes());
            hasher.add(number_of(key.serial));
        });
        for key in self.run.keys(|key| self.sequences.is_live(key)) {
            hasher.add(number_of(key.serial));
        }
    }
}

/// How much there is of what something other than a durable sequence may hold.
pub(crate) struct Usage {
    /// At least those whose futures have yet to be dropped.
    pub sequences: usize,
    pub waits: usize,
    pub guards: usize,
}

pub(crate) fn usage(rt: &Runtime) -> Usage {
    let sequences = rt.sequences.live() + rt.run.drops().len();
    Usage { sequences, waits: rt.waits.in_use(), guards: rt.durable.plain_guards }
}

pub(crate) fn timer_count(rt: &Runtime) -> usize {
    rt.timers.iter().count()
}

/// A sequence's name, and where it was started.
pub(crate) type Description = (Cow<'static, str>, Caller);

fn describe(rt: &Runtime, index: SequenceIndex) -> Description {
    (diagnostics::name_of(rt, index), rt.sites[rt.sequences[index].site()].location)
}

/// A sequence whose future has yet to be dropped, and for which `is_wanted` holds.
pub(crate) fn find_sequence(rt: &Runtime, is_wanted: impl Fn(Key) -> bool) -> Option<Description> {
    let mut undropped = rt.sequences.indices().filter(|&index| !rt.sequences[index].is_dropped());
    Some(describe(rt, undropped.find(|&index| is_wanted(rt.sequences.key(index)))?))
}

/// The finished sequence whose handle holds this slot, if one does.
pub(crate) fn result_in(rt: &Runtime, index: SequenceIndex) -> Option<Description> {
    rt.sequences.get(index).filter(|it| it.holds_result()).map(|_| describe(rt, index))
}

/// Swaps the future in a slot. Every sequence must have one again before the next run.
///
/// It does not act on what has ended, which [`restore`] is about to forget.
pub(crate) fn swap_task(core: &Core, index: SequenceIndex, task: Option<Pooled>) -> Option<Pooled> {
    core.runtime.borrow_mut().sequences.swap_task(index, task)
}

/// The row of one of this scheduler's timers, unless a load or restore has stopped it for good.
pub(crate) fn timer_id(rt: &Runtime, key: &TimerKey) -> Option<TimerId> {
    key.id_in(rt.timers.generation())
}

/// Issues the keys of restored timers.
pub(crate) struct TimerKeys {
    outgoing: Tickets<Inbox>,
}

impl TimerKeys {
    /// Without a row, the key names nothing.
    pub fn issue(&self, core: &Core, id: Option<TimerId>) -> TimerKey {
        match id {
            Some(id) => TimerKey::new(&core.timer_keys.borrow(), id),
            None => TimerKey::new(&self.outgoing, TimerId::new(0)),
        }
    }
}

/// Whether another scheduler, which is still there, waits for this entity's end.
#[inline]
pub(crate) fn is_shared(rt: &Runtime, hooks: &DespawnHooks) -> bool {
    hooks.has_other_than(&rt.inbox)
}

/// Makes the component agree with the restored table. A new hook gets a new number, so that one
/// which was moved out of the world before the restore ends nothing.
#[inline]
pub(crate) fn hook_again(rt: &mut Runtime, entity: Entity, hooks: &mut DespawnHooks) {
    let id = id_of(entity);
    match hooks.of(&rt.inbox) {
        _ if !rt.entities.is_hooked(entity) => *hooks = DespawnHooks::default(),
        Some((hooked, number)) if hooked == id => rt.entities.set_hook(id, number),
        _ => *hooks = DespawnHooks::new(Hook::new(&rt.inbox, id, rt.entities.renew_hook(id))),
    }
}
