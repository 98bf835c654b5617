//! D7: `save_game` and `load_game`, and the list that they share with checkpoints.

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
    game.load_game(include_bytes!("version_3.game")).unwrap();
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
fn d7_a_component_that_would_be_lost_is_refused() {
    let (mut game, hero) = small_game();
    game.state.world.insert_one(hero, 'x').unwrap();
    let listed = r#"["health", "hecs_wait.time_scale", "reload", "voice"]"#;
    assert_refused(game.try_save_game(), ErrorKind::UnlistedComponent, &["entity 3v1", listed]);

    let components = components().with::<char>();
    let result = game.scheduler.save_game(&mut game.state, &components);
    assert_refused(result, ErrorKind::UnsavedComponent, &["entity 3v1", "`char`"]);

    game.state.world.remove_one::<char>(hero).unwrap();
    game.save_game();
    assert_eq!(game.problems(), [ProblemKind::UnlistedComponent]);
}

#[test]
fn d7_what_is_plain_is_refused_with_its_call_site() {
    type Make = fn(&mut Game, Entity) -> Box<dyn std::any::Any>;
    let makers: [(Make, &str); 4] = [
        (|game, _| Box::new(game.scheduler.queue(|cx| cx.seconds(1.0))), "plain sequence"),
        (
            |game, it| {
                Box::new(
                    game.scheduler.tween_to(it, 1.0, |it: &mut TimeScale| &mut it.0, 0.0).start(),
                )
            },
            "tween",
        ),
        (|game, hero| Box::new(game.scheduler.timer::<Reload>(hero, 1.0)), "`Timer`"),
        (|game, hero| Box::new(game.scheduler.scale_time_on(hero, 0.5)), "`TimeGuard`"),
    ];
    for (make, what) in makers {
        let (mut game, hero) = small_game();
        let _kept = make(&mut game, hero);
        assert_refused(game.try_save_game(), ErrorKind::NotDurable, &[what, file!()]);
    }
}

#[test]
fn d7_a_plain_guard_on_the_whole_game_is_left_out() {
    let (mut game, _) = small_game();
    let (expected, _menu) =
        (game.copy().dump(), (game.scheduler.pause(), game.scheduler.scale_time(0.5)));
    let mut loaded = Game::with(guard);
    loaded.load_game(&game.save_game()).unwrap();
    assert_eq!(loaded.copy().dump(), expected);
}

#[test]
fn d7_a_cosmetic_sequence_is_left_out_with_what_it_starts_and_holds() {
    async fn sparkle(cx: hecs_wait::Ctx<State>, hero: Entity, marks_itself: bool) {
        let _held = (cx.scale_time_on(hero, 1.0), cx.commands().timer::<()>(hero, 1.0));
        if marks_itself {
            cx.mark_cosmetic();
        }
        cx.tween_to(hero, 9.0, |it: &mut TimeScale| &mut it.0, 2.0).start();
        cx.start(|cx| async move { drop(cx.start_detached(|cx| cx.seconds(9.0))) });
        cx.seconds(9.0).await;
    }

    for marks_itself in [true, false] {
        let (mut game, hero) = small_game();
        let handle =
            game.scheduler.start(&mut game.state, move |cx| sparkle(cx, hero, marks_itself));
        if !marks_itself {
            assert_refused(game.try_save_game(), ErrorKind::NotDurable, &["mark_cosmetic"]);
            handle.mark_cosmetic();
        }
        let tween = game.scheduler.tween_to(hero, 9.0, |it: &mut TimeScale| &mut it.0, 2.0).start();
        tween.mark_cosmetic();
        // Many marks come and go, and those in use stay.
        (0..100).for_each(|_| game.scheduler.start(&mut game.state, async |_| ()).mark_cosmetic());

        let mut loaded = Game::with(guard);
        loaded.load_game(&game.save_game()).unwrap();
        assert_eq!((loaded.scheduler.stats().sequences, game.problems()), (1, vec![]));
        let checkpoint = game.scheduler.checkpoint(&mut game.state, &components());
        assert_refused(checkpoint, ErrorKind::NotDurable, &["plain sequence"]);

        game.scheduler.queue(|cx| cx.seconds(1.0));
        assert_refused(game.try_save_game(), ErrorKind::NotDurable, &["plain sequence"]);
    }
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
fn d3_a_local_component_keeps_its_value_if_the_entity_has_it_before_and_after() {
    // The last two make the restore begin again from an empty world.
    let disturbances: [fn(&mut World); 3] = [
        |_| {},
        |world| _ = world.spawn(('x',)),
        |world| (0..9).for_each(|_| _ = world.spawn((0_u32,))),
    ];
    for disturb in disturbances {
        let mut game = Game::default();
        game.state.world.spawn((0_u32, Health { left: 1 }, Voice(0)));
        let entities = [1, 2, 3, 4, 5].map(|it| game.state.world.spawn((0_u32, Voice(it))));
        let [stays, dies, moves, loses, _shifts] = entities;
        let gains = game.spawn();
        let checkpoint = game.copy();

        let world = &mut game.state.world;
        world.get::<&mut Voice>(stays).unwrap().0 = 11;
        assert_eq!(game.copy().checksum(), checkpoint.checksum());
        let world = &mut game.state.world;
        world.despawn(dies).unwrap();
        world.insert_one(moves, Health { left: 1 }).unwrap();
        world.remove_one::<Voice>(loses).unwrap();
        world.insert_one(gains, Voice(6)).unwrap();
        disturb(world);

        game.restore(&checkpoint);
        let voices = |game: &Game| entities.map(|it| game.state.world.get::<&Voice>(it).unwrap().0);
        assert_eq!(voices(&game), [11, 0, 3, 0, 5]);
        assert!(!game.state.world.satisfies::<&Voice>(gains));

        let save = game.save_game();
        game.load_game(&save).unwrap();
        assert_eq!(voices(&game), [0; 5]);
    }
}

#[test]
fn d3_each_change_shows_in_the_checksum_and_the_dump_and_is_rolled_back() {
    type Change = fn(&mut Game, Entity);
    let changes: [(Change, &str); 8] = [
        (|game, _| game.state.log.push("a\nb".into()), r#"resource "log": ["begun", "a\nb"]"#),
        (
            |game, it| game.state.world.get::<&mut Health>(it).unwrap().left = 8,
            r#"entity 3v1 "health": {"left": 8}"#,
        ),
        (
            |game, it| game.state.world.insert_one(it, TimeScale(3.0)).unwrap(),
            r#""hecs_wait.time_scale": 3.0"#,
        ),
        (
            |game, _| drop(game.state.world.insert_one(order(&game.state.world)[0], Voice(1))),
            r#""voice": local"#,
        ),
        (
            |game, it| game.scheduler.restart(&game.state.world.get::<&Timer<Reload>>(it).unwrap()),
            r#""reload": timer"#,
        ),
        (|game, hero| game.durable().emit(hero, HIT, 77), "[77]"),
        (|game, _| game.scheduler.set_time_scale(0.25), "scale 0.25"),
        (
            |game, _| {
                let first = order(&game.state.world)[0];
                let number: u32 = game.state.world.remove_one(first).unwrap();
                game.state.world.insert_one(first, number).unwrap();
            },
            "query order: 1v1 first",
        ),
    ];
    for (change, line) in changes {
        let (mut game, hero) = small_game();
        let before = game.copy();
        change(&mut game, hero);
        let after = game.copy();
        assert_ne!(before.checksum(), after.checksum(), "{line}");
        let (old, new) = (before.dump(), after.dump());
        let added = Vec::from_iter(new.lines().filter(|it| !old.lines().any(|old| old == *it)));
        assert!(added.len() <= 4 && added.iter().any(|it| it.contains(line)), "{line}: {added:#?}");

        game.restore(&before);
        assert_eq!((game.copy().checksum(), game.copy().dump()), (before.checksum(), old));
    }
    assert_mentions(small_game().0.copy().dump(), &[r#"sequence 1 "body" version 1, on 3v1"#]);
}

#[test]
fn d3_the_order_of_a_hash_table_is_no_desync_but_that_of_a_vec_is() {
    type Tables = (HashSet<u32>, HashMap<u32, u32>, Vec<u32>);
    let body = async |cx: Ctx, tables: Tables| {
        cx.forever(tables, async |cx, tables| {
            tables.0 = cx.with(|_| HashSet::from_iter(0..40));
            cx.next_frame().await;
        })
        .await
    };
    let seen = [[1, 2], [1, 2], [2, 1]].map(|list| {
        let tables = || ((0..40).collect(), (0..40).zip(0..).collect(), list.to_vec());
        let mut game = Game::running(body, tables());
        game.state.world.spawn((tables(),));
        game.tick(0.1);
        let components = Components::new().with_saved::<Tables>("tables");
        let checkpoint = game.scheduler.checkpoint(&mut game.state, &components).unwrap();
        (
            checkpoint.checksum(),
            checkpoint.dump(),
            game.scheduler.save_game(&mut game.state, &components),
        )
    });
    assert_eq!(seen[0], seen[1]);
    assert_ne!(seen[0].0, seen[2].0);
}

#[test]
fn d6_a_component_that_shares_its_state_is_refused_by_a_checkpoint() {
    fn check<C: hecs::Component + Clone + Default>() {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        world.spawn((C::default(),));
        let result = scheduler.checkpoint(&mut world, &Components::new().with::<C>());
        assert_refused(result, ErrorKind::SharedState, &[std::any::type_name::<C>(), "with_local"]);
        scheduler.checkpoint(&mut world, &Components::new().with_local::<C>("local")).unwrap();
    }

    check::<Promise<u8>>();
    check::<(u8, Token)>();
    check::<[Signal<()>; 2]>();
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
fn d3_a_timer_outside_the_world_is_reported_when_it_is_used_after_a_restore() {
    let (mut game, hero) = small_game();
    let checkpoint = game.copy();
    let timer = game.scheduler.timer::<Reload>(hero, 1.0);
    game.restore(&checkpoint);
    game.scheduler.restart(&timer);
    assert_eq!(game.problems(), [ProblemKind::StaleTimer]);
}

#[test]
fn d7_a_cosmetic_mark_does_not_pass_through_a_durable_sequence() {
    async fn level(cx: Ctx, (): ()) {
        cx.with_commands(|_, commands| drop(commands.queue(|cx| cx.seconds(9.0))));
    }
    let mut game = Game::with(level);
    game.scheduler.start(&mut game.state, async |cx| {
        cx.mark_cosmetic();
        cx.commands().durable().queue(level, ());
    });
    game.tick(0.1);
    assert_refused(game.try_save_game(), ErrorKind::NotDurable, &["plain sequence"]);
}

#[test]
fn d7_a_save_refuses_any_value_that_would_not_load() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Bag {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
    }
    let mut game = Game::default();
    game.state.world.spawn_batch([vec![1], vec![]].map(|items| (Bag { items },)));
    let saved =
        game.scheduler.save_game(&mut game.state, &Components::new().with_saved::<Bag>("bag"));
    assert_refused(saved, ErrorKind::InvalidValue, &["Bag", "items"]);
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
