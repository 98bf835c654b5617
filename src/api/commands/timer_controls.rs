use std::{panic::Location, rc::Rc};

use hecs::Entity;

use crate::{
    Clock, Commands, Ctx, GameState, Span, Timer,
    runtime::{Scope, timer_controls, timers},
};

/// # Changing timers
///
/// A change acts at the current moment, and not from the next tick. Each of these methods panics if
/// another scheduler made the timer.
impl<S: GameState> Commands<S> {
    /// Starts the timer's span again from now, finished or not.
    ///
    /// It keeps its clock and its pause, and gets back the count that
    /// [`set_repeats`](Self::set_repeats) last gave it.
    #[track_caller]
    pub fn restart<K>(&self, timer: &Timer<K>) {
        let key = timer.key_in(&self.core);
        timer_controls::restart(&mut self.core.runtime(), key, None, Location::caller());
    }

    /// [Restarts](Self::restart) the timer with a new span or period. To move only the next expiry,
    /// use [`set_remaining`](Self::set_remaining).
    #[track_caller]
    pub fn restart_with<K>(&self, timer: &Timer<K>, span: impl Span) {
        let (key, span) = (timer.key_in(&self.core), Some(span.length()));
        timer_controls::restart(&mut self.core.runtime(), key, span, Location::caller());
    }

    /// Moves the timer's next expiry to `span` from now, and keeps its own span or period.
    ///
    /// A finished timer starts again, for one expiry, and a paused one stays paused. `span` may be
    /// longer than the timer's. For ties, this counts as a restart.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let (mut world, scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let hero = world.spawn(());
    /// # struct Cooldown;
    /// let cooldown = scheduler.timer::<Cooldown>(hero, 10.0);
    /// let cut = Duration::from_secs(2);
    /// scheduler.set_remaining(&cooldown, scheduler.remaining(&cooldown).saturating_sub(cut));
    /// assert_eq!(scheduler.remaining(&cooldown).as_secs(), 8);
    /// assert_eq!(scheduler.timer_span(&cooldown).as_secs(), 10);
    /// ```
    #[track_caller]
    pub fn set_remaining<K>(&self, timer: &Timer<K>, span: impl Span) {
        let (key, at) = (timer.key_in(&self.core), Location::caller());
        timer_controls::set_remaining(&mut self.core.runtime(), key, span.length(), at);
    }

    /// Stops this one timer until [`resume_timer`](Self::resume_timer), whatever the game's pause
    /// and its entity's clock do. A finished timer is left as it is.
    #[track_caller]
    pub fn pause_timer<K>(&self, timer: &Timer<K>) {
        timer_controls::set_paused(&mut self.core.runtime(), timer.key_in(&self.core), true);
    }

    /// Lets a [paused](Self::pause_timer) timer run on, with the time that it had left.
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
    #[track_caller]
    pub fn set_timer_clock<K>(&self, timer: &Timer<K>, clock: Clock) {
        timer_controls::set_clock(&mut self.core.runtime(), timer.key_in(&self.core), clock);
    }

    /// Has the timer fall due `n` more times, a span apart, and then finish.
    ///
    /// It works on any timer, and starts a finished one again. Zero finishes the timer without an
    /// expiry, and those who await it get [`Stopped::Cancelled`](crate::Stopped::Cancelled).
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

    /// Calls `handler` with the entity whenever a `Timer<K>` falls due, at that timer's own moment.
    ///
    /// A system that reads [`expired`](Self::expired) runs after the whole tick. A handler runs in
    /// order among the sequences, so it sees the game as it was then, and a timer that it restarts
    /// does not drift. It comes before those who await the timer, and before a
    /// [`Lifetime`](crate::Lifetime)'s despawn, which it prevents only by dropping or
    /// replacing that timer.
    ///
    /// Handlers run as if inside [`Ctx::with`], in the order that they were added. If one despawns
    /// the entity, the rest are skipped. A handler lasts as long as the scheduler: it outlasts a
    /// panic and a load, and is never saved.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// struct Health(u32);
    /// struct Burn;
    ///
    /// scheduler.on_expiry::<Burn>(|world, _commands, victim| {
    ///     if let Ok(health) = world.query_one_mut::<&mut Health>(victim) {
    ///         health.0 -= 1;
    ///     }
    /// });
    /// let slime = world.spawn((Health(10),));
    /// world.insert_one(slime, scheduler.repeating::<Burn>(slime, 0.5))?;
    /// scheduler.tick(&mut world, 2.0);
    /// assert_eq!(world.get::<&Health>(slime)?.0, 6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn on_expiry<K: 'static>(&self, handler: impl Fn(&mut S, &Commands<S>, Entity) + 'static) {
        let handler = Rc::new(move |scope: &Scope<'_>, entity| {
            let commands = Self::new(Rc::clone(scope.core()));
            Ctx::<S>::new().with(|state| handler(state, &commands, entity));
        });
        let rt = &mut *self.core.runtime();
        if !rt.is_closed {
            let kind = timers::register_kind(rt, Timer::<K>::kind());
            self.core.handlers.add(rt, kind, handler);
        }
    }
}
