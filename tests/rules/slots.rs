//! Named slots, which hold one of an entity's sequences at a time.

use hecs::{Entity, NoSuchEntity};
use hecs_wait::{
    Ctx, Handle,
    IfRunning::{self, Ignore, Replace},
    Stopped,
};

use crate::support::*;

async fn swing(cx: Ctx, label: &'static str) {
    note(format!("begin {label}"));
    let _undo = cx.defer(move |_| note(format!("end {label}")));
    cx.frames(5).await;
}

type Attack = fn(&mut Game, Entity, IfRunning, &'static str) -> Handle<()>;

/// The same start through the scheduler, its commands and a `Ctx`.
const ATTACKS: [Attack; 3] = [
    |game, hero, rule, label| {
        let body = move |cx| swing(cx, label);
        game.scheduler.start_in(&mut game.world, hero, "attack", rule, body).unwrap()
    },
    |game, hero, rule, label| {
        let handle = game.queue_in(hero, "attack", rule, move |cx| swing(cx, label));
        game.late_tick();
        handle
    },
    |game, hero, rule, label| {
        made_in_sequence(game, move |cx| {
            cx.start_in(hero, String::from("attack"), rule, move |cx| swing(cx, label))
        })
    },
];

#[test]
fn e3_replace_cleans_up_the_old_sequence_before_the_new_begins() {
    for attack in ATTACKS {
        let mut game = Game::new();
        let hero = game.entity();
        let mut old = attack(&mut game, hero, Replace, "old");
        game.frames(2);
        let new = attack(&mut game, hero, Replace, "new");
        assert_eq!(game.sequence_in(hero, "attack"), Some(new.id()));
        game.frames(9);
        assert_eq!(timeline(), ["begin old @0", "end old @2", "begin new @2", "end new @7"]);
        assert_eq!(old.try_take(), Some(Err(Stopped::Cancelled)));
        assert_eq!(game.sequence_in(hero, "attack"), None);
    }
}

#[test]
fn ignore_keeps_the_old_sequence_until_it_ends() {
    for attack in ATTACKS {
        let mut game = Game::new();
        let hero = game.entity();
        let old = attack(&mut game, hero, Ignore, "old");
        game.frames(2);
        let mut ignored = attack(&mut game, hero, Ignore, "ignored");
        assert_eq!(ignored.try_take(), Some(Err(Stopped::Cancelled)));
        assert_eq!(game.sequence_in(hero, "attack"), Some(old.id()));
        game.frames(3);
        attack(&mut game, hero, Ignore, "next");
        assert_eq!(timeline(), ["begin old @0", "end old @5", "begin next @5"]);
    }
}

#[test]
fn a_slot_is_free_as_soon_as_its_sequence_is_cancelled_or_its_owner_is_gone() {
    let endings: [fn(&mut Game, Entity); 2] =
        [|game, hero| game.cancel_on(hero), |game, hero| game.world.spawn_at(hero, ())];
    for (attack, end) in ATTACKS.into_iter().flat_map(|attack| endings.map(|end| (attack, end))) {
        let mut game = Game::new();
        let hero = game.entity();
        attack(&mut game, hero, Ignore, "old");
        end(&mut game, hero);
        assert_eq!(game.sequence_in(hero, "attack"), None);
        attack(&mut game, hero, Ignore, "new");
        assert_eq!(notes(), ["begin old", "end old", "begin new"]);
    }
}

#[test]
fn slots_are_separate_for_each_name_and_entity() {
    let mut game = Game::new();
    let (hero, rival) = (game.entity(), game.entity());
    for (owner, slot) in [(hero, "attack"), (hero, "move"), (rival, "attack")] {
        game.queue_in(owner, slot, Replace, |cx| cx.seconds(HOUR));
    }
    game.frames(1);
    assert_eq!((game.counts(), game.sequence_in(rival, "move")), ((3, 3), None));
}

#[test]
fn a_queued_sequence_already_holds_its_slot() {
    let mut game = Game::new();
    let hero = game.entity();
    for (rule, label) in [(Ignore, "replaced"), (Replace, "kept"), (Ignore, "ignored")] {
        game.queue_in(hero, "attack", rule, move |cx| swing(cx, label));
    }
    game.frames(1);
    assert_eq!(notes(), ["begin kept"]);
}

#[test]
fn a_sequence_can_hand_its_own_slot_to_the_next_state() {
    let mut game = Game::new();
    let hero = game.entity();
    game.queue_in(hero, "state", Replace, async move |cx| {
        cx.start_in(hero, "state", Replace, |cx| swing(cx, "chase"));
        swing(cx, "idle").await;
    });
    game.frames(1);
    assert_eq!(notes(), ["begin idle", "end idle", "begin chase"]);
    assert!(game.sequence_in(hero, "state").is_some());
}

#[test]
fn a_missing_entity_has_no_slots() {
    let mut game = Game::new();
    let gone = game.entity();
    game.despawn(gone);
    let started = game.scheduler.start_in(&mut game.world, gone, "attack", Replace, async |_| {});
    assert_eq!(started.err(), Some(NoSuchEntity));
    game.queue_in(gone, "attack", Replace, |cx| swing(cx, "ghost"));
    game.frames(1);
    assert_eq!((notes().len(), game.sequence_in(gone, "attack")), (0, None));
}
