use hecs::World;

use crate::{
    base::{entity::id_of, site::SiteId},
    tables::{Entities, RowState, Stamp, Waits},
    time::ClockId,
};

#[test]
fn an_old_hook_says_nothing_about_a_handle_that_is_valid_again() {
    let (mut entities, entity) = (Entities::default(), World::new().spawn(()));
    let id = id_of(entity);
    let old = entities.hook(entity);
    assert!(entities.note_sequence(id) && !entities.note_sequence(id));
    entities.unhook(id);
    assert_eq!(entities.hooked(id), None);

    let new = entities.hook(entity);
    assert_eq!((entities.hooked_by(id, old), entities.hooked_by(id, new)), (None, Some(entity)));
    assert!(entities.note_sequence(id));
}

#[test]
fn the_short_way_to_hook_refuses_an_id_that_has_a_hook_or_a_clock() {
    let (mut entities, entity) = (Entities::default(), World::new().spawn(()));
    let id = id_of(entity);
    let (old, _) = entities.hook_for_first_sequence(entity).unwrap();
    assert!(!entities.note_sequence(id) && entities.hook_for_first_sequence(entity).is_none());
    assert_eq!(entities.hooked_by(id, old), Some(entity));
    entities.unhook(id);

    let new = entities.hook(entity);
    assert!(entities.hooked_by(id, old).is_none());
    entities.set_clock(id, Some(ClockId::new(0)));
    assert_eq!(entities.hooked_by(id, new), Some(entity));
    entities.unhook(id);
    assert!(entities.hook_for_first_sequence(entity).is_none());
}

#[test]
fn each_watched_entity_is_visited_once_in_64_ticks() {
    let (mut entities, mut waits) = (Entities::default(), Waits::default());
    let all: Vec<_> = World::new().spawn_batch((0..5_000).map(|_| ())).collect();
    let watched: Vec<_> = all.into_iter().step_by(7).collect();
    for &entity in &watched {
        let row = waits.add_watch(RowState::Watching, Stamp::default(), SiteId::default(), 0);
        entities.hook(entity);
        waits.link_to_entity(row, id_of(entity), entities.waits_mut(id_of(entity)));
        entities.mark_watched(id_of(entity));
    }
    let mut visited = Vec::new();
    (100..164).for_each(|tick| entities.watched_in(tick, |entity, _| visited.push(entity)));
    visited.sort_by_key(|entity| entity.id());
    assert_eq!(visited, watched);
}
