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
    /// Queues a sequence with no owner. It first runs at the start of the next `tick`,
    /// `physics_tick` or `late_tick`. If a sequence calls this, the new one runs when that one
    /// suspends.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let mut greeting = scheduler.queue(async |_| "hello");
    /// assert_eq!(greeting.try_take(), None);
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(greeting.try_take(), Some(Ok("hello")));
    /// ```
    #[doc(alias = "call_deferred")]
    #[track_caller]
    pub fn queue<T: 'static, F: Future<Output = T> + 'static>(
        &self,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core, Ownership::Detached, body))
    }

    /// Like [`queue`](Self::queue), but the sequence ends when `owner` is despawned. This is the
    /// way to start a sequence from inside a query.
    ///
    /// If `owner` is gone before the sequence's first turn, the sequence never runs and its handle
    /// yields `Cancelled`.
    ///
    /// ```
    /// # use hecs_wait::Stopped;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let slime = world.spawn(());
    /// let mut attack = scheduler.queue_on(slime, |cx| cx.seconds(1.0));
    /// world.despawn(slime).unwrap();
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(attack.try_take(), Some(Err(Stopped::Cancelled)));
    /// ```
    #[track_caller]
    pub fn queue_on<T: 'static, F: Future<Output = T> + 'static>(
        &self,
        owner: Entity,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        self.enqueue(launch::insert(&self.core, Ownership::QueuedOn(owner), body))
    }

    /// Like [`queue_on`](Self::queue_on), but in one of the owner's slots.
    ///
    /// A *slot* is a name on an entity that holds one sequence at a time. If it is taken,
    /// `if_running` decides which of the two sequences is cancelled.
    ///
    /// ```
    /// # use hecs_wait::{Ctx, IfRunning};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let hero = world.spawn(());
    /// # async fn dash(cx: Ctx) { cx.seconds(1.0).await }
    /// let first = scheduler.queue_in(hero, "dash", IfRunning::Ignore, dash);
    /// let second = scheduler.queue_in(hero, "dash", IfRunning::Ignore, dash);
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(!first.is_finished() && second.is_finished());
    /// ```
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

    /// Ends a sequence by its id, as [`Handle::cancel`] does. It does nothing if the sequence has
    /// ended.
    #[doc(alias("StopCoroutine", "CancelInvoke"))]
    pub fn cancel(&self, id: SequenceId) {
        lifecycle::cancel(&mut self.core.runtime(), self.core.key_of(id));
    }

    /// Ends all the sequences that an entity owns. Its timers keep running.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let hero = world.spawn(());
    /// let cast = scheduler.start_on(&mut world, hero, |cx| cx.seconds(5.0)).unwrap();
    /// scheduler.cancel_on(hero);
    /// assert!(cast.is_finished() && world.contains(hero));
    /// ```
    #[doc(alias("StopAllCoroutines", "DOKill"))]
    pub fn cancel_on(&self, owner: Entity) {
        lifecycle::for_each_owned(&mut self.core.runtime(), owner, lifecycle::cancel);
    }

    /// Ends every sequence, including the one that calls this. Timers keep running.
    ///
    /// The sequences' clean-up runs at the next tick or start. hecs reuses entity handles after
    /// `World::clear`, so an old [`defer`](Ctx::defer) could act on a new scene's entities. To
    /// prevent that, spawn the new scene from a [queued](Self::queue) sequence, which runs after
    /// the clean-up:
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # async fn new_round(cx: hecs_wait::Ctx) { cx.with(|world| world.spawn(())); }
    /// let music = scheduler.start(&mut world, |cx| cx.seconds(90.0));
    ///
    /// world.clear();
    /// scheduler.cancel_all();
    /// scheduler.queue(new_round);
    /// assert!(music.is_finished());
    /// ```
    #[doc(alias = "KillAll")]
    pub fn cancel_all(&self) {
        lifecycle::cancel_all(&mut self.core.runtime());
    }

    /// Whether the sequence has not ended yet. A queued or suspended one counts as running.
    #[doc(alias("IsActive", "is_valid"))]
    pub fn is_running(&self, id: SequenceId) -> bool {
        lifecycle::is_live(&self.core.runtime(), self.core.key_of(id))
    }

    /// Returns the sequence that is running in one of an entity's slots, if there is one.
    ///
    /// ```
    /// # use hecs_wait::IfRunning;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let hero = world.spawn(());
    /// let cast = scheduler.queue_in(hero, "cast", IfRunning::Replace, |cx| cx.seconds(1.0));
    /// assert_eq!(scheduler.sequence_in(hero, "cast"), Some(cast.id()));
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(scheduler.sequence_in(hero, "cast"), None);
    /// ```
    pub fn sequence_in(
        &self,
        owner: Entity,
        slot: impl Into<Cow<'static, str>>,
    ) -> Option<SequenceId> {
        let slot = (owner, slot.into());
        Some(self.core.id_of(lifecycle::occupant(&self.core.runtime(), &slot)?))
    }

    /// Keeps a sequence from running until you [`resume`](Self::resume) it. It can still be
    /// cancelled.
    ///
    /// Its clocks keep running. When it resumes, it finds every wait that ended and every value
    /// that was sent to it meanwhile. To stop an entity's time instead, use
    /// [`scale_time_on`](Self::scale_time_on).
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let patrol = scheduler.start(&mut world, |cx| cx.seconds(1.0)).id();
    /// scheduler.suspend(patrol);
    /// scheduler.tick(&mut world, 5.0);
    /// assert!(scheduler.is_running(patrol));
    ///
    /// scheduler.resume(patrol);
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(!scheduler.is_running(patrol));
    /// ```
    pub fn suspend(&self, id: SequenceId) {
        lifecycle::suspend(&mut self.core.runtime(), self.core.key_of(id));
    }

    /// Lets a [suspended](Self::suspend) sequence run again. If it would have run meanwhile, it is
    /// woken now.
    pub fn resume(&self, id: SequenceId) {
        lifecycle::unsuspend(&mut self.core.runtime(), self.core.key_of(id));
    }

    /// [Suspends](Self::suspend) the sequences that an entity owns now. Those started later run as
    /// usual.
    #[doc(alias("SetActive", "set_process"))]
    pub fn suspend_on(&self, owner: Entity) {
        lifecycle::for_each_owned(&mut self.core.runtime(), owner, lifecycle::suspend);
    }

    /// [Resumes](Self::resume) all the sequences that an entity owns.
    pub fn resume_on(&self, owner: Entity) {
        lifecycle::for_each_owned(&mut self.core.runtime(), owner, lifecycle::unsuspend);
    }

    /// Whether the sequence is [suspended](Self::suspend). One that has ended is not.
    pub fn is_suspended(&self, id: SequenceId) -> bool {
        lifecycle::is_suspended(&self.core.runtime(), self.core.key_of(id))
    }
}
