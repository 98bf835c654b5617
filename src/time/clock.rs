//! The clocks, and the settings that give the shared ones their rates.

use super::{Factors, NEVER, Nanos, Rate};
use crate::list::Lane;

/// The time that a wait, timer or tween counts. Choose one with [`Ctx::on`](crate::Ctx::on).
///
/// Each clock adds controls to the one in the row above it:
///
/// | Clock | Also follows | Use it for |
/// |---|---|---|
/// | [`Real`](Self::Real) | only the `dt` given to `tick` | menus |
/// | [`Unscaled`](Self::Unscaled) | the [pause](crate::Commands::set_paused) and the [limit on `dt`](crate::Commands::set_max_delta) | what slow motion must not slow |
/// | [`Game`](Self::Game) | the [time scale](crate::Commands::set_time_scale) and [its guards](crate::Commands::scale_time) | the level |
/// | [`Owner`](Self::Owner) | the owner's [`TimeScale`](crate::TimeScale) and [guards](crate::Commands::scale_time_on) | what haste or a stun affects |
#[doc(alias("Time", "Virtual", "process_mode", "unscaledTime"))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Clock {
    /// Game time, multiplied by the [`TimeScale`](crate::TimeScale) and the time guards of the
    /// sequence's owner. With no owner it is game time.
    #[default]
    Owner,
    /// Unscaled time, multiplied by the time scale and the guards on game time.
    Game,
    /// Moves by each tick's `dt`, but by no more than `max_delta`, and stands still in a pause.
    Unscaled,
    /// Moves by each tick's `dt`, whatever else is set. It never reads the wall clock.
    Real,
}

impl Clock {
    pub(crate) fn base(self) -> Base {
        match self {
            Self::Owner | Self::Game => Base::Game,
            Self::Unscaled => Base::Unscaled,
            Self::Real => Base::Real,
        }
    }
}

/// The three clocks that all entities share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum Base {
    Real,
    Unscaled,
    Game,
}

impl Base {
    pub const ALL: [Self; 3] = [Self::Real, Self::Unscaled, Self::Game];

    pub const fn lane(self) -> Lane {
        Lane(self as u8)
    }

    /// The clock that a lane measures, unless it counts frames.
    pub fn of(lane: Lane) -> Option<Self> {
        match lane.0 {
            0 => Some(Self::Real),
            1 => Some(Self::Unscaled),
            2 => Some(Self::Game),
            _ => None,
        }
    }

    /// The clock of a wait on this base, which may follow its owner.
    pub fn clock(self, follows_owner: bool) -> Clock {
        match self {
            _ if follows_owner => Clock::Owner,
            Self::Game => Clock::Game,
            Self::Unscaled => Clock::Unscaled,
            Self::Real => Clock::Real,
        }
    }
}

/// What the game has asked for.
#[derive(Clone)]
pub(crate) struct Settings {
    pub scale: f32,
    pub factors: Factors,
    pub paused: bool,
    pub pause_guards: usize,
    pub max_delta: Nanos,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            scale: 1.0,
            factors: Factors::default(),
            paused: false,
            pause_guards: 0,
            max_delta: NEVER,
        }
    }
}

impl Settings {
    pub fn is_paused(&self) -> bool {
        self.paused || self.pause_guards > 0
    }

    pub fn rate(&self, base: Base) -> Rate {
        match base {
            Base::Real => Rate::ONE,
            _ if self.is_paused() => Rate::new(0.0),
            Base::Unscaled => Rate::ONE,
            Base::Game => Rate::new(self.factors.times(self.scale)),
        }
    }
}
