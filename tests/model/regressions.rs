//! Faults that the model exposes, each as the smallest game that shows it.

use std::{cell::RefCell, rc::Rc, time::Duration};

use hecs::{Entity, World};
use hecs_wait::{Clock, Ctx, Either, GameState, Scheduler, Signal, TimeScale, race, race_list};

#[derive(Default)]
struct Game {
    world: World,
    log: Vec<(&'static str, u128)>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

fn new_game() -> (Game, Scheduler<Game>) {
    Default::default()
}

/// Logs an event with its game time in milliseconds.
fn log(cx: Ctx<Game>, event: &'static str) {
    let time = cx.on(Clock::Game).elapsed().as_millis();
    cx.with(|game| game.log.push((event, time)));
}

fn despawn(cx: Ctx<Game>, entity: Entity) {
    cx.with(|game| game.world.despawn(entity).unwrap());
}

/// A sequence that waits for a despawn, and one that waits for a signal.
fn start_watchers(game: &mut Game, scheduler: &mut Scheduler<Game>) -> (Entity, Signal<()>) {
    let (entity, signal) = (game.world.spawn(()), Signal::new());
    let emitted = signal.wait();
    scheduler.start(game, async move |cx| {
        cx.despawned(entity).await;
        log(cx, "despawned");
    });
    scheduler.start(game, async move |cx| {
        emitted.await.unwrap();
        log(cx, "emitted");
    });
    (entity, signal)
}

#[test]
fn a_despawn_wakes_before_a_later_emit_between_ticks() {
    let (mut game, mut scheduler) = new_game();
    let (entity, signal) = start_watchers(&mut game, &mut scheduler);
    game.world.despawn(entity).unwrap();
    signal.emit(());
    scheduler.tick(&mut game, 0.1);
    assert_eq!(game.log, [("despawned", 0), ("emitted", 0)]);
}

#[test]
fn a_despawn_wakes_before_a_later_emit_in_a_sequence() {
    let (mut game, mut scheduler) = new_game();
    let (entity, signal) = start_watchers(&mut game, &mut scheduler);
    scheduler.start(&mut game, async move |cx| {
        despawn(cx, entity);
        signal.emit(());
    });
    assert_eq!(game.log, [("despawned", 0), ("emitted", 0)]);
}

#[test]
fn a_despawn_wakes_before_the_end_of_the_sequence_that_did_it() {
    let (mut game, mut scheduler) = new_game();
    let (entity, _signal) = start_watchers(&mut game, &mut scheduler);
    scheduler.start(&mut game, async move |cx| {
        cx.start(async move |cx| despawn(cx, entity)).await.unwrap();
        log(cx, "joined");
    });
    assert_eq!(game.log, [("despawned", 0), ("joined", 0)]);
}

#[test]
fn a_wait_for_a_despawn_is_ready_straight_after_it() {
    let (mut game, mut scheduler) = new_game();
    let entity = game.world.spawn(());
    let mut winner = scheduler.start(&mut game, async move |cx| {
        let despawned = cx.despawned(entity);
        despawn(cx, entity);
        race(despawned, async {}).await
    });
    assert_eq!(winner.try_take(), Some(Ok(Either::Left(()))));
}

#[test]
fn work_that_was_put_off_runs_after_what_was_woken_before_it() {
    let (mut game, mut scheduler) = new_game();
    let (_, signal) = start_watchers(&mut game, &mut scheduler);
    scheduler.set_max_depth(0);
    signal.emit(());
    scheduler.start(&mut game, async |cx| cx.start(async |cx| log(cx, "put off")));
    scheduler.tick(&mut game, 0.1);
    assert_eq!(game.log, [("emitted", 0), ("put off", 0)]);
}

#[test]
fn a_wait_in_a_list_resumes_at_its_own_depth() {
    let (mut game, mut scheduler) = new_game();
    scheduler.set_max_depth(0);
    scheduler.start(&mut game, async |cx| {
        race_list([cx.seconds(0.5)]).await;
        log(cx, "won");
    });
    scheduler.tick(&mut game, 1.0);
    assert_eq!(game.log, [("won", 500)]);
}

/// An owner at double speed makes a wait of `span`, hands it on, and is despawned at 0.25 s.
fn end_of_a_wait_that_outlives_its_owner(span: f64) -> Vec<(&'static str, u128)> {
    let (mut game, mut scheduler) = new_game();
    let owner = game.world.spawn((TimeScale(2.0),));
    scheduler.start(&mut game, async move |cx| {
        cx.seconds(0.25).await;
        despawn(cx, owner);
    });
    let handed_on = Rc::new(RefCell::new(None));
    let place = Rc::clone(&handed_on);
    scheduler
        .start_on(&mut game, owner, async move |cx| place.replace(Some(cx.seconds(span))))
        .ok();
    let wait = handed_on.take().unwrap();
    scheduler.start(&mut game, async |cx| {
        wait.await;
        log(cx, "ended");
    });
    scheduler.start(&mut game, async |cx| {
        cx.seconds(0.6).await;
        log(cx, "marker");
    });
    scheduler.tick(&mut game, 1.0);
    game.log
}

#[test]
fn a_wait_that_leaves_its_owners_clock_gives_up_its_old_turn() {
    assert_eq!(end_of_a_wait_that_outlives_its_owner(1.0), [("marker", 600), ("ended", 750)]);
}

#[test]
fn a_wait_that_leaves_its_owners_clock_with_nothing_left_ends_there() {
    assert_eq!(end_of_a_wait_that_outlives_its_owner(0.5), [("ended", 250), ("marker", 600)]);
}

#[test]
fn an_entity_does_not_take_the_time_of_the_one_whose_id_it_reuses() {
    let (mut game, mut scheduler) = new_game();
    scheduler.spawn(&mut game, (TimeScale(4.0),), async |cx| {
        cx.seconds(1.0).await;
        despawn(cx, cx.owner().unwrap());
        cx.spawn((TimeScale(2.0),), async |cx| {
            cx.seconds(1.0).await;
            log(cx, "successor");
        });
    });
    scheduler.tick(&mut game, 2.0);
    assert_eq!(game.log, [("successor", 750)]);
}

#[test]
fn a_despawn_wakes_in_one_order_however_hecs_drops_the_components() {
    let (mut game, mut scheduler) = new_game();
    let (entity, _signal) = start_watchers(&mut game, &mut scheduler);
    let (older, newer) = (scheduler.timer::<u8>(entity, 9.0), scheduler.timer::<u16>(entity, 9.0));
    scheduler.start(&mut game, async move |cx| {
        cx.expiry::<u16>(entity).await.unwrap_err();
        log(cx, "newer");
    });
    scheduler.start(&mut game, async move |cx| {
        cx.expiry::<u8>(entity).await.unwrap_err();
        log(cx, "older");
    });
    drop(newer);
    game.world.despawn(entity).unwrap();
    drop(older);
    scheduler.tick(&mut game, 0.1);
    assert_eq!(game.log, [("older", 0), ("newer", 0), ("despawned", 0)]);
}

#[test]
fn a_guard_does_not_slow_the_next_holder_of_its_entitys_handle() {
    let (mut game, mut scheduler) = new_game();
    let first = game.world.spawn(());
    let _stun = scheduler.scale_time_on(first, 0.0);
    scheduler.tick(&mut game, 0.1);
    game.world.clear();
    let second = game.world.spawn(());
    assert_eq!(first, second);
    let timer = scheduler.timer::<()>(second, 1.0);
    scheduler.tick(&mut game, 0.25);
    assert_eq!(scheduler.remaining(&timer), Duration::from_millis(750));
}

#[test]
fn a_timer_dropped_after_its_scheduler_is_forgotten() {
    let (mut game, mut scheduler) = new_game();
    let commands = scheduler.commands();
    let timer = commands.repeating::<()>(game.world.spawn(()), 0.1);
    scheduler.tick(&mut game, 0.1);
    drop((scheduler, timer));
    assert_eq!((commands.expired::<()>().count(), commands.stats().waits), (0, 0));
}

#[test]
fn a_wait_made_after_the_owners_despawn_is_on_game_time() {
    let (mut game, mut scheduler) = new_game();
    // On the owner's clock the wait would be due at once, and so too deep.
    scheduler.set_max_depth(0);
    let owner = game.world.spawn((TimeScale(50.0),));
    let _keeps_the_wait = scheduler.start_on(&mut game, owner, async move |cx| {
        cx.seconds(0.1).await;
        despawn(cx, owner);
        Some(cx.seconds(1.0))
    });
    scheduler.tick(&mut game, 0.1);
    scheduler.tick(&mut game, 0.1);
    assert_eq!(scheduler.stats().waits, 1);
}
