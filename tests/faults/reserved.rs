//! A reserved entity lives, whether its id is fresh or recycled, and before the world is flushed.

use hecs::{Entity, World};
use hecs_wait::{Ctx, IfRunning, Lifetime, Stopped};

use crate::support::*;

struct Fuse;

/// Plays ten frames after `set_up`, with a fresh id and then with a recycled one.
#[track_caller]
fn assert_timeline(set_up: fn(&mut Game), expected: &[&str]) {
    for is_recycled in [false, true] {
        let mut game = Game::new();
        let earlier: Vec<_> = (0..8).map(|_| game.entity()).collect();
        earlier.into_iter().filter(|_| is_recycled).for_each(|entity| game.despawn(entity));
        set_up(&mut game);
        game.frames(10);
        assert_eq!(timeline(), expected, "recycled: {is_recycled}");
        assert_eq!(game.take_problems(), []);
    }
}

fn reserve(cx: Ctx) -> Entity {
    cx.with(|world| world.reserve_entity())
}

/// Shows that it runs, and that it ends with its owner.
async fn owned(cx: Ctx) {
    cx.frames(2).await;
    cx.despawn_owner();
    linger(cx, "owned").await;
}

#[test]
fn the_scheduler_starts_sequences_on_it() {
    assert_timeline(
        |game| drop(game.start_on(game.world.reserve_entity(), owned)),
        &["drop owned @2"],
    );
    assert_timeline(
        |Game { world, scheduler }| {
            let owner = world.reserve_entity();
            scheduler.start_in(world, owner, "slot", IfRunning::Ignore, owned).unwrap();
        },
        &["drop owned @2"],
    );
}

#[test]
fn commands_queue_sequences_and_actions_on_it() {
    let ways: [fn(&mut Game); 3] = [
        |game| drop(game.queue_on(game.world.reserve_entity(), owned)),
        |game| drop(game.queue_in(game.world.reserve_entity(), "slot", IfRunning::Ignore, owned)),
        |game| drop(game.action_queue_on(game.world.reserve_entity()).push(owned)),
    ];
    ways.into_iter().for_each(|queue| assert_timeline(queue, &["drop owned @3"]));
}

#[test]
fn a_sequence_starts_others_on_it() {
    let ways: [fn(&mut Game); 3] = [
        |game| drop(made_in_sequence(game, |cx| cx.start_on(reserve(cx), owned))),
        |game| {
            drop(made_in_sequence(game, |cx| {
                cx.start_in(reserve(cx), "a", IfRunning::Ignore, owned)
            }))
        },
        |game| {
            drop(made_in_sequence(game, |cx| cx.with(|it| cx.start_on(it.reserve_entity(), owned))))
        },
    ];
    ways.into_iter().for_each(|start| assert_timeline(start, &["drop owned @2"]));
}

#[test]
fn despawned_waits_for_its_end() {
    let watch = |game: &mut Game| {
        game.start(async |cx| {
            let entity = reserve(cx);
            cx.start(move |cx| after(cx.despawned(entity), "despawned"));
            cx.frames(3).await;
            cx.with(|world| world.despawn(entity).unwrap());
        });
    };
    assert_timeline(watch, &["despawned @3"]);
}

#[test]
fn a_time_guard_slows_it() {
    let slow = |game: &mut Game| {
        let entity = game.world.reserve_entity();
        let held = (game.scale_time_on(entity, 0.5), game.timer::<Fuse>(entity, 2.0 * FRAME));
        game.start(async move |cx| {
            let _held = held;
            note(format!("{:?}", cx.expiry::<Fuse>(entity).await));
        });
    };
    assert_timeline(slow, &["Ok(()) @4"]);
}

#[test]
fn its_timers_fall_due_and_its_lifetime_ends_it() {
    let expire = |game: &mut Game| {
        let entity = game.world.reserve_entity();
        let _fuse = game.timer::<Fuse>(entity, FRAME);
        let _lifetime = game.timer::<Lifetime>(entity, 2.0 * FRAME);
        for _ in 0..2 {
            game.frames(1);
            note(format!("{} {}", game.expired::<Fuse>().count(), game.world.contains(entity)));
        }
    };
    assert_timeline(expire, &["1 true @1", "0 false @2"]);
}

#[test]
fn it_owns_a_tween_and_is_the_target_of_one_once_it_has_the_component() {
    let tween = |game: &mut Game| {
        let coin = game.world.reserve_entity();
        let closure = game.tween(2.0 * FRAME, |_: &mut World, _| {}).start_on(coin);
        let field = game.tween_to(coin, 2.0 * FRAME, |value: &mut f32| value, 1.0).start();
        game.world.insert_one(coin, 0.0_f32).unwrap();
        game.start(async |_| {
            assert_eq!(hecs_wait::all(closure, field).await, (Ok::<_, Stopped>(()), Ok(())));
            note("tweened");
        });
    };
    assert_timeline(tween, &["tweened @2"]);
}
