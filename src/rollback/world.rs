//! Copies a world and puts it back, through hecs's public API.
//!
//! Query order is that of the archetypes, and then of the entities in each. A restore keeps the
//! entities at the front of each archetype that are still in their places, and spawns the rest anew.

use std::{any::TypeId, ops::Range};

use hecs::{Archetype, ColumnBatchType, Entity, World};

use super::{
    Components,
    columns::{Column, Restoring},
};
use crate::{
    Problem, ProblemKind,
    runtime::{
        Core,
        durable::copy::{self, TimerKeys},
    },
};

struct ArchetypeCopy {
    types: Box<[TypeId]>,
    /// Its part of the world's `entities`.
    entities: Range<usize>,
    /// `None` if it is empty and a component is not listed, so that it cannot be made again.
    columns: Option<Vec<Box<dyn Column>>>,
}

impl ArchetypeCopy {
    fn is_of(&self, archetype: &Archetype) -> bool {
        archetype.component_types().eq(self.types.iter().copied())
    }
}

pub(super) struct WorldCopy {
    /// In query order.
    entities: Vec<Entity>,
    /// In the order that hecs made them, empty ones too.
    archetypes: Vec<ArchetypeCopy>,
    free: Vec<Entity>,
}

fn entities_of(world: &mut World) -> Vec<Entity> {
    let mut entities = Vec::with_capacity(world.len() as usize);
    world.query_mut::<Entity>().into_iter().for_each(|entity| entities.push(entity));
    entities
}

impl WorldCopy {
    /// The world must have been flushed.
    pub fn take(core: &Core, world: &mut World, components: &Components) -> Result<Self, String> {
        let (entities, mut archetypes) = (entities_of(world), Vec::new());
        let mut range = 0..0;
        for archetype in world.archetypes() {
            range = range.end..range.end + archetype.len() as usize;
            let columns = copy_columns(core, archetype, &entities[range.clone()], components)?;
            let types = archetype.component_types().collect();
            archetypes.push(ArchetypeCopy { types, entities: range.clone(), columns });
        }
        let columns = archetypes.iter().flat_map(|it| it.columns.iter().flatten());
        if columns.map(|it| it.timers()).sum::<usize>() != copy::timer_count(&core.runtime()) {
            return Err("a `Timer` is kept outside the world, or inside another component, and \
                        cannot be rolled back: insert it on its entity, or drop it"
                .into());
        }
        Ok(Self { entities, archetypes, free: world.freelist().collect() })
    }

    /// Despawns the entities that are not in their places. Returns how many each archetype keeps.
    pub fn remove_differences(&self, world: &mut World) -> Vec<usize> {
        world.flush();
        let mut copies = self.archetypes.iter();
        if !world.archetypes().all(|it| copies.next().is_some_and(|copy| copy.is_of(it))) {
            // hecs never forgets an archetype, and one that is made too early changes query order.
            *world = World::new();
        } else if world.len() as usize + world.freelist().len()
            > self.entities.len() + self.free.len()
        {
            // Nor does it forget an id in any other way.
            world.clear();
        }
        let present = entities_of(world);
        let lengths = Vec::from_iter(world.archetypes().map(|it| it.len() as usize));
        let mut rest = &present[..];
        let keep = |(length, copy): (usize, &ArchetypeCopy)| {
            let present = rest.split_off(..length).expect("each entity is in one archetype");
            let wanted = &self.entities[copy.entities.clone()];
            let kept = present.iter().zip(wanted).take_while(|(a, b)| a == b).count();
            // From the back, so that no other entity moves.
            for &entity in present[kept..].iter().rev() {
                world.despawn(entity).expect("it was just listed");
            }
            kept
        };
        lengths.into_iter().zip(&self.archetypes).map(keep).collect()
    }

    /// Sets the components of the entities that were `kept`, and spawns the others.
    pub fn fill(&self, world: &mut World, kept: &[usize], core: &Core, timer_keys: &TimerKeys) {
        for (place, copy) in self.archetypes.iter().enumerate() {
            let Some(columns) = &copy.columns else { continue };
            let entities = &self.entities[copy.entities.clone()];
            let restoring = Restoring { core, timer_keys, entities };
            let first = kept.get(place).copied();
            if first.is_some_and(|first| first > 0) {
                let archetype = world.archetypes().nth(place).expect("it has kept entities");
                columns.iter().for_each(|column| column.overwrite(archetype, restoring));
            }
            if first != Some(entities.len()) {
                spawn(world, columns, first.unwrap_or(0), restoring);
            }
        }
        world.set_freelist(&self.free);
    }
}

fn copy_columns(
    core: &Core,
    archetype: &Archetype,
    entities: &[Entity],
    components: &Components,
) -> Result<Option<Vec<Box<dyn Column>>>, String> {
    let mut columns = Vec::with_capacity(archetype.component_types().len());
    for component in archetype.component_types() {
        match (components.copier(component), entities.first()) {
            (Some(copy), _) => columns.push(copy(archetype, core).map_err(|place| {
                format!(
                    "entity {:?} has a sequence, a watcher or a `Timer` of a second scheduler, which \
                     cannot be rolled back with this one: give that scheduler a world of its own",
                    entities[place]
                )
            })?),
            (None, Some(entity)) => {
                return Err(format!(
                    "entity {entity:?} has a component that `Components` does not list: add it with \
                     `with` or `with_timer`. The one that hecs's `ChangeTracker` adds cannot be listed"
                ));
            }
            (None, None) => {
                core.runtime().problems.report(Problem::new(ProblemKind::UnlistedComponent));
                return Ok(None);
            }
        }
    }
    Ok(Some(columns))
}

/// Spawns an archetype's entities from `first` on. It makes the archetype even if there are none.
fn spawn(world: &mut World, columns: &[Box<dyn Column>], first: usize, restoring: Restoring<'_>) {
    let (entities, mut types) = (&restoring.entities[first..], ColumnBatchType::new());
    columns.iter().for_each(|column| column.declare(&mut types));
    let batch = types.into_batch(entities.len() as u32);
    columns.iter().for_each(|column| column.write(&batch, first, restoring));
    // `spawn_column_batch_at` searches the free list for each entity. A plain batch takes its
    // handles from that list, in order.
    world.set_freelist(entities);
    let spawned = world.spawn_column_batch(batch.build().expect("every column is written"));
    assert!(spawned.eq(entities.iter().copied()), "hecs has changed how a batch gets its handles");
}
