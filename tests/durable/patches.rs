//! D5: what a patch may do to recorded data, and how it retires a body.

use hecs::Entity;
use hecs_wait::{
    IfRunning, LoadError,
    durable::{Data, Event},
};
use serde::{Deserialize, Serialize};

use crate::support::{Ctx, Game, assert_mentions, panic_of, say};

mod old {
    use super::*;

    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub enum Spell {
        Burn { damage: u8, seconds: f32 },
        Heal,
    }

    pub const BURN: Spell = Spell::Burn { damage: 200, seconds: 1.5 };
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Spell {
    #[serde(skip)]
    #[expect(dead_code)]
    Cheat,
    Freeze,
    Burn {
        seconds: f64,
        #[serde(default)]
        spreads: bool,
        damage: i32,
    },
}

const BURN: &str = "Burn { seconds: 1.5, spreads: false, damage: 200 }";

async fn echo<T: Data>(_: Ctx, value: T) -> T {
    value
}

/// Keeps a `T` in each place where a sequence can.
async fn keep<T: Data + Clone + std::fmt::Debug + Sync>(cx: Ctx, (me, argument): (Entity, T)) {
    let (event, read) = (Event::<T>::new("cast"), cx.with(|_| argument.clone()));
    let (unread, child) = (cx.listen(me, event), cx.start(echo::<T>, read.clone()));
    cx.emit(me, event, read.clone());
    let state = cx.repeat_until(read.clone(), async |cx, state| {
        cx.seconds(1.0).await;
        std::ops::ControlFlow::Break(state.clone())
    });
    for value in [state.await, argument, read, unread.next().await.unwrap(), child.await.unwrap()] {
        say(cx, format!("{value:?}"));
    }
}

fn game_of<T: Data + Clone + std::fmt::Debug + Sync>() -> (Game, Entity) {
    let mut game = Game::with(keep::<T>);
    game.durable().register("echo", 1, echo::<T>);
    let entity = game.spawn();
    (game, entity)
}

fn save_with<T: Data + Clone + std::fmt::Debug + Sync>(value: T) -> String {
    let (mut game, entity) = game_of::<T>();
    game.durable().queue(keep::<T>, (entity, value));
    game.tick(0.5);
    game.save()
}

#[track_caller]
fn assert_loads_as<T: Data + Clone + std::fmt::Debug + Sync>(save: &str, expected: &str) {
    let (mut game, _) = game_of::<T>();
    game.load(save).unwrap();
    game.tick(0.5);
    assert_eq!(game.log(), [expected; 5]);
}

#[test]
fn d5_fields_and_variants_are_found_by_name_and_numbers_may_widen() {
    assert_loads_as::<Spell>(&save_with(old::BURN), BURN);
    assert_loads_as::<Spell>(&save_with(Spell::Freeze), "Freeze");
    assert_loads_as::<Option<i64>>(&save_with(7_u8), "Some(7)");
}

#[test]
fn d2_a_none_inside_a_some_is_kept() {
    assert_loads_as::<Option<Option<()>>>(&save_with(Some(None::<()>)), "Some(None)");
    assert_loads_as::<Option<()>>(&save_with(Some(())), "Some(())");
}

#[test]
fn d5_what_no_longer_fits_is_refused_with_its_body_and_type() {
    let error = game_of::<Spell>().0.load(&save_with(old::Spell::Heal)).unwrap_err();
    assert_mentions(error, &["\"body\", version 1", "patches::Spell", "unknown variant `Heal`"]);
    assert_mentions(game_of::<u8>().0.load(&save_with(256)).unwrap_err(), &["u8", "`256`"]);
}

#[test]
fn d5_an_unread_event_or_result_that_no_longer_fits_fails_the_load_itself() {
    async fn body<E: Data, R: Data + Default>(cx: Ctx, me: Entity) {
        let _held = (cx.listen(me, Event::<E>::new("event")), cx.start(echo::<R>, R::default()));
        cx.seconds(1.0).await;
    }

    let mut saved = Game::with(body::<u8, u8>);
    saved.durable().register("echo", 1, echo::<u8>);
    let entity = saved.spawn();
    saved.durable().queue(body::<u8, u8>, entity);
    saved.tick(0.5);
    saved.durable().emit(entity, Event::new("event"), 1_u8);
    for mut game in [Game::with(body::<String, u8>), Game::with(body::<u8, String>)] {
        assert_mentions(game.load(&saved.save()).unwrap_err(), &["\"body\"", "String"]);
    }
}

/// What the last release wrote for `save_with(old::BURN)`.
const VERSION_2: &str = include_str!("version_2_spell.json");

#[test]
fn d5_a_save_in_version_2_survives_a_patch_once_it_has_been_saved_again() {
    let (mut game, _) = game_of::<old::Spell>();
    game.load(VERSION_2).unwrap();
    assert_eq!(game.save(), save_with(old::BURN));
    assert_loads_as::<Spell>(&game.save(), BURN);
}

async fn door_v1(cx: Ctx, (door, seconds): (Entity, u8)) -> u32 {
    let _defer = cx.defer(|state| state.log.push("old defer".into()));
    let _held = (cx.scale_time(0.5), cx.listen(door, Event::<()>::new("knock")));
    let _child = cx.start(creak, ()).cancel_on_drop();
    let _ = hecs_wait::all(cx.despawned(door), cx.tween(seconds as f32, |_, _| {})).await;
    1
}

async fn door(cx: Ctx, seconds: f32) -> u32 {
    say(cx, format!("door on {:?} for {seconds}", cx.owner()));
    cx.seconds(seconds).await;
    2
}

async fn creak(cx: Ctx, (): ()) {
    cx.seconds_realtime(2.0).await;
    say(cx, "creak");
}

fn game_with_open_door() -> (Game, Entity) {
    let open = async |cx: Ctx, it: Entity| {
        _ = cx.start_in(it, "open", IfRunning::Replace, door_v1, (it, 3)).await
    };
    let mut game = Game::with(open);
    game.durable().register("door", 1, door_v1);
    game.durable().register("creak", 1, creak);
    let entity = game.spawn();
    game.durable().queue(open, entity);
    game.tick(1.0);
    (game, entity)
}

fn patched_game() -> Game {
    let mut game = Game::with(async |cx: Ctx, it: Entity| {
        say(cx, format!("{:?}", cx.start_in(it, "open", IfRunning::Replace, door, 3.0).await));
    });
    game.durable().register("creak", 1, creak);
    game.durable().register("door", 2, door);
    game.durable().register_upgrade("door", 1, door, |(_, seconds): (Entity, u8)| seconds.into());
    game.spawn();
    game
}

#[test]
fn d5_an_upgrade_takes_the_place_of_the_old_sequence() {
    let ((saved, entity), mut game) = (game_with_open_door(), patched_game());
    game.load(&saved.save()).unwrap();
    assert!(game.scheduler.sequence_in(entity, "open").is_some());
    // The upgraded sequence can be saved before it has run, and has no waits left over.
    game.load(&game.save()).unwrap();
    game.checkpoint();

    game.tick(2.9);
    assert_eq!(game.log(), ["door on Some(0v1) for 3", "creak"]);
    game.tick(0.1);
    assert_eq!(game.log(), ["Ok(2)"]);
    assert_eq!((game.scheduler.stats().sequences, game.scheduler.stats().waits), (0, 0));
}

#[test]
fn d5_an_upgraded_sequence_stays_suspended_or_cancelled() {
    let ((saved, entity), mut game) = (game_with_open_door(), patched_game());
    let id = saved.scheduler.sequence_in(entity, "open").unwrap();
    saved.scheduler.suspend(id);
    game.load(&saved.save()).unwrap();
    game.tick(0.1);
    assert!(game.log().is_empty());
    game.scheduler.resume_on(entity);
    game.tick(0.1);
    assert_eq!(game.log(), ["door on Some(0v1) for 3"]);

    saved.scheduler.cancel(id);
    game.load(&saved.save()).unwrap();
    game.tick(0.1);
    assert_eq!(game.log(), ["Err(Cancelled)"]);
}

#[test]
fn d5_an_upgrade_reads_an_argument_from_version_2() {
    let body = async |cx: Ctx, spell: String| say(cx, spell);
    let mut game = Game::default();
    game.durable().register("new", 1, body);
    let convert = |(_, spell): (Entity, old::Spell)| format!("{spell:?}");
    game.durable().register_upgrade("body", 1, body, convert);
    game.load(VERSION_2).unwrap();
    game.tick(0.1);
    assert_eq!(game.log(), [format!("{:?}", old::BURN)]);
}

#[test]
fn d6_mistakes_in_an_upgrade_are_named() {
    let game = Game::with(creak);
    let durable = game.durable();
    let unregistered = || durable.register_upgrade("door", 1, door, |seconds: f32| seconds);
    assert_mentions(panic_of(unregistered), &["door", "not registered"]);
    assert_mentions(
        panic_of(|| durable.register_upgrade("body", 1, creak, |()| ())),
        &["\"body\""],
    );

    durable.register_upgrade("door", 1, creak, |_: String| ());
    assert_mentions(panic_of(|| durable.register("door", 1, door_v1)), &["\"door\"", "upgrade"]);
    durable.register("creak", 1, creak);
    let Err(LoadError::Sequence(text)) = { game }.load(&game_with_open_door().0.save()) else {
        panic!()
    };
    assert_mentions(text, &["\"door\", version 1", "String"]);
}

#[test]
fn d5_a_loaded_listener_hears_its_event_under_a_new_name() {
    async fn hear<T: Data + std::fmt::Display + Sync>(cx: Ctx, name: &'static str) {
        let listener = cx.listen_global(Event::<T>::new(name));
        cx.seconds(1.0).await;
        say(cx, listener.next().await.unwrap());
    }
    fn heard<T: Data>(mut patched: Game, value: T) -> Vec<String> {
        let mut old = Game::running(async |cx: Ctx, ()| hear::<u32>(cx, "old").await, ());
        old.durable().emit_global(Event::new("old"), 7_u32);
        old.tick(0.0);
        patched.load(&old.save()).unwrap();
        patched.durable().emit_global(Event::new("new"), value);
        patched.tick(1.0);
        patched.log()
    }
    let renamed = Game::with(async |cx: Ctx, ()| hear::<u32>(cx, "new").await);
    assert_eq!(heard(renamed, 8_u32), ["7"]);
    let retyped = Game::with(async |cx: Ctx, ()| hear::<String>(cx, "new").await);
    assert_eq!(heard(retyped, String::from("eight")), ["eight"]);
}

#[test]
fn d6_a_patch_between_listen_and_listen_global_fails_the_load() {
    async fn hear(cx: Ctx, entity: Option<Entity>) {
        let event = Event::<()>::new("cleared");
        let listener = entity.map_or_else(|| cx.listen_global(event), |it| cx.listen(it, event));
        listener.next().await.unwrap();
    }
    let local = async |cx: Ctx, entity: Entity| hear(cx, Some(entity)).await;
    let global = async |cx: Ctx, _: Entity| hear(cx, None).await;

    let mut games = [Game::with(local), Game::with(global)];
    let entities = games.each_mut().map(Game::spawn);
    games[0].durable().queue(local, entities[0]);
    games[1].durable().queue(global, entities[1]);
    games.iter_mut().for_each(|game| game.tick(0.1));
    let saves = games.each_ref().map(Game::save);
    for (game, save) in games.iter_mut().zip(saves.iter().rev()) {
        assert_mentions(game.load(save).unwrap_err(), &["body", "listen_global"]);
    }
}

#[test]
fn d4_a_loops_state_from_version_2_that_nests_too_deeply_fails_the_load_and_not_a_tick() {
    #[derive(Default, Serialize, Deserialize)]
    struct Path {
        next: Option<Box<Path>>,
    }
    async fn body(cx: Ctx, (): ()) {
        cx.forever(Path::default(), async |cx, _| cx.seconds(1.0).await).await;
    }

    // The saved state is a path of 129 nodes.
    let error = Game::with(body).load(include_str!("version_2_deep.json")).unwrap_err();
    assert_mentions(error, &["body", "Path", "256 levels"]);
}
