//! Saves in version 1 of the format. Every later release must load them: never rewrite them.

use std::time::Duration;

use hecs::Entity;

use crate::support::{Format, Game, ms};

pub const JSON: &[u8] = include_bytes!("version_1.json");
const POSTCARD: &[u8] = include_bytes!("version_1.postcard");

#[test]
fn version_1_loads() {
    for (format, bytes) in [(Format::JsonRows, JSON), (Format::PostcardRows, POSTCARD)] {
        let mut game = Game::default();
        game.load(format, bytes).unwrap();
        let entities @ [first, second, fast, early, overdue, _never, finished, stopped] =
            [0, 1, 2, 3, 4, 5, 6, 7].map(|id| Entity::from_bits(1 << 32 | id).unwrap());
        assert_eq!(game.clocks(), [ms(3000), ms(2000), ms(1000)]);
        assert_eq!((game.scheduler.time_scale(), game.scheduler.is_paused()), (0.5, true));
        assert_eq!(
            entities.map(|entity| game.remaining(entity)),
            [ms(40), ms(40), ms(60), ms(45), ms(0), Duration::MAX, ms(0), ms(0)]
        );
        let has_ended = |&entity: &Entity| game.scheduler.is_finished(&game.timer(entity));
        assert_eq!(entities.into_iter().filter(has_ended).collect::<Vec<_>>(), [finished, stopped]);

        game.scheduler.set_paused(false);
        game.tick(ms(500));
        assert_eq!(game.clocks(), [ms(3500), ms(2100), ms(1050)]);
        assert_eq!(game.expired(), [overdue, fast, second, first, early]);
        assert_eq!(game.remaining(fast), ms(60));
        assert_eq!(game.remaining(early), ms(40) + Duration::from_micros(10));
    }
}

#[test]
fn version_1_is_written_back_with_all_that_it_held() {
    let mut game = Game::default();
    game.load(Format::JsonRows, JSON).unwrap();
    let written = game.to_json().to_string().replace(r#""controls":null,"#, "");
    let mut written: serde_json::Value = serde_json::from_str(&written).unwrap();
    written["time"].as_object_mut().unwrap().remove("last_frame");
    let read: serde_json::Value = serde_json::from_slice(JSON).unwrap();
    assert_eq!(written["format_version"], 3);
    assert_eq!((&written["time"], &written["game"]), (&read["time"], &read["game"]));
}
