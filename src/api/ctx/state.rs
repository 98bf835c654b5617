use std::{any::type_name, future};

use hecs::{Entity, Query};

use super::Misuse;
use crate::{
    Ctx, Defer, GameState,
    api::launch,
    raw::Unavailable,
    runtime::{Scope, defers},
};

/// A closure that takes the items of a hecs query, such as `|health: &mut Health| ...` or
/// `|(position, speed): (&mut Position, &Speed)| ...`.
///
/// It exists so that [`Ctx::with_owner`] can tell the query from the closure's argument. It is
/// implemented for every such closure, and sealed.
pub trait OwnerFn<Q: Query, R>: sealed::Call<Q, R> {}

impl<Q: Query, R, F: sealed::Call<Q, R>> OwnerFn<Q, R> for F {}

mod sealed {
    use hecs::Query;

    pub trait Call<Q: Query, R> {
        fn call_with(self, item: Q::Item<'_>) -> R;
    }

    impl<Q: Query, R, F: FnOnce(Q) -> R + FnOnce(Q::Item<'_>) -> R> Call<Q, R> for F {
        fn call_with(self, item: Q::Item<'_>) -> R {
            // Picks the second of the two bounds.
            fn call<A, R>(closure: impl FnOnce(A) -> R, argument: A) -> R {
                closure(argument)
            }
            call(self, item)
        }
    }
}

/// Runs the defers that were dropped inside `with`, even if its closure panics.
struct FlushDefers<'a, 'scope>(&'a Scope<'scope>);

impl Drop for FlushDefers<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        defers::flush(self.0);
    }
}

/// # The game state
impl<S: GameState> Ctx<S> {
    /// Lends the game state to a closure, so that no borrow of it can cross an await.
    ///
    /// # Panics
    /// Inside another `with`, and in a destructor while the scheduler is being dropped.
    #[inline]
    #[track_caller]
    pub fn with<R>(self, use_state: impl FnOnce(&mut S) -> R) -> R {
        match Self::lend(use_state) {
            Ok(result) => result,
            Err(misuse) => misuse.panic(),
        }
    }

    /// Like [`with`](Self::with), but returns `None` where that would panic. For destructors.
    pub fn try_with<R>(self, use_state: impl FnOnce(&mut S) -> R) -> Option<R> {
        Self::lend(use_state).ok()
    }

    #[inline]
    fn lend<R>(use_state: impl FnOnce(&mut S) -> R) -> Result<R, Misuse> {
        Self::try_scope(|scope| {
            // Declared first, so that it is dropped once the state has been given back.
            let _flush;
            let mut state = scope.state::<S>().map_err(|reason| match reason {
                Unavailable::InUse => Misuse::NestedWith,
                Unavailable::NotLent => Misuse::NoState,
            })?;
            _flush = FlushDefers(scope);
            Ok(use_state(&mut state))
        })?
    }

    /// Lends the owner's components to a closure. Its argument's type is the query.
    ///
    /// ```
    /// # use hecs_wait::Ctx;
    /// # struct Health(u32);
    /// async fn regenerate(cx: Ctx) {
    ///     while cx.with_owner(|health: &Health| health.0 < 100) {
    ///         cx.seconds(1.0).await;
    ///         cx.with_owner(|health: &mut Health| health.0 += 1);
    ///     }
    /// }
    /// ```
    ///
    /// # Panics
    /// If there is no owner, or it lacks a component; and where [`with`](Self::with) does.
    #[track_caller]
    pub fn with_owner<Q: Query, R>(self, use_components: impl OwnerFn<Q, R>) -> R {
        let Some(owner) = self.owner() else {
            panic!(
                "`with_owner` needs a live owner: start the sequence on an entity, or use `try_with_owner`"
            );
        };
        match self.with_components(owner, use_components) {
            Some(result) => result,
            None => panic!(
                "the owner {owner:?} has no `{}`: add it, or use `try_with_owner`",
                type_name::<Q>()
            ),
        }
    }

    /// Like [`with_owner`](Self::with_owner), but returns `None` if there is no owner or it lacks
    /// a component.
    #[track_caller]
    pub fn try_with_owner<Q: Query, R>(self, use_components: impl OwnerFn<Q, R>) -> Option<R> {
        self.with_components(self.owner()?, use_components)
    }

    #[track_caller]
    fn with_components<Q: Query, R>(
        self,
        owner: Entity,
        use_components: impl OwnerFn<Q, R>,
    ) -> Option<R> {
        self.with(|state| {
            Some(use_components.call_with(state.world().query_one_mut::<Q>(owner).ok()?))
        })
    }

    /// Runs `undo` when the returned guard is dropped: at the end of its scope, or when the
    /// sequence is cancelled, loses its owner or panics.
    ///
    /// A guard dropped inside [`with`](Self::with) runs when that closure returns, and one dropped
    /// outside a sequence runs before the next sequence does. Dropping the scheduler discards it.
    /// `undo` itself runs inside `with`.
    ///
    /// ```
    /// # use hecs_wait::Ctx;
    /// # struct Stunned;
    /// async fn stun(cx: Ctx, victim: hecs::Entity) {
    ///     cx.with(|world| world.insert_one(victim, Stunned).ok());
    ///     let _cure = cx.defer(move |world| drop(world.remove_one::<Stunned>(victim)));
    ///     cx.seconds(2.0).await;
    /// }
    /// ```
    #[track_caller]
    pub fn defer(self, undo: impl FnOnce(&mut S) + 'static) -> Defer {
        let core = self.core();
        let task = launch::task_of(|cx: Self| {
            cx.with(undo);
            future::ready(())
        });
        Defer::new(&core, core.pool.store(|| task))
    }
}
