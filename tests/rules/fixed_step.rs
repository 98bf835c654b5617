//! The fixed-step accumulator.

use std::time::Duration;

use hecs_wait::FixedStep;

use crate::support::*;

#[test]
fn it_gives_whole_steps_and_keeps_the_rest_as_a_fraction() {
    let mut physics = FixedStep::new(ms(20));
    assert_eq!((physics.step(), physics.fraction()), (ms(20), 0.0));
    let frames = [5, 10, 5, 50, 0, 10].map(|dt| (physics.advance(ms(dt)), physics.fraction()));
    assert_eq!(frames, [(0, 0.25), (0, 0.75), (1, 0.0), (2, 0.5), (0, 0.5), (1, 0.0)]);
}

#[test]
fn it_gives_the_same_steps_at_any_frame_rate() {
    for hz in [30_u16, 60, 144] {
        let mut physics = FixedStep::new(0.02);
        let steps: u32 = (0..hz * 10).map(|_| physics.advance(1.0 / f32::from(hz))).sum();
        assert_eq!(steps, 500, "at {hz} Hz");
    }
}

#[test]
fn t2_a_step_as_long_as_the_frame_never_stutters() {
    let mut physics = FixedStep::new(1.0_f32 / 60.0);
    for _ in 0..3600 {
        assert_eq!((physics.advance(FRAME), physics.fraction()), (1, 0.0));
    }
}

#[test]
fn t2_the_allowance_is_small_and_does_not_accumulate() {
    let mut physics = FixedStep::new(ms(10));
    assert_eq!([(); 3].map(|()| physics.advance(Duration::from_micros(9_975))), [1, 1, 0]);
    let mut tiny = FixedStep::new(Duration::from_nanos(160));
    assert_eq!([0, 149, 1].map(|dt| tiny.advance(Duration::from_nanos(dt))), [0, 0, 1]);
}

#[test]
fn the_cap_drops_the_time_beyond_it() {
    let mut physics = FixedStep::new(ms(20));
    assert_eq!([ms(1010), ms(10)].map(|dt| physics.advance(dt)), [8, 1]);
    let mut capped = FixedStep::new(Duration::from_nanos(1)).with_max_steps(3);
    assert_eq!([Duration::MAX, Duration::ZERO].map(|dt| capped.advance(dt)), [3, 0]);
}

#[test]
fn t5_an_invalid_dt_counts_as_zero_and_is_logged_once() {
    let _captures_the_log = Game::new();
    let mut physics = FixedStep::new(ms(20));
    physics.advance(ms(10));
    assert_eq!([f64::NAN, -1.0, f64::INFINITY].map(|dt| physics.advance(dt)), [0; 3]);
    assert_eq!(physics.fraction(), 0.5);
    let [line] = logged().try_into().unwrap();
    let expected = format!("WARN: a NaN, negative or infinite dt counts as zero, at {}", file!());
    assert!(line.starts_with(&expected), "{line}");
}

#[test]
fn a_step_must_be_positive_and_finite() {
    for step in [0.0, -1.0, f64::NAN, f64::INFINITY, 1e30] {
        let message = panic_message(|| FixedStep::new(step));
        assert_eq!(message, "a fixed step must be positive and finite");
    }
}
