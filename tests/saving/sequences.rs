//! Format 2 has one layout, but only a build with the `durable` feature loads a sequence.

use hecs::World;
use hecs_wait::{LoadError, Scheduler};
use serde::de::IgnoredAny;

fn load(json: &str) -> Result<IgnoredAny, LoadError<serde_json::Error>> {
    Scheduler::new().load(&mut World::new(), &mut serde_json::Deserializer::from_str(json))
}

#[test]
fn a_save_that_holds_a_sequence_is_refused_unless_it_can_run() {
    let Err(LoadError::Sequence(cause)) = load(include_str!("../durable/version_2.json")) else {
        panic!("it was not refused for its sequences");
    };
    let advice = if cfg!(feature = "durable") { "not registered" } else { "`durable` feature" };
    assert!(cause.contains(advice), "{cause}");
}

#[test]
fn a_durable_game_that_was_saved_with_no_sequence_running_loads_in_any_build() {
    load(include_str!("../durable/version_2_idle.json")).unwrap();
}

#[test]
fn the_checksum_is_checked_in_any_build() {
    let json = include_str!("../durable/version_2.json");
    let no_sequences = json.replacen(r#""sequences": "07"#, r#""sequences": "00"#, 1);
    assert!(matches!(load(&no_sequences), Err(LoadError::Invalid(_))));
}
