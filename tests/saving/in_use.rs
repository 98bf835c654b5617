//! What a load does to the game that was running.

use std::{cell::Cell, mem, rc::Rc, time::Duration};

use hecs::{Entity, World};
use hecs_wait::{Ctx, ProblemKind, Stopped, TimeScale, Timer};
use serde::{Deserialize, Deserializer};

use crate::{
    layouts::Rows,
    support::{Fuse, Game, Phase, ms},
};

/// Loads a save of the game as it is, and returns the world from before.
fn load_keeping_old_world(game: &mut Game) -> World {
    let save = game.to_json();
    let Rows(loaded) = game.scheduler.load(&mut game.world, &save).unwrap();
    mem::replace(&mut game.world, loaded)
}

#[test]
fn sequences_are_cancelled_and_clean_up_on_the_outgoing_state() {
    let mut game = Game::default();
    let entity = game.world.spawn((Phase(1),));
    let mut handle = game.scheduler.start(&mut game.world, async move |cx| {
        let _undo = cx.defer(move |world| {
            world.despawn(entity).unwrap();
            cx.commands().set_paused(true);
            cx.start_detached(async |_| unreachable!("it belongs to the game that ended"));
        });
        cx.seconds(1.0).await;
    });
    let old_world = load_keeping_old_world(&mut game);
    assert_eq!(handle.try_take(), Some(Err(Stopped::Cancelled)));
    assert_eq!(game.scheduler.stats().sequences, 0);
    game.tick(ms(1));
    assert!(!old_world.contains(entity) && game.world.contains(entity));
    assert!(!game.scheduler.is_paused());
}

#[test]
fn the_watchdog_works_on_after_a_load_has_set_time_back() {
    let mut game = Game::default();
    let early = game.to_json();
    game.scheduler.set_watchdog(1.0);
    game.tick(ms(60_000));
    game.load_json(&early).unwrap();
    game.scheduler.start(&mut game.world, |cx| cx.seconds(10.0));
    game.tick(ms(2_000));
    let kinds = Vec::from_iter(game.scheduler.take_problems().iter().map(|it| it.kind));
    assert_eq!(kinds, [ProblemKind::Stuck]);
}

#[test]
fn old_timers_stop_for_good_and_the_expired_list_is_emptied() {
    let mut game = Game::default();
    let entity = game.repeating_fuse(ms(10));
    game.tick(ms(10));
    assert_eq!(game.expired(), [entity]);
    let old_world = load_keeping_old_world(&mut game);
    assert_eq!(game.expired(), []);

    let old = old_world.get::<&Timer<Fuse>>(entity).unwrap();
    game.scheduler.restart(&old);
    assert!(game.scheduler.is_finished(&old));
    let error = serde_json::to_value(game.scheduler.save(&*old)).unwrap_err();
    assert!(error.to_string().contains("stopped for good by a load"), "{error}");
    game.tick(ms(10));
    assert_eq!(game.expired(), [entity]);
    assert_eq!(game.scheduler.stats().waits, 1);
}

#[test]
fn dropping_the_old_world_late_does_not_end_the_loaded_entities_sequences() {
    let mut game = Game::default();
    let entity = game.scheduler.spawn(&mut game.world, (), |cx| cx.seconds(9.0));
    let old_world = load_keeping_old_world(&mut game);
    let mut handle = game.scheduler.queue_on(entity, |cx| cx.seconds(ms(10)));
    drop(old_world);
    game.tick(ms(10));
    assert_eq!(handle.try_take(), Some(Ok(())));
}

#[test]
fn a_global_guard_lives_on_and_an_entitys_ends() {
    let mut game = Game::default();
    let entity = game.fuse(ms(100));
    let guards = (game.scheduler.scale_time(0.5), game.scheduler.scale_time_on(entity, 0.0));
    game.tick(ms(20));
    load_keeping_old_world(&mut game);
    game.tick(ms(20));
    assert_eq!(game.remaining(entity), ms(90));
    drop(guards);
    game.tick(ms(20));
    assert_eq!(game.remaining(entity), ms(70));
}

#[test]
fn a_time_scale_inserted_just_before_the_save_counts_after_a_quick_load() {
    let mut game = Game::default();
    let entity = game.fuse(ms(100));
    game.world.insert_one(entity, TimeScale(2.0)).unwrap();
    let save = game.to_json();
    game.tick(ms(10));
    game.load_json(&save).unwrap();
    game.tick(ms(10));
    assert_eq!(game.remaining(entity), ms(80));
}

#[test]
fn a_load_can_go_back_a_year() {
    let mut game = Game::default();
    let entity = game.fuse(ms(20));
    let save = game.to_json();
    game.tick(Duration::from_secs(365 * 86_400));
    game.load_json(&save).unwrap();
    game.tick(ms(10));
    assert_eq!((game.expired(), game.clocks()), (vec![], [ms(10); 3]));
    game.tick(ms(10));
    assert_eq!(game.expired(), [entity]);
}

#[test]
fn a_wait_held_outside_any_sequence_keeps_the_time_it_has_left() {
    let mut game = Game::default();
    let save = game.to_json();
    game.tick(ms(500));
    let kept = Rc::new(Cell::new(None));
    let keeper = Rc::clone(&kept);
    game.scheduler.start(&mut game.world, async move |cx| keeper.set(Some(cx.seconds(ms(20)))));
    game.load_json(&save).unwrap();

    let wait = kept.take().unwrap();
    let handle = game.scheduler.start(&mut game.world, move |_: Ctx| wait);
    game.tick(ms(19));
    assert!(!handle.is_finished());
    game.tick(ms(1));
    assert!(handle.is_finished());
}

#[test]
fn a_timer_that_the_game_drops_while_reading_does_not_run() {
    struct Discarded;

    impl<'de> Deserialize<'de> for Discarded {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Timer::<Fuse>::deserialize(deserializer).map(|_| Self)
        }
    }

    let mut game = Game::default();
    let entities: [Entity; 3] = [1, 2, 3].map(|span| game.fuse(ms(span)));
    let [a, b, c] = entities.map(|entity| game.world.remove_one::<Timer<Fuse>>(entity).unwrap());
    let save = serde_json::to_value(game.scheduler.save(&(a, b, c))).unwrap();
    let (_, kept, _): (Discarded, Timer<Fuse>, Discarded) =
        game.scheduler.load(&mut game.world, &save).unwrap();
    assert_eq!(game.scheduler.remaining(&kept), ms(2));
    game.tick(ms(5));
    assert_eq!(game.expired(), [entities[1]]);
}
