//! Finds the entities whose `TimeScale` may have come, changed or gone. For the runtime only.
//!
//! hecs cannot tell us, so every tick compares the components with a copy of them. The copy is kept
//! by archetype, where a spawn, despawn or insert moves at most one other entity.
//!
//! hecs lends an archetype's ids and components as slices, which compare quickly, but not its
//! generations. An entity with no despawn hook could be replaced, unnoticed, by another with the same id.
//! So generations are read only in chunks that have such an entity, or that have changed.

use std::mem;

use fearless_simd::{Level, dispatch};
use hecs::{Entity, World};

use crate::{
    base::{
        by_id::{ById, ByIdCopy},
        entity::{EntityId, entity_from, generation_of, id_of},
        id::Id,
    },
    time::TimeScale,
};

const CHUNK: usize = 64;

/// `CHUNK` neighbours in an archetype.
enum Chunk {}

/// The copy of one archetype.
#[derive(Clone, Default)]
struct Columns {
    ids: Vec<u32>,
    generations: Vec<u32>,
    scales: Vec<u32>,
    /// For each chunk, whether all its entities have despawn hooks.
    is_hooked: Vec<bool>,
}

pub(crate) struct ScaleScan {
    level: Level,
    by_archetype: Vec<Columns>,
    /// The chunk that each id was last seen in.
    chunks: ById<Id<Chunk>>,
    /// By chunk, of whichever archetype.
    has_lost_hook: Vec<bool>,
    /// The entities whose rate is to be worked out again before the next tick.
    stale: Vec<Entity>,
}

impl Default for ScaleScan {
    fn default() -> Self {
        let (by_archetype, stale) = (Vec::new(), Vec::new());
        Self {
            level: Level::new(),
            by_archetype,
            chunks: ById::default(),
            has_lost_hook: Vec::new(),
            stale,
        }
    }
}

impl ScaleScan {
    pub fn mark_stale(&mut self, entity: Entity) {
        // A guard that is made and dropped over and over between ticks must not fill the list.
        if self.stale.last() != Some(&entity) {
            self.stale.push(entity);
        }
    }

    pub fn next_stale(&mut self) -> Option<Entity> {
        self.stale.pop()
    }

    /// The entity with this id has lost its despawn hook.
    #[inline]
    pub fn note_unhooked(&mut self, id: EntityId) {
        if let Some(chunk) = self.chunks.get(id).some() {
            self.has_lost_hook.resize(self.has_lost_hook.len().max(chunk.index() + 1), false);
            self.has_lost_hook[chunk.index()] = true;
        }
    }

    /// Marks as stale what differs from the last scan.
    pub fn scan(&mut self, world: &World, is_hooked: impl Fn(Entity) -> bool) {
        let holders = world.archetypes().enumerate();
        let mut holders =
            holders.filter(|(_, it)| !it.is_empty() && it.has::<TimeScale>()).peekable();
        let mut unvisited = 0;
        if holders.peek().is_some() {
            let mut query = world.query::<Entity>().with::<&TimeScale>();
            // At this size, a batch is one of those archetypes.
            for (entities, (index, archetype)) in query.iter_batched(u32::MAX).zip(holders) {
                if index >= self.by_archetype.len() {
                    self.by_archetype.resize_with(index + 1, Columns::default);
                }
                self.forget(unvisited..index);
                let scales = archetype.get::<&TimeScale>().expect("it has the component");
                self.compare(index, archetype.ids(), &scales, world, entities, &is_hooked);
                unvisited = index + 1;
            }
        }
        self.forget(unvisited..self.by_archetype.len());
        self.has_lost_hook.clear();
    }

    fn forget(&mut self, emptied: std::ops::Range<usize>) {
        let copies = self.by_archetype[emptied].iter_mut().filter(|copy| !copy.ids.is_empty());
        copies.for_each(|copy| copy.resize(0, &mut self.stale));
    }

    fn compare(
        &mut self,
        archetype: usize,
        ids: &[u32],
        scales: &[TimeScale],
        world: &World,
        mut entities: impl Iterator<Item = Entity>,
        is_hooked: impl Fn(Entity) -> bool,
    ) {
        let copy = &mut self.by_archetype[archetype];
        copy.resize(ids.len(), &mut self.stale);
        copy.is_hooked.iter_mut().zip(&self.has_lost_hook).for_each(|(it, lost)| *it &= !lost);
        let mut passed = 0;
        while passed * CHUNK < ids.len() {
            let chunk = dispatch!(self.level, _ => copy.next_to_read(passed, ids, scales));
            let indices = chunk * CHUNK..ids.len().min((chunk + 1) * CHUNK);
            let mut all_hooked = copy.is_hooked[chunk];
            if all_hooked
                && indices.end == ids.len()
                && copy.has_same_end(indices.start, ids, scales, world)
            {
                return;
            }
            let seen =
                copy.ids[indices.clone()].iter_mut().zip(&mut copy.generations[indices.clone()]);
            let seen = seen.zip(&mut copy.scales[indices.clone()]);
            if chunk > passed {
                entities.nth((chunk - passed) * CHUNK - 1);
            }
            let now = scales[indices.clone()].iter().zip(&mut entities);
            for (((id, generation), bits), (scale, entity)) in seen.zip(now) {
                // Comparing them one by one would branch three times.
                let (new_id, new_generation) = (entity.id(), generation_of(entity));
                if (*id ^ new_id) | (*generation ^ new_generation) | (*bits ^ scale.0.to_bits())
                    != 0
                {
                    let before = EntityId::new(mem::replace(id, new_id));
                    let before = entity_from(before, mem::replace(generation, new_generation));
                    *bits = scale.0.to_bits();
                    *self.chunks.get_mut(id_of(entity)) = Id::new(chunk as u32);
                    self.stale.push(entity);
                    self.stale.extend(before.filter(|&before| before != entity));
                    all_hooked = false;
                }
            }
            copy.is_hooked[chunk] = all_hooked
                || indices.map(|index| copy.entity(index)).all(|it| it.is_some_and(&is_hooked));
            passed = chunk + 1;
        }
    }

    pub fn shrink_to_fit(&mut self) {
        let last = self.by_archetype.iter().rposition(|copy| !copy.ids.is_empty());
        if last.is_none() {
            self.chunks = ById::default();
        }
        self.by_archetype.truncate(last.map_or(0, |last| last + 1));
        for Columns { ids, generations, scales, is_hooked } in &mut self.by_archetype {
            [ids, generations, scales].into_iter().for_each(Vec::shrink_to_fit);
            is_hooked.shrink_to_fit();
        }
        self.has_lost_hook.shrink_to_fit();
        self.stale.shrink_to_fit();
    }
}

pub(crate) struct ScaleScanCopy {
    by_archetype: Vec<Columns>,
    chunks: ByIdCopy<Id<Chunk>>,
    has_lost_hook: Vec<bool>,
    stale: Vec<Entity>,
}

impl ScaleScan {
    pub fn copy(&mut self) -> ScaleScanCopy {
        let Self { level: _, by_archetype, chunks, has_lost_hook, stale } = self;
        ScaleScanCopy {
            by_archetype: by_archetype.clone(),
            chunks: chunks.copy(),
            has_lost_hook: has_lost_hook.clone(),
            stale: stale.clone(),
        }
    }

    pub fn restore(&mut self, copy: &ScaleScanCopy) {
        let Self { level: _, by_archetype, chunks, has_lost_hook, stale } = self;
        by_archetype.clone_from(&copy.by_archetype);
        chunks.restore(&copy.chunks);
        has_lost_hook.clone_from(&copy.has_lost_hook);
        stale.clone_from(&copy.stale);
    }
}

impl Columns {
    fn entity(&self, index: usize) -> Option<Entity> {
        entity_from(EntityId::new(self.ids[index]), self.generations[index])
    }

    /// New entries hold no entity.
    fn resize(&mut self, len: usize, stale: &mut Vec<Entity>) {
        if len != self.ids.len() {
            stale.extend((len..self.ids.len()).filter_map(|index| self.entity(index)));
            self.is_hooked.truncate(len.min(self.ids.len()) / CHUNK);
            self.is_hooked.resize(len.div_ceil(CHUNK), false);
            for column in [&mut self.ids, &mut self.generations, &mut self.scales] {
                column.resize(len, 0);
            }
        }
    }

    /// Whether nothing has changed from `start` on. An entity that has left and come back, or has
    /// replaced another, is at the last index. So only that entity's generation is checked.
    fn has_same_end(&self, start: usize, ids: &[u32], scales: &[TimeScale], world: &World) -> bool {
        let pairs = self.scales[start..].iter().zip(&scales[start..]);
        self.ids[start..] == ids[start..]
            && pairs.fold(0, |difference, (old, new)| difference | old ^ new.0.to_bits()) == 0
            && self.entity(ids.len() - 1).is_some_and(|last| world.contains(last))
    }

    /// The first chunk from `start` on that has to be read entity by entity, or else the last.
    #[inline(always)]
    fn next_to_read(&self, start: usize, ids: &[u32], scales: &[TimeScale]) -> usize {
        let last = self.is_hooked.len() - 1;
        let (old_ids, old_scales) =
            (self.ids.as_chunks::<CHUNK>().0, self.scales.as_chunks::<CHUNK>().0);
        let (ids, scales) = (ids.as_chunks::<CHUNK>().0, scales.as_chunks::<CHUNK>().0);
        for chunk in start..last {
            if !self.is_hooked[chunk] {
                return chunk;
            }
            let (a, b, c, d) = (&old_ids[chunk], &ids[chunk], &old_scales[chunk], &scales[chunk]);
            let mut difference = 0;
            for index in 0..CHUNK {
                difference |= (a[index] ^ b[index]) | (c[index] ^ d[index].0.to_bits());
            }
            if difference != 0 {
                return chunk;
            }
        }
        last
    }
}
