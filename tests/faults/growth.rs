//! Crowds on one thing cost no more for each member than a few do.
//!
//! No counter of the library shows a list that is walked for each of its members. So `.ci/growth`
//! runs each `crowd_` test at two sizes, and compares the instructions.

use std::{cell::Cell, env, future::ready, rc::Rc};

use allocation_counter::measure;
use hecs::Entity;
use hecs_wait::{Clock, Ctx, IfRunning, Signal, TimeGuard, TimeScale, Token, all_list};

use crate::support::*;

struct Pulse;

fn crowd() -> (Game, Entity, usize) {
    let mut game = Game::new();
    let entity = game.entity();
    (game, entity, env::var("CROWD").map_or(100, |size| size.parse().unwrap()))
}

#[test]
fn crowd_looping_on_one_timers_expiry() {
    let (mut game, entity, size) = crowd();
    let _pulse = game.repeating::<Pulse>(entity, FRAME);
    for _ in 0..size {
        game.start(async move |cx| while cx.expiry::<Pulse>(entity).await.is_ok() {});
    }
    game.frames(2);
    assert_eq!(game.stats().resumed, size);
}

#[test]
fn crowd_of_timers_on_one_entity_each_awaited() {
    let (mut game, entity, size) = crowd();
    for _ in 0..size {
        game.start_on(entity, async move |cx| {
            let _pulse = cx.commands().timer::<Pulse>(entity, FRAME);
            cx.expiry::<Pulse>(entity).await.unwrap();
        });
    }
    game.frames(1);
    assert_eq!((game.stats().resumed, game.counts()), (size, (0, 0)));
}

#[test]
fn crowd_awaiting_the_oldest_timer_of_an_entity_with_many_others() {
    let (mut game, entity, size) = crowd();
    let _pulse = game.timer::<Pulse>(entity, FRAME);
    let _others: Vec<_> = (0..size).map(|_| game.timer::<()>(entity, HOUR)).collect();
    (0..size).for_each(|_| drop(game.start(move |cx| cx.expiry::<Pulse>(entity))));
    game.frames(1);
    assert_eq!(game.counts(), (0, size));
}

#[test]
fn crowd_in_slots_of_one_scaled_owner_and_awaiting_its_end() {
    let (mut game, entity, size) = crowd();
    game.world.insert_one(entity, TimeScale(0.5)).unwrap();
    for number in 0..size {
        game.queue_in(entity, number.to_string(), IfRunning::Ignore, |cx| cx.seconds(HOUR));
        game.queue(move |cx| cx.despawned(entity));
    }
    game.frames(1);
    game.despawn(entity);
    game.frames(1);
    assert_eq!((game.stats().resumed, game.counts()), (size, (0, 0)));
}

#[test]
fn crowd_of_guards_on_one_entity() {
    let (mut game, entity, size) = crowd();
    let mut guards: Vec<_> = (0..size).map(|_| game.scale_time_on(entity, 1.0)).collect();
    guards.push(game.scale_time_on(entity, 0.5));
    game.tick(1.0);
    guards.drain(..size / 2);
    game.tick(1.0);
    assert_eq!(game.dt_on(entity), 0.5);
}

#[test]
fn crowd_of_global_guards_dropped_oldest_first() {
    let (mut game, _, size) = crowd();
    let mut guards: Vec<_> = (0..4 * size).map(|_| game.scale_time(1.0)).collect();
    guards.push(game.scale_time(0.5));
    guards.drain(..4 * size);
    game.tick(1.0);
    assert_eq!(game.dt(hecs_wait::Clock::Game), 0.5);
}

#[test]
fn crowd_in_one_tokens_group_and_on_one_signal() {
    let (mut game, _, size) = crowd();
    let (token, signal) = (Token::new(), Signal::new());
    for _ in 0..size {
        let mut listener = signal.listen();
        game.start(async move |_| while listener.next().await.is_ok() {}).cancel_with(&token);
    }
    signal.emit(());
    game.frames(1);
    assert_eq!(game.stats().resumed, size);
    token.cancel();
    game.frames(1);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn crowd_of_actions_in_one_list_half_of_them_cancelled() {
    let (mut game, entity, size) = crowd();
    game.scheduler.set_max_depth(u32::MAX);
    let actions = game.action_queue_on(entity);
    let handles: Vec<_> = (0..size).map(|_| actions.push(|cx| cx.seconds(1.0))).collect();
    handles.iter().step_by(2).for_each(|handle| handle.cancel());
    let mut results = game.start(|_| all_list(handles));
    game.tick(size as f64);
    assert_eq!(results.try_take().unwrap().unwrap().iter().flatten().count(), size / 2);
}

/// Each state joins a token that nobody keeps, and starts the next in the following frame.
fn state(cx: Ctx, entered: Rc<Cell<usize>>) -> std::pin::Pin<Box<dyn Future<Output = ()>>> {
    Box::pin(async move {
        cx.cancel_with(&Token::new());
        entered.set(entered.get() + 1);
        cx.next_frame().await;
        cx.start(|cx| state(cx, entered));
    })
}

#[test]
fn crowd_of_states_that_each_join_a_new_token() {
    let (mut game, _, size) = crowd();
    let entered = Rc::new(Cell::new(0));
    game.start({
        let entered = Rc::clone(&entered);
        |cx| state(cx, entered)
    });
    game.frames(size as u32 / 4);
    assert_eq!(entered.get(), size / 4 + 1);
}

#[test]
fn a_token_that_nobody_can_cancel_takes_no_memory() {
    let mut game = Game::new();
    game.start(|cx| state(cx, Rc::default()));
    game.start(async |cx| {
        loop {
            cx.cancel_with(&Token::new());
            cx.next_frame().await;
        }
    });
    game.frames(100);
    let memory = measure(|| game.frames(500));
    assert!(memory.bytes_max < 10_000, "{memory:?}");
}

#[test]
fn a_token_that_is_kept_is_not_forgotten_among_those_that_are_not() {
    let (mut game, scene) = (Game::new(), Token::new());
    game.start(|cx| state(cx, Rc::default())).cancel_with(&scene);
    game.frames(300);
    assert_eq!(game.stats().sequences, 1);
    scene.cancel();
    assert_eq!(game.stats().sequences, 0);
}

#[test]
fn a_token_that_was_cancelled_and_then_dropped_still_ends_what_its_group_starts() {
    let mut game = Game::new();
    game.start(|cx| {
        let token = Token::new();
        cx.cancel_with(&token);
        token.cancel();
        drop(token);
        cx.start(async |_| note("outlived its group"));
        ready(())
    });
    assert_eq!(notes(), NOTHING);
}

#[test]
#[cfg(feature = "durable")]
fn crowd_of_arms_in_a_durable_list_that_is_loaded_near_its_end() {
    use std::ops::ControlFlow::Break;

    use hecs_wait::durable::{self, Event};

    const TURN: Event<()> = Event::new("turn");

    async fn wave(cx: durable::Ctx, enemies: Vec<Entity>) {
        let turns = &cx.listen_global(TURN);
        let fight = |enemy| {
            cx.repeat_until((), async move |cx, ()| {
                _ = turns.next().await;
                cx.despawned(enemy).await;
                Break(())
            })
        };
        all_list(enemies.into_iter().map(fight)).await;
    }

    let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    let (enemies, durable) =
        (Vec::from_iter(world.spawn_batch(vec![(); crowd().2])), scheduler.durable());
    durable.register("wave", 1, wave);
    durable.queue(wave, enemies.clone());
    for (index, &enemy) in enemies.iter().enumerate() {
        if [enemies.len() / 2, enemies.len() - 1].contains(&index) {
            let save = serde_json::to_value(scheduler.save(&())).unwrap();
            let () = scheduler.load(&mut world, &save).unwrap();
        }
        scheduler.tick(&mut world, FRAME);
        durable.emit_global(TURN, ());
        world.despawn(enemy).unwrap();
    }
    scheduler.tick(&mut world, FRAME);
    assert_eq!(scheduler.stats().sequences, 0);
}

/// Each guard begins and ends inside the first second. Half of them overlap each other, with different factors.
fn guard_within_a_second(
    game: &mut Game,
    owner: Entity,
    n: usize,
    size: usize,
    guard: impl FnOnce(Ctx, f32) -> TimeGuard + 'static,
) {
    game.start_on(owner, async move |cx| {
        let (real, step) = (cx.on(Clock::Real), 0.4 / size as f64);
        let _own_wait = cx.seconds(0.9 + step * n as f64);
        real.seconds(step * (n + 1) as f64).await;
        let _guard = guard(cx, if n.is_multiple_of(2) { 1.0 + 1e-7 * n as f32 } else { 0.0 });
        real.seconds(if n.is_multiple_of(2) { 0.5 } else { step / 2.0 }).await;
    });
}

#[test]
fn crowd_of_guards_in_one_tick_on_one_entity_with_as_many_waits() {
    let (mut game, entity, size) = crowd();
    for n in 0..size {
        guard_within_a_second(&mut game, entity, n, size, move |cx, by| {
            cx.scale_time_on(entity, by)
        });
    }
    game.tick(1.0);
    assert_eq!((game.stats().resumed, game.counts()), (2 * size, (0, 0)));
}

#[test]
fn crowd_of_guards_in_one_tick_on_as_many_entities() {
    let (mut game, _, size) = crowd();
    for n in 0..size {
        let entity = game.entity();
        guard_within_a_second(&mut game, entity, n, size, move |cx, by| {
            cx.scale_time_on(entity, by)
        });
    }
    game.tick(1.0);
    assert_eq!((game.stats().resumed, game.counts()), (2 * size, (0, 0)));
}

#[test]
fn crowd_of_global_guards_in_one_tick() {
    let (mut game, entity, size) = crowd();
    (0..size).for_each(|n| guard_within_a_second(&mut game, entity, n, size, Ctx::scale_time));
    game.tick(1.0);
    assert_eq!((game.stats().resumed, game.counts()), (2 * size, (0, 0)));
}

#[test]
fn crowd_of_tweens_on_one_entity_that_begin_and_end_one_by_one() {
    let (mut game, entity, size) = crowd();
    game.world.insert_one(entity, vec![0.0_f32; size]).unwrap();
    for index in 0..size {
        let tween = game.tween_to(entity, 1.0, move |all: &mut Vec<f32>| &mut all[index], 1.0);
        tween.delay(index as f64 / size as f64).start();
    }
    game.scheduler.tick(&mut game.world, 3.0);
    assert_eq!(*game.world.get::<&Vec<f32>>(entity).unwrap(), vec![1.0; size]);
}

#[test]
fn crowd_of_tweens_and_conditions_on_one_entity_that_end_at_one_moment() {
    let (mut game, entity, size) = crowd();
    game.world.insert_one(entity, 0.0_f32).unwrap();
    for _ in 0..size {
        game.queue_on(entity, async move |cx| {
            cx.tween_to(entity, 0.5, |it: &mut f32| it, 1.0).await.unwrap();
            cx.until_owner(|it: &f32| *it > 1.0).await;
        });
    }
    game.scheduler.tick(&mut game.world, 1.0);
    game.world.insert_one(entity, 2.0_f32).unwrap();
    game.frames(1);
    assert_eq!(game.counts(), (0, 0));
}
