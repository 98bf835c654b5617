//! Awaiting a timer's expiry or an entity's end.

use std::task::Poll;

use hecs::Entity;
use hecs_wait::{Ctx, Stopped, TimeScale};

use crate::support::*;

struct Cooldown;

async fn note_expiry(cx: Ctx, entity: Entity) {
    let outcome = cx.expiry::<Cooldown>(entity).await;
    note_time(cx, format!("{outcome:?}"));
}

#[test]
fn expiry_resumes_each_watcher_at_the_timers_moment_in_order() {
    let mut game = Game::new();
    let hero = game.world.spawn((TimeScale(0.5),));
    let _timers = (game.timer::<Cooldown>(hero, ms(20)), game.timer::<()>(hero, ms(5)));
    game.start(move |cx| note_expiry(cx, hero));
    game.start(move |cx| after(cx.expiry::<Cooldown>(hero), "second"));
    game.start(move |cx| after(cx.expiry::<()>(hero), "another marker"));
    game.start(move |cx| after(cx.despawned(hero), "despawned"));
    game.tick(ms(100));
    assert_eq!(notes(), ["another marker", "Ok(()) 40ms", "second"]);
}

#[test]
fn expiry_ends_once_for_each_period() {
    let mut game = Game::new();
    let hero = game.entity();
    let _timer = game.repeating::<Cooldown>(hero, ms(30));
    game.start(async move |cx| {
        loop {
            note_expiry(cx, hero).await;
        }
    });
    game.tick(ms(100));
    assert_eq!(notes(), ["Ok(()) 30ms", "Ok(()) 60ms", "Ok(()) 90ms"]);
}

#[test]
fn expiry_ends_at_once_for_a_finished_or_missing_timer() {
    let mut game = Game::new();
    let [finished, bare, gone] = [(); 3].map(|()| game.entity());
    let _timers = [game.timer::<Cooldown>(finished, ms(5)), game.timer(gone, HOUR)];
    game.despawn(gone);
    let heir = game.entity();
    game.tick(ms(10));
    for entity in [finished, bare, heir] {
        game.start(move |cx| note_expiry(cx, entity));
    }
    assert_eq!(notes(), ["Ok(()) 10ms", "Err(Cancelled) 10ms", "Err(Cancelled) 10ms"]);
}

#[test]
fn expiry_waits_on_through_a_restart() {
    let mut game = Game::new();
    let hero = game.entity();
    let timer = game.timer::<Cooldown>(hero, ms(20));
    game.start(move |cx| note_expiry(cx, hero));
    game.tick(ms(15));
    game.restart(&timer);
    game.tick(ms(100));
    assert_eq!(notes(), ["Ok(()) 35ms"]);
}

#[test]
fn e2_expiry_is_cancelled_when_its_timer_is_replaced_or_its_entity_goes() {
    let endings: [fn(&mut Game, Entity); 2] = [Game::despawn, |game, hero| {
        game.world.insert_one(hero, game.scheduler.timer::<Cooldown>(hero, ms(1))).unwrap();
    }];
    for end in endings {
        let mut game = Game::new();
        let hero = game.entity();
        game.world.insert_one(hero, game.scheduler.timer::<Cooldown>(hero, HOUR)).unwrap();
        game.start_on(hero, async |_| {});
        game.start(move |cx| note_expiry(cx, hero));
        end(&mut game, hero);
        game.frames(1);
        assert_eq!(notes(), ["Err(Cancelled) 0ns"]);
    }
}

#[test]
fn e2_expiry_is_cancelled_when_the_entity_turns_out_to_be_missing() {
    let mut game = Game::new();
    let hero = game.entity();
    let _kept_outside = game.timer::<Cooldown>(hero, ms(10));
    game.start(move |cx| note_expiry(cx, hero));
    game.despawn(hero);
    game.frames(1);
    game.start(move |cx| after(cx.expiry::<Cooldown>(hero), "a later watch ends too"));
    assert_eq!(notes(), ["Err(Cancelled) 10ms", "a later watch ends too"]);
}

#[test]
fn a_watch_that_is_dropped_wakes_nothing() {
    let mut game = Game::new();
    let hero = game.entity();
    let _timer = game.timer::<Cooldown>(hero, ms(20));
    game.start(async move |cx| {
        let either = hecs_wait::race(cx.expiry::<Cooldown>(hero), cx.despawned(hero));
        assert_eq!(cx.timeout(ms(5), either).await, Err(Stopped::TimedOut));
        cx.seconds(HOUR).await;
    });
    game.ticks(2, ms(10));
    assert_eq!(game.stats().resumed, 0);
    game.despawn(hero);
    game.frames(1);
    assert_eq!(game.stats().resumed, 0);
}

#[test]
fn despawned_resumes_at_the_moment_of_the_despawn() {
    let mut game = Game::new();
    let spark = game.scheduler.spawn_for(&mut game.world, (), ms(30));
    game.start(async move |cx| {
        cx.despawned(spark).await;
        note_time(cx, "gone");
        after(cx.despawned(spark), "still gone").await;
    });
    game.tick(ms(100));
    assert_eq!(notes(), ["gone 30ms", "still gone"]);
}

#[test]
fn despawned_is_not_fooled_by_a_handle_that_is_valid_again() {
    let mut game = Game::new();
    let target = game.entity();
    game.start(async move |cx| {
        let gone = cx.despawned(target);
        cx.with(|world| world.spawn_at(target, ()));
        after(gone, "gone").await;
    });
    assert_eq!(notes(), ["gone"]);
}

#[test]
fn e5_despawned_can_be_made_inside_with() {
    let mut game = Game::new();
    let target = game.entity();
    game.start(move |cx| after(cx.with(|_| cx.despawned(target)), "gone"));
    game.frames(1);
    game.despawn(target);
    game.frames(1);
    assert_eq!(timeline(), ["gone @2"]);
}

#[test]
fn e1_a_sequence_does_not_see_its_own_owner_despawned() {
    let mut game = Game::new();
    let owner = game.entity();
    game.start_on(owner, move |cx| after(cx.despawned(owner), "own"));
    game.start(move |cx| after(cx.despawned(owner), "other"));
    game.despawn(owner);
    game.frames(1);
    assert_eq!(notes(), ["other"]);
}

#[test]
fn e2_an_expiry_that_outlives_the_scheduler_is_cancelled() {
    let mut game = Game::new();
    let hero = game.entity();
    let _timer = game.timer::<Cooldown>(hero, HOUR);
    let mut expiry = made_in_sequence(&mut game, move |cx| Box::pin(cx.expiry::<Cooldown>(hero)));
    assert_eq!(poll_once(&mut expiry), Poll::Pending);
    drop(game);
    assert_eq!(poll_once(&mut expiry), Poll::Ready(Err(Stopped::Cancelled)));
}

#[test]
fn e1_an_entitys_timers_end_oldest_first_and_then_the_entity() {
    for is_cooldown_older in [false, true] {
        let mut game = Game::new();
        let hero = game.entity();
        game.start(move |cx| after(cx.despawned(hero), "entity"));
        let older = is_cooldown_older.then(|| game.timer::<Cooldown>(hero, HOUR));
        let other = game.timer::<()>(hero, HOUR);
        let cooldown = older.unwrap_or_else(|| game.timer(hero, HOUR));
        game.world.insert(hero, (cooldown, other)).unwrap();
        game.start(move |cx| after(cx.expiry::<Cooldown>(hero), "cooldown"));
        game.start(move |cx| after(cx.expiry::<()>(hero), "other"));
        game.despawn(hero);
        game.frames(1);
        let [first, second] =
            if is_cooldown_older { ["cooldown", "other"] } else { ["other", "cooldown"] };
        assert_eq!(notes(), [first, second, "entity"]);
    }
}
