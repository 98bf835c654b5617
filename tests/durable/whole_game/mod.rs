//! D7: `save_game` and `load_game`, and the list that they share with checkpoints.

mod checkpoints;
mod left_out;

use std::collections::{HashMap, HashSet};

use hecs::{Entity, World};
use hecs_wait::{
    Lifetime, ProblemKind, Promise, Scheduler, Signal, TimeScale, Timer, Token,
    durable::Event,
    rollback::{Components, Error, ErrorKind},
};
use serde::{Deserialize, Serialize};

use crate::{
    fixture::assert_is_fixture,
    support::{Ctx, Game, State, assert_mentions, panic_of, say},
};

const HIT: Event<u32> = Event::new("hit");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    left: u32,
}

#[derive(Debug, Default, PartialEq)]
struct Voice(u32);

struct Reload;

fn components() -> Components {
    Components::new()
        .with_saved::<u32>("number")
        .with_saved::<Health>("health")
        .with_saved_timer::<Reload>("reload")
        .with_local::<Voice>("voice")
        .with_resource("log", |state: &mut State| &mut state.log)
}

impl Game {
    fn try_save_game(&mut self) -> Result<Vec<u8>, Error> {
        self.scheduler.save_game(&mut self.state, &components())
    }

    #[track_caller]
    fn save_game(&mut self) -> Vec<u8> {
        self.try_save_game().unwrap()
    }

    fn load_game(&mut self, save: &[u8]) -> Result<(), Error> {
        self.scheduler.load_game(&mut self.state, &components(), save)
    }

    fn copy(&mut self) -> hecs_wait::rollback::Checkpoint {
        self.scheduler.checkpoint(&mut self.state, &components()).unwrap()
    }
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("it was accepted") };
    assert_eq!(error.kind(), kind, "{error}");
    assert_mentions(error, parts);
}

async fn guard(cx: Ctx, me: Entity) {
    let _farewell = cx.defer(|state| state.log.push("farewell".into()));
    let hits = cx.listen(me, HIT);
    while let Ok(damage) = cx.timeout(5.0, hits.next()).await.flatten() {
        say(cx, format!("hit {damage}"));
    }
}

/// It has each kind of entry, an empty archetype, a free list, and a timer that has just expired.
fn small_game() -> (Game, Entity) {
    let mut game = Game::with(guard);
    let (world, scheduler) = (&mut game.state.world, &mut game.scheduler);
    let [orc, _, _] = [1, 2, 3_u32].map(|number| world.spawn((number,)));
    let hero = world.spawn((Health { left: 9 }, Voice(7), TimeScale(2.0)));
    world.insert_one(hero, scheduler.repeating::<Reload>(hero, 0.75)).unwrap();
    scheduler.spawn_for(world, (), 3.0);
    game.durable().queue_on(hero, guard, hero);
    game.state.world.despawn(orc).unwrap();
    game.state.log.push("begun".into());
    game.scheduler.set_checksum(true);
    game.tick(0.5);
    (game, hero)
}

fn order(world: &World) -> Vec<Entity> {
    world.iter().map(|it| it.entity()).collect()
}

#[test]
fn d7_version_3_is_what_is_written_and_loads() {
    let (mut saved, hero) = small_game();
    assert_is_fixture("version_3.game", &saved.save_game());

    let mut game = Game::with(guard);
    game.load_game(include_bytes!("../version_3.game")).unwrap();
    assert_eq!(*game.state.world.get::<&Health>(hero).unwrap(), Health { left: 9 });
    assert_eq!(game.copy().dump(), saved.copy().dump());
    game.tick(2.0);
    assert_eq!((game.log(), game.state.world.len()), (vec!["begun".into(), "farewell".into()], 4));
}

#[test]
fn d7_handles_later_spawns_and_query_order_are_the_same() {
    let ((mut host, hero), mut peer) = (small_game(), Game::with(guard));
    peer.load_game(&host.save_game()).unwrap();
    let [host, peer] = [host, peer].map(|mut game| {
        let world = &mut game.state.world;
        // The second of these goes into an archetype that is empty in the save.
        let spawned =
            [world.spawn((5_u32,)), world.spawn((Health { left: 1 }, Voice(0), TimeScale(1.0)))];
        let dead_orc = Entity::from_bits(1 << 32).unwrap();
        assert!(!world.contains(dead_orc) && spawned[0].id() == dead_orc.id());
        assert!(game.scheduler.expired::<Reload>().eq([hero]));
        (spawned, order(&game.state.world), game.scheduler.checksum(), game.copy().checksum())
    });
    assert_eq!(host, peer);
}

#[test]
fn d7_the_game_is_whole_before_its_first_tick() {
    let acts: [fn(&mut Game, Entity); 3] = [
        |game, _| game.state.world.clear(),
        |game, hero| game.state.world.despawn(hero).unwrap(),
        |game, hero| game.durable().emit(hero, HIT, 4),
    ];
    for (act, line) in acts.into_iter().zip(["farewell", "farewell", "hit 4"]) {
        let ((mut host, hero), mut peer) = (small_game(), Game::with(guard));
        peer.load_game(&host.save_game()).unwrap();
        let [host, peer] = [host, peer].map(|mut game| {
            act(&mut game, hero);
            // After a `clear`, one of these has the hero's handle.
            (0..4).for_each(|_| _ = game.spawn());
            let running = game.scheduler.stats().sequences;
            game.tick(0.1);
            assert_eq!(game.state.log, ["begun", line]);
            (running, game.copy().dump())
        });
        assert_eq!(host, peer);
    }
}

#[test]
fn d7_a_game_in_use_cleans_up_in_its_old_world_which_may_hold_anything() {
    let (mut game, hero) = small_game();
    let (save, expected) = (game.save_game(), game.copy().dump());
    game.state.world.insert_one(hero, "not listed").unwrap();
    let seen = std::rc::Rc::new(std::cell::Cell::new(false));
    let seen_by_defer = seen.clone();
    let plain = game.scheduler.start(&mut game.state, move |cx| async move {
        let _defer = cx.defer(move |it| seen_by_defer.set(it.world.satisfies::<&&str>(hero)));
        cx.seconds(9.0).await;
    });
    game.tick(1.0);

    game.load_game(&save).unwrap();
    assert!(plain.is_finished() && seen.get());
    drop(plain);
    assert_eq!(game.copy().dump(), expected);
    assert_eq!(game.problems(), []);
}

#[test]
fn d7_a_panic_in_clean_up_is_raised_once_the_game_is_loaded() {
    let (mut game, _) = small_game();
    let (save, expected) = (game.save_game(), game.copy().dump());
    game.scheduler.start(&mut game.state, |cx| async move {
        let _defer = cx.defer(|_| panic!("in a defer"));
        cx.seconds(9.0).await;
    });
    game.spawn();
    assert_eq!(panic_of(|| game.load_game(&save)), "in a defer");
    assert_eq!(game.copy().dump(), expected);
}

#[test]
fn d7_a_patch_may_reorder_extend_and_retire_entries() {
    #[derive(Default)]
    struct Retired;
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Vitals {
        #[serde(default)]
        armour: u8,
        left: u64,
    }

    let (mut saved, hero) = small_game();
    let components = Components::new()
        .with_resource("log", |state: &mut State| &mut state.log)
        .with_saved::<bool>("new")
        .with_local::<Voice>("voice")
        .with_local::<Retired>("reload")
        .with_saved::<Vitals>("health")
        .with_saved::<u64>("number");
    let mut game = Game::with(guard);
    game.scheduler.load_game(&mut game.state, &components, &saved.save_game()).unwrap();
    let (vitals, _) = game.state.world.query_one_mut::<(&Vitals, &Retired)>(hero).unwrap();
    assert_eq!(*vitals, Vitals { armour: 0, left: 9 });
    assert_eq!(game.state.world.query_mut::<&u64>().into_iter().sum::<u64>(), 5);
    game.scheduler.checkpoint(&mut game.state, &components).unwrap();
}

#[test]
fn d7_a_name_that_the_list_lacks_or_misreads_is_refused() {
    let (mut game, hero) = small_game();
    let (save, before) = (game.save_game(), game.copy().dump());
    let log = || Components::new().with_resource("log", |state: &mut State| &mut state.log);
    let most =
        |list: Components| list.with_saved::<u32>("number").with_saved_timer::<Reload>("reload");
    let all = |list| most(list).with_saved::<Health>("health").with_local::<Voice>("voice");
    let cases = [
        (
            most(log()).with_local::<Voice>("voice"),
            ErrorKind::UnknownComponent,
            ["\"health\"", "entity 3v1"],
        ),
        (all(Components::new()), ErrorKind::UnknownResource, ["\"log\"", "with_resource"]),
        (
            most(log()).with_local::<Voice>("voice").with_saved::<bool>("health"),
            ErrorKind::InvalidValue,
            ["\"health\"", "`bool`"],
        ),
        (
            most(log()).with_saved::<Health>("health").with_saved::<u8>("voice"),
            ErrorKind::InvalidValue,
            ["\"voice\"", "was local"],
        ),
        (
            all(Components::new().with_resource("log", |it: &mut Other| &mut it.1)),
            ErrorKind::OtherState,
            ["\"log\"", "Other"],
        ),
    ];
    for (components, kind, parts) in cases {
        assert_refused(game.scheduler.load_game(&mut game.state, &components, &save), kind, &parts);
        assert_eq!(game.copy().dump(), before);
    }
    assert_refused(
        Game::default().load_game(&save),
        ErrorKind::UnknownBody,
        &["\"body\", version 1"],
    );

    // Once no entity has a component, the list does not need it.
    game.state.world.remove_one::<Health>(hero).unwrap();
    let save = game.save_game();
    game.scheduler
        .load_game(&mut game.state, &most(log()).with_local::<Voice>("voice"), &save)
        .unwrap();
}

#[test]
fn d5_a_sequences_value_that_no_longer_fits_is_an_invalid_value() {
    async fn wait<T>(cx: Ctx, _: T) {
        cx.seconds(1.0).await;
    }
    let save = Game::running(wait::<u32>, 300).save_game();
    assert_refused(
        Game::with(wait::<u8>).load_game(&save),
        ErrorKind::InvalidValue,
        &["body", "`u8`"],
    );
}

struct Other(World, Vec<String>);

impl hecs_wait::GameState for Other {
    fn world(&mut self) -> &mut World {
        &mut self.0
    }
}

#[test]
fn d7_a_resource_that_the_save_lacks_keeps_its_value() {
    let save = Scheduler::new().save_game(&mut World::new(), &Components::new()).unwrap();
    let (mut game, _) = small_game();
    game.load_game(&save).unwrap();
    assert_eq!((game.log(), game.state.world.len()), (vec!["begun".into(), "farewell".into()], 0));
}

#[test]
fn d7_a_name_or_a_type_is_listed_once() {
    assert_mentions(panic_of(|| components().with_saved::<u8>("health")), &["Health", "`u8`"]);
    assert_mentions(panic_of(|| components().with_saved::<u32>("again")), &["number", "again"]);
    assert_mentions(panic_of(|| components().with_local::<u32>("number")), &["`u32`", "local"]);
    let twice = || components().with_resource("log", |state: &mut State| &mut state.log);
    assert_mentions(panic_of(twice), &["\"log\""]);

    let (mut game, _) = small_game();
    let same = components().with::<u32>().with_saved::<TimeScale>("scale").with_timer::<Lifetime>();
    assert_eq!(game.scheduler.save_game(&mut game.state, &same), game.try_save_game());
}

#[test]
fn d7_every_flipped_bit_and_every_cut_is_refused_with_nothing_changed() {
    let save = small_game().0.save_game();
    let (mut game, _) = small_game();
    game.tick(0.3);
    let before = game.save_game();
    let flipped = (0..save.len() * 8).map(|bit| {
        let mut save = save.clone();
        save[bit / 8] ^= 1 << (bit % 8);
        save
    });
    let cut =
        (0..save.len()).flat_map(|length| [save[..length].to_vec(), save[length + 1..].to_vec()]);
    for damaged in flipped.chain(cut).chain([[&save[..], &[0]].concat()]) {
        assert_refused(game.load_game(&damaged), ErrorKind::Damaged, &["the save is damaged"]);
        assert_eq!(game.save_game(), before);
    }
}

#[test]
fn d7_a_newer_format_and_the_output_of_save_are_told_apart_from_damage() {
    let (mut game, _) = small_game();
    let mut save = game.save_game();
    save.truncate(save.len() - 4);
    save[8] = 99;
    save.extend(crc32fast::hash(&save).to_le_bytes());
    assert_refused(game.load_game(&save), ErrorKind::NewerFormat, &["version 99"]);
    let other = game.save();
    assert_refused(game.load_game(other.as_bytes()), ErrorKind::Damaged, &["read it with `load`"]);
}

#[test]
fn d7_what_is_past_a_limit_is_refused() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Chain(Vec<Chain>);

    let mut game = Game::default();
    assert_refused(game.load_game(&vec![0; (1 << 30) + 1]), ErrorKind::TooLarge, &["1 GiB"]);

    let chain = game.state.world.spawn(((0..200).fold(Chain(vec![]), |it, _| Chain(vec![it])),));
    let result =
        game.scheduler.save_game(&mut game.state, &components().with_saved::<Chain>("chain"));
    assert_refused(result, ErrorKind::InvalidValue, &["Chain", "limit of 256"]);

    game.state.world.despawn(chain).unwrap();
    game.state.world.set_freelist(&[Entity::from_bits(1 << 32 | 5).unwrap()]);
    assert_refused(game.try_save_game(), ErrorKind::InvalidValue, &["free list"]);
}

#[test]
fn d2_a_tick_after_load_on_a_world_without_the_owners_is_reported() {
    let (game, hero) = small_game();
    let mut loaded = Game::with(guard);
    loaded.load(&game.save()).unwrap();
    loaded.tick(0.1);
    let [problem] = &loaded.scheduler.take_problems()[..] else { panic!() };
    assert_eq!((problem.kind, problem.entity), (ProblemKind::LoadedEntityMissing, Some(hero)));
}

#[test]
fn d1_tween_owner_goes_on_through_a_replay() {
    async fn slow_down(cx: Ctx, (): ()) {
        cx.tween_owner(2.0, |it: &mut f32| it, 0.0).await.unwrap();
    }
    let mut game = Game::with(slow_down);
    let owner = game.state.world.spawn((8.0_f32,));
    game.durable().queue_on(owner, slow_down, ());
    game.tick(0.5);
    game.rebuild();
    game.tick(0.5);
    assert_eq!(*game.state.world.get::<&f32>(owner).unwrap(), 4.0);
}

#[test]
fn d7_a_clock_that_is_far_ahead_in_the_allowance_goes_on_the_same() {
    async fn beat(cx: Ctx, (): ()) {
        cx.forever((), async |cx, ()| {
            cx.seconds(0.25).await;
            say(cx, cx.elapsed().as_millis());
        })
        .await;
    }
    for (global, own) in [(1e5, 1.0), (1.0, 1e5), (300.0, 300.0)] {
        let (mut game, mut loaded) = (Game::with(beat), Game::with(beat));
        let owner = game.state.world.spawn((TimeScale(own),));
        game.durable().queue_on(owner, beat, ());
        game.scheduler.set_time_scale(global);
        game.tick(0.001);
        game.scheduler.set_time_scale(1.0);
        game.state.world.get::<&mut TimeScale>(owner).unwrap().0 = 1.0;
        game.log();
        loaded.load_game(&game.save_game()).unwrap();
        let [played, replayed] = [&mut game, &mut loaded].map(|game| {
            game.tick(1.0);
            (game.log(), game.copy().checksum())
        });
        assert!((3..=4).contains(&played.0.len()), "{played:?}");
        assert_eq!(played, replayed);
    }
}
