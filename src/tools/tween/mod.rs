//! Tweens: each is a timed wait for its end, and an entry in a batch that writes until then.

mod batch;
mod builder;
mod control;
pub mod ease;
mod future;
mod handle;
mod lerp;
pub(crate) mod motion;
mod playhead;
mod rows;
mod start;
#[cfg(feature = "durable")]
mod state;
pub(crate) mod target;
pub(crate) mod timing;

use std::{convert::Infallible, marker::PhantomData};

use builder::Maker;
pub use builder::Tween;
use control::Controls;
pub use future::TweenFuture;
pub use handle::TweenHandle;
use hecs::{Component, Entity};
pub use lerp::Lerp;
use lerp::{ByFunction, ByLerp};
#[cfg(feature = "durable")]
pub(crate) use state::{Phase, TweenState};
pub use target::TweenTarget;
use target::{Closure, Field};

use crate::{Commands, Ctx, GameState, SequenceId, Span, Stopped};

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
        let target = Field::new(entity, field, end, ByLerp::<Parts>(PhantomData));
        Tween::new(Maker::Sequence(self), span.length(), target)
    }

    /// Like [`tween_to`](Self::tween_to), for a field of this sequence's owner.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// struct Alpha(f32);
    ///
    /// let ghost = scheduler.spawn(&mut world, (Alpha(1.0),), async |cx| {
    ///     cx.tween_owner(2.0, |alpha: &mut Alpha| &mut alpha.0, 0.0).await
    /// });
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(world.get::<&Alpha>(ghost).unwrap().0, 0.5);
    /// ```
    ///
    /// If the sequence has no live owner, the tween yields `Cancelled`, as for any entity that is gone.
    #[track_caller]
    pub fn tween_owner<C: Component, V: Lerp<Parts>, Parts: 'static>(
        self,
        span: impl Span,
        field: impl Fn(&mut C) -> &mut V + 'static,
        end: V,
    ) -> Tween<S, impl TweenTarget<S, Output = Result<(), Stopped>, Value = V>> {
        self.tween_to(self.owner().unwrap_or(Entity::DANGLING), span, field, end)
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
        let target = Field::new(entity, field, end, ByFunction(between));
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
        let target = Field::new(entity, field, end, ByLerp::<Parts>(PhantomData));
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
        let target = Field::new(entity, field, end, ByFunction(between));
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
        Controls::of(&self.core).finish(&self.core, self.core.key_of(id));
    }

    /// [Sets the speed](TweenHandle::set_speed) of a started tween by its id. It does nothing if
    /// the sequence is not a started tween.
    #[track_caller]
    pub fn set_tween_speed(&self, id: SequenceId, speed: f32) {
        Controls::of(&self.core).set_speed(&self.core, self.core.key_of(id), speed);
    }

    /// [Seeks](TweenHandle::seek) in a started tween by its id. It does nothing if the sequence is
    /// not a started tween.
    #[track_caller]
    pub fn seek_tween(&self, id: SequenceId, fraction: f32) {
        Controls::of(&self.core).seek(&self.core, self.core.key_of(id), fraction);
    }

    /// Returns the [progress](TweenHandle::progress) of a started tween by its id. It is `None` if
    /// the tween has ended, or the sequence is not a started tween.
    pub fn tween_progress(&self, id: SequenceId) -> Option<f32> {
        Controls::of(&self.core).progress(&self.core, self.core.key_of(id))
    }
}
