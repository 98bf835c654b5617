//! The clocks, and how a reading on one maps to an offset into the frame and back.

use super::{END_OF_TIME, Factors, NEVER, Nanos, Position, Rate, SLACK};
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

/// What the game has asked for. A frame reads it once, as it begins.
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

/// One shared clock over the running or last frame.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    start: Position,
    rate: Rate,
    /// The real length of the frame, and what `max_delta` left of it.
    dt: Nanos,
    allowed: Nanos,
    /// The reading at the start, while the clock keeps pace with real time.
    pub real_time_start: Option<Nanos>,
}

impl Frame {
    pub fn resting_at(start: Position) -> Self {
        Self { start, rate: Rate::ONE, dt: 0, allowed: 0, real_time_start: None }
    }

    pub fn advance(&mut self, base: Base, dt: Nanos, settings: &Settings) {
        let start = self.end();
        let rate = settings.rate(base);
        let allowed = if base == Base::Real { dt } else { dt.min(settings.max_delta) };
        let keeps_pace = rate == Rate::ONE
            && allowed == dt
            && start.reading().saturating_add(dt) < END_OF_TIME - SLACK;
        *self =
            Self { start, rate, dt, allowed, real_time_start: keeps_pace.then(|| start.reading()) };
    }

    pub fn end(&self) -> Position {
        self.start.after(self.allowed, self.rate)
    }

    pub fn dt(&self) -> Nanos {
        self.dt
    }

    pub fn step(&self) -> Nanos {
        self.rate.scale(self.allowed)
    }

    pub fn moves(&self) -> bool {
        self.allowed > 0 && !self.rate.is_zero()
    }

    /// The latest deadline that is due in this frame, if the clock moves.
    pub fn horizon(&self) -> Option<Nanos> {
        self.moves().then(|| self.reading_at(self.dt + SLACK))
    }

    /// The reading at `offset` of real time into the frame.
    pub fn reading_at(&self, offset: Nanos) -> Nanos {
        match self.real_time_start {
            Some(start) => start + offset,
            None => self.scaled_reading_at(offset),
        }
    }

    fn scaled_reading_at(&self, offset: Nanos) -> Nanos {
        let allowed = if self.allowed == self.dt {
            offset
        } else {
            (u128::from(offset) * u128::from(self.allowed) / u128::from(self.dt)) as Nanos
        };
        self.start.after(allowed, self.rate).reading()
    }

    /// The first offset into the frame at which the clock reads `deadline`, which must be due.
    pub fn offset_of(&self, deadline: Nanos) -> Nanos {
        match self.real_time_start {
            Some(start) => deadline.saturating_sub(start),
            None => self.scaled_offset_of(deadline),
        }
    }

    fn scaled_offset_of(&self, deadline: Nanos) -> Nanos {
        let allowed = self.start.span_until(deadline, self.rate);
        if self.allowed == self.dt {
            return allowed;
        }
        (u128::from(allowed) * u128::from(self.dt)).div_ceil(self.allowed.into()) as Nanos
    }
}

/// How the last frame moved the clocks, which `dt` reports until the next.
#[derive(Clone, Copy)]
pub(crate) struct LastFrame {
    pub dt: Nanos,
    /// What `max_delta` left of it.
    pub allowed: Nanos,
    pub unscaled_rate: Rate,
    pub game_rate: Rate,
}

impl LastFrame {
    pub fn of([_, unscaled, game]: &[Frame; 3]) -> Self {
        Self {
            dt: game.dt,
            allowed: game.allowed,
            unscaled_rate: unscaled.rate,
            game_rate: game.rate,
        }
    }

    /// That frame on one clock, unless it cannot have ended there.
    pub fn ending_at(&self, base: Base, end: Position) -> Option<Frame> {
        let (rate, allowed) = match base {
            Base::Real => (Rate::ONE, self.dt),
            Base::Unscaled => (self.unscaled_rate, self.allowed),
            Base::Game => (self.game_rate, self.allowed),
        };
        let start = end.before(allowed, rate);
        let frame = Frame { start, rate, dt: self.dt, allowed, real_time_start: None };
        (allowed <= self.dt && self.dt <= END_OF_TIME && frame.end() == end).then_some(frame)
    }
}
