//! One entry for each entity id: its despawn hook, its sequences, its waits and its clock. For
//! the runtime only.
//!
//! An entity that has nothing but timers needs no entry.

use hecs::Entity;

use crate::{
    base::{
        by_id::{ById, ByIdCopy},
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
struct Entry {
    /// The generation of the hooked entity with this id. Zero if there is none.
    generation: u32,
    hook: HookNumber,
    /// The sequences of every entity with this id, oldest first.
    sequences: Ring,
    /// The waits that the hooked entity's sequences made, except in cached rows, and the waits for its
    /// despawn.
    waits: Ring,
    /// The clock itself says which entity with this id it belongs to.
    clock: ClockId,
    has_had_sequence: bool,
}

#[derive(Default)]
pub(crate) struct Entities {
    entries: ById<Entry>,
    last_hook: u32,
    /// How many entities are hooked.
    hooks: usize,
    /// A bit for each id whose end some wait may be watching for.
    watched: Vec<u64>,
    /// The entities whose hooks were dropped since the world was last seen.
    unhooked: Vec<Entity>,
}

impl Entities {
    /// The entity with this id whose end we will hear of.
    pub fn hooked(&self, id: EntityId) -> Option<Entity> {
        entity_from(id, self.entries.get(id).generation)
    }

    pub fn is_hooked(&self, entity: Entity) -> bool {
        self.entries.get(id_of(entity)).generation == generation_of(entity)
    }

    /// The entity that this hook is on, unless the hook is out of date.
    #[inline]
    pub fn hooked_by(&self, id: EntityId, hook: HookNumber) -> Option<Entity> {
        self.hooked(id).filter(|_| self.entries.get(id).hook == hook)
    }

    /// `None` unless the entity is hooked.
    #[inline]
    pub fn hook_of(&self, entity: Entity) -> Option<HookNumber> {
        let entry = self.entries.get(id_of(entity));
        (entry.generation == generation_of(entity)).then_some(entry.hook)
    }

    pub fn hooks(&self) -> usize {
        self.hooks
    }

    /// By id.
    pub fn all_hooked(&self) -> Vec<Entity> {
        let mut hooked: Vec<_> = self.entries.ids().filter_map(|id| self.hooked(id)).collect();
        hooked.sort_by_key(|entity| entity.id());
        hooked
    }

    pub fn hook(&mut self, entity: Entity) -> HookNumber {
        self.last_hook = self.last_hook.wrapping_add(1);
        let hook = HookNumber(self.last_hook);
        let entry = self.entries.get_mut(id_of(entity));
        debug_assert_eq!(entry.generation, 0, "the id's last entity has not been released");
        (entry.generation, entry.hook) = (generation_of(entity), hook);
        self.hooks += 1;
        entry.hook
    }

    /// Does `hook` and `note_sequence`, if no entity with this id has a hook or a clock. Also
    /// returns the ring that the sequence is to join.
    #[inline]
    pub fn hook_for_first_sequence(&mut self, entity: Entity) -> Option<(HookNumber, &mut Ring)> {
        self.last_hook = self.last_hook.wrapping_add(1);
        let hook = HookNumber(self.last_hook);
        let entry = self.entries.get_mut(id_of(entity));
        if entry.generation != 0 || entry.clock != Id::NONE {
            return None;
        }
        (entry.generation, entry.hook) = (generation_of(entity), hook);
        entry.has_had_sequence = true;
        self.hooks += 1;
        Some((hook, &mut entry.sequences))
    }

    #[inline]
    pub fn unhook(&mut self, id: EntityId) {
        let entry = self.entries.get_mut(id);
        debug_assert!(entry.waits.first().is_none());
        self.hooks -= usize::from(entry.generation != 0);
        *entry = Entry { sequences: entry.sequences, clock: entry.clock, ..Entry::default() };
    }

    /// Returns whether this is the hooked entity's first sequence.
    pub fn note_sequence(&mut self, id: EntityId) -> bool {
        !std::mem::replace(&mut self.entries.get_mut(id).has_had_sequence, true)
    }

    pub fn sequences(&self, id: EntityId) -> Ring {
        self.entries.get(id).sequences
    }

    pub fn sequences_mut(&mut self, id: EntityId) -> &mut Ring {
        &mut self.entries.get_mut(id).sequences
    }

    pub fn waits(&self, id: EntityId) -> Ring {
        self.entries.get(id).waits
    }

    pub fn waits_mut(&mut self, id: EntityId) -> &mut Ring {
        &mut self.entries.get_mut(id).waits
    }

    #[inline]
    pub fn clock(&self, id: EntityId) -> Option<ClockId> {
        self.entries.get(id).clock.some()
    }

    pub fn set_clock(&mut self, id: EntityId, clock: Option<ClockId>) {
        self.entries.get_mut(id).clock = clock.unwrap_or(Id::NONE);
    }

    pub fn mark_watched(&mut self, id: EntityId) {
        self.watched.resize(self.watched.len().max(id.index() / 64 + 1), 0);
        self.watched[id.index() / 64] |= 1 << (id.index() % 64);
    }

    /// The share of the watched entities that is to be checked in this tick.
    pub fn watched_in(&mut self, tick: u64, mut visit: impl FnMut(Entity, Ring)) {
        let words = self.watched.iter_mut().enumerate();
        for (index, word) in words.skip(tick as usize % CHECK_PERIOD).step_by(CHECK_PERIOD) {
            let mut bits = *word;
            while bits != 0 {
                let id = Id::new(index as u32 * 64 + bits.trailing_zeros());
                let entry = self.entries.get(id);
                match entity_from(id, entry.generation).zip(entry.waits.first()) {
                    Some((entity, _)) => visit(entity, entry.waits),
                    None => *word &= !(1 << bits.trailing_zeros()),
                }
                bits &= bits - 1;
            }
        }
    }

    #[inline]
    pub fn prefetch(&self, id: EntityId) {
        self.entries.prefetch(id);
    }

    pub fn note_unhooked(&mut self, entity: Entity) {
        self.unhooked.push(entity);
    }

    pub fn next_unhooked(&mut self) -> Option<Entity> {
        self.unhooked.pop()
    }

    pub fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
        while self.watched.pop_if(|word| *word == 0).is_some() {}
        self.watched.shrink_to_fit();
        self.unhooked.shrink_to_fit();
    }

    pub fn has_had_sequence(&self, id: EntityId) -> bool {
        self.entries.get(id).has_had_sequence
    }

    /// Says which hook a hooked entity has.
    pub fn set_hook(&mut self, id: EntityId, hook: HookNumber) {
        self.entries.get_mut(id).hook = hook;
    }

    /// Gives a hooked entity a new hook number, which no existing hook has.
    pub fn renew_hook(&mut self, id: EntityId) -> HookNumber {
        self.last_hook = self.last_hook.wrapping_add(1);
        self.set_hook(id, HookNumber(self.last_hook));
        HookNumber(self.last_hook)
    }

    pub fn copy(&mut self) -> EntitiesCopy {
        let Self { entries, last_hook: _, hooks, watched, unhooked: _ } = self;
        EntitiesCopy { entries: entries.copy(), hooks: *hooks, watched: watched.clone() }
    }

    /// Hook numbers go on from where they are, so that none is given twice.
    pub fn restore(&mut self, copy: &EntitiesCopy) {
        let Self { entries, last_hook: _, hooks, watched, unhooked } = self;
        entries.restore(&copy.entries);
        *hooks = copy.hooks;
        watched.clone_from(&copy.watched);
        unhooked.clear();
    }
}

pub(crate) struct EntitiesCopy {
    entries: ByIdCopy<Entry>,
    hooks: usize,
    watched: Vec<u64>,
}
