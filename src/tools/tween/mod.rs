//! Tweens: each is a timed wait for its end, and an entry in a batch that writes until then.

mod batch;
mod control;
pub mod ease;
mod future;
mod handle;
mod lerp;
pub(crate) mod motion;
mod ordered_slab;
mod playhead;
mod runtime;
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
/// A tween of a field yields [`Stopped::Cancelled`] if its entity is despawned or loses the
/// component. If the entity or component is missing from the start, the tween first waits a tick,
/// so that a loop of retries cannot hang the game.
#[doc(alias("Tweener", "animation"))]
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
        self.timing.delay = span.length();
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

    /// Plays again and again, until it is cancelled, is told to [finish](TweenHandle::finish) or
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
        self.timing.gap = span.length();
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

// Declared here, so that rustdoc lists its methods after those above.
mod start;

/// # Tweens
impl<S: GameState> Ctx<S> {
    /// Makes a [`Tween`] that moves a field of one of `entity`'s components to `end`. It starts
    /// from the value that the field has when the tween begins.
    ///
    /// `field` picks the field, and the type of its argument says which component that is in.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// struct Position([f32; 2]);
    ///
    /// let card = world.spawn((Position([0.0, 0.0]),));
    /// scheduler.start(&mut world, async move |cx| {
    ///     cx.tween_to(card, 2.0, |at: &mut Position| &mut at.0, [8.0, 4.0]).await
    /// });
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(world.get::<&Position>(card).unwrap().0, [4.0, 2.0]);
    /// ```
    ///
    /// The field must be a float, a vector of floats or another [`Lerp`] type. If the compiler says
    /// ``the trait bound `u32: Lerp<_>` is not satisfied``, or the same of another type, use
    /// [`tween_with`](Self::tween_with).
    #[doc(alias("tween_property", "DOTween.To", "DOMove", "DOScale", "DOFade", "MoveTo"))]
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
    #[doc(alias("slerp", "DORotate"))]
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

    /// Makes a [`Tween`] that calls `write` with the game state and the eased progress, from 0 to
    /// 1. Use it for values that are not a component's field.
    ///
    /// ```
    /// # use hecs_wait::{GameState, Scheduler};
    /// # #[derive(Default)]
    /// # struct Game { world: hecs::World, darkness: f32 }
    /// # impl GameState for Game { fn world(&mut self) -> &mut hecs::World { &mut self.world } }
    /// # let (mut game, mut scheduler) = (Game::default(), Scheduler::<Game>::new());
    /// scheduler.start(&mut game, async |cx| {
    ///     cx.tween(2.0, |game, progress| game.darkness = progress).await;
    /// });
    /// scheduler.tick(&mut game, 0.5);
    /// assert_eq!(game.darkness, 0.25);
    /// ```
    #[doc(alias("tween_method", "DOVirtual.Float", "create_tween"))]
    #[track_caller]
    pub fn tween(
        self,
        span: impl Span,
        write: impl FnMut(&mut S, f32) + 'static,
    ) -> Tween<S, impl TweenTarget<S, Output = (), Value = Infallible>> {
        Tween::new(Maker::Sequence(self), span.length(), Closure(write))
    }
}

/// # Tweens
impl<S: GameState> Commands<S> {
    /// Like [`Ctx::tween_to`], for code outside a sequence. Call [`start`](Tween::start) on the
    /// result.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Alpha(f32);
    /// let ghost = world.spawn((Alpha(1.0),));
    /// scheduler.tween_to(ghost, 2.0, |alpha: &mut Alpha| &mut alpha.0, 0.0).start();
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(world.get::<&Alpha>(ghost).unwrap().0, 0.5);
    /// ```
    #[doc(alias("tween_property", "DOTween.To"))]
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

    /// Like [`Ctx::tween_with`], for code outside a sequence. Call [`start`](Tween::start) on the
    /// result.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Score(i32);
    /// let label = world.spawn((Score(0),));
    /// let count = |from: i32, to: i32, progress: f32| from + ((to - from) as f32 * progress) as i32;
    /// scheduler.tween_with(label, 1.0, |score: &mut Score| &mut score.0, 500, count).start();
    /// scheduler.tick(&mut world, 0.5);
    /// assert_eq!(world.get::<&Score>(label).unwrap().0, 250);
    /// ```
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

    /// Like [`Ctx::tween`], for code outside a sequence. Call [`start`](Tween::start) on the
    /// result.
    ///
    /// ```
    /// # let mut world = hecs::World::new();
    /// # let mut scheduler: hecs_wait::Scheduler = hecs_wait::Scheduler::new();
    /// # let lamp = world.spawn((0.0_f32,));
    /// let brighten = scheduler.tween(2.0, move |world, progress| {
    ///     if let Ok(brightness) = world.query_one_mut::<&mut f32>(lamp) {
    ///         *brightness = progress;
    ///     }
    /// });
    /// brighten.start();
    /// scheduler.tick(&mut world, 0.5);
    /// assert_eq!(*world.get::<&f32>(lamp).unwrap(), 0.25);
    /// ```
    #[doc(alias("tween_method", "create_tween"))]
    #[track_caller]
    pub fn tween<D: Span, F: FnMut(&mut S, f32) + 'static>(
        &self,
        span: D,
        write: F,
    ) -> Tween<S, impl TweenTarget<S, Output = (), Value = Infallible> + use<S, D, F>> {
        Tween::new(Maker::Commands(self.clone()), span.length(), Closure(write))
    }

    /// [Finishes](TweenHandle::finish) a started tween by its id. It does nothing if the sequence
    /// is not a started tween.
    ///
    /// [`sequence_in`](Self::sequence_in) gives the id of the tween in a slot:
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Alpha(f32);
    /// let text = world.spawn((Alpha(0.0),));
    /// scheduler.tween_to(text, 5.0, |alpha: &mut Alpha| &mut alpha.0, 1.0).start_in(text, "fade");
    ///
    /// if let Some(fade) = scheduler.sequence_in(text, "fade") {
    ///     scheduler.finish_tween(fade);
    /// }
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(world.get::<&Alpha>(text).unwrap().0, 1.0);
    /// ```
    #[doc(alias = "DOComplete")]
    pub fn finish_tween(&self, id: SequenceId) {
        Controls::of(&self.core).finish(&self.core, runtime::key_of(&self.core, id));
    }

    /// [Sets the speed](TweenHandle::set_speed) of a started tween by its id. It does nothing if
    /// the sequence is not a started tween.
    #[track_caller]
    pub fn set_tween_speed(&self, id: SequenceId, speed: f32) {
        Controls::of(&self.core).set_speed(&self.core, runtime::key_of(&self.core, id), speed);
    }

    /// [Seeks](TweenHandle::seek) in a started tween by its id. It does nothing if the sequence is
    /// not a started tween.
    #[track_caller]
    pub fn seek_tween(&self, id: SequenceId, fraction: f32) {
        Controls::of(&self.core).seek(&self.core, runtime::key_of(&self.core, id), fraction);
    }

    /// Returns the [progress](TweenHandle::progress) of a started tween by its id. It is `None` if
    /// the tween has ended, or the sequence is not a started tween.
    pub fn tween_progress(&self, id: SequenceId) -> Option<f32> {
        Controls::of(&self.core).progress(&self.core, runtime::key_of(&self.core, id))
    }
}
