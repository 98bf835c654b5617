use std::borrow::Cow;

use hecs::Entity;

use crate::{
    Commands, Ctx, GameState, Handle, IfRunning, SequenceId,
    api::launch,
    runtime::{
        lifecycle::{self, Ownership},
        schedule,
    },
    tables::Key,
};

/// # Sequences
impl<S: GameState> Commands<S> {
    /// Queues a sequence with no owner. It first runs at the start of the next tick of any kind,
    /// or, if this is called from a sequence, when that one suspends.
    #[track_caller]
    pub fn queue<T: 'static, F: Future<Output = T> + 'static>(
        &self,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core, Ownership::Detached, body))
    }

    /// Like [`queue`](Self::queue), but the sequence ends with `owner`. If that is gone when the
    /// sequence would first run, it never does, and its handle yields `Cancelled`.
    #[track_caller]
    pub fn queue_on<T: 'static, F: Future<Output = T> + 'static>(
        &self,
        owner: Entity,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core, Ownership::QueuedOn(owner), body))
    }

    /// Like [`queue_on`](Self::queue_on), in a named slot that holds one sequence at a time.
    #[track_caller]
    pub fn queue_in<T: 'static, F: Future<Output = T> + 'static>(
        &self,
        owner: Entity,
        slot: impl Into<Cow<'static, str>>,
        if_running: IfRunning,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        let slot = (owner, slot.into());
        self.enqueue(launch::insert_in_slot(
            &self.core,
            Ownership::QueuedOn,
            slot,
            if_running,
            body,
        ))
    }

    #[track_caller]
    pub(crate) fn enqueue<T>(&self, key: Key) -> Handle<T> {
        schedule::wake(&mut self.core.runtime(), key.index);
        Handle::new(&self.core, key)
    }

    /// The sequence that runs in one of an entity's named slots.
    pub fn sequence_in(
        &self,
        owner: Entity,
        slot: impl Into<Cow<'static, str>>,
    ) -> Option<SequenceId> {
        let slot = (owner, slot.into());
        Some(self.core.id_of(lifecycle::occupant(&self.core.runtime(), &slot)?))
    }

    /// Whether the sequence has yet to end. A queued or suspended one counts as running.
    pub fn is_running(&self, id: SequenceId) -> bool {
        lifecycle::is_live(&self.core.runtime(), self.core.key_of(id))
    }

    /// Ends a sequence, as [`Handle::cancel`] does.
    pub fn cancel(&self, id: SequenceId) {
        lifecycle::cancel(&mut self.core.runtime(), self.core.key_of(id));
    }

    /// Ends all of an entity's sequences. Its timers run on.
    pub fn cancel_on(&self, owner: Entity) {
        lifecycle::for_each_owned(&mut self.core.runtime(), owner, lifecycle::cancel);
    }

    /// Ends every sequence, the one that calls this included. Timers run on.
    ///
    /// Their clean-up runs at the next tick or start. After `World::clear`, which has hecs reuse
    /// handles, [`queue`](Self::queue) the new scene, or an old defer may act on its entities.
    pub fn cancel_all(&self) {
        lifecycle::cancel_all(&mut self.core.runtime());
    }

    /// Keeps a sequence from running until [`resume`](Self::resume). It can still be cancelled.
    ///
    /// Its clocks run on, and whatever falls due or is sent to it meanwhile is there when it
    /// resumes. To stop an entity's time instead, use [`scale_time_on`](Self::scale_time_on).
    pub fn suspend(&self, id: SequenceId) {
        lifecycle::suspend(&mut self.core.runtime(), self.core.key_of(id));
    }

    /// [Suspends](Self::suspend) the sequences that an entity has now. Later ones run as usual.
    pub fn suspend_on(&self, owner: Entity) {
        lifecycle::for_each_owned(&mut self.core.runtime(), owner, lifecycle::suspend);
    }

    /// Lets a suspended sequence run again. If it missed a turn, it is woken now.
    pub fn resume(&self, id: SequenceId) {
        lifecycle::unsuspend(&mut self.core.runtime(), self.core.key_of(id));
    }

    /// [Resumes](Self::resume) all of an entity's sequences.
    pub fn resume_on(&self, owner: Entity) {
        lifecycle::for_each_owned(&mut self.core.runtime(), owner, lifecycle::unsuspend);
    }

    /// Whether the sequence is running and suspended.
    pub fn is_suspended(&self, id: SequenceId) -> bool {
        lifecycle::is_suspended(&self.core.runtime(), self.core.key_of(id))
    }
}
