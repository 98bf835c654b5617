use std::panic::Location;

use crate::{Clock, Commands, GameState, Span, Timer, runtime::timer_controls};

/// # Changing timers
///
/// A change takes effect at once, at the current [moment](crate#moments). These methods panic if
/// another scheduler made the timer.
impl<S: GameState> Commands<S> {
    /// Starts the timer's whole span again from now, whether or not it has finished.
    ///
    /// The timer stays on its clock, and stays paused if it is paused. If
    /// [`set_repeats`](Self::set_repeats) gave it a count, it gets back the last count that was not
    /// zero. Otherwise it runs as it was made.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Cooldown;
    /// # let hero = world.spawn(());
    /// let cooldown = scheduler.timer::<Cooldown>(hero, 3.0);
    /// scheduler.tick(&mut world, 5.0);
    /// scheduler.restart(&cooldown);
    /// assert_eq!(scheduler.remaining(&cooldown).as_secs(), 3);
    /// ```
    #[doc(alias = "reset")]
    #[track_caller]
    pub fn restart<K>(&self, timer: &Timer<K>) {
        let key = timer.key_in(&self.core);
        timer_controls::restart(&mut self.core.runtime(), key, None, Location::caller());
    }

    /// [Restarts](Self::restart) the timer with a new span or period. To move only the next expiry,
    /// use [`set_remaining`](Self::set_remaining).
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Reload;
    /// # let turret = world.spawn(());
    /// let reload = scheduler.repeating::<Reload>(turret, 2.0);
    /// scheduler.restart_with(&reload, 0.5); // an upgrade
    /// scheduler.tick(&mut world, 2.0);
    /// assert_eq!(scheduler.expired::<Reload>().count(), 4);
    /// ```
    #[doc(alias = "set_wait_time")]
    #[track_caller]
    pub fn restart_with<K>(&self, timer: &Timer<K>, span: impl Span) {
        let (key, span) = (timer.key_in(&self.core), Some(span.length()));
        timer_controls::restart(&mut self.core.runtime(), key, span, Location::caller());
    }

    /// Changes the timer's span or period, and keeps the [fraction](Self::fraction) that has passed.
    /// That is what haste does to a cooldown.
    ///
    /// The timer keeps its count of repeats and its pause. A finished timer stays finished.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Cooldown;
    /// # let hero = world.spawn(());
    /// let cooldown = scheduler.timer::<Cooldown>(hero, 8.0);
    /// scheduler.tick(&mut world, 2.0);
    /// scheduler.set_timer_span(&cooldown, 4.0);
    /// assert_eq!(scheduler.remaining(&cooldown).as_secs(), 3);
    /// ```
    #[doc(alias("haste", "set_duration"))]
    #[track_caller]
    pub fn set_timer_span<K>(&self, timer: &Timer<K>, span: impl Span) {
        let (key, at) = (timer.key_in(&self.core), Location::caller());
        timer_controls::set_span(&mut self.core.runtime(), key, span.length(), at);
    }

    /// Moves the timer's next expiry to `span` from now. The timer's own span or period does not
    /// change, and `span` may be longer than that.
    ///
    /// A finished timer starts again, for one expiry. A paused timer stays paused. Among waits that
    /// fall due at the same moment, the timer now counts as the newest.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut world = hecs::World::new();
    /// # let mut scheduler: hecs_wait::Scheduler = hecs_wait::Scheduler::new();
    /// # let hero = world.spawn(());
    /// # struct Cooldown;
    /// let cooldown = scheduler.timer::<Cooldown>(hero, 10.0);
    /// let cut = Duration::from_secs(2);
    /// scheduler.set_remaining(&cooldown, scheduler.remaining(&cooldown).saturating_sub(cut));
    /// assert_eq!(scheduler.remaining(&cooldown).as_secs(), 8);
    /// assert_eq!(scheduler.timer_span(&cooldown).as_secs(), 10);
    /// ```
    #[doc(alias("set_elapsed", "cooldown reduction"))]
    #[track_caller]
    pub fn set_remaining<K>(&self, timer: &Timer<K>, span: impl Span) {
        let (key, at) = (timer.key_in(&self.core), Location::caller());
        timer_controls::set_remaining(&mut self.core.runtime(), key, span.length(), at);
    }

    /// Pauses this one timer until [`resume_timer`](Self::resume_timer). That is independent of the
    /// game's pause and of its entity's clock. It does nothing to a finished timer.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Oxygen;
    /// # let diver = world.spawn(());
    /// let oxygen = scheduler.timer::<Oxygen>(diver, 30.0);
    /// scheduler.pause_timer(&oxygen);
    /// scheduler.tick(&mut world, 60.0);
    /// scheduler.resume_timer(&oxygen);
    /// scheduler.tick(&mut world, 10.0);
    /// assert_eq!(scheduler.remaining(&oxygen).as_secs(), 20);
    /// ```
    #[track_caller]
    pub fn pause_timer<K>(&self, timer: &Timer<K>) {
        timer_controls::set_paused(&mut self.core.runtime(), timer.key_in(&self.core), true);
    }

    /// Lets a [paused](Self::pause_timer) timer continue, with the time that it had left.
    #[doc(alias = "unpause")]
    #[track_caller]
    pub fn resume_timer<K>(&self, timer: &Timer<K>) {
        timer_controls::set_paused(&mut self.core.runtime(), timer.key_in(&self.core), false);
    }

    /// Puts the timer on another clock, with the time that it has left. Every timer begins on
    /// [`Clock::Owner`], which is its entity's.
    ///
    /// ```
    /// # use hecs_wait::{Clock, TimeScale};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Thaw;
    /// let victim = world.spawn((TimeScale(0.0),));
    /// let thaw = scheduler.timer::<Thaw>(victim, 2.0);
    /// scheduler.set_timer_clock(&thaw, Clock::Game); // or it would be frozen too
    /// scheduler.tick(&mut world, 2.0);
    /// assert!(scheduler.is_finished(&thaw));
    /// ```
    #[doc(alias = "ignore_time_scale")]
    #[track_caller]
    pub fn set_timer_clock<K>(&self, timer: &Timer<K>, clock: Clock) {
        timer_controls::set_clock(&mut self.core.runtime(), timer.key_in(&self.core), clock);
    }

    /// Makes the timer fall due `n` more times, one span apart, and then finish.
    ///
    /// It works on any timer, and starts a finished one again. Zero finishes the timer without an
    /// expiry, and sequences that await it get [`Stopped::Cancelled`](crate::Stopped::Cancelled).
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let slime = world.spawn(());
    /// # struct Poison;
    /// let poison = scheduler.repeating::<Poison>(slime, 1.0);
    /// scheduler.set_repeats(&poison, 3);
    /// scheduler.tick(&mut world, 60.0);
    /// assert_eq!(scheduler.expired::<Poison>().count(), 3);
    /// ```
    #[track_caller]
    pub fn set_repeats<K>(&self, timer: &Timer<K>, n: u32) {
        timer_controls::set_repeats(&mut self.core.runtime(), timer.key_in(&self.core), n);
    }
}
