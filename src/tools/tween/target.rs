//! What a tween writes to.

use std::{convert::Infallible, marker::PhantomData};

use hecs::{Component, Entity, PreparedQuery, PreparedView, World};

use super::lerp::Blend;
use crate::{GameState, Stopped};

/// What a [`Tween`](crate::Tween) writes to: a closure, or a component's field.
///
/// This trait is sealed: it cannot be implemented outside this crate.
pub trait TweenTarget<S>: sealed::Write<S> {
    /// What awaiting the tween yields. For a field it is `Result<(), Stopped>`, because the entity
    /// may be despawned. For a closure it is `()`.
    type Output;

    /// What [`starting_at`](crate::Tween::starting_at) takes: the type of the field. A closure has
    /// no field, so its `Value` is a type without values.
    type Value;

    #[doc(hidden)]
    fn set_start(&mut self, start: Self::Value);

    #[doc(hidden)]
    fn start(&self) -> Option<&Self::Value>;

    #[doc(hidden)]
    fn output(outcome: Result<(), Stopped>) -> Self::Output;
}

impl<S: GameState, F: FnMut(&mut S, f32) + 'static> TweenTarget<S> for Closure<F> {
    type Output = ();
    type Value = Infallible;

    fn set_start(&mut self, start: Infallible) {
        match start {}
    }

    fn start(&self) -> Option<&Infallible> {
        None
    }

    fn output(_: Result<(), Stopped>) {}
}

impl<S, C, V, F, B> TweenTarget<S> for Field<C, V, F, B>
where
    Self: sealed::Write<S>,
{
    type Output = Result<(), Stopped>;
    type Value = V;

    fn set_start(&mut self, start: V) {
        self.start = Some(start);
    }

    fn start(&self) -> Option<&V> {
        self.start.as_ref()
    }

    fn output(outcome: Self::Output) -> Self::Output {
        outcome
    }
}

mod sealed {
    use hecs::Entity;

    pub trait Write<S>: 'static {
        type Cache: Default + 'static;
        type Access<'a>;

        /// Whether it writes to an entity.
        const HAS_ENTITY: bool;

        /// The entity that the tween cannot go on without.
        fn entity(&self) -> Option<Entity>;

        /// Returns whether there was still something to write to.
        fn write(&mut self, state: &mut S, progress: f32) -> bool;

        /// Like `write`, as one of many writes that share the cost of reaching the state.
        fn write_through(&mut self, access: &mut Self::Access<'_>, progress: f32) -> bool;

        /// Whether its field holds something other than its value at the progress `last`, if that can
        /// be told.
        fn has_been_set(&self, _: &mut S, _last: impl FnOnce() -> Option<f32>) -> Option<bool> {
            None
        }

        /// Whether the world has this entity.
        fn contains(access: &mut Self::Access<'_>, entity: Entity) -> bool;

        fn access<R>(
            cache: &mut Self::Cache,
            state: &mut S,
            use_access: impl FnOnce(Self::Access<'_>) -> R,
        ) -> R;
    }
}

pub(crate) struct Closure<F>(pub F);

impl<S: GameState, F: FnMut(&mut S, f32) + 'static> sealed::Write<S> for Closure<F> {
    type Cache = ();
    type Access<'a> = &'a mut S;

    const HAS_ENTITY: bool = false;

    fn entity(&self) -> Option<Entity> {
        None
    }

    #[inline]
    fn write(&mut self, state: &mut S, progress: f32) -> bool {
        self.0(state, progress);
        true
    }

    #[inline]
    fn write_through(&mut self, state: &mut &mut S, progress: f32) -> bool {
        self.write(*state, progress)
    }

    #[inline]
    fn contains(state: &mut &mut S, entity: Entity) -> bool {
        state.world().contains(entity)
    }

    fn access<R>((): &mut (), state: &mut S, use_access: impl FnOnce(&mut S) -> R) -> R {
        use_access(state)
    }
}

/// The `V` that `F` finds in an entity's component `C`, and the blend `B` that moves it.
pub(crate) struct Field<C, V, F, B> {
    entity: Entity,
    field: F,
    blend: B,
    /// Read at the first write, unless it was given.
    start: Option<V>,
    end: V,
    component: PhantomData<fn(C)>,
}

impl<C, V: Clone, F: Fn(&mut C) -> &mut V, B: Blend<V>> Field<C, V, F, B> {
    pub fn new(entity: Entity, field: F, end: V, blend: B) -> Self {
        Self { entity, field, blend, start: None, end, component: PhantomData }
    }

    #[inline(always)]
    fn set(&mut self, component: &mut C, progress: f32) {
        let value = (self.field)(component);
        match &self.start {
            Some(start) if progress != 0.0 && progress != 1.0 => {
                *value = self.blend.between(start, &self.end, progress);
            }
            _ => self.set_first_or_exact(value, progress),
        }
    }

    #[cold]
    fn set_first_or_exact(&mut self, value: &mut V, progress: f32) {
        let start = self.start.take().unwrap_or_else(|| value.clone());
        *value = self.value_at(&start, progress);
        self.start = Some(start);
    }

    fn value_at(&self, start: &V, progress: f32) -> V {
        match progress {
            0.0 => start.clone(),
            1.0 => self.end.clone(),
            _ => self.blend.between(start, &self.end, progress),
        }
    }
}

impl<S, C, V, F, B> sealed::Write<S> for Field<C, V, F, B>
where
    S: GameState,
    C: Component,
    V: Clone + 'static,
    F: Fn(&mut C) -> &mut V + 'static,
    B: Blend<V> + 'static,
{
    type Cache = PreparedQuery<&'static mut C>;
    type Access<'a> = (PreparedView<'a, &'static mut C>, &'a World);

    const HAS_ENTITY: bool = true;

    fn entity(&self) -> Option<Entity> {
        Some(self.entity)
    }

    fn write(&mut self, state: &mut S, progress: f32) -> bool {
        let component = state.world().query_one_mut::<&mut C>(self.entity);
        component.map(|component| self.set(component, progress)).is_ok()
    }

    #[inline]
    fn write_through(&mut self, (view, _): &mut Self::Access<'_>, progress: f32) -> bool {
        view.get_mut(self.entity).map(|component| self.set(component, progress)).is_some()
    }

    fn has_been_set(&self, state: &mut S, last: impl FnOnce() -> Option<f32>) -> Option<bool> {
        let start = self.start.as_ref()?;
        let component = state.world().query_one_mut::<&mut C>(self.entity).ok()?;
        B::are_unequal((self.field)(component), &self.value_at(start, last()?))
    }

    #[inline]
    fn contains((_, world): &mut Self::Access<'_>, entity: Entity) -> bool {
        world.contains(entity)
    }

    fn access<R>(
        query: &mut Self::Cache,
        state: &mut S,
        use_access: impl FnOnce(Self::Access<'_>) -> R,
    ) -> R {
        let world = &*state.world();
        use_access((query.query(world).view(), world))
    }
}
