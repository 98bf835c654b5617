//! Spawns entities with given handles, an archetype at a time, through hecs's public API.
//!
//! Query order is that of the archetypes as they were made, and then of the entities in each.

use hecs::{ColumnBatchBuilder, Component, Entity, World};

pub(super) const HAS_COLUMN: &str = "the archetype has this component";

/// All entities, in query order.
pub(super) fn entities_of(world: &mut World) -> Vec<Entity> {
    let mut entities = Vec::with_capacity(world.len() as usize);
    for archetype in world.query_mut::<Entity>().into_iter_batched(u32::MAX) {
        entities.extend(archetype);
    }
    entities
}

pub(super) fn write_all<C: Component>(batch: &ColumnBatchBuilder, all: impl Iterator<Item = C>) {
    let mut writer = batch.writer::<C>().expect(HAS_COLUMN);
    all.for_each(|component| drop(writer.push(component)));
}

/// Spawns `entities`, which must be dead, at the end of their archetype. It makes the archetype even
/// if there are none. Set the world's free list after the last batch.
///
/// `spawn_column_batch_at` would search the free list for each entity, which is quadratic. A plain
/// batch takes its handles from the free list, in order, so this makes them the list. hecs asks for a
/// list of every dead entity, but an id that is left out is only never handed out, and the caller's
/// last `set_freelist` puts each one back. `tests/durable/world.rs` pins that.
pub(super) fn spawn(world: &mut World, entities: &[Entity], batch: ColumnBatchBuilder) {
    world.set_freelist(entities);
    let spawned = world.spawn_column_batch(batch.build().expect("every column is written"));
    assert!(spawned.eq(entities.iter().copied()), "hecs has changed how a batch gets its handles");
}
