//! What a tween writes to.

use std::marker::PhantomData;

use hecs::{Component, Entity};

use super::Lerp;
use crate::{GameState, Stopped};

/// What a [`Tween`](crate::Tween) writes to: a closure, or a component's field. It is sealed.
pub trait TweenTarget<S>: sealed::Write<S> {
    /// What awaiting the tween yields. Only a field can be lost, so a closure's is `()`.
    type Output;

    #[doc(hidden)]
    fn output(outcome: Result<(), Stopped>) -> Self::Output;
}

impl<S, F: FnMut(&mut S, f32) + 'static> TweenTarget<S> for Closure<F> {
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
        /// The entity that the tween cannot go on without.
        fn entity(&self) -> Option<hecs::Entity>;

        /// Returns whether there was still something to write to.
        fn write(&mut self, state: &mut S, progress: f32) -> bool;
    }
}

pub(super) struct Closure<F>(pub F);

impl<S, F: FnMut(&mut S, f32) + 'static> sealed::Write<S> for Closure<F> {
    fn entity(&self) -> Option<Entity> {
        None
    }

    #[inline]
    fn write(&mut self, state: &mut S, progress: f32) -> bool {
        self.0(state, progress);
        true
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

impl<C, V, Parts, F> Field<C, V, Parts, F> {
    pub fn new(entity: Entity, field: F, end: V) -> Self {
        Self { entity, field, start: None, end, types: PhantomData }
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
    fn entity(&self) -> Option<Entity> {
        Some(self.entity)
    }

    #[inline]
    fn write(&mut self, state: &mut S, progress: f32) -> bool {
        let Ok(component) = state.world().query_one_mut::<&mut C>(self.entity) else {
            return false;
        };
        let value = (self.field)(component);
        let start = self.start.get_or_insert_with(|| value.clone());
        *value = match progress {
            0.0 => start.clone(),
            1.0 => self.end.clone(),
            _ => V::between(start, &self.end, progress),
        };
        true
    }
}
