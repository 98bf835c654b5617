//! The lanes that count frames. The first three lanes are those of the shared clocks.

use super::Base;
use crate::list::{GRAIN_BITS, Lane};

/// One count, in the units of a counter's lane: a whole cell, so its sweep is exact.
pub(crate) const COUNT: u64 = 1 << GRAIN_BITS;

/// What a frame wait counts. The counters that one kind of tick moves have neighbouring lanes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counter {
    Ticks,
    LateTicks,
    /// Ticks in which the clock moves.
    Moving(Base),
    /// Physics ticks while the clock is not stopped.
    Physics(Base),
}

impl Counter {
    pub fn lane(self) -> Lane {
        Lane(match self {
            Self::Ticks => 3,
            Self::Moving(base) => 4 + base as u8,
            Self::LateTicks => 7,
            Self::Physics(base) => 8 + base as u8,
        })
    }

    pub fn of(lane: Lane) -> Option<Self> {
        match lane.0 {
            0..3 => None,
            3 => Some(Self::Ticks),
            4..7 => Base::of(Lane(lane.0 - 4)).map(Self::Moving),
            7 => Some(Self::LateTicks),
            _ => Base::of(Lane(lane.0 - 8)).map(Self::Physics),
        }
    }

    /// Whether the lane is that of `Ticks` or `Moving`, which move in `tick` itself.
    #[inline]
    pub fn moves_in_tick(lane: Lane) -> bool {
        (3..7).contains(&lane.0)
    }
}
