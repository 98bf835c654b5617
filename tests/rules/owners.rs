//! A sequence ends with its entity, however that goes.

use hecs::{CommandBuffer, Entity, World};
use hecs_wait::{Scheduler, Signal, Stopped};

use crate::support::*;

/// Every way to drop an entity's components. Most leave its handle, or its index, in use again.
const REMOVALS: [fn(&mut World, Entity); 6] = [
    |world, entity| {
        world.despawn(entity).unwrap();
        assert_eq!(world.spawn(()).id(), entity.id());
    },
    |world, entity| {
        world.clear();
        assert_eq!(world.spawn(()), entity);
    },
    |world, entity| world.spawn_at(entity, ()),
    |world, entity| {
        let mut buffer = CommandBuffer::new();
        buffer.despawn(entity);
        buffer.run_on(world);
    },
    |world, entity| drop(world.take(entity).unwrap()),
    |world, entity| {
        *world = World::new();
        assert_eq!(world.spawn(()), entity);
    },
];

#[test]
fn e1_a_sequence_never_resumes_once_its_owner_is_gone() {
    for remove in REMOVALS {
        let mut game = Game::new();
        let owner = game.entity();
        let mut handle = game.start_on(owner, async |cx| {
            let _witness = NoteOnDrop("sequence");
            after(cx.seconds(1.0), "resumed").await;
        });
        game.frames(30);
        remove(&mut game.world, owner);
        assert_eq!(handle.try_take(), Some(Err(Stopped::Cancelled)));
        game.frames(60);
        assert_eq!(timeline(), ["drop sequence @31"]);
        assert_eq!(game.counts(), (0, 0));
    }
}

#[test]
fn e1_that_holds_even_if_it_was_due_in_the_same_tick() {
    for remove in REMOVALS {
        let mut game = Game::new();
        let owner = game.entity();
        game.start(async move |cx| {
            cx.seconds(ms(5)).await;
            cx.with(|world| remove(world, owner));
        });
        game.start_on(owner, |cx| after(cx.seconds(ms(5)), "timed"));
        game.start_on(owner, |cx| after(cx.next_frame(), "frame"));
        game.frames(1);
        assert_eq!((notes().len(), game.counts()), (0, (0, 0)));
    }
}

#[test]
fn e1_the_next_holder_of_a_handle_keeps_its_own_sequences() {
    for remove in REMOVALS {
        let mut game = Game::new();
        let owner = game.entity();
        game.start_on(owner, |cx| linger(cx, "old"));
        remove(&mut game.world, owner);
        let heir = game.world.iter().next().map(|it| it.entity()).unwrap_or_else(|| game.entity());
        game.queue_on(heir, |cx| after(cx.frames(2), "queued"));
        game.start_on(heir, |cx| after(cx.frames(2), "started"));
        game.frames(3);
        assert_eq!(timeline(), ["drop old @0", "started @2", "queued @3"]);
    }
}

#[test]
fn e1_a_queued_sequence_does_not_pass_to_the_next_holder_of_a_known_owner() {
    for remove in REMOVALS {
        let mut game = Game::new();
        let owner = game.entity();
        game.start_on(owner, async |_| {});
        game.queue_on(owner, async |_| note("ran"));
        remove(&mut game.world, owner);
        game.frames(1);
        assert_eq!((notes().len(), game.counts()), (0, (0, 0)));
    }
}

#[test]
fn e1_whatever_they_waited_for_all_are_dropped_by_the_next_tick() {
    let mut game = Game::new();
    let silent = Signal::<()>::new();
    for number in 0..1000 {
        let heard = silent.wait();
        game.scheduler.spawn(&mut game.world, (), async move |cx| {
            let _witness = NoteOnDrop("one");
            match number % 4 {
                0 => cx.seconds(HOUR).await,
                1 => heard.await.unwrap(),
                2 => cx.physics_frames(1).await,
                _ => std::future::pending().await,
            }
        });
    }
    assert_eq!(game.counts(), (1000, 250));
    game.set_paused(true);
    let owners: Vec<_> = game.world.iter().map(|it| it.entity()).collect();
    owners.into_iter().for_each(|owner| game.despawn(owner));
    game.frames(1);
    assert_eq!(notes(), ["drop one"; 1000]);
    assert_eq!((game.counts(), game.stats().resumed), ((0, 0), 0));
}

#[test]
fn e1_a_sequence_that_despawns_its_owner_runs_on_to_its_next_wait() {
    let mut game = Game::new();
    let [returns, waits] = [(); 2].map(|()| game.entity());
    let mut returned = game.start_on(returns, async move |cx| {
        cx.with(|world| world.despawn(returns)).unwrap();
        cx.owner()
    });
    let mut waited = game.start_on(waits, async move |cx| {
        cx.with(|world| world.despawn(waits)).unwrap();
        note("runs on");
        after(cx.next_frame(), "resumed").await;
    });
    game.frames(2);
    assert_eq!(notes(), ["runs on"]);
    assert_eq!(returned.try_take(), Some(Ok(None)));
    assert_eq!(waited.try_take(), Some(Err(Stopped::Cancelled)));
}

#[test]
fn e1_changing_an_owners_components_ends_nothing() {
    let mut game = Game::new();
    let owner = game.world.spawn((1_u32,));
    game.start_on(owner, |cx| after(cx.frames(2), "first"));
    game.world.insert_one(owner, "name").unwrap();
    game.world.exchange_one::<u32, bool>(owner, true).unwrap();
    game.start_on(owner, |cx| after(cx.frames(2), "second"));
    game.frames(2);
    assert_eq!(notes(), ["first", "second"]);
}

#[test]
fn e1_only_the_first_sequence_changes_an_entitys_archetype() {
    let mut game = Game::new();
    let owner = game.entity();
    let components = [(); 3].map(|()| {
        game.start_on(owner, |cx| cx.next_frame());
        game.frames(2);
        game.world.entity(owner).unwrap().len()
    });
    assert_eq!(components, [1; 3]);
}

#[test]
fn e1_an_entity_moved_to_another_world_is_noticed_at_its_next_resume() {
    let (mut game, mut elsewhere) = (Game::new(), World::new());
    let owner = game.entity();
    game.start_on(owner, |cx| after(cx.frames(3), "resumed"));
    game.start_on(owner, |cx| linger(cx, "sibling"));
    elsewhere.spawn(game.world.take(owner).unwrap());
    game.frames(4);
    assert_eq!(timeline(), ["drop sibling @3"]);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e1_the_end_of_a_moved_entity_spares_the_next_with_its_index() {
    let (mut game, mut elsewhere) = (Game::new(), World::new());
    let moved = game.entity();
    game.start_on(moved, |cx| linger(cx, "moved"));
    elsewhere.spawn(game.world.take(moved).unwrap());
    let heir = game.entity();
    game.start_on(heir, |cx| after(cx.frames(2), "heir"));
    drop(elsewhere);
    game.frames(2);
    assert_eq!(timeline(), ["drop moved @0", "heir @2"]);
}

#[test]
fn e1_an_entity_that_is_moved_back_can_own_sequences_again() {
    let (mut game, mut elsewhere) = (Game::new(), World::new());
    let before = game.entity();
    game.start_on(before, |cx| linger(cx, "before"));
    let away = elsewhere.spawn(game.world.take(before).unwrap());
    let back = game.world.spawn(elsewhere.take(away).unwrap());
    game.start_on(back, |cx| linger(cx, "back"));
    game.frames(2);
    game.despawn(back);
    game.frames(1);
    assert_eq!(timeline(), ["drop before @0", "drop back @3"]);
}

#[test]
fn e2_a_director_learns_that_its_actor_is_gone() {
    let mut game = Game::new();
    let walker = game.entity();
    game.start(async move |cx| {
        let walk = cx.start_on(walker, |cx| cx.seconds(3.0));
        note(format!("{:?}", walk.await));
    });
    game.frames(60);
    game.despawn(walker);
    game.frames(1);
    assert_eq!(timeline(), ["Err(Cancelled) @61"]);
}

#[test]
fn e1_two_schedulers_share_a_world_but_nothing_else() {
    let (mut game, mut menu) = (Game::new(), Scheduler::new());
    let owner = game.entity();
    let in_game = game.start_on(owner, |cx| linger(cx, "game"));
    let in_menu = menu.start_on(&mut game.world, owner, |cx| linger(cx, "menu")).unwrap();
    menu.start_on(&mut game.world, owner, |cx| after(cx.seconds(0.1), "menu's time")).unwrap();
    assert_ne!(in_game.id(), in_menu.id());
    menu.cancel(in_game.id());
    assert_eq!((menu.is_running(in_game.id()), game.is_running(in_game.id())), (false, true));
    game.frames(10);
    assert_eq!(notes(), NOTHING);
    game.set_paused(true);
    menu.tick(&mut game.world, 0.1);
    assert_eq!(notes(), ["menu's time"]);

    game.despawn(owner);
    menu.tick(&mut game.world, FRAME);
    assert_eq!(notes(), ["drop menu"]);
    game.frames(1);
    assert_eq!(notes(), ["drop game"]);
}

#[test]
fn e1_an_owner_outlives_one_scheduler_and_serves_the_next() {
    let mut game = Game::new();
    let owner = game.entity();
    game.start_on(owner, |cx| linger(cx, "first"));
    game.scheduler = Scheduler::new();
    game.start_on(owner, |cx| linger(cx, "second"));
    game.frames(1);
    game.despawn(owner);
    game.frames(1);
    assert_eq!(timeline(), ["drop first @0", "drop second @2"]);
}

#[test]
fn f1_one_schedulers_sequence_can_await_anothers() {
    let (mut game, mut menu) = (Game::new(), Scheduler::new());
    let choice = menu.start(&mut game.world, async |cx| {
        cx.next_frame().await;
        7
    });
    let mut answer = game.start(|_| choice);
    menu.tick(&mut game.world, FRAME);
    assert_eq!(answer.try_take(), None);
    game.frames(1);
    assert_eq!(answer.try_take(), Some(Ok(Ok(7))));
}

#[test]
fn e1_despawn_owner_ends_the_entity_and_then_the_sequence_at_its_next_wait() {
    let mut game = Game::new();
    let (owner, bystander) = (game.entity(), game.entity());
    let body = async |cx: hecs_wait::Ctx| {
        cx.despawn_owner();
        cx.despawn_owner();
        note("ran on");
        after(cx.next_frame(), "resumed").await;
    };
    game.start_on(owner, body);
    game.start(body);
    game.frames(1);
    assert_eq!(notes(), ["ran on", "ran on", "resumed"]);
    assert_eq!([owner, bystander].map(|entity| game.world.contains(entity)), [false, true]);
}

#[test]
fn e5_despawn_owner_inside_a_closure_acts_when_the_closure_returns() {
    let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    scheduler.spawn(&mut world, (0_u32,), async |cx| {
        cx.with_owner(|_: &u32| {
            cx.despawn_owner();
            assert!(cx.owner().is_some());
        });
        assert_eq!((cx.owner(), cx.with(|world| world.len())), (None, 0));
    });
    scheduler.spawn(&mut world, (), |cx| {
        cx.tween(9.0, move |_, at| {
            if at > 0.5 {
                cx.despawn_owner()
            }
        })
        .into_future()
    });
    scheduler.tick(&mut world, 4.0);
    assert_eq!(world.len(), 1);
    scheduler.tick(&mut world, 1.0);
    assert_eq!((world.len(), scheduler.stats().sequences), (0, 0));
}
