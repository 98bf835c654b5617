//! D2: what a load does that a restore does not.

use hecs::{Entity, World};
use hecs_wait::{Clock, ProblemKind, Signal, Timer, durable::Event};

use crate::support::{Ctx, Game, say};

async fn guard(cx: Ctx, name: char) {
    let _defer = cx.defer(move |state| state.log.push(format!("{name} ended")));
    cx.seconds(1.0).await;
    say(cx, format!("{name} woke"));
}

/// Four entities with a sequence each, the newest entity's first.
fn saved_owners() -> ([Entity; 4], String) {
    let mut game = Game::with(guard);
    let entities = [(); 4].map(|()| game.spawn());
    for (entity, name) in entities.into_iter().zip(['a', 'b', 'c', 'd']).rev() {
        game.durable().queue_on(entity, guard, name);
    }
    game.tick(0.5);
    (entities, game.save())
}

#[test]
fn d2_owners_that_are_gone_by_the_first_call_after_a_load_end_in_id_order() {
    let (entities @ [a, _, c, d], save) = saved_owners();
    for first_call in 0..3 {
        let mut game = Game::with(guard);
        game.load(&save).unwrap();
        entities.into_iter().for_each(|entity| game.state.world.spawn_at(entity, (0_u32,)));
        [c, a].into_iter().for_each(|entity| game.state.world.despawn(entity).unwrap());
        match first_call {
            0 => game.scheduler.late_tick(&mut game.state),
            1 => drop(game.scheduler.start(&mut game.state, async |_| {})),
            _ => drop(game.checkpoint()),
        }
        assert_eq!(game.scheduler.stats().sequences, 2);
        game.state.world.despawn(d).unwrap();
        game.tick(0.5);
        assert_eq!(game.log(), ["a ended", "c ended", "d ended", "b woke", "b ended"]);
    }
}

#[test]
fn d2_a_game_can_be_saved_or_loaded_again_before_its_world_is_in_place() {
    let (entities, save) = saved_owners();
    let mut game = Game::with(guard);
    game.load(&save).unwrap();
    assert_eq!(game.save(), save);
    game.load(&save).unwrap();
    game.state = Default::default();
    entities.into_iter().for_each(|entity| game.state.world.spawn_at(entity, ()));
    game.tick(0.5);
    assert_eq!(game.log()[..4], ["d woke", "d ended", "c woke", "c ended"]);
}

#[test]
fn d2_the_outgoing_sequences_clean_up_and_dropping_their_world_ends_no_loaded_one() {
    let mut game = Game::with(guard);
    let hero = game.spawn();
    game.durable().queue_on(hero, guard, 'a');
    game.tick(0.5);
    game.load(&game.save()).unwrap();
    assert_eq!(game.log(), ["a ended"]);
    let outgoing = std::mem::replace(&mut game.state.world, World::new());
    game.state.world.spawn_at(hero, ());
    game.tick(0.1);
    drop(outgoing);
    game.tick(0.4);
    assert_eq!(game.log(), ["a woke", "a ended"]);
}

#[test]
fn d2_a_wait_for_a_timer_that_was_left_out_of_the_save_is_cancelled() {
    async fn body(cx: Ctx, entity: Entity) {
        say(cx, format!("{:?}", cx.expiry::<()>(entity).await));
    }
    let mut game = Game::with(body);
    let entity = game.spawn();
    let _timer = game.scheduler.timer::<()>(entity, 1.0);
    game.durable().queue(body, entity);
    game.tick(0.1);
    game.load(&game.save()).unwrap();
    game.tick(0.1);
    assert_eq!(game.log(), ["Err(Cancelled)"]);
}

#[test]
fn d2_timers_and_waits_keep_their_order_among_each_other() {
    async fn body(cx: Ctx, name: char) {
        cx.seconds(1.0).await;
        say(cx, name);
    }
    let new_game = || {
        let game = Game::with(body);
        game.scheduler.on_expiry::<()>(|state, _, entity| state.log.push(entity.id().to_string()));
        game
    };
    let (mut game, mut timers) = (new_game(), Vec::new());
    for name in ['a', 'b'] {
        let entity = game.spawn();
        timers.push(game.scheduler.timer::<()>(entity, 1.0));
        game.durable().queue(body, name);
        game.tick(0.0);
    }
    game.scheduler.restart(&timers[0]);
    let mut bytes = Vec::new();
    ciborium::into_writer(&game.scheduler.save(&timers), &mut bytes).unwrap();

    let mut game = new_game();
    let read = || ciborium::from_reader(&bytes[..]);
    let _timers: Vec<Timer<()>> = game.scheduler.load_with(&mut game.state, read).unwrap();
    (0..2).for_each(|_| _ = game.spawn());
    game.tick(1.0);
    assert_eq!(game.log(), ["a", "1", "b", "0"]);
}

#[test]
fn d2_a_pending_wake_is_saved_and_only_a_plain_one_is_reported() {
    const BELL: Event<()> = Event::new("bell");

    async fn body(cx: Ctx, entity: Entity) {
        cx.listen(entity, BELL).next().await.unwrap();
        say(cx, "heard");
    }
    let mut game = Game::with(body);
    let (entity, signal) = (game.spawn(), Signal::new());
    game.durable().queue(body, entity);
    let wait = signal.wait();
    game.scheduler.queue(async |_| wait.await);
    game.tick(0.1);

    game.durable().emit(entity, BELL, ());
    let save = game.save();
    assert_eq!(game.problems(), []);
    signal.emit(());
    game.save();
    assert_eq!(game.problems(), [ProblemKind::UnsavedWake]);

    game.load(&save).unwrap();
    game.tick(0.1);
    assert_eq!(game.log(), ["heard"]);
}

#[test]
fn d2_a_plain_global_guard_stays_through_a_load_beside_the_durable_ones() {
    async fn body(cx: Ctx, (): ()) {
        cx.scale_time(0.5).lasting(1.0).await;
    }
    let mut game = Game::running(body, ());
    let save = game.save();
    let plain = game.scheduler.scale_time(0.25);
    game.load(&save).unwrap();
    game.tick(1.0);
    assert_eq!(game.scheduler.dt(Clock::Game), 0.125);
    game.tick(1.0);
    assert_eq!(game.scheduler.dt(Clock::Game), 0.25);
    drop(plain);
    game.tick(1.0);
    assert_eq!(game.scheduler.dt(Clock::Game), 1.0);
}

#[test]
fn d2_a_taken_entity_is_noticed_in_the_same_tick_after_a_load() {
    async fn body(cx: Ctx, entity: Entity) {
        cx.despawned(entity).await;
    }
    let ticks_until_noticed = |is_loaded| {
        let mut game = Game::with(body);
        let entity = game.spawn();
        game.durable().queue(body, entity);
        (0..10).for_each(|_| game.tick(0.1));
        if is_loaded {
            let save = game.save();
            game = Game::with(body);
            game.load(&save).unwrap();
            game.spawn();
        }
        game.tick(0.1);
        let mut elsewhere = World::new();
        elsewhere.spawn(game.state.world.take(entity).unwrap());
        (1..=64).find(|_| {
            game.tick(0.1);
            game.scheduler.stats().sequences == 0
        })
    };
    assert_eq!(ticks_until_noticed(true).unwrap(), ticks_until_noticed(false).unwrap());
}

#[test]
fn d2_work_that_was_too_deep_still_waits_for_a_tick_after_a_load() {
    async fn chain(cx: Ctx, link: u32) {
        say(cx, link);
        cx.start(chain, link + 1);
    }
    let mut game = Game::with(chain);
    game.scheduler.set_max_depth(1);
    game.durable().queue(chain, 0);
    game.tick(0.1);
    assert_eq!(game.log(), ["0", "1"]);
    game.load(&game.save()).unwrap();
    game.scheduler.late_tick(&mut game.state);
    assert!(game.log().is_empty());
    game.tick(0.1);
    assert_eq!(game.log(), ["2", "3"]);
}

#[test]
fn a_game_that_registers_nothing_saves_no_part() {
    assert!(Game::default().save().ends_with(r#""sequences":null}"#));
}

#[test]
fn a_game_can_be_saved_from_a_thread_locals_destructor() {
    struct SaveOnExit(Game, std::sync::mpsc::Sender<bool>);

    impl Drop for SaveOnExit {
        fn drop(&mut self) {
            let save = self.0.save();
            self.1.send(self.0.load(&save).is_ok()).unwrap();
        }
    }

    thread_local!(static GAME: std::cell::RefCell<Option<SaveOnExit>> = const { std::cell::RefCell::new(None) });
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(|| {
        GAME.with_borrow_mut(|game| *game = Some(SaveOnExit(Game::running(guard, 'a'), sender)));
    });
    assert_eq!(receiver.recv(), Ok(true));
}
