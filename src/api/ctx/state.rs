use std::{any::type_name, future};

use hecs::{Entity, Query};

use super::Misuse;
use crate::{
    Ctx, Defer, GameState,
    api::launch,
    raw::{TypedScope, Unavailable},
    runtime::{Core, Scope, acting, defers},
};

/// A closure that takes the items of a hecs query, such as `|health: &mut Health| ...` or
/// `|(position, speed): (&mut Position, &Speed)| ...`.
///
/// It lets [`Ctx::with_owner`] infer the query from the type of the closure's argument. It is
/// implemented for every such closure, and cannot be implemented outside this crate.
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
    /// Calls a closure with the game state, and returns what the closure returns.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Slime;
    /// scheduler.start(&mut world, async |cx| {
    ///     let slime = cx.with(|world| world.spawn((Slime,)));
    ///     cx.seconds(1.0).await;
    ///     cx.with(|world| world.despawn(slime))
    /// });
    /// assert_eq!(world.len(), 1);
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(world.len(), 0);
    /// ```
    ///
    /// # Panics
    /// Inside another `with`, and in a destructor while the scheduler is being dropped.
    ///
    /// # Borrowing across an await
    /// The rest of the game uses the state while a sequence waits, so no borrow of it can leave the
    /// closure. Returning a reference, storing one outside, or awaiting inside gives these errors:
    ///
    /// ```text
    /// error: lifetime may not live long enough
    ///        returning this value requires that `'1` must outlive `'2`
    /// error[E0521]: borrowed data escapes outside of closure
    /// error[E0728]: `await` is only allowed inside `async` functions and blocks
    /// ```
    ///
    /// Copy out the values or the `Entity` that you need, and call `with` again after the wait:
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Health(u32);
    /// let hero = world.spawn((Health(30),));
    /// scheduler.start(&mut world, async move |cx| {
    ///     let before = cx.with(|world| world.get::<&Health>(hero).map(|health| health.0))?;
    ///     cx.seconds(3.0).await;
    ///     cx.with(|world| world.get::<&mut Health>(hero).map(|mut health| health.0 = before))
    /// });
    /// world.get::<&mut Health>(hero).unwrap().0 = 5;
    /// scheduler.tick(&mut world, 3.0);
    /// assert_eq!(world.get::<&Health>(hero).unwrap().0, 30);
    /// ```
    #[inline]
    #[track_caller]
    pub fn with<R>(self, use_state: impl FnOnce(&mut S) -> R) -> R {
        match Self::lend(use_state) {
            Ok(result) => result,
            Err(misuse) => misuse.panic(),
        }
    }

    #[inline]
    fn lend<R>(use_state: impl FnOnce(&mut S) -> R) -> Result<R, Misuse> {
        Self::try_scope(|typed| Self::lend_in(typed, use_state))?
    }

    #[inline]
    fn lend_in<R>(
        typed: TypedScope<'_, '_, Core, S>,
        use_state: impl FnOnce(&mut S) -> R,
    ) -> Result<R, Misuse> {
        // Declared first, so that it is dropped once the state has been given back.
        let _flush;
        let mut state = typed.state().map_err(|reason| match reason {
            Unavailable::InUse => Misuse::NestedWith,
            Unavailable::NotLent => Misuse::NoState,
        })?;
        _flush = FlushDefers(typed.scope());
        Ok(use_state(&mut state))
    }

    /// Calls a closure with the owner's components. The type of the closure's argument is the hecs
    /// query, and may be a tuple.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Health(u32);
    /// let troll = scheduler.spawn(&mut world, (Health(97),), async |cx| {
    ///     while cx.with_owner(|health: &Health| health.0 < 100) {
    ///         cx.seconds(1.0).await;
    ///         cx.with_owner(|health: &mut Health| health.0 += 1);
    ///     }
    /// });
    /// scheduler.tick(&mut world, 10.0);
    /// assert_eq!(world.get::<&Health>(troll).unwrap().0, 100);
    /// ```
    ///
    /// If the compiler says `type annotations needed`, write out the argument's type, as above. If
    /// it says `lifetime may not live long enough`, the closure returns a borrow: [return a
    /// copy](Self::with) instead.
    ///
    /// # Panics
    /// If there is no owner, or it lacks one of the components. It also panics in the same cases as
    /// [`with`](Self::with).
    #[doc(alias = "GetComponent")]
    #[inline]
    #[track_caller]
    pub fn with_owner<Q: Query, R>(self, use_components: impl OwnerFn<Q, R>) -> R {
        match self.with_components(use_components) {
            Ok(result) => result,
            Err(None) => panic!(
                "`with_owner` needs a live owner: start the sequence on an entity, or use `try_with_owner`"
            ),
            Err(Some(owner)) => panic!(
                "the owner {owner:?} has no `{}`: add it, or use `try_with_owner`",
                type_name::<Q>()
            ),
        }
    }

    /// Like [`with_owner`](Self::with_owner), but returns `None` if there is no owner or it lacks
    /// a component.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Shield(u32);
    /// scheduler.spawn(&mut world, (), async |cx| {
    ///     assert_eq!(cx.try_with_owner(|shield: &Shield| shield.0), None);
    /// });
    /// ```
    #[doc(alias = "TryGetComponent")]
    #[track_caller]
    pub fn try_with_owner<Q: Query, R>(self, use_components: impl OwnerFn<Q, R>) -> Option<R> {
        self.with_components(use_components).ok()
    }

    /// The error holds the owner, if there is one.
    #[inline]
    #[track_caller]
    fn with_components<Q: Query, R>(
        self,
        use_components: impl OwnerFn<Q, R>,
    ) -> Result<R, Option<Entity>> {
        let outcome = Self::try_scope(|typed| {
            let Some(owner) = acting::running_owner(typed.scope().core()) else {
                return Ok(Err(None));
            };
            Self::lend_in(typed, |state| {
                let components =
                    state.world().query_one_mut::<Q>(owner).map_err(|_| Some(owner))?;
                Ok(use_components.call_with(components))
            })
        });
        match outcome.flatten() {
            Ok(outcome) => outcome,
            Err(misuse) => misuse.panic(),
        }
    }

    /// Like [`with`](Self::with), but returns `None` where that would panic. Use it in a
    /// destructor, which may run when there is no game state.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, async |cx| {
    ///     assert_eq!(cx.try_with(|world| world.len()), Some(0));
    ///     cx.with(|_| assert_eq!(cx.try_with(|world| world.len()), None));
    /// });
    /// ```
    pub fn try_with<R>(self, use_state: impl FnOnce(&mut S) -> R) -> Option<R> {
        Self::lend(use_state).ok()
    }

    /// Runs `undo` when the returned guard is dropped: at the end of its scope, or when the
    /// sequence is cancelled, loses its owner or panics. Put clean-up here, because a cancelled
    /// sequence never runs the code after its `await`.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Stunned;
    /// # let victim = world.spawn(());
    /// let stun = scheduler.start(&mut world, async move |cx| {
    ///     cx.with(|world| world.insert_one(victim, Stunned).ok());
    ///     let _cure = cx.defer(move |world| drop(world.remove_one::<Stunned>(victim)));
    ///     cx.seconds(2.0).await;
    /// });
    /// stun.cancel();
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(world.get::<&Stunned>(victim).is_err());
    /// ```
    ///
    /// Bind the guard to a name such as `_cure`. `let _ = cx.defer(..)` drops it at once.
    ///
    /// `undo` runs inside [`with`](Self::with). If the guard is dropped inside `with`, `undo` runs
    /// when that closure returns. If it is dropped outside a sequence, `undo` runs before the next
    /// sequence does. If the scheduler is dropped, `undo` never runs.
    #[doc(alias("finally", "OnKill", "cleanup"))]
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
