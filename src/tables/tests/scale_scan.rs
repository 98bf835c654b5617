use std::{collections::BTreeSet, iter};

use hecs::{Entity, World};

use crate::{base::entity::id_of, tables::ScaleScan, time::TimeScale};

fn changes(scan: &mut ScaleScan, world: &World, are_hooked: bool) -> BTreeSet<Entity> {
    scan.scan(world, |_| are_hooked);
    iter::from_fn(|| scan.next_stale()).collect()
}

/// Three archetypes with a scale, of several chunks each, among some without.
fn mixed_world() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let emptied = world.spawn((TimeScale(2.0), 'x'));
    world.despawn(emptied).unwrap();
    let spawn = |number: u32| {
        world.spawn((number,));
        match number % 3 {
            0 => world.spawn((TimeScale(2.0),)),
            1 => world.spawn((TimeScale(2.0), number)),
            _ => world.spawn((TimeScale(2.0), true)),
        }
    };
    let scaled = (0..600).map(spawn).collect();
    (world, scaled)
}

/// The scan pairs a query's batches with `World::archetypes`, and hecs does not promise that their orders
/// agree.
#[test]
fn hecs_batches_a_query_by_archetype_in_the_order_that_it_lists_them() {
    let (world, _) = mixed_world();
    let holders = world.archetypes().filter(|it| !it.is_empty() && it.has::<TimeScale>());
    let listed: Vec<_> = holders.map(|archetype| archetype.ids().to_vec()).collect();
    let mut query = world.query::<Entity>().with::<&TimeScale>();
    let batches = query.iter_batched(u32::MAX);
    let queried: Vec<Vec<_>> = batches.map(|batch| batch.map(Entity::id).collect()).collect();
    assert_eq!((listed.len(), &listed), (3, &queried));
}

#[test]
fn only_what_has_changed_is_stale() {
    let ((world, scaled), mut scan) = (mixed_world(), ScaleScan::default());
    assert_eq!(changes(&mut scan, &world, true), scaled.iter().copied().collect());
    assert_eq!(changes(&mut scan, &world, true), BTreeSet::new());
    for entity in [scaled[0], scaled[301], scaled[599]] {
        world.get::<&mut TimeScale>(entity).unwrap().0 = 0.5;
        assert_eq!(changes(&mut scan, &world, true), [entity].into());
    }
}

#[test]
fn an_entity_that_takes_anothers_id_place_and_scale_is_found() {
    for are_hooked in [false, true] {
        let ((mut world, scaled), mut scan) = (mixed_world(), ScaleScan::default());
        changes(&mut scan, &world, are_hooked);
        let old = scaled[597];
        world.despawn(old).unwrap();
        if are_hooked {
            scan.note_unhooked(id_of(old));
        }
        let new = world.spawn((TimeScale(2.0),));
        assert_eq!(new.id(), old.id());
        assert_eq!(changes(&mut scan, &world, are_hooked), [old, new].into());
    }
}
