//! D3: the world's side of a restore. It leans on how hecs hands out handles and orders queries.

use std::sync::Arc;

use fastrand::Rng;
use hecs::{ColumnBatchType, Entity, World};
use hecs_wait::{Scheduler, rollback::Components};

fn components() -> Components {
    Components::new().with::<u8>().with::<u16>().with::<String>().with::<Arc<()>>()
}

fn change(world: &mut World, random: &mut Rng) {
    let entities = Vec::from_iter(world.iter().map(|it| it.entity()));
    let (entity, value) = (random.choice(entities).unwrap_or(Entity::DANGLING), random.u8(..));
    match random.u8(..24) {
        0..3 => _ = world.spawn((value,)),
        3..5 => _ = world.spawn((value, value.to_string())),
        5 => _ = world.spawn(()),
        6 => _ = world.spawn_column_batch(ColumnBatchType::new().into_batch(3).build().unwrap()),
        7 => world.reserve_entities(3).for_each(drop),
        8..14 => _ = world.despawn(entity),
        14 | 15 => _ = world.insert_one(entity, u16::from(value)),
        16 => _ = world.insert_one(entity, value.to_string()),
        17 | 18 => _ = world.remove_one::<u8>(entity),
        19 if value < 40 => world.clear(),
        _ => world.query_mut::<&mut u8>().into_iter().for_each(|it| *it ^= value),
    }
    world.flush();
}

fn describe(world: &World) -> String {
    let mut query = world.query::<(Entity, Option<&u8>, Option<&u16>, Option<&String>)>();
    let archetypes =
        world.archetypes().map(|it| (it.has::<u8>(), it.has::<u16>(), it.has::<String>()));
    format!(
        "{:?}",
        (
            Vec::from_iter(query.iter()),
            Vec::from_iter(world.freelist()),
            Vec::from_iter(archetypes)
        )
    )
}

#[test]
fn d3_a_restored_world_has_the_same_handles_order_and_future() {
    for seed in 0..150 {
        let (mut straight, mut rolled, mut scheduler) =
            (World::new(), World::new(), Scheduler::new());
        let mut random = Rng::with_seed(seed);
        for _ in 0..40 {
            let checkpoint = scheduler.checkpoint(&mut rolled, &components()).unwrap();
            (0..random.u8(..6)).for_each(|_| change(&mut rolled, &mut random));
            let (later, seen_later) =
                (scheduler.checkpoint(&mut rolled, &components()).unwrap(), describe(&rolled));
            scheduler.restore(&mut rolled, &checkpoint).unwrap();
            if random.bool() {
                scheduler.restore(&mut rolled, &later).unwrap();
                assert_eq!(describe(&rolled), seen_later, "seed {seed}");
                scheduler.restore(&mut rolled, &checkpoint).unwrap();
            }
            assert_eq!(describe(&rolled), describe(&straight), "seed {seed}");
            change(&mut straight, &mut random.clone());
            change(&mut rolled, &mut random);
        }
    }
}

#[test]
fn d3_reserved_entities_are_in_a_checkpoint_and_later_ones_are_not() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let before = world.reserve_entity();
    let checkpoint = scheduler.checkpoint(&mut world, &components()).unwrap();
    let after = world.reserve_entity();
    scheduler.restore(&mut world, &checkpoint).unwrap();
    assert!(world.contains(before) && !world.contains(after));
    assert_eq!(world.spawn(()), after);
}

#[test]
fn every_copy_of_a_component_is_dropped() {
    let (mut world, mut scheduler, shared) = (World::new(), Scheduler::new(), Arc::new(()));
    let [_, second] = [(); 2].map(|()| world.spawn((Arc::clone(&shared),)));
    let checkpoint = scheduler.checkpoint(&mut world, &components()).unwrap();
    world.despawn(second).unwrap();
    scheduler.restore(&mut world, &checkpoint).unwrap();
    assert_eq!(Arc::strong_count(&shared), 5);
    drop((world, checkpoint));
    assert_eq!(Arc::strong_count(&shared), 1);
}

/// A restore spawns each archetype with only its own handles in hecs's free list.
#[test]
fn d3_no_id_is_lost_or_handed_out_twice_by_a_restore() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let spawn = |it| if it % 2 == 0 { world.spawn((it,)) } else { world.spawn((u16::from(it),)) };
    let entities = Vec::from_iter((0..12_u8).map(spawn));
    entities.iter().step_by(3).for_each(|&it| world.despawn(it).unwrap());
    let checkpoint = scheduler.checkpoint(&mut world, &components()).unwrap();
    entities.iter().for_each(|&it| _ = world.despawn(it));

    scheduler.restore(&mut world, &checkpoint).unwrap();
    assert!((0..).zip(&entities).all(|(index, &it)| world.contains(it) == (index % 3 != 0)));
    assert_eq!([(); 5].map(|()| world.spawn(()).id()), [9, 6, 3, 0, 12]);
}

#[test]
fn d3_a_prepared_query_is_right_when_a_generation_comes_back_with_other_archetypes() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let mut query = hecs::PreparedQuery::<&u8>::new();
    let checkpoint = scheduler.checkpoint(&mut world, &components()).unwrap();
    world.spawn((1_u16,));
    assert_eq!(query.query_mut(&mut world).count(), 0);

    scheduler.restore(&mut world, &checkpoint).unwrap();
    world.spawn((1_u8,));
    assert_eq!(query.query_mut(&mut world).count(), 1);
}
