//! Saves in versions 2 and 3 of the format, which cover every durable call. Every later release must
//! load them: never rewrite one that has been released, nor change the waits and reads of these
//! bodies. `RENEW_FIXTURES=1` rewrites those of the newest version.

use std::{
    cell::Cell,
    ops::ControlFlow::{Break, Continue},
};

use hecs::Entity;
use hecs_wait::{Clock, IfRunning, TimeScale, Timer, all, durable::Event, ease, race};

use crate::support::{Ctx, Game, say};

const VERSION_2: (&str, &[u8]) =
    (include_str!("version_2.json"), include_bytes!("version_2.postcard"));
const VERSION_3: (&str, &[u8]) =
    (include_str!("version_3.json"), include_bytes!("version_3.postcard"));

const HIT: Event<u32> = Event::new("hit");

/// The hero has a scale and two timers, and the ghost is despawned just before the save.
type Cast = (Entity, Entity);

struct Pulse;

thread_local!(static SPAN: Cell<f64> = const { Cell::new(0.3) });

/// Every call, ended before the save.
async fn past(cx: Ctx, (hero, _): Cast) {
    let reads =
        (cx.with(|_| 1_u8), cx.with_commands(|_, _| 'c'), cx.owner(), cx.dt(), cx.elapsed());
    let owned = (cx.with_owner(|it: &u32| *it), cx.try_with_owner(|it: &bool| *it));
    let spark = cx.spawn_for((), 0.05);
    let hits = cx.listen(hero, HIT);
    cx.emit(hero, HIT, 5);
    all!(
        cx.seconds(0.01),
        cx.seconds_realtime(0.02),
        cx.frames(2),
        cx.next_frame(),
        cx.game_frames(1),
        cx.physics_frames(1),
        cx.end_of_frame(),
        cx.despawned(spark),
        cx.until(|_| true),
        cx.until_owner(|_: &u32| true),
        cx.scale_time(1.0).lasting(0.01),
        cx.tween(0.01, |_, _| {}),
    );
    let results = all!(
        hits.next(),
        cx.expiry::<Pulse>(hero),
        cx.until_some(|_| Some(-7_i32)),
        cx.timeout(0.01, cx.frames(9)),
        cx.start(child, 0.01),
        cx.tween_with(hero, 0.01, |it: &mut u32| it, 8, |from, _, _| from),
        cx.tween_to(spark, 0.01, |it: &mut f32| it, 1.0),
        cx.repeat_until(0_u8, async |_, _| Break("broke".to_owned())),
        race(cx.forever((), async |cx, ()| cx.seconds(9.0).await), cx.frames(1)),
    );
    cx.seconds(1.0).await;
    say(cx, format!("past {reads:?} {owned:?} {spark:?} {results:?}"));
    cx.despawn_owner();
}

/// Every call that lasts, under way at the save.
async fn present(cx: Ctx, (hero, ghost): Cast) {
    let _defer = cx.defer(|state| state.log.push("present ended".into()));
    let _guards = (cx.scale_time(0.5), cx.scale_time_on(hero, 0.5), cx.scale_time_on(ghost, 0.0));
    let (hits, unread) = (cx.listen(hero, Event::<bool>::new("late")), cx.listen(hero, HIT));
    let (ended, cancelled) = (cx.start(child, 0.0), cx.start_on(ghost, child, 9.0));
    let (done, settled, idle) =
        (cx.frames(1), cx.expiry::<u8>(hero), cx.tween(9.0, |_, _| {}).into_future());
    let count = cx.repeat_until(0_u8, async |cx, passes| {
        cx.repeat_until((), async |cx, ()| {
            cx.on(Clock::Unscaled).seconds(0.3).await;
            Break(())
        })
        .await;
        *passes += 1;
        if *passes < 3 { Continue(()) } else { Break(*passes) }
    });
    let is_late = |state: &mut crate::support::State| state.log.iter().any(|it| it == "late");
    let waits = async {
        all!(
            cx.seconds(0.5),
            cx.on(Clock::Game).seconds(0.5),
            cx.seconds_realtime(0.9),
            cx.frames(9),
            cx.game_frames(9),
            cx.physics_frames(9),
            cx.until(is_late),
            cx.timeout(1.0, cx.forever((), async |cx, ()| cx.end_of_frame().await)),
        )
    };
    let results = all!(
        waits,
        count,
        hits.next(),
        cx.expiry::<()>(hero),
        cx.despawned(ghost),
        cx.start_in(hero, "slot", IfRunning::Replace, child, 0.4),
        cx.tween_to(hero, SPAN.get(), |it: &mut f32| it, 4.0)
            .ease(ease::quad_in)
            .yoyo()
            .repeat(2)
            .repeat_delay(0.1),
        cx.tween(0.1, |state, at| state.log.extend((at == 1.0).then(|| "tween".into()))).delay(0.6),
    );
    done.await;
    drop(idle);
    let late = (unread.next().await, ended.await, cancelled.await, settled.await);
    let (_, count, hit, expiry, (), slot, tween, ()) = results;
    say(cx, format!("present {count} {hit:?} {expiry:?} {slot:?} {tween:?} {late:?}"));
}

async fn child(cx: Ctx, seconds: f64) -> String {
    let _defer = cx.defer(move |state| state.log.push(format!("child {seconds} ended")));
    cx.seconds(seconds).await;
    format!("after {seconds}")
}

async fn menu(cx: Ctx, hero: Entity) {
    let failed = cx.tween_to(hero, 1.0, |it: &mut f64| it, 1.0);
    let (_, failed) = all(cx.pause().lasting(0.15), failed).await;
    say(cx, format!("menu {failed:?}"));
    say(cx, "late");
    cx.emit(hero, Event::new("late"), true);
}

fn new_game() -> Game {
    let game = Game::default();
    game.durable().register("past", 1, past);
    game.durable().register("present", 2, present);
    game.durable().register("child", 3, child);
    game.durable().register("menu", 4, menu);
    game
}

fn frame(game: &mut Game) {
    game.scheduler.physics_tick(&mut game.state, 0.1);
    game.tick(0.1);
    game.scheduler.late_tick(&mut game.state);
}

pub fn game_to_save() -> Game {
    let mut game = new_game();
    let (world, scheduler) = (&mut game.state.world, &game.scheduler);
    let (hero, ghost) = (world.spawn((0_u32, 1.0_f32, TimeScale(2.0))), world.spawn(()));
    let timers = (scheduler.timer::<()>(hero, 1.0), scheduler.repeating::<Pulse>(hero, 0.1));
    world.insert(hero, timers).unwrap();
    let durable = game.durable();
    durable.queue_on(hero, present, (hero, ghost));
    durable.queue_on(game.spawn(), past, (hero, ghost));
    let suspended = durable.queue_in(hero, "suspended", IfRunning::Ignore, child, 0.1);
    frame(&mut game);
    game.scheduler.suspend(suspended);
    (0..4).for_each(|_| frame(&mut game));
    durable.queue(menu, hero);
    game.scheduler.late_tick(&mut game.state);
    game.state.world.despawn(ghost).unwrap();
    durable.queue_on(hero, child, 0.2);
    game.log();
    game
}

type Hero<A, B> = (f32, A, B);

fn with_hero<R>(game: &Game, use_hero: impl FnOnce(&Hero<&Timer<()>, &Timer<Pulse>>) -> R) -> R {
    let mut query = game.state.world.query::<(&f32, &Timer<()>, &Timer<Pulse>)>();
    let (height, once, pulse) = query.iter().next().unwrap();
    use_hero(&(*height, once, pulse))
}

fn play_on(mut game: Game) -> Vec<String> {
    let hero = Entity::from_bits(1 << 32).unwrap();
    game.scheduler.resume_on(hero);
    for number in 0..40 {
        frame(&mut game);
        if number == 4 {
            game.state.log.push(with_hero(&game, |hero| format!("height {:.3}", hero.0)));
        }
    }
    assert_eq!(game.scheduler.stats().sequences, 0);
    game.log()
}

const REST: &[&str] = &[
    "child 9 ended",
    "child 0.1 ended",
    "menu Err(Cancelled)",
    "late",
    "child 0.4 ended",
    "height 2.021",
    "child 0.2 ended",
    "tween",
    "past (1, 'c', Some(2v1), 0.05, 0ns) (0, None) 3v1 (Ok(5), Ok(()), -7, Err(TimedOut), \
     Ok(\"after 0.01\"), Ok(()), Err(Cancelled), \"broke\", Right(()))",
    "present 3 Ok(true) Ok(()) Ok(\"after 0.4\") Ok(()) (Ok(5), Ok(\"after 0\"), Err(Cancelled), \
     Err(Cancelled))",
    "present ended",
];

fn load((json, postcard): (&str, &[u8]), is_json: bool) -> Game {
    let mut game = new_game();
    let (scheduler, state) = (&mut game.scheduler, &mut game.state);
    let (height, once, pulse): Hero<Timer<()>, Timer<Pulse>> = match is_json {
        true => scheduler.load(state, &mut serde_json::Deserializer::from_str(json)).unwrap(),
        false => scheduler.load(state, &mut postcard::Deserializer::from_bytes(postcard)).unwrap(),
    };
    let [hero, owner] = [0, 2].map(|id| Entity::from_bits(1 << 32 | id).unwrap());
    state.world.spawn_at(hero, (8_u32, height, TimeScale(2.0), once, pulse));
    state.world.spawn_at(owner, (0_u32,));
    game
}

fn save(game: &Game) -> (String, Vec<u8>) {
    with_hero(game, |hero| {
        let save = game.scheduler.save(hero);
        (serde_json::to_string_pretty(&save).unwrap() + "\n", postcard::to_stdvec(&save).unwrap())
    })
}

/// Compares `bytes` with a fixture of the newest version.
#[track_caller]
pub fn assert_is_fixture(name: &str, bytes: &[u8]) {
    let path = format!("{}/tests/durable/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("RENEW_FIXTURES").is_some() {
        std::fs::write(&path, bytes).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == bytes, "{name} is not what is written");
}

#[test]
fn every_version_loads_and_plays_on() {
    for version in [VERSION_2, VERSION_3] {
        assert_eq!(play_on(load(version, true)), REST);
        assert_eq!(play_on(load(version, false)), REST);
    }
}

#[test]
fn a_game_from_version_2_can_be_saved_again() {
    let (json, postcard) = save(&load(VERSION_2, true));
    assert_eq!(play_on(load((&json, &postcard), false)), REST);
}

#[test]
fn a_tween_from_version_2_keeps_its_timing_through_a_patch_once_it_has_been_saved_again() {
    let (json, postcard) = save(&load(VERSION_2, true));
    SPAN.set(0.2);
    let rest = play_on(load((&json, &postcard), false));
    SPAN.set(0.3);
    assert_eq!(rest, REST);
}

#[test]
fn version_2_with_no_sequence_running_loads() {
    new_game().load(include_str!("version_2_idle.json")).unwrap();
}

#[test]
fn the_game_that_was_saved_plays_on_the_same() {
    assert_eq!(play_on(game_to_save()), REST);
}

#[test]
fn version_3_is_what_is_written() {
    let (json, postcard) = save(&game_to_save());
    assert_is_fixture("version_3.json", json.as_bytes());
    assert_is_fixture("version_3.postcard", &postcard);
}
