//! One record for each entity id: its despawn hook, its sequences, its waits and its clock. For
//! the runtime only.
//!
//! An entity that has nothing but timers needs no record.

use hecs::Entity;

use crate::{
    base::{
        by_id::ById,
        entity::{EntityId, entity_from, generation_of, id_of},
        id::Id,
        ring::Ring,
    },
    time::ClockId,
};

/// Tells one despawn hook from earlier ones, since even a whole handle can become valid again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct HookNumber(u32);

/// Within this many ticks, each watched entity is checked once.
const CHECK_PERIOD: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
struct Record {
    /// That of the entity whose end we will hear of. Zero if there is none.
    generation: u32,
    hook: HookNumber,
    /// The sequences of every entity with this id, oldest first.
    sequences: Ring,
    /// The hooked entity's waits, but for cached rows, and those that watch for its end.
    waits: Ring,
    /// The clock itself says which entity with this id it belongs to.
    clock: ClockId,
    has_had_sequence: bool,
}

#[derive(Default)]
pub(crate) struct Entities {
    records: ById<Record>,
    last_hook: u32,
    /// Above every id that has been written to, so that a checkpoint need not copy whole pages.
    #[cfg(feature = "durable")]
    end: usize,
    /// A bit for each id whose end some wait may be watching for.
    watched: Vec<u64>,
    /// The entities whose hooks were dropped since the world was last seen.
    unhooked: Vec<Entity>,
}

impl Entities {
    #[inline]
    fn record_mut(&mut self, id: EntityId) -> &mut Record {
        #[cfg(feature = "durable")]
        {
            self.end = self.end.max(id.index().saturating_add(1));
        }
        self.records.get_mut(id)
    }

    /// The entity with this id whose end we will hear of.
    #[inline]
    pub fn hooked(&self, id: EntityId) -> Option<Entity> {
        entity_from(id, self.records.get(id).generation)
    }

    #[inline]
    pub fn is_hooked(&self, entity: Entity) -> bool {
        self.records.get(id_of(entity)).generation == generation_of(entity)
    }

    /// The entity that this hook is on, unless the hook is out of date.
    #[inline]
    pub fn hooked_by(&self, id: EntityId, hook: HookNumber) -> Option<Entity> {
        self.hooked(id).filter(|_| self.records.get(id).hook == hook)
    }

    /// By id.
    #[cfg(feature = "serde")]
    pub fn all_hooked(&self) -> Vec<Entity> {
        let mut hooked: Vec<_> = self.records.ids().filter_map(|id| self.hooked(id)).collect();
        hooked.sort_by_key(|entity| entity.id());
        hooked
    }

    #[inline]
    pub fn hook(&mut self, entity: Entity) -> HookNumber {
        self.last_hook = self.last_hook.wrapping_add(1);
        let hook = HookNumber(self.last_hook);
        let record = self.record_mut(id_of(entity));
        debug_assert_eq!(record.generation, 0, "the id's last entity has not been released");
        (record.generation, record.hook) = (generation_of(entity), hook);
        record.hook
    }

    /// Does `hook` and `note_sequence`, if no entity with this id has a hook or a clock. Also
    /// returns the ring that the sequence is to join.
    #[inline]
    pub fn hook_for_first_sequence(&mut self, entity: Entity) -> Option<(HookNumber, &mut Ring)> {
        self.last_hook = self.last_hook.wrapping_add(1);
        let hook = HookNumber(self.last_hook);
        let record = self.record_mut(id_of(entity));
        if record.generation != 0 || record.clock != Id::NONE {
            return None;
        }
        (record.generation, record.hook) = (generation_of(entity), hook);
        record.has_had_sequence = true;
        Some((hook, &mut record.sequences))
    }

    /// Unhooks the entity that this hook is on, if it has neither waits nor a clock. Returns it, and
    /// the sequences of its id.
    #[inline]
    pub fn unhook_if_plain(&mut self, id: EntityId, hook: HookNumber) -> Option<(Entity, Ring)> {
        let record = self.records.get_mut_if_paged(id)?;
        let entity = entity_from(id, record.generation)?;
        if record.hook != hook || record.waits.first().is_some() || record.clock != Id::NONE {
            return None;
        }
        *record = Record { sequences: record.sequences, ..Record::default() };
        Some((entity, record.sequences))
    }

    #[inline]
    pub fn unhook(&mut self, id: EntityId) {
        let record = self.record_mut(id);
        debug_assert!(record.waits.first().is_none());
        *record = Record { sequences: record.sequences, clock: record.clock, ..Record::default() };
    }

    /// Returns whether this is the hooked entity's first sequence.
    #[inline]
    pub fn note_sequence(&mut self, id: EntityId) -> bool {
        !std::mem::replace(&mut self.record_mut(id).has_had_sequence, true)
    }

    #[inline]
    pub fn sequences(&self, id: EntityId) -> Ring {
        self.records.get(id).sequences
    }

    #[inline]
    pub fn sequences_mut(&mut self, id: EntityId) -> &mut Ring {
        &mut self.record_mut(id).sequences
    }

    #[inline]
    pub fn waits(&self, id: EntityId) -> Ring {
        self.records.get(id).waits
    }

    pub fn waits_mut(&mut self, id: EntityId) -> &mut Ring {
        &mut self.record_mut(id).waits
    }

    #[inline]
    pub fn clock(&self, id: EntityId) -> Option<ClockId> {
        self.records.get(id).clock.some()
    }

    pub fn set_clock(&mut self, id: EntityId, clock: Option<ClockId>) {
        self.record_mut(id).clock = clock.unwrap_or(Id::NONE);
    }

    pub fn mark_watched(&mut self, id: EntityId) {
        self.watched.resize(self.watched.len().max(id.index() / 64 + 1), 0);
        self.watched[id.index() / 64] |= 1 << (id.index() % 64);
    }

    /// The share of the watched entities that is to be checked in this tick.
    pub fn watched_in(&mut self, tick: u64, mut visit: impl FnMut(Entity, Ring)) {
        let words = self.watched.iter_mut().enumerate();
        for (place, word) in words.skip(tick as usize % CHECK_PERIOD).step_by(CHECK_PERIOD) {
            let mut bits = *word;
            while bits != 0 {
                let id = Id::new(place as u32 * 64 + bits.trailing_zeros());
                let record = self.records.get(id);
                match entity_from(id, record.generation).zip(record.waits.first()) {
                    Some((entity, _)) => visit(entity, record.waits),
                    None => *word &= !(1 << bits.trailing_zeros()),
                }
                bits &= bits - 1;
            }
        }
    }

    #[inline]
    pub fn prefetch(&self, id: EntityId) {
        self.records.prefetch(id);
    }

    pub fn note_unhooked(&mut self, entity: Entity) {
        self.unhooked.push(entity);
    }

    #[inline]
    pub fn next_unhooked(&mut self) -> Option<Entity> {
        self.unhooked.pop()
    }

    pub fn shrink_to_fit(&mut self) {
        self.records.shrink_to_fit();
        while self.watched.pop_if(|word| *word == 0).is_some() {}
        self.watched.shrink_to_fit();
        self.unhooked.shrink_to_fit();
    }
}

#[cfg(feature = "durable")]
pub(crate) struct EntitiesCopy {
    records: crate::base::by_id::ByIdCopy<Record>,
    end: usize,
    watched: Vec<u64>,
}

#[cfg(feature = "durable")]
impl Entities {
    pub fn has_had_sequence(&self, id: EntityId) -> bool {
        self.records.get(id).has_had_sequence
    }

    /// Says which hook a hooked entity has.
    #[inline]
    pub fn set_hook(&mut self, id: EntityId, hook: HookNumber) {
        self.records.get_mut(id).hook = hook;
    }

    /// Gives a hooked entity a number that no hook has yet.
    #[inline]
    pub fn renew_hook(&mut self, id: EntityId) -> HookNumber {
        self.last_hook = self.last_hook.wrapping_add(1);
        self.set_hook(id, HookNumber(self.last_hook));
        HookNumber(self.last_hook)
    }

    pub fn copy(&self) -> EntitiesCopy {
        let (records, watched) = (self.records.copy(self.end), self.watched.clone());
        EntitiesCopy { records, end: self.end, watched }
    }

    /// Hook numbers go on from where they are, so that none is given twice.
    pub fn restore(&mut self, copy: &EntitiesCopy) {
        self.records.restore(&copy.records, self.end);
        self.end = copy.end;
        self.watched.clone_from(&copy.watched);
        self.unhooked.clear();
    }
}
