//! The two halves of a hecs `Entity`. hecs does not promise this layout, so a test pins it.

use hecs::Entity;

use super::id::Id;

/// Shared by every entity that has had this id.
pub(crate) type EntityId = Id<Entity>;

pub(crate) fn id_of(entity: Entity) -> EntityId {
    Id::new(entity.id())
}

pub(crate) fn generation_of(entity: Entity) -> u32 {
    (entity.to_bits().get() >> 32) as u32
}

/// `None` for generation zero, which no entity has.
pub(crate) fn entity_from(id: EntityId, generation: u32) -> Option<Entity> {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(id.number()))
}

#[cfg(test)]
mod tests {
    use hecs::World;

    use super::*;

    #[test]
    fn an_entity_is_its_id_and_its_generation() {
        let mut world = World::new();
        let [_, first] = [(); 2].map(|()| world.spawn(()));
        world.despawn(first).unwrap();
        let second = world.spawn(());
        assert_eq!(
            (id_of(second).number(), generation_of(first), generation_of(second)),
            (1, 1, 2)
        );
        assert_eq!(entity_from(id_of(second), 2), Some(second));
        assert_eq!(entity_from(id_of(second), 0), None);
    }
}
