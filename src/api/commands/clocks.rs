use std::{panic::Location, time::Duration};

use hecs::Entity;

use crate::{
    Clock, Commands, GameState, Problem, ProblemKind, Span, Sweep, TimeGuard,
    runtime::{scales, schedule},
    time::{Nanos, Rate, duration, seconds},
};

/// # Time
///
/// A change to a clock counts from the next tick.
impl<S: GameState> Commands<S> {
    /// Sets the speed of game time. A NaN, negative or infinite scale is refused and reported.
    #[track_caller]
    pub fn set_time_scale(&self, scale: f32) {
        if Rate::is_valid(scale) {
            self.core.runtime().timeline.settings.scale = scale;
        } else {
            self.report(ProblemKind::InvalidScale);
        }
    }

    /// The scale that was last set, without the [guards](TimeGuard) that multiply it.
    pub fn time_scale(&self) -> f32 {
        self.core.runtime().timeline.settings.scale
    }

    /// Stops or restarts every clock but [`Clock::Real`].
    pub fn set_paused(&self, paused: bool) {
        self.core.runtime().timeline.settings.paused = paused;
    }

    /// Pauses the game while the guard lives, whatever [`set_paused`](Self::set_paused) says. Two
    /// menus that each hold one cannot undo each other's pause.
    pub fn pause(&self) -> TimeGuard {
        TimeGuard::pause(&self.core)
    }

    /// Whether the game is paused, by [`set_paused`](Self::set_paused) or by a guard.
    pub fn is_paused(&self) -> bool {
        self.core.runtime().timeline.settings.is_paused()
    }

    /// Limits how far one tick moves every clock but [`Clock::Real`], so that a hitch does not
    /// replay seconds of game at once. There is no limit by default. A NaN or negative limit is
    /// refused and reported.
    #[track_caller]
    pub fn set_max_delta(&self, limit: impl Span) {
        if let Some(limit) = self.checked_limit(limit) {
            self.core.runtime().timeline.settings.max_delta = limit;
        }
    }

    /// Sets how long a chain of waits, wakes and starts may grow within one tick before the rest
    /// is put off to the next, and reported as [`ProblemKind::TooDeep`]. The default is 256.
    pub fn set_max_depth(&self, depth: u32) {
        schedule::set_max_depth(&mut self.core.runtime(), depth);
    }

    /// Chooses how the list of waits is swept.
    pub fn set_sweep(&self, sweep: Sweep) {
        self.core.runtime().sweeper.mode = sweep;
    }

    /// Multiplies the speed of game time by `factor` while the guard lives.
    ///
    /// A NaN, negative or infinite factor is refused and reported; the guard then does nothing.
    #[track_caller]
    pub fn scale_time(&self, factor: f32) -> TimeGuard {
        TimeGuard::scale(&self.core, None, factor)
    }

    /// Like [`scale_time`](Self::scale_time), for one entity's clock.
    #[track_caller]
    pub fn scale_time_on(&self, entity: Entity, factor: f32) -> TimeGuard {
        TimeGuard::scale(&self.core, Some(entity), factor)
    }

    /// How far a clock has moved in all. With no owner to go by, [`Clock::Owner`] is game time.
    pub fn elapsed(&self, clock: Clock) -> Duration {
        duration(scales::reading(&self.core.runtime(), clock, None))
    }

    /// [`Ctx::dt`](crate::Ctx::dt), for a system that should follow the pause and the time scale.
    /// [`Clock::Owner`] is game time here too.
    pub fn dt(&self, clock: Clock) -> f32 {
        seconds(scales::last_step(&self.core.runtime(), clock, None))
    }

    /// Like [`dt`](Self::dt), for an entity's own clock: game time's step, at the entity's rate now.
    pub fn dt_on(&self, entity: Entity) -> f32 {
        seconds(scales::last_step(&self.core.runtime(), Clock::Owner, Some(entity)))
    }

    #[track_caller]
    pub(super) fn checked_limit(&self, limit: impl Span) -> Option<Nanos> {
        let limit = limit.length().as_limit();
        if limit.is_none() {
            self.report(ProblemKind::InvalidLimit);
        }
        limit
    }

    #[track_caller]
    fn report(&self, kind: ProblemKind) {
        self.core.runtime().problems.report(Problem::at(kind, Location::caller()));
    }
}
