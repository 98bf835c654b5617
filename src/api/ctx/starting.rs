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
/// A sequence started here first runs when this one suspends, at the same moment. If its owner is
/// gone by then it never runs, and its handle yields `Cancelled`.
impl<S: GameState> Ctx<S> {
    /// Starts a sequence with this one's owner. It outlives this sequence, but not the entity.
    #[track_caller]
    pub fn start<T: 'static, F: Future<Output = T> + 'static>(
        self,
        body: impl FnOnce(Self) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core(), Ownership::Inherited, body))
    }

    /// Starts a sequence that ends when `owner` is despawned.
    #[track_caller]
    pub fn start_on<T: 'static, F: Future<Output = T> + 'static>(
        self,
        owner: Entity,
        body: impl FnOnce(Self) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core(), Ownership::On(owner), body))
    }

    /// Like [`start_on`](Self::start_on), in a named slot that holds one sequence at a time.
    ///
    /// ```
    /// # use hecs_wait::{Ctx, IfRunning};
    /// # async fn swing(cx: Ctx) {}
    /// # async fn input(cx: Ctx, hero: hecs::Entity) {
    /// cx.start_in(hero, "attack", IfRunning::Ignore, swing);
    /// # }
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

    /// Starts a sequence with no owner, and with none of this one's [tokens](Self::cancel_with).
    #[track_caller]
    pub fn start_detached<T: 'static, F: Future<Output = T> + 'static>(
        self,
        body: impl FnOnce(Self) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core(), Ownership::Detached, body))
    }

    /// Spawns an entity and starts a sequence that it owns.
    ///
    /// # Panics
    /// Inside [`with`](Self::with). There, spawn on the world and call `start_on`. While the
    /// scheduler is being dropped, nothing is spawned and the result is [`Entity::DANGLING`].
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

    /// [`Commands::spawn_for`](crate::Commands::spawn_for). The span is on the new entity's clock.
    ///
    /// # Panics
    /// Where [`spawn`](Self::spawn) does.
    #[track_caller]
    pub fn spawn_for(self, bundle: impl DynamicBundle, span: impl Span) -> Entity {
        let (commands, at) = (self.commands(), Location::caller());
        if commands.core.runtime().is_closed {
            return Entity::DANGLING;
        }
        self.with(|state| commands.spawn_for_at(state.world(), bundle, span, at))
    }

    /// Despawns this sequence's owner, if it has one. The sequence runs on to its next wait.
    ///
    /// # Panics
    /// Where [`with`](Self::with) does.
    #[track_caller]
    pub fn despawn_owner(self) {
        if let Some(owner) = self.owner() {
            self.with(|state| state.world().despawn(owner).ok());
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
