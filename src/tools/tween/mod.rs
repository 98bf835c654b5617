//! Tweens: each is a timed wait for its end, and an entry in a batch that writes until then.

mod batch;
mod control;
mod future;
mod handle;
mod lerp;
pub(crate) mod motion;
mod ordered_slab;
mod playhead;
mod runtime;
mod start;
#[cfg(feature = "durable")]
mod state;
pub(crate) mod target;
pub(crate) mod timing;

use std::{convert::Infallible, fmt, panic::Location};

use control::Controls;
pub use future::TweenFuture;
pub use handle::TweenHandle;
use hecs::{Component, Entity};
pub use lerp::Lerp;
use motion::Motion;
use runtime::Core;
use start::Maker;
#[cfg(feature = "durable")]
pub(crate) use state::{Phase, TweenState};
pub use target::TweenTarget;
use target::{Closure, Field, by_reference};
use timing::{Repeat, Timing};

use crate::{
    Clock, Commands, Ctx, GameState, ProblemKind, SequenceId, Span, Stopped, base::site::Caller,
    time::Length,
};

/// The usual curves for [`Tween::ease`], from the `simple-easing` crate.
pub mod ease {
    pub use simple_easing::{
        back_in, back_in_out, back_out, bounce_in, bounce_in_out, bounce_out, circ_in, circ_in_out,
        circ_out, cubic_in, cubic_in_out, cubic_out, elastic_in, elastic_in_out, elastic_out,
        expo_in, expo_in_out, expo_out, linear, quad_in, quad_in_out, quad_out, quart_in,
        quart_in_out, quart_out, quint_in, quint_in_out, quint_out, sine_in, sine_in_out, sine_out,
    };
}

/// A change over time, ready to be awaited or [started](Self::start).
///
/// It writes once when it begins and then once in every tick in which its clock moves. Its last
/// write is exactly the end value, at the exact moment that it ends, so chains do not drift.
/// Awaited, it is part of its sequence. From its first poll it plays on, polled or not, and it stops
/// where it is if it is dropped. One with no length and no delay ends at once, even in a pause.
///
/// Two tweens on one field both write to it: give them [a slot](Self::start_in). A tween's closures
/// run inside [`with`](Ctx::with).
///
/// ```
/// # use hecs_wait::{Scheduler, ease};
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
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
/// # Errors
/// A field's tween yields [`Stopped::Cancelled`] if its entity is despawned or loses the component.
/// If that is so from the start it first waits a tick, so that a loop of retries cannot spin.
#[must_use = "a tween does nothing unless it is awaited or started"]
pub struct Tween<S, T, E = fn(f32) -> f32> {
    maker: Maker<S>,
    clock: Clock,
    timing: Timing,
    location: Caller,
    target: T,
    ease: E,
}

impl<S: GameState, T: TweenTarget<S>> Tween<S, T> {
    #[track_caller]
    fn new(maker: Maker<S>, span: Length, target: T) -> Self {
        let (clock, location) = (maker.clock(), Location::caller());
        Self { maker, clock, timing: Timing::new(span), location, target, ease: ease::linear }
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Tween<S, T, E> {
    /// Shapes progress with a curve from [`ease`], or any other. The default is linear.
    ///
    /// The last write does not go through the curve, so it is exact whatever that returns.
    pub fn ease<F: Fn(f32) -> f32 + 'static>(self, ease: F) -> Tween<S, T, F> {
        let Self { maker, clock, timing, location, target, ease: _ } = self;
        Tween { maker, clock, timing, location, target, ease }
    }

    /// Begins at `start`, in place of the value that the field has then. A pulse that is set off
    /// again in mid-play therefore still comes to rest at its base.
    ///
    /// The field is left alone during a [`delay`](Self::delay). A closure's tween has no field, so
    /// this does not compile for one.
    ///
    /// ```
    /// # use hecs_wait::Scheduler;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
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

    /// Waits `span` before the first play. A field's starting value is read after it.
    pub fn delay(mut self, span: impl Span) -> Self {
        self.timing.delay = span.length();
        self
    }

    /// Plays `times` times in all. Zero plays write nothing.
    pub fn repeat(mut self, times: u32) -> Self {
        self.timing.repeat = Repeat::Times(times);
        self
    }

    /// Plays again and again, until it is cancelled, finished or loses its target.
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
        self.timing.gap = span.length();
        self
    }

    /// Makes each play go there and back, in twice the span. It ends where it began.
    pub fn yoyo(mut self) -> Self {
        self.timing.is_yoyo = true;
        self
    }

    /// Runs on `clock`, in place of that of the `Ctx` that made it or [`Clock::Owner`].
    pub fn on(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    #[inline(always)]
    fn into_motion(self, core: &Core) -> (Maker<S>, Motion<T, E>) {
        if self.timing.has_nan() {
            runtime::report(core, ProblemKind::NanSpan, self.location);
        }
        (self.maker, Motion::new(&self.timing, self.target, self.ease))
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> IntoFuture for Tween<S, T, E> {
    type Output = T::Output;
    type IntoFuture = TweenFuture<S, T, E>;

    fn into_future(self) -> TweenFuture<S, T, E> {
        let (core, delay) = (Ctx::<S>::new().core(), self.timing.delay.as_wait());
        let mut future = TweenFuture::new(self.clock, self.location, self.into_motion(&core).1);
        future.start(&core, delay);
        future
    }
}

#[cfg(feature = "durable")]
impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Tween<S, T, E> {
    pub(crate) fn location(&self) -> Caller {
        self.location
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

/// # Tweens
impl<S: GameState> Ctx<S> {
    /// A [`Tween`] that calls `write` with the game state and eased progress from 0 to 1.
    ///
    /// ```
    /// # use hecs_wait::{Ctx, GameState};
    /// # struct Game { world: hecs::World, darkness: f32 }
    /// # impl GameState for Game { fn world(&mut self) -> &mut hecs::World { &mut self.world } }
    /// async fn fade_out(cx: Ctx<Game>) {
    ///     cx.tween(0.5, |game, progress| game.darkness = progress).await;
    /// }
    /// ```
    #[track_caller]
    pub fn tween(
        self,
        span: impl Span,
        write: impl FnMut(&mut S, f32) + 'static,
    ) -> Tween<S, impl TweenTarget<S, Output = (), Value = Infallible>> {
        Tween::new(Maker::Sequence(self), span.length(), Closure(write))
    }

    /// A [`Tween`] that moves a field of one of `entity`'s components from its value then to `end`.
    #[track_caller]
    pub fn tween_to<C: Component, V: Lerp<Parts>, Parts: 'static>(
        self,
        entity: Entity,
        span: impl Span,
        field: impl Fn(&mut C) -> &mut V + 'static,
        end: V,
    ) -> Tween<S, impl TweenTarget<S, Output = Result<(), Stopped>, Value = V>> {
        let target = Field::new(entity, field, end, V::between);
        Tween::new(Maker::Sequence(self), span.length(), target)
    }

    /// Like [`tween_to`](Self::tween_to), for a field of any type: a rotation, an integer, or a
    /// colour in a space of your choice.
    ///
    /// `between` is given the first value, the end value and the eased progress, which some curves
    /// take below 0 or above 1. At exactly 0 and 1 it is not called, so both ends are exact.
    ///
    /// ```
    /// # use hecs_wait::Scheduler;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
    /// use glam::Quat;
    ///
    /// struct Facing(Quat);
    ///
    /// let turret = world.spawn((Facing(Quat::IDENTITY),));
    /// scheduler.start(&mut world, async move |cx| {
    ///     let aim = Quat::from_rotation_z(2.0);
    ///     cx.tween_with(turret, 1.0, |it: &mut Facing| &mut it.0, aim, Quat::slerp).await
    /// });
    /// scheduler.tick(&mut world, 0.25);
    /// assert!(world.get::<&Facing>(turret).unwrap().0.abs_diff_eq(Quat::from_rotation_z(0.5), 1e-4));
    /// ```
    #[doc(alias = "slerp")]
    #[track_caller]
    pub fn tween_with<C: Component, V: Clone + 'static>(
        self,
        entity: Entity,
        span: impl Span,
        field: impl Fn(&mut C) -> &mut V + 'static,
        end: V,
        between: impl Fn(V, V, f32) -> V + 'static,
    ) -> Tween<S, impl TweenTarget<S, Output = Result<(), Stopped>, Value = V>> {
        let target = Field::new(entity, field, end, by_reference(between));
        Tween::new(Maker::Sequence(self), span.length(), target)
    }
}

/// # Tweens
impl<S: GameState> Commands<S> {
    /// Like [`Ctx::tween`], to be [started](Tween::start) from ordinary code.
    #[track_caller]
    pub fn tween<D: Span, F: FnMut(&mut S, f32) + 'static>(
        &self,
        span: D,
        write: F,
    ) -> Tween<S, impl TweenTarget<S, Output = (), Value = Infallible> + use<S, D, F>> {
        Tween::new(Maker::Commands(self.clone()), span.length(), Closure(write))
    }

    /// Like [`Ctx::tween_to`], to be [started](Tween::start) from ordinary code.
    #[track_caller]
    pub fn tween_to<C, V, Parts, D, F>(
        &self,
        entity: Entity,
        span: D,
        field: F,
        end: V,
    ) -> Tween<
        S,
        impl TweenTarget<S, Output = Result<(), Stopped>, Value = V> + use<S, C, V, Parts, D, F>,
    >
    where
        C: Component,
        V: Lerp<Parts>,
        Parts: 'static,
        D: Span,
        F: Fn(&mut C) -> &mut V + 'static,
    {
        let target = Field::new(entity, field, end, V::between);
        Tween::new(Maker::Commands(self.clone()), span.length(), target)
    }

    /// Like [`Ctx::tween_with`], to be [started](Tween::start) from ordinary code.
    #[track_caller]
    pub fn tween_with<C, V, D, F, B>(
        &self,
        entity: Entity,
        span: D,
        field: F,
        end: V,
        between: B,
    ) -> Tween<
        S,
        impl TweenTarget<S, Output = Result<(), Stopped>, Value = V> + use<S, C, V, D, F, B>,
    >
    where
        C: Component,
        V: Clone + 'static,
        D: Span,
        F: Fn(&mut C) -> &mut V + 'static,
        B: Fn(V, V, f32) -> V + 'static,
    {
        let target = Field::new(entity, field, end, by_reference(between));
        Tween::new(Maker::Commands(self.clone()), span.length(), target)
    }

    /// [Finishes](TweenHandle::finish) a started tween by its id, such as
    /// [`sequence_in`](Self::sequence_in) gives for a slot. Any other sequence is left alone.
    pub fn finish_tween(&self, id: SequenceId) {
        Controls::of(&self.core).finish(&self.core, runtime::key_of(&self.core, id));
    }

    /// [Sets the speed](TweenHandle::set_speed) of a started tween by its id. Any other sequence
    /// is left alone.
    #[track_caller]
    pub fn set_tween_speed(&self, id: SequenceId, speed: f32) {
        Controls::of(&self.core).set_speed(&self.core, runtime::key_of(&self.core, id), speed);
    }

    /// [Seeks](TweenHandle::seek) in a started tween by its id. Any other sequence is left alone.
    #[track_caller]
    pub fn seek_tween(&self, id: SequenceId, fraction: f32) {
        Controls::of(&self.core).seek(&self.core, runtime::key_of(&self.core, id), fraction);
    }

    /// The [progress](TweenHandle::progress) of a started tween by its id. `None` if it has ended,
    /// or the sequence is not a started tween.
    pub fn tween_progress(&self, id: SequenceId) -> Option<f32> {
        Controls::of(&self.core).progress(&self.core, runtime::key_of(&self.core, id))
    }
}
