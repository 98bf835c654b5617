//! `on_expiry`.

use std::rc::Rc;

use hecs::{Entity, World};
use hecs_wait::{Clock, Commands, Lifetime, ProblemKind, Timer};

use crate::support::*;

struct Fuse;

fn with_timer<K: 'static>(game: &mut Game, span: u64) -> Entity {
    let entity = game.entity();
    game.world.insert_one(entity, game.scheduler.timer::<K>(entity, ms(span))).unwrap();
    entity
}

fn noting(label: &'static str) -> impl Fn(&mut World, &Commands, Entity) {
    move |_, commands, _| note(format!("{label} {:?}", commands.elapsed(Clock::Game)))
}

fn restart(world: &mut World, commands: &Commands, entity: Entity) {
    commands.restart(&*world.get::<&Timer<Fuse>>(entity).unwrap());
}

#[test]
fn o1_a_handler_runs_at_its_timers_moment_in_order_among_the_sequences() {
    let mut game = Game::new();
    game.on_expiry::<Fuse>(noting("handler"));
    game.on_expiry::<()>(noting("another kind"));
    game.start(|cx| after(cx.next_frame(), "frame"));
    game.start(|cx| after(cx.seconds(ms(20)), "older"));
    with_timer::<Fuse>(&mut game, 20);
    game.start(|cx| after(cx.seconds(ms(20)), "newer"));
    with_timer::<Fuse>(&mut game, 10);
    game.tick(1.0);
    assert_eq!(notes(), ["handler 10ms", "older", "handler 20ms", "newer", "frame"]);
}

#[test]
fn a_handler_sees_its_entity_alive_if_it_was_then() {
    let mut game = Game::new();
    game.on_expiry::<Fuse>(|world, _, entity| {
        note(format!("{entity:?} {}", world.contains(entity)))
    });
    let [early, late] = [10, 30].map(|span| with_timer::<Fuse>(&mut game, span));
    game.start(async move |cx| {
        cx.seconds(ms(20)).await;
        cx.with(World::clear);
    });
    game.tick(1.0);
    assert_eq!(notes(), [format!("{early:?} true")], "not {late:?}");
}

#[test]
fn t3_a_restart_from_a_handler_does_not_drift() {
    for frames in [1, 7, 144] {
        let mut game = Game::new();
        game.on_expiry::<Fuse>(restart);
        game.on_expiry::<Fuse>(noting("due"));
        with_timer::<Fuse>(&mut game, 330);
        game.ticks(frames, 1.0 / f64::from(frames));
        assert_eq!(notes(), ["due 330ms", "due 660ms", "due 990ms"]);
    }
}

#[test]
fn a_handler_comes_before_the_waiters_and_the_timer_is_still_listed() {
    let mut game = Game::new();
    let bomb = with_timer::<Fuse>(&mut game, 10);
    game.start(async move |cx| note(format!("{:?}", cx.expiry::<Fuse>(bomb).await)));
    game.on_expiry::<Fuse>(noting("first"));
    game.on_expiry::<Fuse>(noting("second"));
    game.tick(1.0);
    assert_eq!(notes(), ["first 10ms", "second 10ms", "Ok(())"]);
    assert_eq!(game.expired::<Fuse>().collect::<Vec<_>>(), [bomb]);
}

#[test]
fn a_handler_comes_before_a_lifetimes_despawn() {
    let mut game = Game::new();
    game.on_expiry::<Lifetime>(|world, _, spark| note(*world.get::<&&str>(spark).unwrap()));
    game.scheduler.spawn_for(&mut game.world, ("last words",), ms(10));
    game.tick(1.0);
    assert_eq!((notes(), game.world.len()), (vec!["last words".into()], 0));
}

#[test]
fn e3_clean_up_runs_between_handlers_and_what_they_queue_after_all_of_them() {
    let mut game = Game::new();
    let bomb = with_timer::<Fuse>(&mut game, 10);
    game.start_on(bomb, |cx| linger(cx, "cancelled"));
    game.on_expiry::<Fuse>(|_, commands, bomb| {
        commands.cancel_on(bomb);
        commands.queue(async |cx| note_time(cx, "queued"));
        note("first");
    });
    game.on_expiry::<Fuse>(|_, _, _| note("second"));
    game.tick(1.0);
    assert_eq!(notes(), ["first", "drop cancelled", "second", "queued 10ms"]);
}

#[test]
fn a_handler_runs_as_if_inside_with() {
    let mut game = Game::new();
    let (cx, defer) = made_in_sequence(&mut game, |cx| (cx, cx.defer(|_| note("deferred"))));
    let defer = std::cell::Cell::new(Some(defer));
    game.on_expiry::<Fuse>(move |_, _, _| {
        drop(defer.take());
        note(format!("{:?} {:?}", cx.try_with(|_| ()), cx.id()));
    });
    game.on_expiry::<Fuse>(|_, _, _| note("second"));
    with_timer::<Fuse>(&mut game, 10);
    game.tick(1.0);
    assert_eq!(notes(), ["None None", "deferred", "second"]);
}

#[test]
fn a_despawn_skips_the_other_handlers_but_dropping_the_timer_does_not() {
    let mut game = Game::new();
    game.on_expiry::<Fuse>(|world, _, bomb| drop(world.remove_one::<Timer<Fuse>>(bomb)));
    game.on_expiry::<Fuse>(noting("second"));
    game.on_expiry::<Fuse>(|world, _, bomb| world.despawn(bomb).unwrap());
    game.on_expiry::<Fuse>(noting("skipped"));
    with_timer::<Fuse>(&mut game, 10);
    game.tick(1.0);
    assert_eq!(notes(), ["second 10ms"]);
}

#[test]
fn a_lifetime_that_its_handler_drops_despawns_nothing_not_even_an_heir_to_the_handle() {
    let ways: [fn(&mut World, &Commands, Entity); 3] = [
        |world, commands, it| world.insert_one(it, commands.timer::<Lifetime>(it, HOUR)).unwrap(),
        |world, _, spark| world.spawn_at(spark, ()),
        |world, _, spark| {
            world.clear();
            assert_eq!(world.spawn(()), spark);
        },
    ];
    for handler in ways {
        let mut game = Game::new();
        game.on_expiry::<Lifetime>(handler);
        let spark = with_timer::<Lifetime>(&mut game, 10);
        game.tick(1.0);
        assert!(game.world.contains(spark));
    }
}

#[test]
fn t4_handlers_that_feed_themselves_cannot_hang_a_tick() {
    let mut game = Game::new();
    game.scheduler.set_max_turns(3);
    game.on_expiry::<Fuse>(restart);
    game.on_expiry::<Fuse>(|_, commands, _| commands.on_expiry::<Fuse>(|_, _, _| {}));
    with_timer::<Fuse>(&mut game, 1);
    game.tick(HOUR);
    assert_eq!(game.expired::<Fuse>().count(), 4);
    assert_eq!(game.take_problems()[0].kind, ProblemKind::TooManyTurns);
}

#[test]
fn e4_a_handler_outlasts_its_panic_and_the_tick_finishes_first() {
    let mut game = Game::new();
    game.on_expiry::<Fuse>(|_, _, _| panic!("a bad handler"));
    game.on_expiry::<Fuse>(|_, _, _| note("second"));
    let bomb = with_timer::<Fuse>(&mut game, 10);
    game.start(move |cx| after(cx.expiry::<Fuse>(bomb), "waiter"));
    assert_eq!(panic_message(|| game.tick(1.0)), "a bad handler");
    assert_eq!(notes(), ["second", "waiter"]);

    game.scheduler.set_panic_hook(|panic| note(panic.message().unwrap()));
    with_timer::<Fuse>(&mut game, 10);
    game.tick(1.0);
    assert_eq!(notes(), ["a bad handler", "second"]);
}

#[test]
fn e5_handlers_are_dropped_with_the_scheduler_even_if_they_hold_its_commands() {
    let (game, witness) = (Game::new(), Rc::new(()));
    let commands = game.scheduler.commands();
    let add = || {
        let held = (commands.clone(), Rc::clone(&witness));
        commands.on_expiry::<Fuse>(move |_, _, _| _ = &held);
    };
    add();
    drop(game);
    add();
    assert_eq!(Rc::strong_count(&witness), 1);
}

#[cfg(feature = "serde")]
#[test]
fn a_handler_is_not_saved_and_outlasts_a_load() {
    let mut game = Game::new();
    let bomb = game.entity();
    let fuse = game.timer::<Fuse>(bomb, ms(10));
    let without_handler = serde_json::to_value(game.scheduler.save(&fuse)).unwrap();
    game.on_expiry::<Fuse>(noting("due"));
    assert_eq!(serde_json::to_value(game.scheduler.save(&fuse)).unwrap(), without_handler);
    let _fuse: Timer<Fuse> = game.scheduler.load(&mut game.world, without_handler).unwrap();
    game.tick(1.0);
    assert_eq!(notes(), ["due 10ms"]);
}
