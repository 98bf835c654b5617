//! A `FixedStep` is saved like any of the game's data.

use std::time::Duration;

use hecs_wait::FixedStep;
use serde_json::json;

#[test]
fn a_loaded_one_gives_the_same_steps() {
    let mut random = fastrand::Rng::with_seed(1);
    for nanos in [1, 17, 100_000, 20_000_000, i64::MAX as u64 - 1] {
        let mut original = FixedStep::new(Duration::from_nanos(nanos)).with_max_steps(3);
        for _ in 0..2000 {
            let bytes = postcard::to_stdvec(&original).unwrap();
            let mut loaded: FixedStep = postcard::from_bytes(&bytes).unwrap();
            let dt = Duration::from_nanos(random.u64(..nanos.saturating_mul(5)));
            assert_eq!(loaded.advance(dt), original.advance(dt));
            assert_eq!(loaded, original);
        }
    }
}

#[test]
fn the_format_is_as_documented() {
    let mut physics = FixedStep::new(0.02);
    assert_eq!(physics.advance(0.019_99), 1);
    let saved = r#"{"step":20000000,"max_steps":8,"unspent":-10000}"#;
    assert_eq!(serde_json::to_string(&physics).unwrap(), saved);
}

#[test]
fn impossible_values_are_refused() {
    let load = |step: u64, unspent: i64| {
        let saved = json!({"step": step, "max_steps": 8, "unspent": unspent});
        serde_json::from_value::<FixedStep>(saved).map(drop).map_err(|error| error.to_string())
    };
    for step in [0, i64::MAX as u64, u64::MAX] {
        assert_eq!(load(step, 0).unwrap_err(), "a fixed step must be positive and finite");
    }
    for unspent in [i64::MIN, -50_001, 19_950_000, i64::MAX] {
        let error = load(20_000_000, unspent).unwrap_err();
        assert_eq!(error, "a fixed step's unspent time must be within one step");
    }
    assert_eq!(load(20_000_000, -50_000).and(load(20_000_000, 19_949_999)), Ok(()));
}
