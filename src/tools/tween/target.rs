//! What a tween writes to.

use std::marker::PhantomData;

use hecs::{Component, Entity, PreparedQuery, PreparedView};

use super::Lerp;
use crate::{GameState, Stopped};

/// What a [`Tween`](crate::Tween) writes to: a closure, or a component's field. It is sealed.
pub trait TweenTarget<S>: sealed::Write<S> {
    /// What awaiting the tween yields. Only a field can be lost, so a closure's is `()`.
    type Output;

    #[doc(hidden)]
    fn output(outcome: Result<(), Stopped>) -> Self::Output;
}

impl<S: 'static, F: FnMut(&mut S, f32) + 'static> TweenTarget<S> for Closure<F> {
    type Output = ();

    fn output(_: Result<(), Stopped>) {}
}

impl<S, C, V, Parts, F> TweenTarget<S> for Field<C, V, Parts, F>
where
    Self: sealed::Write<S>,
{
    type Output = Result<(), Stopped>;

    fn output(outcome: Self::Output) -> Self::Output {
        outcome
    }
}

mod sealed {
    pub trait Write<S>: 'static {
        type Cache: Default + 'static;
        type Access<'a>;

        /// The entity that the tween cannot go on without.
        fn entity(&self) -> Option<hecs::Entity>;

        /// Returns whether there was still something to write to.
        fn write(&mut self, state: &mut S, progress: f32) -> bool;

        /// Like `write`, as one of many writes that share the cost of reaching the state.
        fn write_through(&mut self, access: &mut Self::Access<'_>, progress: f32) -> bool;

        fn access<'a>(cache: &'a mut Self::Cache, state: &'a mut S) -> Self::Access<'a>;
    }
}

pub(super) struct Closure<F>(pub F);

impl<S: 'static, F: FnMut(&mut S, f32) + 'static> sealed::Write<S> for Closure<F> {
    type Cache = ();
    type Access<'a> = &'a mut S;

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

    fn access<'a>((): &mut (), state: &'a mut S) -> &'a mut S {
        state
    }
}

pub(super) struct Field<C, V, Parts, F> {
    entity: Entity,
    field: F,
    /// Read at the first write.
    start: Option<V>,
    end: V,
    types: PhantomData<fn(C, Parts)>,
}

impl<C, V: Lerp<Parts>, Parts, F: Fn(&mut C) -> &mut V> Field<C, V, Parts, F> {
    pub fn new(entity: Entity, field: F, end: V) -> Self {
        Self { entity, field, start: None, end, types: PhantomData }
    }

    #[inline]
    fn set(&mut self, component: &mut C, progress: f32) {
        let value = (self.field)(component);
        let start = self.start.get_or_insert_with(|| value.clone());
        *value = match progress {
            0.0 => start.clone(),
            1.0 => self.end.clone(),
            _ => V::between(start, &self.end, progress),
        };
    }
}

impl<S, C, V, Parts, F> sealed::Write<S> for Field<C, V, Parts, F>
where
    S: GameState,
    C: Component,
    V: Lerp<Parts>,
    Parts: 'static,
    F: Fn(&mut C) -> &mut V + 'static,
{
    type Cache = PreparedQuery<&'static mut C>;
    type Access<'a> = PreparedView<'a, &'static mut C>;

    fn entity(&self) -> Option<Entity> {
        Some(self.entity)
    }

    fn write(&mut self, state: &mut S, progress: f32) -> bool {
        let component = state.world().query_one_mut::<&mut C>(self.entity);
        component.map(|component| self.set(component, progress)).is_ok()
    }

    #[inline]
    fn write_through(&mut self, view: &mut Self::Access<'_>, progress: f32) -> bool {
        view.get_mut(self.entity).map(|component| self.set(component, progress)).is_some()
    }

    fn access<'a>(query: &'a mut Self::Cache, state: &'a mut S) -> Self::Access<'a> {
        query.view_mut(state.world())
    }
}
