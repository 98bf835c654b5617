use hecs::Entity;

use super::{NEVER, Nanos, OVERDUE, Position, Rate};
use crate::base::id::Id;

/// A component that makes an entity's time run at this multiple of game time.
///
/// It scales the entity's [`Timer`](crate::Timer)s, and the waits that its sequences make on
/// [`Clock::Owner`](crate::Clock::Owner). Insert, change or remove it like any component. The
/// change takes effect at the next tick; for one at an exact moment, use a [guard](crate::TimeGuard).
/// A NaN, negative or infinite value counts as 1 and is [reported](crate::Problem).
///
/// ```
/// # use hecs_wait::TimeScale;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let hasted = world.spawn((TimeScale(2.0),));
/// let cast = scheduler.start_on(&mut world, hasted, |cx| cx.seconds(2.0)).unwrap();
/// scheduler.tick(&mut world, 1.0);
/// assert!(cast.is_finished());
/// ```
///
/// hecs does not report changes, so each tick compares every `TimeScale` with a copy. A change then
/// moves only that entity's waits.
#[doc(alias("haste", "speed_scale"))]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TimeScale(
    #[cfg_attr(feature = "serde", serde(deserialize_with = "super::scale_serde::deserialize"))]
    pub f32,
);

impl Default for TimeScale {
    fn default() -> Self {
        Self(1.0)
    }
}

pub(crate) type ClockId = Id<EntityClock>;

/// The clock of a scaled entity, as a function of game time. It needs no work per frame.
#[derive(Clone, Copy)]
pub(crate) struct EntityClock {
    pub entity: Entity,
    pub rate: Rate,
    /// The game time of the last change of rate, and where this clock stood then.
    pub since: Nanos,
    pub start: Position,
}

impl EntityClock {
    /// A clock that agrees with game time, as every entity's does until it is first scaled.
    pub fn new(entity: Entity, game_time: Nanos) -> Self {
        Self { entity, rate: Rate::ONE, since: game_time, start: Position::at(game_time) }
    }

    pub fn position(&self, game_time: Nanos) -> Position {
        self.start.after(game_time.saturating_sub(self.since), self.rate)
    }

    /// The first game time at which this clock reads `deadline`.
    pub fn game_deadline(&self, deadline: Nanos) -> Nanos {
        if deadline == OVERDUE {
            return if self.rate.is_zero() { NEVER } else { OVERDUE };
        }
        self.since.saturating_add(self.start.span_until(deadline, self.rate))
    }
}
