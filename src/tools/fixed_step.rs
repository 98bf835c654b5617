use std::{mem, panic::Location, time::Duration};

use crate::{
    Problem, ProblemKind, Span,
    time::{END_OF_TIME, SLACK},
};

const DEFAULT_MAX_STEPS: u32 = 8;

/// Turns frames of any length into a whole number of equal steps, for physics.
///
/// ```
/// # use hecs_wait::FixedStep;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let mut physics = FixedStep::new(0.02);
///
/// let dt = 0.05;
/// for _ in 0..physics.advance(dt) {
///     scheduler.physics_tick(&mut world, physics.step());
/// }
/// scheduler.tick(&mut world, dt);
/// assert_eq!(physics.fraction(), 0.5); // draw halfway between the last two steps
/// ```
///
/// With the `serde` feature it can be saved like any of the game's data, and continues as it would
/// have. Loading refuses values that no `FixedStep` can have.
#[doc(alias("fixedDeltaTime", "accumulator", "timestep"))]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FixedStep {
    step: i128,
    max_steps: u32,
    /// Time not yet stepped. Slightly negative after a step that was taken within the slack.
    unspent: i128,
    has_warned: bool,
}

impl FixedStep {
    /// Creates an accumulator with steps of this length. It gives at most 8 steps a frame.
    ///
    /// # Panics
    /// If `step` is not positive and finite.
    #[track_caller]
    pub fn new(step: impl Span) -> Self {
        let step = step.length().as_wait();
        assert!((1..END_OF_TIME).contains(&step), "a fixed step must be positive and finite");
        Self { step: step.into(), max_steps: DEFAULT_MAX_STEPS, unspent: 0, has_warned: false }
    }

    /// Sets the most steps that one frame gives. Time beyond them is dropped, so that slow steps
    /// cannot make ever longer frames.
    ///
    /// ```
    /// let mut physics = hecs_wait::FixedStep::new(0.02).with_max_steps(3);
    /// assert_eq!(physics.advance(1.0), 3);
    /// assert_eq!(physics.advance(0.02), 1); // the rest of the long frame is not made up for
    /// ```
    #[doc(alias = "max_physics_steps_per_frame")]
    #[must_use]
    pub fn with_max_steps(self, max_steps: u32) -> Self {
        Self { max_steps, ..self }
    }

    /// Adds a frame's time, and returns how many steps to run. What is left over counts towards the
    /// next frame.
    ///
    /// A NaN, negative or infinite `dt` counts as zero. The first such `dt` is logged.
    ///
    /// ```
    /// let mut physics = hecs_wait::FixedStep::new(0.02);
    /// assert_eq!(physics.advance(0.03), 1);
    /// assert_eq!(physics.advance(0.03), 2);
    /// ```
    #[track_caller]
    pub fn advance(&mut self, dt: impl Span) -> u32 {
        match dt.length().as_step() {
            Some(dt) => self.unspent += i128::from(dt),
            None if mem::replace(&mut self.has_warned, true) => {}
            None => log::warn!("{}", Problem::at(ProblemKind::InvalidDelta, Location::caller())),
        }
        let steps = (self.unspent + self.slack()) / self.step;
        self.unspent -= steps * self.step;
        steps.min(self.max_steps.into()) as u32
    }

    /// The length of a step.
    pub fn step(&self) -> Duration {
        Duration::from_nanos(self.step as u64)
    }

    /// Returns how far time has moved past the last step, from 0 to 1. Use it to draw between the
    /// last two steps.
    #[doc(alias("overstep_fraction", "get_physics_interpolation_fraction"))]
    pub fn fraction(&self) -> f32 {
        (self.unspent.max(0) as f64 / self.step as f64) as f32
    }

    /// How much too early a step may be taken, so that rounding in `dt` does not put it off.
    fn slack(&self) -> i128 {
        i128::from(SLACK).min(self.step / 16)
    }
}

#[cfg(feature = "serde")]
mod saving {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    use super::{END_OF_TIME, FixedStep};

    /// The format, as `docs/saving.md` gives it. It has no version, so it cannot change.
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "FixedStep", deny_unknown_fields)]
    struct Saved {
        step: u64,
        max_steps: u32,
        unspent: i64,
    }

    impl Serialize for FixedStep {
        fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
            let Self { step, max_steps, unspent, .. } = *self;
            Saved { step: step as u64, max_steps, unspent: unspent as i64 }.serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for FixedStep {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let Saved { step, max_steps, unspent } = Saved::deserialize(deserializer)?;
            if !(1..END_OF_TIME).contains(&step) {
                return Err(Error::custom("a fixed step must be positive and finite"));
            }
            let (step, unspent) = (step.into(), unspent.into());
            let loaded = Self { step, max_steps, unspent, has_warned: false };
            if !(0..step).contains(&(unspent + loaded.slack())) {
                return Err(Error::custom("a fixed step's unspent time must be within one step"));
            }
            Ok(loaded)
        }
    }
}
