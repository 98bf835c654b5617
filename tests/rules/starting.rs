//! The ways to start a sequence, and what it can reach.

use hecs::{Entity, NoSuchEntity, World};
use hecs_wait::{Clock, Commands, GameState, Scheduler, Signal, Stopped};

use crate::support::*;

#[test]
fn o3_start_runs_the_body_and_what_it_causes_to_their_first_waits() {
    let mut game = Game::new();
    let (inside, outside) = (Signal::new(), Signal::new());
    for (heard, label) in [(inside.wait(), "woken by it"), (outside.wait(), "woken earlier")] {
        game.start(move |_| after(heard, label));
    }
    outside.emit(());
    game.queue(async |_| note("queued earlier"));
    game.start(async move |cx| {
        cx.start(async |_| note("child"));
        inside.emit(());
        note("body");
        after(cx.next_frame(), "resumed").await;
    });
    assert_eq!(notes(), ["body", "child", "woken by it"]);
    game.frames(1);
    assert_eq!(notes(), ["woken earlier", "queued earlier", "resumed"]);
}

#[test]
fn o3_no_sequence_runs_inside_another() {
    let mut game = Game::new();
    let signal = Signal::new();
    let heard = signal.wait();
    game.start(|_| after(heard, "woken"));
    let victim = game.start(|cx| linger(cx, "victim"));
    game.start(async move |cx| {
        // Not an async closure, so that calling it early would show.
        cx.start(|_| {
            note("child");
            async {}
        });
        signal.emit(());
        victim.cancel();
        note("starter suspends");
        cx.next_frame().await;
    });
    assert_eq!(notes(), ["starter suspends", "drop victim", "child", "woken"]);
}

#[test]
fn o3_starting_on_a_missing_entity_drops_the_body_unrun() {
    let mut game = Game::new();
    let (gone, witness) = (game.entity(), NoteOnDrop("body"));
    game.despawn(gone);
    let started = game.scheduler.start_on(&mut game.world, gone, async move |_| {
        let _captured = witness;
        note("ran");
    });
    assert_eq!(started.err(), Some(NoSuchEntity));
    assert_eq!(game.counts(), (0, 0));
    assert_eq!(notes(), ["drop body"]);
}

#[test]
fn o3_a_sequence_whose_owner_goes_before_its_first_run_never_runs() {
    let mut game = Game::new();
    let [early, late, queued] = [(); 3].map(|()| game.entity());
    game.despawn(early);
    let mut results = game.start(async move |cx| {
        let handles = [early, late].map(|owner| cx.start_on(owner, async |_| note("ran")));
        cx.with(|world| world.despawn(late)).unwrap();
        hecs_wait::all_list(handles).await
    });
    let mut never = game.queue_on(queued, async |_| note("ran"));
    game.despawn(queued);
    game.frames(1);
    assert_eq!(results.try_take(), Some(Ok(vec![Err(Stopped::Cancelled); 2])));
    assert_eq!(never.try_take(), Some(Err(Stopped::Cancelled)));
    assert_eq!(notes(), NOTHING);
}

#[test]
fn o4_a_child_outlives_its_starter_but_not_the_owner() {
    let mut game = Game::new();
    let (owner, other) = (game.entity(), game.entity());
    let starter = game.start_on(owner, async move |cx| {
        cx.start(|cx| linger(cx, "child"));
        cx.start_on(other, |cx| linger(cx, "on another"));
        cx.start_detached(|cx| linger(cx, "detached"));
        cx.commands().queue(|cx| linger(cx, "queued"));
        linger(cx, "starter").await;
    });
    starter.cancel();
    game.frames(1);
    game.despawn(owner);
    game.frames(1);
    game.despawn(other);
    game.frames(1);
    assert_eq!(timeline(), ["drop starter @1", "drop child @2", "drop on another @3"]);
    assert_eq!(game.counts(), (2, 2));
}

#[test]
fn o4_the_child_of_a_sequence_whose_owner_is_gone_never_runs() {
    let mut game = Game::new();
    let owner = game.entity();
    game.start_on(owner, async move |cx| {
        cx.with(|world| world.despawn(owner)).unwrap();
        assert_eq!(cx.start(async |_| note("child")).try_take(), Some(Err(Stopped::Cancelled)));
        cx.start_detached(async |_| note("detached"));
    });
    assert_eq!(notes(), ["detached"]);
}

#[test]
fn o4_every_body_begins_on_the_owners_clock() {
    let mut game = Game::new();
    let mut clock = game.start(|cx| cx.on(Clock::Real).start(async |cx| cx.clock()));
    assert_eq!(clock.try_take(), Some(Ok(Ok(Clock::Owner))));
}

#[test]
fn spawn_makes_an_entity_that_owns_the_sequence() {
    let mut game = Game::new();
    let parent = game.scheduler.spawn(&mut game.world, (1_u32,), async |cx| {
        let child = cx.spawn((2_u32,), async |cx| {
            note(format!("{:?} has {}", cx.owner(), cx.with_owner(|number: &u32| *number)));
            linger(cx, "child").await;
        });
        note(format!("{:?} spawned {child:?}", cx.owner()));
        linger(cx, "parent").await;
    });
    assert_eq!(notes(), ["Some(0v1) spawned 1v1", "Some(1v1) has 2"]);
    game.despawn(parent);
    game.frames(1);
    assert_eq!(notes(), ["drop parent"]);
}

#[test]
fn spawn_drops_an_early_result_after_running_what_the_body_started() {
    let mut game = Game::new();
    game.scheduler.spawn(&mut game.world, (), async |cx| {
        cx.start(async |_| note("child"));
        NoteOnDrop("result")
    });
    assert_eq!(notes(), ["child", "drop result"]);
}

#[test]
fn with_owner_reads_and_writes_the_owners_components() {
    let mut game = Game::new();
    let owner = game.world.spawn((1_u32, 10_u8));
    game.start_on(owner, async |cx| {
        cx.with_owner(|(total, bonus): (&mut u32, &u8)| *total += u32::from(*bonus));
        assert_eq!(cx.try_with_owner(|total: &u32| *total), Some(11));
        assert_eq!(cx.try_with_owner(|absent: &bool| *absent), None);
    });
    game.start(async |cx| assert_eq!(cx.try_with_owner(|total: &u32| *total), None));
    assert_eq!(*game.world.get::<&u32>(owner).unwrap(), 11);
}

#[test]
fn commands_kept_in_the_game_state_work_inside_a_query() {
    struct Arena {
        world: World,
        commands: Commands<Self>,
        score: u32,
    }
    impl GameState for Arena {
        fn world(&mut self) -> &mut World {
            &mut self.world
        }
    }
    let mut scheduler = Scheduler::default();
    let mut arena = Arena { world: World::new(), commands: scheduler.commands(), score: 0 };
    arena.world.spawn_batch([(3_u32,), (4,)]).for_each(drop);
    for (coin, &value) in arena.world.query_mut::<(Entity, &u32)>() {
        arena.commands.clone().queue_on(coin, async move |cx| cx.with(|it| it.score += value));
    }
    assert_eq!(arena.score, 0);
    scheduler.tick(&mut arena, FRAME);
    assert_eq!(arena.score, 7);
}

#[test]
fn e5_a_ctx_acts_for_whichever_sequence_is_running() {
    let mut game = Game::new();
    let owner = game.entity();
    let borrowed = made_in_sequence(&mut game, |cx| cx);
    let mut handle = game.start_on(owner, async move |_| {
        borrowed.next_frame().await;
        (borrowed.owner(), borrowed.id())
    });
    game.frames(1);
    assert_eq!(handle.try_take(), Some(Ok((Some(owner), Some(handle.id())))));
}

#[test]
fn e5_a_ctx_works_inside_with() {
    let mut game = Game::new();
    let owner = game.entity();
    game.start_on(owner, async move |cx| {
        let wait = cx.with(|world| {
            assert_eq!((cx.owner(), cx.dt(), cx.try_with(|_| ())), (Some(owner), 0.0, None));
            cx.start(async |_| note("child"));
            cx.start_on(world.spawn(()), async |_| note("on a new entity"));
            cx.seconds(0.1)
        });
        assert_eq!(cx.try_with(|world| world.len()), Some(2));
        after(wait, "wait").await;
    });
    game.frames(6);
    assert_eq!(timeline(), ["child @0", "on a new entity @0", "wait @6"]);
}
