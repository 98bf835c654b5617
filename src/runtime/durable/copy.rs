//! Copies the tables for a checkpoint, and puts them back.
//!
//! They are copied as they are, so every ring, queue and free list comes back in its order. That is sound
//! only if nothing outside a durable sequence's record holds a row, which [`Usage`] lets the caller
//! check. Futures stay in their entries: the caller replaces those that differ.

mod describe;

use std::{
    borrow::Cow,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use hecs::{Entity, World};

use crate::{
    base::{entity::id_of, hash::Hasher, site::Caller},
    list::Due,
    raw::{Pooled, Tickets},
    runtime::{
        Core, Inbox, Runtime, Simulation, TimerKey, diagnostics,
        hook::{DespawnHooks, Hook},
        saving::NextGeneration,
        wait_rows,
    },
    tables::{
        EntitiesCopy, ExpiredCopy, Guards, Key, Metadata, Numbering, RunQueueCopy, ScaleScanCopy,
        SequenceIndex, SequencesCopy, Stamps, TimerId, TimersCopy, WaitsCopy, Wakers,
    },
    time::Timeline,
};

/// A copy of the [`Simulation`], without its futures.
pub(crate) struct Tables {
    inbox: Arc<Inbox>,
    timeline: Timeline,
    checksum: Option<Hasher>,
    waits: WaitsCopy,
    wakers: Wakers,
    timers: TimersCopy,
    timer_kinds: ExpiredCopy,
    stamps: Stamps,
    due: Vec<Due>,
    sequences: SequencesCopy,
    metadata: Metadata,
    run: RunQueueCopy,
    entities: EntitiesCopy,
    guards: Guards,
    scale_scan: ScaleScanCopy,
    numbering: Numbering,
}

/// If a past peak has left much of the tables empty, turns that space into gaps, which copies skip. It
/// changes nothing that the game can see.
pub(crate) fn skip_past_peak(rt: &mut Runtime, usage: &Usage) {
    // Each sequence keeps a row between its waits.
    let (sequences, waits, timers) = (usage.sequences, usage.sequences + usage.waits, usage.timers);
    let sim = &rt.sim;
    if !(sim.sequences.is_sparse(sequences)
        || sim.waits.is_sparse(waits)
        || sim.timers.is_sparse(timers))
    {
        return;
    }
    for index in rt.sim.sequences.outside_gaps() {
        if rt.sim.sequences[index].is_dropped() {
            wait_rows::uncache(rt, index);
        }
    }
    let sim = &mut rt.sim;
    sim.sequences.widen_gaps(sequences);
    sim.waits.widen_gaps(waits);
    sim.timers.widen_gaps(timers);
    // A copy of a hash map is as large as its capacity.
    sim.metadata.shrink_to_fit();
    sim.guards.shrink_to_fit();
    sim.wakers.shrink_to_fit();
    sim.timeline.clocks.shrink_to_fit();
}

pub(crate) fn copy(rt: &mut Runtime) -> Tables {
    let Simulation {
        timeline,
        checksum,
        numbering,
        waits,
        wakers,
        timers,
        timer_kinds,
        stamps,
        due,
        sequences,
        metadata,
        run,
        entities,
        guards,
        scale_scan,
    } = &mut rt.sim;
    debug_assert!(!run.is_open() && !rt.has_loaded_entities);
    Tables {
        inbox: Arc::clone(&rt.inbox),
        timeline: timeline.clone(),
        checksum: *checksum,
        numbering: *numbering,
        waits: waits.copy(),
        wakers: wakers.clone(),
        timers: timers.copy(),
        timer_kinds: timer_kinds.copy_expired(),
        stamps: stamps.clone(),
        due: due.next_tick().to_vec(),
        sequences: sequences.copy(),
        metadata: metadata.clone(),
        run: run.copy(),
        entities: entities.copy(),
        guards: guards.clone(),
        scale_scan: scale_scan.copy(),
    }
}

/// Puts the tables back. Endings that were posted since the runtime was last used are forgotten, so drop
/// the outgoing components first. Call [`hook_again`] for each restored `DespawnHooks` before any is
/// dropped.
pub(crate) fn restore(core: &Core, tables: &Tables) -> TimerKeys {
    core.local_endings.clear();
    let rt = &mut *core.runtime();
    let keys = NextGeneration::new(rt).into_keys();
    rt.has_loaded_entities = false;
    rt.cosmetics.forget_sequences();
    let Simulation {
        timeline,
        checksum,
        numbering,
        waits,
        wakers,
        timers,
        timer_kinds,
        stamps,
        due,
        sequences,
        metadata,
        run,
        entities,
        guards,
        scale_scan,
    } = &mut rt.sim;
    timeline.clone_from(&tables.timeline);
    (*checksum, *numbering) = (tables.checksum, tables.numbering);
    waits.restore(&tables.waits);
    wakers.clone_from(&tables.wakers);
    timers.restore(&tables.timers, rt.loading.generation());
    timer_kinds.restore_expired(&tables.timer_kinds);
    stamps.clone_from(&tables.stamps);
    due.restore_next_tick(&tables.due);
    sequences.restore(&tables.sequences);
    metadata.clone_from(&tables.metadata);
    run.restore(&tables.run);
    entities.restore(&tables.entities);
    guards.clone_from(&tables.guards);
    scale_scan.restore(&tables.scale_scan);
    TimerKeys { outgoing: core.timer_keys.replace(keys) }
}

impl Tables {
    pub fn is_of(&self, core: &Core) -> bool {
        Arc::ptr_eq(&self.inbox, &core.inbox)
    }

    /// Named hashes of the state that all peers share. They do not depend on which rows, entries and
    /// stamps a peer was given, or on whether it joined from a save.
    pub fn hashes(&self) -> [(&'static str, u64); 7] {
        let Self {
            timeline,
            numbering,
            waits,
            timers,
            sequences,
            metadata,
            run,
            guards,
            // These may differ for a peer that has joined through `load`.
            inbox: _,
            checksum: _,
            stamps: _,
            timer_kinds: _,
            scale_scan: _,
            // These only index the waits and sequences.
            wakers: _,
            due: _,
            entities: _,
        } = self;
        let number_of = |serial| numbering.number_of(serial);
        let sequence_at = |index| number_of(sequences.serial(index));
        let hash_of = |add: &dyn Fn(&mut Hasher)| {
            let mut hasher = Hasher::default();
            add(&mut hasher);
            hasher.finish()
        };
        let add_slots = |hasher: &mut Hasher| {
            let occupants = metadata.occupants().filter(|&(_, key)| sequences.is_live(key));
            hasher.add_unordered(occupants, |hasher, (slot, key)| {
                hasher.add_bytes(slot.as_bytes());
                hasher.add(number_of(key.serial));
            });
        };
        let add_queue = |hasher: &mut Hasher| {
            run.keys(|key| sequences.is_live(key))
                .for_each(|key| hasher.add(number_of(key.serial)));
        };
        [
            ("clocks", hash_of(&|hasher| timeline.hash(hasher))),
            ("guards on entities", hash_of(&|hasher| guards.hash(hasher))),
            ("timers", hash_of(&|hasher| timers.hash(hasher, timeline))),
            ("waits", hash_of(&|hasher| waits.hash(hasher, timeline, sequence_at))),
            ("sequences", hash_of(&|hasher| sequences.hash(hasher, number_of))),
            ("slots", hash_of(&add_slots)),
            ("the sequences that are to run", hash_of(&add_queue)),
        ]
    }

    pub fn hash_timer(&self, id: TimerId, hasher: &mut Hasher) {
        self.timers.hash_one(id, hasher, &self.timeline);
    }

    pub fn number_of(&self, key: Key) -> u64 {
        self.numbering.number_of(key.serial)
    }
}

/// Counts of the things that plain code may hold, to compare with what durable sequences hold.
pub(crate) struct Usage {
    /// The sequences whose futures have yet to be dropped. The count may be too high.
    pub sequences: usize,
    pub waits: usize,
    pub guards: usize,
    pub timers: usize,
}

pub(crate) fn usage(rt: &Runtime) -> Usage {
    let sequences = rt.sim.sequences.live() + rt.sim.run.drops().len();
    Usage {
        sequences,
        waits: rt.sim.waits.in_use(),
        guards: rt.plain_guards,
        timers: rt.sim.timers.count(),
    }
}

/// A sequence's name, and where it was started.
pub(crate) type Description = (Cow<'static, str>, Caller);

fn describe(rt: &Runtime, index: SequenceIndex) -> Description {
    (diagnostics::name_of(rt, index), rt.sites[rt.sim.sequences[index].site()].location)
}

/// A sequence whose future has yet to be dropped, and for which `is_wanted` holds.
pub(crate) fn find_sequence(rt: &Runtime, is_wanted: impl Fn(Key) -> bool) -> Option<Description> {
    let mut undropped =
        rt.sim.sequences.outside_gaps().filter(|&index| !rt.sim.sequences[index].is_dropped());
    Some(describe(rt, undropped.find(|&index| is_wanted(rt.sim.sequences.key(index)))?))
}

/// The finished sequence whose handle holds this entry, if one does.
pub(crate) fn result_in(rt: &Runtime, index: SequenceIndex) -> Option<Description> {
    rt.sim.sequences.get(index).filter(|it| it.holds_result()).map(|_| describe(rt, index))
}

/// Swaps the future in an entry. Every sequence must have one again before the next run.
///
/// It does not act on what has ended, which [`restore`] is about to forget.
pub(crate) fn swap_task(core: &Core, index: SequenceIndex, task: Option<Pooled>) -> Option<Pooled> {
    core.runtime.borrow_mut().sim.sequences.swap_task(index, task)
}

/// The row of one of this scheduler's timers, unless a load or restore has stopped it for good.
#[inline]
pub(crate) fn timer_id(rt: &Runtime, key: &TimerKey) -> Option<TimerId> {
    key.id_in(rt.sim.timers.generation())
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

/// An entity that also has the hook of another live scheduler.
pub(crate) fn find_shared_entity(rt: &Runtime, world: &mut World) -> Option<Entity> {
    let mut query = world.query_mut::<(Entity, &DespawnHooks)>().into_iter();
    // Such an entity either has our hook too, which sets the flag, or has a `DespawnHooks` that we do not
    // count.
    if !rt.inbox.has_shared_entity.load(Relaxed) && query.len() == rt.sim.entities.hooks() {
        return None;
    }
    query.find(|(_, hooks)| hooks.has_other_than(&rt.inbox)).map(|(entity, _)| entity)
}

/// Makes an entity's `DespawnHooks` agree with the restored table. A new hook gets a new number, so an
/// old hook that was moved out of the world before the restore ends nothing when it is dropped.
#[inline]
pub(crate) fn hook_again(rt: &mut Runtime, entity: Entity, hooks: &mut DespawnHooks) {
    let id = id_of(entity);
    match (rt.sim.entities.hook_of(entity), hooks.of(&rt.inbox)) {
        (Some(expected), Some(found)) if found == (id, expected) => {}
        (None, _) => *hooks = DespawnHooks::default(),
        (_, Some((hooked, number))) if hooked == id => rt.sim.entities.set_hook(id, number),
        _ => *hooks = DespawnHooks::new(Hook::new(&rt.inbox, id, rt.sim.entities.renew_hook(id))),
    }
}
