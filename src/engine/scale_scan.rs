//! Finds the entities whose `TimeScale` may have come, changed or gone. hecs cannot tell us, so
//! every tick compares the components with a copy of them.

use std::mem;

use hecs::{Entity, World};

use super::links::{entity_from, generation};
use crate::TimeScale;

/// The default is of no entity.
#[derive(Clone, Copy, Default)]
struct Sighting {
    id: u32,
    generation: u32,
    scale: u32,
}

impl Sighting {
    fn entity(self) -> Option<Entity> {
        entity_from(self.id, self.generation)
    }

    /// A derived comparison would branch three times.
    #[inline]
    fn differs_from(self, other: Self) -> bool {
        (self.id ^ other.id) | (self.generation ^ other.generation) | (self.scale ^ other.scale)
            != 0
    }
}

/// The copy is kept by archetype, where a spawn, despawn or insert moves at most one other entity.
#[derive(Default)]
pub(super) struct ScaleScan {
    by_archetype: Vec<Vec<Sighting>>,
}

impl ScaleScan {
    pub fn find_changes(&mut self, world: &mut World, changed: &mut Vec<Entity>) {
        let mut query = world.query::<(Entity, &TimeScale)>();
        let holders = world.archetypes().enumerate();
        let holders = holders.filter(|(_, it)| !it.is_empty() && it.has::<TimeScale>());
        let mut unvisited = 0;
        // At this size, a batch is one of those archetypes.
        for (batch, (index, archetype)) in query.iter_batched(u32::MAX).zip(holders) {
            if index >= self.by_archetype.len() {
                self.by_archetype.resize_with(index + 1, Vec::new);
            }
            forget(&mut self.by_archetype[unvisited..index], changed);
            compare(&mut self.by_archetype[index], archetype.len() as usize, batch, changed);
            unvisited = index + 1;
        }
        forget(&mut self.by_archetype[unvisited..], changed);
    }

    pub fn shrink_to_fit(&mut self) {
        self.by_archetype.iter_mut().for_each(Vec::shrink_to_fit);
    }
}

fn forget(emptied: &mut [Vec<Sighting>], changed: &mut Vec<Entity>) {
    emptied.iter_mut().for_each(|copy| resize(copy, 0, changed));
}

#[inline]
fn resize(copy: &mut Vec<Sighting>, len: usize, changed: &mut Vec<Entity>) {
    if len < copy.len() {
        changed.extend(copy.drain(len..).filter_map(Sighting::entity));
    } else {
        copy.resize(len, Sighting::default());
    }
}

#[inline(never)]
fn compare<'a>(
    copy: &mut Vec<Sighting>,
    len: usize,
    components: impl Iterator<Item = (Entity, &'a TimeScale)>,
    changed: &mut Vec<Entity>,
) {
    resize(copy, len, changed);
    for (seen, (entity, scale)) in copy.iter_mut().zip(components) {
        let now =
            Sighting { id: entity.id(), generation: generation(entity), scale: scale.0.to_bits() };
        if seen.differs_from(now) {
            note_change(mem::replace(seen, now).entity(), entity, changed);
        }
    }
}

#[cold]
fn note_change(before: Option<Entity>, now: Entity, changed: &mut Vec<Entity>) {
    changed.push(now);
    changed.extend(before.filter(|&before| before != now));
}
