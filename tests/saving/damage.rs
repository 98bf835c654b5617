//! A save that cannot be loaded says why, and changes nothing.

use hecs::{Entity, World};
use hecs_wait::{Handle, LoadError, Loaded, Stopped, TimeScale};
use serde_json::{Value, json};

use crate::{
    fixture,
    layouts::Rows,
    support::{FORMATS, Format, Fuse, Game, ms},
};

const END_OF_TIME: u64 = i64::MAX as u64;
const YEAR: u64 = 365 * 24 * 3600 * 1_000_000_000;

/// A game in progress, whose entity has the same handle as one in the fixture.
struct Running {
    game: Game,
    entity: Entity,
    watcher: Handle<Result<(), Stopped>>,
    before: Value,
}

impl Running {
    fn new() -> Self {
        let mut game = Game::default();
        let entity = game.repeating_fuse(ms(20));
        game.world.insert_one(entity, TimeScale(2.0)).unwrap();
        game.tick(ms(15));
        let watcher = game.scheduler.start(&mut game.world, move |cx| cx.expiry::<Fuse>(entity));
        Self { before: game.to_json(), game, entity, watcher }
    }

    fn assert_untouched(mut self) {
        assert_eq!(self.game.to_json(), self.before);
        assert_eq!(self.game.expired(), [self.entity]);
        assert_eq!(self.game.scheduler.stats().waits, 1);
        assert_eq!(self.game.scheduler.inspect().timers.len(), 1);
        self.game.tick(ms(5));
        assert_eq!(self.game.expired(), [self.entity]);
        assert_eq!(self.watcher.try_take(), Some(Ok(Ok(()))));
    }
}

fn fixture_with(pointer: &str, value: Value) -> Value {
    let mut save: Value = serde_json::from_slice(fixture::JSON).unwrap();
    *save.pointer_mut(pointer).unwrap() = value;
    save
}

fn fixture_as(format: Format) -> Vec<u8> {
    let mut game = Game::default();
    game.load(Format::JsonRows, fixture::JSON).unwrap();
    game.save(format)
}

#[test]
fn a_newer_version_is_refused_whatever_else_it_holds() {
    let mut running = Running::new();
    let newer = json!({"format_version": 4, "time": "new", "game": 7, "more": []});
    assert!(matches!(running.game.load_json(&newer), Err(LoadError::NewerVersion(4))));
    assert_eq!(
        running.game.load(Format::PostcardRows, &[4, 0xff]).unwrap_err(),
        "the save has format version 4, and this build reads only up to 3"
    );
    running.assert_untouched();
}

#[test]
fn each_kind_of_damage_is_named() {
    let clock = json!({"entity": 1_u64 << 32, "rate": 1, "since": 0,
        "reading": {"nanos": 0, "fraction": 0}});
    let cases = [
        ("/format_version", json!(0), "no format version 0"),
        ("/format_version", json!("one"), "invalid type: string"),
        ("/time", json!({}), "missing field `real`"),
        ("/time/real", json!(END_OF_TIME + 1), "real clock is past the end of time"),
        ("/time/real", json!(-1), "invalid value: integer `-1`"),
        ("/time/unscaled", json!(END_OF_TIME), "unscaled clock is ahead of the real one"),
        ("/time/game/nanos", json!(END_OF_TIME), "game clock is past the end of time"),
        ("/time/scale", json!(-1.0), "time scale is negative or not finite"),
        ("/time/scale", json!(1e300), "time scale is negative or not finite"),
        ("/time/max_delta", json!(u64::MAX), "max_delta is too long"),
        ("/time/entities", json!([clock, clock]), "entity 0v1 is listed twice"),
        ("/time/entities/0/since", json!(u64::MAX), "2v1 was last changed past the end of time"),
        ("/time/entities/0/since", json!(YEAR), "2v1 was last changed in the future"),
        ("/time/entities/0/reading/nanos", json!(u64::MAX), "2v1 is past the end of time"),
        ("/game/4294967296/Fuse/entity", json!(0), "Entity"),
        ("/game/4294967296/Fuse/span", json!(5), "0v1 has more time remaining than its span"),
        ("/game/4294967296/Fuse/span", json!(END_OF_TIME), "has a span past the end of time"),
        ("/game/4294967296/Fuse/span", json!(null), "has no span, but ends"),
        ("/game/4294967296/Fuse/state", json!("never"), "has a span, but never ends"),
        ("/game/4294967296/Fuse/state", json!({"due_at": 0}), "is due before time began"),
        ("/game/4294967296/Fuse/state", json!({"due_at": YEAR}), "0v1 is due later than its span"),
        ("/game/4294967298/Fuse/state", json!({"due_at": YEAR}), "2v1 is due later than its span"),
        ("/game/4294967296/Fuse/state", json!("late"), "unknown variant `late`"),
        ("/game/4294967298/Fuse/state", json!("finished"), "2v1 repeats, but has finished"),
        ("/game/4294967298/Scale", json!([]), "invalid type: sequence"),
        ("", json!({"format_version": 1}), "missing field `time`"),
        ("", json!({"format_version": 1, "score": 1}), "unknown field `score`"),
        ("", json!(true), "expected a save made by `Scheduler::save`"),
    ];
    for (pointer, value, cause) in cases {
        let mut running = Running::new();
        let error = running.game.load_json(&fixture_with(pointer, value)).unwrap_err().to_string();
        assert!(error.contains(cause), "{pointer}: {error}");
        running.assert_untouched();
    }
}

#[test]
fn load_with_names_a_newer_version_and_damage_as_load_does() {
    let mut running = Running::new();
    let Game { world, scheduler } = &mut running.game;
    let mut load = |save: Value| {
        scheduler.load_with::<Rows<World>, _>(world, || serde_json::from_value(save)).err().unwrap()
    };
    assert!(matches!(load(json!({"format_version": 99})), LoadError::NewerVersion(99)));
    assert!(matches!(load(fixture_with("/time/scale", json!(-1.0))), LoadError::Invalid(_)));
    running.assert_untouched();
}

#[test]
fn a_save_cannot_be_read_outside_load_with() {
    let error = serde_json::from_slice::<Loaded<Value>>(fixture::JSON).unwrap_err().to_string();
    assert!(error.contains("inside `Scheduler::load_with`"), "{error}");
}

#[test]
fn a_repeated_field_is_refused() {
    let error = Game::default().load(Format::JsonRows, br#"{"game": {}, "game": {}}"#).unwrap_err();
    assert!(error.contains("duplicate field `game`"), "{error}");
}

#[test]
fn a_save_cut_short_anywhere_is_refused() {
    for format in FORMATS {
        let (mut running, bytes) = (Running::new(), fixture_as(format));
        for length in 0..bytes.len() {
            let error = running.game.load(format, &bytes[..length]).unwrap_err();
            assert!(error.starts_with("the save cannot be read: "), "{format:?}: {error}");
        }
        running.assert_untouched();
    }
}

#[test]
fn extreme_numbers_are_refused_or_give_a_game_that_runs_and_saves() {
    let fields = [
        "/time/real",
        "/time/unscaled",
        "/time/game/nanos",
        "/time/game/fraction",
        "/time/scale",
        "/time/max_delta",
        "/time/entities/0/rate",
        "/time/entities/0/since",
        "/time/entities/0/reading/nanos",
        "/game/4294967298/Fuse/span",
        "/game/4294967298/Fuse/order",
        "/game/4294967298/Fuse/state/remaining",
        "/game/4294967299/Fuse/span",
        "/game/4294967299/Fuse/state/due_at",
    ];
    let numbers = [0, 1, u32::MAX.into(), END_OF_TIME - 1, END_OF_TIME, u64::MAX - 1, u64::MAX];
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1000 {
        let mut save = fixture_with("/time/paused", json!(false));
        for _ in 0..3 {
            let field = save.pointer_mut(random.choice(fields).unwrap()).unwrap();
            *field = json!(random.choice(numbers));
        }
        let mut running = Running::new();
        if running.game.load_json(&save).is_err() {
            running.assert_untouched();
            continue;
        }
        accepted += 1;
        running.game.scheduler.set_max_turns(100);
        for dt in [0, 16, 1_000_000] {
            running.game.tick(ms(dt));
            let again = running.game.reloaded(Format::PostcardRows);
            assert_eq!(again.to_json(), running.game.to_json(), "{save}");
        }
    }
    assert!((100..900).contains(&accepted), "{accepted}");
}

#[test]
fn scattered_entity_ids_take_little_memory() {
    let clock = |n: u64| {
        let (entity, reading) = (1 << 32 | n << 20, json!({"nanos": 0, "fraction": 0}));
        json!({"entity": entity, "rate": 2_u64 << 32, "since": 0, "reading": reading})
    };
    let mut game = Game::default();
    let mut save = serde_json::to_value(game.scheduler.save(&())).unwrap();
    save["time"]["entities"] = (1..4_000).map(clock).collect();
    let heap = allocation_counter::measure(|| {
        game.scheduler.load::<(), _>(&mut game.world, &save).unwrap();
    });
    assert!(heap.bytes_max < 2 << 20, "{} bytes", heap.bytes_max);
}
