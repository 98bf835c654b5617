//! D5: a saved sequence is found by its name and version.

use hecs_wait::LoadError;

use crate::support::{Ctx, Game, assert_mentions, say};

async fn first(cx: Ctx, name: String) {
    let count = cx.with(|_| 3_u32);
    cx.seconds(1.0).await;
    say(cx, format!("first {name} {count}"));
}

async fn second(cx: Ctx, name: String) {
    cx.frames(2).await;
    say(cx, format!("second {name}"));
}

fn old_save() -> String {
    Game::running(first, "old".into()).save()
}

#[test]
fn d5_a_body_that_is_not_registered_is_refused_by_name() {
    for registered in [None, Some(("body", 2)), Some(("other", 1))] {
        let mut game = Game::default();
        registered.inspect(|&(name, version)| game.durable().register(name, version, first));
        let error = game.load(&old_save()).unwrap_err();
        assert!(matches!(error, LoadError::Sequence(_)));
        assert_mentions(error, &["\"body\", version 1", "not registered", "before loading"]);
    }
}

#[test]
fn d5_an_old_body_can_stay_registered_for_old_saves() {
    let mut game = Game::with(first);
    game.durable().register("body", 2, second);
    game.load(&old_save()).unwrap();
    game.durable().queue(second, "new".into());
    game.load(&game.save()).unwrap();
    (0..3).for_each(|_| game.tick(0.4));
    assert_eq!(game.log(), ["first old 3", "second new"]);
}

#[test]
fn d5_a_changed_body_that_keeps_its_version_is_refused() {
    assert_mentions(
        Game::with(second).load(&old_save()).unwrap_err(),
        &["\"body\"", "new version"],
    );
    let other_argument = async |cx: Ctx, _: bool| first(cx, String::new()).await;
    assert_mentions(Game::with(other_argument).load(&old_save()).unwrap_err(), &["not a `bool`"]);
}

#[test]
fn d5_a_patch_may_change_effects_and_spans() {
    async fn patched(cx: Ctx, name: String) {
        say(cx, "a new effect, which has been missed");
        let count = cx.with(|_| 4_u32);
        let _defer = cx.defer(|state| state.log.push("a new defer".into()));
        cx.seconds(5.0).await;
        say(cx, format!("patched {name} {count}"));
    }
    let mut game = Game::with(patched);
    game.load(&old_save()).unwrap();
    let checkpoint = game.checkpoint();
    game.tick(1.0);
    game.restore(&checkpoint);
    game.log();
    game.tick(1.0);
    assert_eq!(game.log(), ["patched old 3", "a new defer"]);
}

#[test]
fn d5_registering_again_does_nothing_and_new_sequences_get_the_highest_version() {
    let game = Game::with(first);
    for version in [3, 1, 2, 3] {
        game.durable().register("body", version, first);
    }
    game.durable().queue(first, String::new());
    assert_mentions(Game::with(first).load(&game.save()).unwrap_err(), &["version 3"]);
}
