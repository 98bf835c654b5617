//! Clean-up that runs however a sequence ends.

use hecs::{Entity, World};
use hecs_wait::{Ctx, Stopped};

use crate::support::*;

struct Stunned;

async fn stun(cx: Ctx, victim: Entity) {
    cx.with(|world| world.insert_one(victim, Stunned)).unwrap();
    let _cure = cx.defer(move |world| drop(world.remove_one::<Stunned>(victim)));
    cx.seconds(1.0).await;
}

#[test]
fn a_defer_runs_at_the_end_of_its_scope_newest_first_unless_dismissed() {
    let mut game = Game::new();
    game.start(async |cx| {
        {
            let _first = cx.defer(|_| note("first"));
            let _second = cx.defer(|_| note("second"));
            let witness = NoteOnDrop("dismissed");
            cx.defer(move |_| note(format!("ran {}", { witness }.0))).dismiss();
            cx.next_frame().await;
        }
        note("after the scope");
    });
    game.frames(1);
    assert_eq!(timeline(), ["drop dismissed @0", "second @1", "first @1", "after the scope @1"]);
}

#[test]
fn e3_refreshing_a_stun_does_not_remove_it() {
    let mut game = Game::new();
    let victim = game.entity();
    let first = game.start(move |cx| stun(cx, victim));
    game.frames(30);
    first.cancel();
    let second = game.start(move |cx| stun(cx, victim));
    game.frames(30);
    assert!(game.world.satisfies::<&Stunned>(victim));
    game.start(async move |cx| {
        second.cancel();
        cx.start(move |cx| stun(cx, victim));
    });
    game.frames(59);
    assert!(game.world.satisfies::<&Stunned>(victim));
    game.frames(1);
    assert!(!game.world.satisfies::<&Stunned>(victim));
}

#[test]
fn e3_a_sequence_counts_as_running_while_it_is_dropped() {
    type Ending = fn(&mut Game, Entity, &mut World);
    let cancel: Ending = |game, owner, _| game.cancel_on(owner);
    let despawn: Ending = |game, owner, _| game.despawn(owner);
    let move_out: Ending = |game, owner, elsewhere| {
        game.cancel_on(owner);
        elsewhere.spawn(game.world.take(owner).unwrap());
    };
    for (end, seen) in [(cancel, "Some(0v1) 1"), (despawn, "None 0"), (move_out, "None 0")] {
        let (mut game, mut elsewhere) = (Game::new(), World::new());
        let owner = game.entity();
        game.start_on(owner, async |cx| {
            let id = cx.id();
            let _defer = cx.defer(move |world| note(format!("{:?} {}", cx.owner(), world.len())));
            let _destructor = OnDrop(move || {
                assert_eq!(cx.id(), id);
                note(format!("{:?} {}", cx.owner(), cx.with(|world| world.len())));
            });
            cx.seconds(HOUR).await;
        });
        end(&mut game, owner, &mut elsewhere);
        game.frames(1);
        assert_eq!(notes(), [seen; 2]);
    }
}

#[test]
fn e3_a_defer_dropped_inside_with_runs_when_the_closure_returns() {
    let mut game = Game::new();
    game.start(async |cx| {
        let defers = [cx.defer(|_| note("first")), cx.defer(|_| note("second"))];
        cx.with(|_| {
            drop(defers);
            note("closure ends");
        });
        note("after with");
    });
    assert_eq!(notes(), ["closure ends", "first", "second", "after with"]);
}

#[test]
fn e3_a_defer_dropped_outside_any_sequence_runs_before_the_next_one() {
    let runs: [fn(&mut Game); 2] = [
        |game| drop(game.start(async |_| note("next"))),
        |game| {
            game.queue(async |_| note("next"));
            game.frames(1);
        },
    ];
    for run in runs {
        let mut game = Game::new();
        drop(made_in_sequence(&mut game, |cx| cx.defer(move |_| note(format!("{:?}", cx.id())))));
        assert_eq!(notes(), NOTHING);
        run(&mut game);
        assert_eq!(notes(), ["None", "next"]);
    }
}

#[test]
fn e3_a_defer_dropped_under_another_scheduler_waits_for_its_own() {
    let (mut game, mut other) = (Game::new(), Game::new());
    let defer = made_in_sequence(&mut game, |cx| cx.defer(|_| note("deferred")));
    other.start(async |_| drop(defer));
    other.frames(1);
    assert_eq!(notes(), NOTHING);
    game.frames(1);
    assert_eq!(notes(), ["deferred"]);
}

#[test]
fn e3_dropping_the_scheduler_discards_defers_and_starts() {
    let mut game = Game::new();
    game.start(async |cx| {
        let _defer = cx.defer(|_| note("deferred"));
        let _destructor = OnDrop(move || {
            assert_eq!(cx.try_with(|_| ()), None);
            assert_eq!(cx.start(async |_| note("ran")).try_take(), Some(Err(Stopped::Cancelled)));
            assert_eq!(cx.spawn((), async |_| note("ran")), Entity::DANGLING);
            note("destructor");
        });
        cx.seconds(HOUR).await;
    });
    drop(made_in_sequence(&mut game, |cx| cx.defer(|_| note("deferred earlier"))));
    drop(game);
    assert_eq!(notes(), ["destructor"]);
}

#[test]
fn e4_of_two_defers_that_panic_between_sequences_the_first_is_raised() {
    let mut game = Game::new();
    let defers = made_in_sequence(&mut game, |cx| {
        ["first", "second"].map(|name| cx.defer(move |_| panic!("{name}")))
    });
    drop(defers);
    assert_eq!(panic_message(|| game.frames(1)), "first");
}
