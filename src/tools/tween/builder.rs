//! A tween's description, before it is awaited or started.

use std::{fmt, panic::Location};

use super::{
    ease,
    future::TweenFuture,
    motion::Motion,
    target::TweenTarget,
    timing::{Repeat, Timing},
};
use crate::{
    Clock, Commands, Ctx, GameState, Problem, ProblemKind, Span, base::site::Caller, runtime::Core,
    time::Length,
};

/// What made a tween, and so how it is started.
pub(super) enum Maker<S> {
    Sequence(Ctx<S>),
    Commands(Commands<S>),
}

impl<S: GameState> Maker<S> {
    fn clock(&self) -> Clock {
        match self {
            Self::Sequence(cx) => cx.clock(),
            Self::Commands(_) => Clock::Owner,
        }
    }
}

/// A value that changes over time. Make one with [`tween_to`](Ctx::tween_to),
/// [`tween_with`](Ctx::tween_with) or [`tween`](Ctx::tween), and then await it or
/// [start](Self::start) it.
///
/// ```
/// # use hecs_wait::ease;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// struct Scale(f32);
///
/// let coin = world.spawn((Scale(1.0),));
/// scheduler.start(&mut world, async move |cx| {
///     cx.tween_to(coin, 0.2, |scale: &mut Scale| &mut scale.0, 1.5).yoyo().await?;
///     cx.tween_to(coin, 0.1, |scale: &mut Scale| &mut scale.0, 0.0).ease(ease::back_in).await
/// });
/// scheduler.tick(&mut world, 0.5);
/// assert_eq!(world.get::<&Scale>(coin).unwrap().0, 0.0);
/// ```
///
/// A tween writes its value when it begins, and then once in every tick in which its clock moves.
/// Its last write is exactly the end value, at the exact [moment](crate#moments) that it ends, so a
/// chain of tweens does not drift. A tween with no length and no delay ends at once, even in a
/// pause.
///
/// A sequence or an expiry handler finds the tweened fields of its own entity as they are at its moment.
///
/// One run from the first value to the end value is a *play*. A tween has one play, unless you
/// [`repeat`](Self::repeat) it.
///
/// An awaited tween is part of its sequence. After its first poll it keeps playing whether or not
/// it is polled again. If it is dropped, the value stays where it is.
///
/// Two tweens on one field both write to it. Start them in [a slot](Self::start_in), so that the
/// new one replaces the old. A tween's closures run inside [`with`](Ctx::with).
///
/// # Errors
/// A tween of a field yields [`Cancelled`](crate::Stopped::Cancelled) if its entity is despawned or
/// loses the component. If the entity or component is missing from the start, the tween first waits a
/// tick, so that a loop of retries cannot hang the game.
#[doc(alias("Tweener", "animation"))]
#[must_use = "a tween does nothing unless it is awaited or started"]
pub struct Tween<S, T, E = fn(f32) -> f32> {
    pub(super) maker: Maker<S>,
    pub(super) clock: Clock,
    pub(super) timing: Timing,
    pub(super) location: Caller,
    pub(super) target: T,
    ease: E,
}

impl<S: GameState, T: TweenTarget<S>> Tween<S, T> {
    #[track_caller]
    pub(super) fn new(maker: Maker<S>, span: Length, target: T) -> Self {
        let (clock, location) = (maker.clock(), Location::caller());
        Self { maker, clock, timing: Timing::new(span), location, target, ease: ease::linear }
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Tween<S, T, E> {
    /// Shapes the progress with a curve from [`ease`], or with any function of progress from 0 to
    /// 1. The default is linear.
    ///
    /// The last write does not go through the curve, so the end value is always exact.
    ///
    /// ```
    /// # use hecs_wait::ease;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Depth(f32);
    /// let rock = world.spawn((Depth(0.0),));
    /// scheduler.tween_to(rock, 1.0, |it: &mut Depth| &mut it.0, 100.0).ease(ease::quad_in).start();
    /// scheduler.tick(&mut world, 0.5);
    /// assert_eq!(world.get::<&Depth>(rock).unwrap().0, 25.0);
    /// ```
    #[doc(alias("SetEase", "set_ease", "set_trans", "EaseFunction"))]
    pub fn ease<F: Fn(f32) -> f32 + 'static>(self, ease: F) -> Tween<S, T, F> {
        let Self { maker, clock, timing, location, target, ease: _ } = self;
        Tween { maker, clock, timing, location, target, ease }
    }

    /// Waits for `span` before the first play. A field's starting value is read after the delay.
    #[doc(alias("SetDelay", "set_delay"))]
    pub fn delay(mut self, span: impl Span) -> Self {
        self.timing.delay = self.timing.checked(span.length());
        self
    }

    /// Plays `times` times in all. With zero, the tween writes nothing.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let blink = scheduler.tween(1.0, |_, _| {}).repeat(3).start();
    /// scheduler.tick(&mut world, 2.5);
    /// assert_eq!(blink.progress(), Some(0.5)); // of the third play
    /// scheduler.tick(&mut world, 0.5);
    /// assert!(blink.is_finished());
    /// ```
    #[doc(alias("SetLoops", "set_loops"))]
    pub fn repeat(mut self, times: u32) -> Self {
        self.timing.repeat = Repeat::Times(times);
        self
    }

    /// Plays again and again, until it is cancelled, is told to [finish](crate::TweenHandle::finish) or
    /// loses its target.
    #[doc(alias("loop", "infinite"))]
    pub fn endless(mut self) -> Self {
        self.timing.repeat = Repeat::Endless;
        self
    }

    /// Holds each play's last value for `span` before the next play, but not after the last.
    ///
    /// ```
    /// # use hecs_wait::Scheduler;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
    /// let blink = scheduler.tween(0.25, |_, _| {}).repeat(3).repeat_delay(1.0).start();
    /// scheduler.tick(&mut world, 3.0 * 0.25 + 2.0 * 1.0);
    /// assert!(blink.is_finished());
    /// ```
    pub fn repeat_delay(mut self, span: impl Span) -> Self {
        self.timing.gap = self.timing.checked(span.length());
        self
    }

    /// Makes each play go there and back, in twice the span. It ends where it began.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Height(f32);
    /// let hero = world.spawn((Height(0.0),));
    /// scheduler.tween_to(hero, 1.0, |it: &mut Height| &mut it.0, 2.0).yoyo().start();
    /// for height in [2.0, 0.0] {
    ///     scheduler.tick(&mut world, 1.0);
    ///     assert_eq!(world.get::<&Height>(hero).unwrap().0, height);
    /// }
    /// ```
    #[doc(alias("ping_pong", "LoopType.Yoyo", "MirroredRepeat"))]
    pub fn yoyo(mut self) -> Self {
        self.timing.is_yoyo = true;
        self
    }

    /// Begins at `start`, in place of the field's current value. So a pulse that is started again
    /// in mid-play still comes to rest at its base value.
    ///
    /// The field is left alone during a [`delay`](Self::delay). This does not compile for a
    /// [`tween`](Ctx::tween) of a closure, which has no field.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// struct Scale(f32);
    ///
    /// let score = world.spawn((Scale(1.0),));
    /// for dt in [0.1, 1.0] {
    ///     let pulse = scheduler.tween_to(score, 0.2, |scale: &mut Scale| &mut scale.0, 1.5);
    ///     pulse.starting_at(1.0).yoyo().start_in(score, "pulse");
    ///     scheduler.tick(&mut world, dt);
    /// }
    /// assert_eq!(world.get::<&Scale>(score).unwrap().0, 1.0);
    /// ```
    #[doc(alias = "from")]
    pub fn starting_at(mut self, start: T::Value) -> Self {
        self.target.set_start(start);
        self
    }

    /// Runs the tween on `clock`. By default it uses the clock of the `Ctx` that made it, or
    /// [`Clock::Owner`] if `Commands` made it.
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.set_paused(true);
    /// let open_menu = scheduler.tween(0.2, |_, _| {}).on(Clock::Real).start();
    /// scheduler.tick(&mut world, 0.2);
    /// assert!(open_menu.is_finished());
    /// ```
    #[doc(alias("SetUpdate", "set_pause_mode", "set_ignore_time_scale"))]
    pub fn on(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    pub(super) fn into_motion(self, core: &Core) -> (Maker<S>, Motion<T, E>) {
        if self.timing.has_nan {
            report_nan(core, self.location);
        }
        (self.maker, Motion::new(&self.timing, self.target, self.ease))
    }
}

#[cold]
fn report_nan(core: &Core, at: Caller) {
    core.runtime().problems.report(Problem::at(ProblemKind::NanSpan, at));
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> IntoFuture for Tween<S, T, E> {
    type Output = T::Output;
    type IntoFuture = TweenFuture<S, T, E>;

    #[inline]
    fn into_future(self) -> TweenFuture<S, T, E> {
        // Taken apart before anything can panic, so that the compiler can fold the timing's constants.
        let Self { maker, clock, timing, location, target, ease } = self;
        drop(maker);
        let (core, motion) = (Ctx::<S>::new().core(), Motion::new(&timing, target, ease));
        if timing.has_nan {
            report_nan(&core, location);
        }
        TweenFuture::started(&core, clock, location, motion, timing.delay)
    }
}

#[cfg(feature = "durable")]
impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Tween<S, T, E> {
    pub(crate) fn location(&self) -> Caller {
        self.location
    }

    pub(crate) fn timing(&self) -> Timing {
        self.timing
    }

    pub(crate) fn with_timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// Its future, with no waits until it is [resumed](TweenFuture::resume).
    pub(crate) fn into_parked(self) -> TweenFuture<S, T, E> {
        let motion = Motion::new(&self.timing, self.target, self.ease);
        TweenFuture::new(self.clock, self.location, motion)
    }
}

impl<S, T, E> fmt::Debug for Tween<S, T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tween").field("clock", &self.clock).finish_non_exhaustive()
    }
}
