//! D3 and D4: the scheduler's side of a restore.

use std::cell::Cell;

use hecs::Entity;
use hecs_wait::{
    IfRunning, Stopped, TimeScale, Timer,
    durable::{Event, Listener},
    rollback::{Checkpoint, Components},
};

use crate::support::{Ctx, Game, assert_mentions, panic_of, say};

thread_local!(static BEGINNINGS: Cell<usize> = const { Cell::new(0) });

async fn chime(cx: Ctx, period: f64) {
    BEGINNINGS.set(BEGINNINGS.get() + 1);
    let _defer = cx.defer(|state| state.log.push("cleaned up".into()));
    cx.forever(0, async |cx, count| {
        cx.seconds(period).await;
        *count += 1;
        say(cx, count);
    })
    .await;
}

#[test]
fn d3_no_defer_runs_for_what_a_restore_discards() {
    let mut game = Game::running(chime, 1.0);
    let checkpoint = game.checkpoint();
    let hero = game.spawn();
    game.durable().queue_on(hero, chime, 9.0);
    game.tick(2.5);
    assert_eq!(game.log(), ["1", "2"]);

    game.restore(&checkpoint);
    game.tick(1.0);
    assert_eq!(game.log(), ["1"]);
    game.scheduler.cancel_all();
    game.tick(0.0);
    assert_eq!(game.log(), ["cleaned up"]);
}

#[test]
fn d3_a_checkpoint_can_be_restored_again_and_again_in_any_order() {
    let mut game = Game::running(chime, 1.0);
    let checkpoints = [(); 4].map(|()| {
        game.tick(1.0);
        game.checkpoint()
    });
    for place in [1, 3, 0, 0, 2] {
        game.restore(&checkpoints[place]);
        assert_eq!(game.checkpoint().checksum(), checkpoints[place].checksum());
        game.log();
        game.tick(1.0);
        assert_eq!(game.log(), [(place + 2).to_string()]);
    }
}

#[test]
fn d3_a_restore_replays_only_the_sequences_that_have_moved_on() {
    async fn busy(cx: Ctx, entity: Entity) {
        BEGINNINGS.set(BEGINNINGS.get() + 1);
        let tween = cx.tween_to(entity, 10.0, |height: &mut f32| height, 100.0);
        hecs_wait::race(tween, cx.until(|_| false)).await;
    }
    let mut game = Game::with(chime);
    let entity = game.state.world.spawn((0.0_f32,));
    game.durable().register("busy", 1, busy);
    game.durable().queue(busy, entity);
    (0..100).for_each(|number| _ = game.durable().queue(chime, 1.5 + f64::from(number)));
    game.tick(1.0);
    let checkpoint = game.checkpoint();
    (0..3).for_each(|_| game.tick(1.0));

    BEGINNINGS.set(0);
    game.restore(&checkpoint);
    assert_eq!(BEGINNINGS.get(), 3);
    game.tick(1.0);
    assert_eq!(*game.state.world.get::<&f32>(entity).unwrap(), 20.0);
}

#[test]
fn d3_dropping_components_from_before_a_restore_ends_nothing() {
    let mut game = Game::with(chime);
    let hero = game.spawn();
    game.durable().queue_on(hero, chime, 1.0);
    game.state.world.insert_one(hero, game.scheduler.timer::<()>(hero, 1.0)).unwrap();
    game.tick(0.5);
    let checkpoint = game.checkpoint();

    let old_world = std::mem::take(&mut game.state.world);
    game.restore(&checkpoint);
    assert!(game.scheduler.is_finished(&*old_world.get::<&Timer<()>>(hero).unwrap()));
    drop(old_world);
    game.tick(0.5);
    assert_eq!(game.log(), ["1"]);
    assert!(game.scheduler.expired::<()>().eq([hero]));

    game.state.world.despawn(hero).unwrap();
    game.tick(0.0);
    assert_eq!(game.log(), ["cleaned up"]);
}

#[test]
fn d3_an_id_survives_a_restore_and_names_nothing_after_a_load() {
    let mut game = Game::with(chime);
    let hero = game.spawn();
    let id = game.durable().queue_in(hero, "chime", IfRunning::Replace, chime, 1.0);
    game.tick(0.5);
    let (checkpoint, save) = (game.checkpoint(), game.save());
    game.scheduler.cancel(id);
    game.tick(0.1);
    game.restore(&checkpoint);
    assert!(game.scheduler.is_running(id));
    assert_eq!(game.scheduler.sequence_in(hero, "chime"), Some(id));

    game.load(&save).unwrap();
    game.scheduler.cancel(id);
    let loaded = game.scheduler.sequence_in(hero, "chime").unwrap();
    assert!(!game.scheduler.is_running(id) && game.scheduler.is_running(loaded));

    game.restore(&checkpoint);
    assert!(game.scheduler.is_running(id) && !game.scheduler.is_running(loaded));
}

#[test]
fn d3_a_finished_handle_keeps_its_result_unless_it_is_in_the_way() {
    let mut game = Game::running(chime, 1.0);
    let mut before = game.scheduler.start(&mut game.state, async |_| 1);
    let dropped = game.scheduler.start(&mut game.state, async |_| 2);
    let checkpoint = game.checkpoint();
    let mut after = game.scheduler.start(&mut game.state, async |_| 3);
    drop(dropped);
    game.restore(&checkpoint);
    (0..3).for_each(|_| _ = game.durable().queue(chime, 1.0));
    game.tick(0.1);
    game.restore(&checkpoint);

    game.scheduler.cancel_all();
    game.tick(0.0);
    let mut in_the_way = game.scheduler.start(&mut game.state, async |_| 4);
    assert_mentions(
        game.try_restore(&checkpoint).unwrap_err(),
        &["`Handle`", "checkpoints.rs:", "drop"],
    );
    let results: [Option<Result<_, Stopped>>; 3] =
        [before.try_take(), after.try_take(), in_the_way.try_take()];
    assert_eq!(results, [1, 3, 4].map(|it| Some(Ok(it))));
    game.restore(&checkpoint);
    game.log();
    game.tick(1.0);
    assert_eq!(game.log(), ["1"]);
}

#[test]
fn d3_the_checksum_tells_games_apart() {
    const HIT: Event<u32> = Event::new("hit");

    async fn body(cx: Ctx, (hero, variant): (Entity, u8)) {
        let _hits: Listener<_> = cx.listen(hero, HIT);
        cx.with(|state| state.log.len());
        let _guard = cx.scale_time_on(hero, 1.0);
        cx.seconds(1.0 + f64::from(variant)).await;
    }

    let checksum = |change: u8| {
        let mut game = Game::with(body);
        let hero = game.spawn();
        game.state.log.resize(usize::from(change == 1), String::new());
        let (slot, args) = (if change == 2 { "a" } else { "b" }, (hero, u8::from(change == 3)));
        let id = game.durable().queue_in(hero, slot, IfRunning::Ignore, body, args);
        let timer = game.scheduler.timer::<()>(hero, if change == 4 { 1.0 } else { 2.0 });
        game.tick(if change == 5 { 0.2 } else { 0.1 });
        match change {
            6 => game.durable().emit(hero, HIT, 1),
            7 => game.durable().emit(hero, HIT, 2),
            8 => game.scheduler.suspend(id),
            9 => game.scheduler.cancel(id),
            10 => game.scheduler.set_paused(true),
            11 => game.scheduler.set_time_scale(2.0),
            12 => game.scheduler.pause_timer(&timer),
            13 => game.scheduler.set_repeats(&timer, 3),
            14 => game.state.world.insert_one(hero, TimeScale(0.5)).unwrap(),
            15 => _ = game.durable().queue(body, args),
            _ => {}
        }
        game.state.world.insert_one(hero, timer).unwrap();
        if change == 14 {
            game.tick(0.0);
        }
        game.checkpoint().checksum()
    };
    let different = std::collections::HashSet::<_>::from_iter((0..16).map(checksum));
    assert_eq!(different.len(), 16);
    assert_eq!(checksum(0), checksum(16));
}

#[test]
fn d4_another_schedulers_checkpoint_is_refused() {
    let mut game = Game::running(chime, 1.0);
    let foreign = Game::running(chime, 1.0).checkpoint();
    assert_mentions(game.try_restore(&foreign).unwrap_err(), &["another scheduler", "`load_game`"]);
    game.tick(1.0);
    assert_eq!(game.log(), ["1"]);
}

#[test]
fn a_checkpoint_inside_a_sequence_panics() {
    let mut game = Game::default();
    let nested = async |_| drop(Game::default().try_checkpoint());
    assert_mentions(
        panic_of(|| game.scheduler.start(&mut game.state, nested)),
        &["inside a sequence"],
    );
}

#[test]
fn a_checkpoint_can_be_read_and_dropped_on_another_thread() {
    fn is_shareable<T: Clone + Send + Sync>() {}
    is_shareable::<(Checkpoint, Components)>();

    let mut game = Game::running(chime, 1.0);
    let checkpoint = game.checkpoint();
    let checksum = checkpoint.checksum();
    assert_eq!(std::thread::spawn(move || checkpoint.checksum()).join().unwrap(), checksum);
}
