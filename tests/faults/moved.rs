//! `World::take` moves an entity's components out without dropping them.

use hecs::{Entity, EntityBuilder, World};
use hecs_wait::{ProblemKind, Stopped};

use crate::support::*;

/// E1's bound on how long such a loss can go unnoticed.
const DELAY: u32 = 64;

fn take(game: &mut Game, entity: Entity) -> EntityBuilder {
    let mut components = EntityBuilder::new();
    components.add_bundle(game.world.take(entity).unwrap());
    components
}

/// An entity that has had a sequence, and so carries the scheduler's component.
fn once_tweened(game: &mut Game) -> Entity {
    let item = game.world.spawn((0.0_f32,));
    game.tween_to(item, FRAME, |value: &mut f32| value, 1.0).start();
    game.frames(2);
    item
}

#[test]
fn an_owner_that_is_given_anothers_components_loses_its_sequences_and_that_is_reported() {
    let mut game = Game::new();
    let (item, hero) = (once_tweened(&mut game), game.entity());
    let mut patrol = game.start_on(hero, |cx| cx.seconds(HOUR));
    let mut components = take(&mut game, item);
    game.world.insert(hero, components.build()).unwrap();
    game.frames(1);
    assert_eq!(patrol.try_take(), Some(Err(Stopped::Cancelled)));
    let [problem] = &game.take_problems()[..] else { panic!("not one problem") };
    assert_eq!((problem.kind, problem.entity), (ProblemKind::MovedComponents, Some(hero)));

    game.start_on(hero, |cx| linger(cx, "again"));
    game.frames(2 * DELAY);
    assert_eq!(notes(), NOTHING);
    game.despawn(hero);
    game.frames(1);
    assert_eq!(notes(), ["drop again"]);
    assert_eq!(game.take_problems(), []);
}

#[test]
fn an_entity_that_is_given_them_before_its_first_sequence_is_an_owner_like_any_other() {
    let mut game = Game::new();
    let (item, hero) = (once_tweened(&mut game), game.entity());
    let mut components = take(&mut game, item);
    game.world.insert(hero, components.build()).unwrap();
    game.start_on(hero, |cx| linger(cx, "patrol"));
    game.frames(2 * DELAY);
    assert_eq!(notes(), NOTHING);
    game.despawn(hero);
    game.frames(1);
    assert_eq!(notes(), ["drop patrol"]);
    assert_eq!(game.take_problems(), []);
}

#[test]
fn a_handle_that_is_made_valid_again_is_not_reported_as_moved() {
    let ways: [fn(&mut World, Entity); 2] = [
        |world, entity| world.spawn_at(entity, ()),
        |world, entity| {
            world.clear();
            assert_eq!(world.spawn(()), entity);
        },
    ];
    for (replace, has_heir) in ways.into_iter().flat_map(|way| [(way, false), (way, true)]) {
        let mut game = Game::new();
        let hero = game.entity();
        game.start_on(hero, |cx| linger(cx, "patrol"));
        replace(&mut game.world, hero);
        if has_heir {
            game.start_on(hero, |cx| linger(cx, "heir"));
        }
        game.frames(2);
        assert_eq!(notes(), ["drop patrol"]);
        assert_eq!(game.take_problems(), []);
    }
}

#[test]
fn a_taken_owners_tweens_write_no_more() {
    let mut game = Game::new();
    let owner = game.entity();
    let mut tween = game.tween(1.0, |_, _| note("write")).start_on(owner);
    game.start_on(owner, async |cx| cx.tween(1.0, |_, _| note("awaited write")).await);
    game.frames(3);
    notes();
    let _kept = take(&mut game, owner);
    game.frames(1);
    assert_eq!(notes(), NOTHING);
    game.frames(DELAY);
    assert_eq!(notes(), NOTHING);
    assert_eq!(poll_once(&mut tween), std::task::Poll::Ready(Err(Stopped::Cancelled)));
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e2_despawned_ends_for_taken_entities_however_many_are_watched() {
    for (count, age) in [(1, 0), (1, 63), (50, 7), (5_000, 31)] {
        let mut game = Game::new();
        let entities: Vec<_> = (0..2 * count).map(|_| game.entity()).collect();
        for &entity in &entities {
            game.start(move |cx| after(cx.despawned(entity), "gone"));
        }
        game.frames(age);
        let _kept: Vec<_> = entities.iter().step_by(2).map(|&it| take(&mut game, it)).collect();
        game.frames(DELAY);
        assert_eq!((notes().len(), game.stats().sequences), (count, count));
    }
}

#[test]
fn e2_whoever_awaits_a_taken_owners_sequence_or_timer_is_answered_when_that_falls_due() {
    struct Fuse;

    let mut game = Game::new();
    let owner = game.entity();
    let walk = game.start_on(owner, |cx| after(cx.frames(3), "walked"));
    game.world.insert_one(owner, game.scheduler.timer::<Fuse>(owner, 3.0 * FRAME)).unwrap();
    game.start(async move |cx| {
        let ended = hecs_wait::all(walk, cx.expiry::<Fuse>(owner)).await;
        assert_eq!(ended, (Err(Stopped::Cancelled), Err(Stopped::Cancelled)));
        note("answered");
    });
    let _kept = take(&mut game, owner);
    game.frames(3);
    assert_eq!(notes(), ["answered"]);
}
