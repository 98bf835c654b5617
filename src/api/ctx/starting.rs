use std::{borrow::Cow, panic::Location};

use hecs::{DynamicBundle, Entity};

use crate::{
    Ctx, GameState, Handle, IfRunning, Span,
    api::launch,
    runtime::{lifecycle::Ownership, owners, schedule},
    tables::Key,
};

/// # Starting sequences
///
/// A started sequence runs alongside this one. To run an async function as part of this sequence
/// instead, call it and await it.
///
/// The new sequence first runs when this one suspends, at the same [moment](crate#moments). If its
/// owner is gone by then it never runs, and its handle yields `Cancelled`.
impl<S: GameState> Ctx<S> {
    /// Starts a sequence that has the same owner as this one. It keeps running when this sequence
    /// ends, but not when the owner is despawned. To end it with this sequence, see
    /// [`Handle::cancel_on_drop`].
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let scene = scheduler.start(&mut world, async |cx| {
    ///     let walk = cx.start(|cx| cx.seconds(2.0));
    ///     cx.seconds(1.0).await; // talk while walking
    ///     walk.await
    /// });
    /// scheduler.tick(&mut world, 2.0);
    /// assert!(scene.is_finished());
    /// ```
    #[doc(alias = "StartCoroutine")]
    #[track_caller]
    pub fn start<T: 'static, F: Future<Output = T> + 'static>(
        self,
        body: impl FnOnce(Self) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core(), Ownership::Inherited, body))
    }

    /// Starts a sequence that ends when `owner` is despawned.
    ///
    /// ```
    /// # use hecs_wait::Stopped;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let npc = world.spawn(());
    /// let mut scene = scheduler.start(&mut world, async move |cx| {
    ///     cx.start_on(npc, |cx| cx.seconds(5.0)).await
    /// });
    /// world.despawn(npc).unwrap();
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(scene.try_take(), Some(Ok(Err(Stopped::Cancelled))));
    /// ```
    #[track_caller]
    pub fn start_on<T: 'static, F: Future<Output = T> + 'static>(
        self,
        owner: Entity,
        body: impl FnOnce(Self) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core(), Ownership::On(owner), body))
    }

    /// Like [`start_on`](Self::start_on), but in one of the owner's slots.
    ///
    /// A *slot* is a name on an entity that holds one sequence at a time. If it is taken,
    /// `if_running` decides which of the two sequences is cancelled.
    ///
    /// ```
    /// # use hecs_wait::{Ctx, IfRunning};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let hero = world.spawn(());
    /// # async fn swing(cx: Ctx) { cx.seconds(1.0).await }
    /// scheduler.start(&mut world, async move |cx| {
    ///     let first = cx.start_in(hero, "attack", IfRunning::Ignore, swing);
    ///     let second = cx.start_in(hero, "attack", IfRunning::Ignore, swing);
    ///     assert!(!first.is_finished() && second.is_finished());
    /// });
    /// ```
    #[track_caller]
    pub fn start_in<T: 'static, F: Future<Output = T> + 'static>(
        self,
        owner: Entity,
        slot: impl Into<Cow<'static, str>>,
        if_running: IfRunning,
        body: impl FnOnce(Self) -> F + 'static,
    ) -> Handle<T> {
        let slot = (owner, slot.into());
        self.enqueue(launch::insert_in_slot(&self.core(), Ownership::On, slot, if_running, body))
    }

    /// Starts a sequence with no owner. It outlives this sequence's owner, and this sequence's
    /// [tokens](Self::cancel_with) do not cancel it.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Hero;
    /// scheduler.spawn(&mut world, (Hero,), async |cx| {
    ///     cx.start_detached(async |cx| {
    ///         cx.seconds(3.0).await;
    ///         cx.with(|world| world.spawn((Hero,))); // respawn
    ///     });
    ///     cx.despawn_owner();
    /// });
    /// assert_eq!(world.len(), 0);
    /// scheduler.tick(&mut world, 3.0);
    /// assert_eq!(world.len(), 1);
    /// ```
    #[doc(alias("Forget", "detach"))]
    #[track_caller]
    pub fn start_detached<T: 'static, F: Future<Output = T> + 'static>(
        self,
        body: impl FnOnce(Self) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core(), Ownership::Detached, body))
    }

    /// Spawns an entity and starts a sequence that it owns. Returns the entity.
    ///
    /// While the scheduler is being dropped, nothing is spawned and the result is
    /// [`Entity::DANGLING`].
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Bomb;
    /// # async fn explode(cx: hecs_wait::Ctx) { cx.seconds(3.0).await }
    /// scheduler.start(&mut world, async |cx| {
    ///     for _ in 0..3 {
    ///         cx.spawn((Bomb,), explode);
    ///     }
    /// });
    /// assert_eq!(world.len(), 3);
    /// ```
    ///
    /// # Panics
    /// Inside [`with`](Self::with). There, spawn on the world and call
    /// [`start_on`](Self::start_on).
    #[doc(alias = "Instantiate")]
    #[track_caller]
    pub fn spawn<F: Future<Output: 'static> + 'static>(
        self,
        bundle: impl DynamicBundle,
        body: impl FnOnce(Self) -> F + 'static,
    ) -> Entity {
        if self.core().runtime().is_closed {
            return Entity::DANGLING;
        }
        let owner = self.with(|state| state.world().spawn(bundle));
        self.start_on(owner, body);
        owner
    }

    /// Spawns an entity that despawns by itself after `span` on its own clock, as
    /// [`Commands::spawn_for`](crate::Commands::spawn_for) does.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Spark;
    /// scheduler.start(&mut world, async |cx| cx.spawn_for((Spark,), 0.2));
    /// assert_eq!(world.len(), 1);
    /// scheduler.tick(&mut world, 0.2);
    /// assert_eq!(world.len(), 0);
    /// ```
    ///
    /// # Panics
    /// Inside [`with`](Self::with).
    #[track_caller]
    pub fn spawn_for(self, bundle: impl DynamicBundle, span: impl Span) -> Entity {
        let (commands, at) = (self.commands(), Location::caller());
        if commands.core.runtime().is_closed {
            return Entity::DANGLING;
        }
        self.with(|state| commands.spawn_for_at(state.world(), bundle, span, at))
    }

    /// Despawns this sequence's owner, if it has one. The sequence continues to its next wait, and
    /// ends there. Inside a closure that has the game state, such as that of `with_owner`, the owner
    /// is despawned when the closure returns.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.spawn(&mut world, (), async |cx| {
    ///     cx.despawn_owner();
    ///     assert_eq!(cx.owner(), None); // this still runs
    ///     cx.next_frame().await;
    ///     unreachable!();
    /// });
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(world.is_empty());
    /// ```
    #[doc(alias("queue_free", "Destroy"))]
    #[track_caller]
    pub fn despawn_owner(self) {
        if let Some(owner) = self.scope(|scope| owners::owner_to_despawn(&scope.core().runtime())) {
            let despawn = move |state: &mut S| _ = state.world().despawn(owner);
            if self.try_with(despawn).is_none() {
                drop(self.defer(despawn));
            }
        }
    }

    #[track_caller]
    pub(crate) fn enqueue<T>(self, key: Key) -> Handle<T> {
        self.scope(|scope| {
            let rt = &mut *scope.core().runtime();
            // Inside `with` this has to wait until the sequence first runs.
            if let Ok(mut world) = scope.world() {
                owners::attach(rt, &mut world, key);
            }
            schedule::wake(rt, key.index);
        });
        Handle::new(&self.core(), key)
    }
}
