use std::{panic::Location, time::Duration};

use hecs::Entity;

use crate::{
    Clock, Commands, GameState, Problem, ProblemKind, Span, Sweep, TimeGuard,
    runtime::{rates, scales, schedule, turn_limit},
    time::{Nanos, Rate, duration, seconds},
};

/// # Pause, time scale and clocks
///
/// A new pause, scale or guard takes effect at the current [moment](crate#moments). Outside a tick,
/// that is the start of the next frame. [`Clock`] shows which clocks each one affects.
impl<S: GameState> Commands<S> {
    /// Pauses or unpauses the game. A pause stops every clock except [`Clock::Real`]. Keep calling
    /// `tick`, so that menus and other waits on that clock still run.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let fuse = scheduler.start(&mut world, |cx| cx.seconds(1.0));
    /// let menu = scheduler.start(&mut world, |cx| cx.seconds_realtime(1.0));
    /// scheduler.set_paused(true);
    /// scheduler.tick(&mut world, 1.0);
    /// assert!(menu.is_finished() && !fuse.is_finished());
    /// ```
    #[doc(alias = "unpause")]
    pub fn set_paused(&self, paused: bool) {
        rates::change(&mut self.core.runtime(), |settings| settings.paused = paused);
    }

    /// Pauses the game until the guard is dropped, whatever [`set_paused`](Self::set_paused) says.
    /// Two menus that each hold a guard cannot undo each other's pause.
    ///
    /// ```
    /// # let mut world = hecs::World::new();
    /// # let mut scheduler: hecs_wait::Scheduler = hecs_wait::Scheduler::new();
    /// let (map, options) = (scheduler.pause(), scheduler.pause());
    /// drop(options);
    /// assert!(scheduler.is_paused());
    /// drop(map);
    /// assert!(!scheduler.is_paused());
    /// ```
    pub fn pause(&self) -> TimeGuard {
        TimeGuard::pause(&self.core)
    }

    /// Whether the game is paused, by [`set_paused`](Self::set_paused) or by a guard.
    pub fn is_paused(&self) -> bool {
        self.core.runtime().sim.timeline.settings.is_paused()
    }

    /// Sets the speed of game time: 1 is normal, and 0.5 is half speed. A NaN, negative or infinite
    /// scale is refused and [reported](Problem).
    ///
    /// For a temporary effect, which may overlap others, use [`scale_time`](Self::scale_time).
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.set_time_scale(0.5);
    /// scheduler.tick(&mut world, 4.0);
    /// assert_eq!(scheduler.elapsed(Clock::Game).as_secs(), 2);
    /// ```
    #[doc(alias("timeScale", "set_relative_speed", "slow motion"))]
    #[track_caller]
    pub fn set_time_scale(&self, scale: f32) {
        if Rate::is_valid(scale) {
            rates::change(&mut self.core.runtime(), |settings| settings.scale = scale);
        } else {
            self.report(ProblemKind::InvalidScale);
        }
    }

    /// Returns the scale that was last [set](Self::set_time_scale). It does not include the
    /// [guards](TimeGuard) that multiply it.
    #[doc(alias = "relative_speed")]
    pub fn time_scale(&self) -> f32 {
        self.core.runtime().sim.timeline.settings.scale
    }

    /// Multiplies the speed of game time by `factor` until the guard is dropped. Guards multiply
    /// with each other and with the [time scale](Self::set_time_scale).
    ///
    /// A NaN, negative or infinite factor is refused and [reported](Problem). The guard then does
    /// nothing.
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let _aiming = scheduler.scale_time(0.5);
    /// let _last_kill = scheduler.scale_time(0.5);
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(scheduler.dt(Clock::Game), 0.25);
    /// ```
    #[doc(alias("hit-stop", "slow motion"))]
    #[track_caller]
    pub fn scale_time(&self, factor: f32) -> TimeGuard {
        TimeGuard::scale(&self.core, None, factor)
    }

    /// Like [`scale_time`](Self::scale_time), but for one entity's clock. It affects that entity's
    /// timers and sequences.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let slime = world.spawn(());
    /// let _slowed = scheduler.scale_time_on(slime, 0.5);
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(scheduler.dt_on(slime), 0.5);
    /// ```
    #[doc(alias("stun", "freeze"))]
    #[track_caller]
    pub fn scale_time_on(&self, entity: Entity, factor: f32) -> TimeGuard {
        TimeGuard::scale(&self.core, Some(entity), factor)
    }

    /// Returns how far a clock moved in the last tick, in seconds. Use it in a system that should
    /// follow the pause and the time scale. There is no owner here, so [`Clock::Owner`] gives game
    /// time.
    ///
    /// A timed wait or timer that reads it during a tick gets what the whole frame will be if no rate
    /// changes again. During a `physics_tick` it is that call's `dt`, scaled as the clock is.
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.set_time_scale(2.0);
    /// scheduler.tick(&mut world, 0.25);
    /// assert_eq!(scheduler.dt(Clock::Game), 0.5);
    /// assert_eq!(scheduler.dt(Clock::Unscaled), 0.25);
    /// ```
    #[doc(alias("Time.deltaTime", "deltaTime", "unscaledDeltaTime", "delta_secs"))]
    pub fn dt(&self, clock: Clock) -> f32 {
        seconds(scales::last_step(&self.core.runtime(), clock, None))
    }

    /// Like [`dt`](Self::dt), but for an entity's own clock. So a stun that covers half of a frame
    /// halves it.
    ///
    /// ```
    /// # use hecs_wait::TimeScale;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let hasted = world.spawn((TimeScale(2.0),));
    /// scheduler.tick(&mut world, 0.25);
    /// assert_eq!(scheduler.dt_on(hasted), 0.5);
    /// ```
    pub fn dt_on(&self, entity: Entity) -> f32 {
        seconds(scales::last_step(&self.core.runtime(), Clock::Owner, Some(entity)))
    }

    /// Returns how far a clock has moved since time zero. There is no owner here, so
    /// [`Clock::Owner`] gives game time.
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.tick(&mut world, 1.0);
    /// scheduler.set_paused(true);
    /// scheduler.tick(&mut world, 2.0);
    /// assert_eq!(scheduler.elapsed(Clock::Game).as_secs(), 1);
    /// assert_eq!(scheduler.elapsed(Clock::Real).as_secs(), 3);
    /// ```
    #[doc(alias("Time.time", "elapsed_secs", "get_ticks_msec"))]
    pub fn elapsed(&self, clock: Clock) -> Duration {
        duration(scales::reading(&self.core.runtime(), clock, None))
    }

    /// Limits how far one tick moves every clock except [`Clock::Real`], so that a hitch does not
    /// play seconds of the game at once. There is no limit by default. A NaN or negative limit is
    /// refused and [reported](Problem).
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.set_max_delta(0.25);
    /// scheduler.tick(&mut world, 30.0); // the laptop was asleep
    /// assert_eq!(scheduler.dt(Clock::Game), 0.25);
    /// ```
    #[doc(alias = "maximumDeltaTime")]
    #[track_caller]
    pub fn set_max_delta(&self, limit: impl Span) {
        if let Some(limit) = self.checked_limit(limit) {
            self.core.runtime().sim.timeline.settings.max_delta = limit;
        }
    }

    /// Sets how long a chain of wakes, starts and waits of under 1 ms, each caused by the one before,
    /// may grow within one tick. The default is 256.
    ///
    /// The limit keeps a cycle in which no time passes from hanging the game. The rest of a longer
    /// chain is put off to the next tick, loses the time in between, and is reported as
    /// [`ProblemKind::TooDeep`].
    pub fn set_max_depth(&self, depth: u32) {
        schedule::set_max_depth(&mut self.core.runtime(), depth);
    }

    /// Sets how many waits and timer periods may both begin and end within one tick. The default is
    /// 3,000,000.
    ///
    /// The limit bounds a very long frame. Past it, the rest of the frame is dropped for every clock
    /// except [`Clock::Real`], and that is reported as [`ProblemKind::TooManyTurns`].
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.queue(async |cx| loop { cx.seconds(1.0).await });
    /// scheduler.set_max_turns(100);
    /// scheduler.tick(&mut world, 3600.0);
    /// assert_eq!(scheduler.elapsed(Clock::Game).as_secs(), 100);
    /// assert_eq!(scheduler.take_problems()[0].time_lost.as_secs(), 3500);
    /// ```
    pub fn set_max_turns(&self, turns: u32) {
        turn_limit::set(&mut self.core.runtime(), turns);
    }

    /// Chooses whether a tick may use rayon's threads to find the waits that are due. The default
    /// is [`Sweep::Auto`].
    pub fn set_sweep(&self, sweep: Sweep) {
        self.core.runtime().sweeper.mode = sweep;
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
