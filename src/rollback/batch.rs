//! Spawns entities with given handles, an archetype at a time, through hecs's public API.
//!
//! Query order is that of the archetypes as they were made, and then of the entities in each.

use std::{cell::RefCell, sync::Arc};

use hecs::{ColumnBatchBuilder, Component, Entity, World};

use crate::runtime::{Core, Extension};

pub(super) const HAS_COLUMN: &str = "the archetype has this component";

/// The entities of each archetype when they were last listed.
#[derive(Default)]
struct LastListed(RefCell<Vec<Arc<[Entity]>>>);

impl Extension for LastListed {}

/// The entities of each archetype, in query order. An archetype that has not changed since the last call
/// shares its list with that call's result, since comparing costs less than copying.
pub(super) fn entities_of(core: &Core, world: &World) -> Vec<Arc<[Entity]>> {
    let last = core.extensions.get(LastListed::default);
    let (mut lists, mut query) = (last.0.borrow_mut(), world.query::<Entity>());
    lists.resize_with(world.archetypes().len(), Arc::default);
    // At this size, a batch is an archetype that is not empty.
    let mut batches = query.iter_batched(u32::MAX);
    for (list, archetype) in lists.iter_mut().zip(world.archetypes()) {
        let len = archetype.len() as usize;
        let Some(mut entities) = (len > 0).then(|| batches.next()).flatten() else {
            *list = Arc::default();
            continue;
        };
        let mut pairs = list.iter().zip(&mut entities).enumerate();
        let difference =
            pairs.find_map(|(place, (&old, new))| (old != new).then_some((place, new)));
        if difference.is_some() || list.len() != len {
            let mut new = Vec::with_capacity(len);
            new.extend_from_slice(&list[..difference.map_or(list.len().min(len), |it| it.0)]);
            new.extend(difference.map(|it| it.1));
            entities.for_each(|entity| new.push(entity));
            *list = new.into();
        }
    }
    lists.clone()
}

pub(super) fn write_all<C: Component>(batch: &ColumnBatchBuilder, all: impl Iterator<Item = C>) {
    let mut writer = batch.writer::<C>().expect(HAS_COLUMN);
    all.for_each(|component| drop(writer.push(component)));
}

/// Spawns `entities`, which must be dead, at the end of their archetype. It makes the archetype even
/// if there are none. Set the world's free list after the last batch.
///
/// `spawn_column_batch_at` would search the free list for each entity, which is quadratic.
/// `spawn_column_batch` takes its handles from the free list, in order, so this makes `entities` the free
/// list. hecs asks for a list of every dead entity, but it merely never hands out an id that is left out,
/// and the caller's last `set_freelist` puts each one back. `tests/durable/world.rs` pins that behaviour.
pub(super) fn spawn(world: &mut World, entities: &[Entity], batch: ColumnBatchBuilder) {
    world.set_freelist(entities);
    let spawned = world.spawn_column_batch(batch.build().expect("every column is written"));
    assert!(spawned.eq(entities.iter().copied()), "hecs has changed how a batch gets its handles");
}
