use std::{borrow::Cow, fmt, panic::Location, rc::Rc};

use hecs::{Entity, World};

use super::{
    Ctx, Event, event,
    start::{self, Start},
};
use crate::{
    GameState, IfRunning, SequenceId,
    durable::{
        Data,
        journal::JournalId,
        sequence::{Sequence, decode_or_diverge},
        store::Store,
        task,
    },
    runtime::{Core, lifecycle::Ownership},
};

/// Registers and starts durable sequences from ordinary code. Get one from
/// [`Commands::durable`](crate::Commands::durable). Cloning it is cheap.
///
/// A *body* is the function that a sequence runs: an `async fn(Ctx<S>, A) -> R`, or a closure that
/// captures nothing. `A` and `R` are [`Data`].
///
/// A body takes exactly one argument after its `Ctx`. If the compiler says
/// `function is expected to take 2 arguments`, use a tuple for several, or `(): ()` for none.
pub struct Commands<S = World> {
    plain: crate::Commands<S>,
    store: Rc<Store>,
}

/// # Durable sequences
impl<S: GameState> crate::Commands<S> {
    /// Returns the commands for [durable](crate::durable) sequences, which can be saved and rolled
    /// back. It needs the `durable` feature.
    pub fn durable(&self) -> Commands<S> {
        Commands { plain: self.clone(), store: Store::of(&self.core) }
    }
}

impl<S: GameState> Commands<S> {
    /// Gives a body the name and version by which a save knows it. Register every body before you
    /// start it, and before a [`load`](crate::Scheduler::load). Registering it again does nothing.
    ///
    /// Raise the version when the body's waits or reads change; [the
    /// manual](crate::manual::durable#versions) lists the cases. The old body can stay registered
    /// for old saves. If one body has several versions, new sequences get the highest.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn fuse(cx: Ctx, seconds: f32) {
    ///     cx.seconds(seconds).await;
    /// }
    ///
    /// scheduler.durable().register("fuse", 1, fuse);
    /// let id = scheduler.durable().queue(fuse, 3.0);
    /// scheduler.tick(&mut world, 2.0);
    /// assert!(scheduler.is_running(id));
    /// ```
    ///
    /// # Panics
    /// If another body has this name and version.
    #[track_caller]
    pub fn register<B, A, F>(&self, name: &'static str, version: u32, body: B)
    where
        B: Fn(Ctx<S>, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        start::require_no_captures::<B>();
        let make_task = move |core: &Core, sequence: &Rc<Sequence>| {
            let args = decode_or_diverge(sequence.state().record[JournalId::BODY].state());
            task::new(core, &Store::of(core), sequence, move || body(Ctx::new(), args))
        };
        let (location, make_task) = (Location::caller(), Rc::new(make_task));
        self.store.bodies_mut().register::<B>(name, version, location, make_task);
    }

    /// Queues `body` with the argument `args` and no owner, as the plain
    /// [`queue`](crate::Commands::queue) does.
    ///
    /// # Panics
    /// If `body` is not [registered](Self::register). So do the other ways to start a sequence.
    #[track_caller]
    pub fn queue<B, A, F>(&self, body: B, args: A) -> SequenceId
    where
        B: Fn(Ctx<S>, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        self.enqueue(Start::new(Ownership::Detached), body, args)
    }

    /// Like [`queue`](Self::queue), but the sequence ends when `owner` is despawned.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn decay(cx: Ctx, seconds: f32) {
    ///     cx.seconds(seconds).await;
    ///     cx.despawn_owner();
    /// }
    ///
    /// let corpse = world.spawn(());
    /// scheduler.durable().register("decay", 1, decay);
    /// scheduler.durable().queue_on(corpse, decay, 5.0);
    /// scheduler.tick(&mut world, 5.0);
    /// assert!(!world.contains(corpse));
    /// ```
    #[track_caller]
    pub fn queue_on<B, A, F>(&self, owner: Entity, body: B, args: A) -> SequenceId
    where
        B: Fn(Ctx<S>, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        self.enqueue(Start::new(Ownership::QueuedOn(owner)), body, args)
    }

    /// Like [`queue_on`](Self::queue_on), but in one of the owner's [slots](IfRunning).
    ///
    /// A slot is saved and an id is not, so use a slot to find the sequence after a load.
    ///
    /// ```
    /// # use hecs_wait::{IfRunning, durable::Ctx};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # async fn cast(cx: Ctx, seconds: f32) { cx.seconds(seconds).await }
    /// # let wizard = world.spawn(());
    /// scheduler.durable().register("cast", 1, cast);
    /// scheduler.durable().queue_in(wizard, "spell", IfRunning::Replace, cast, 2.0);
    /// scheduler.tick(&mut world, 1.0);
    ///
    /// let save = serde_json::to_value(scheduler.save(&()))?;
    /// let () = scheduler.load(&mut world, &save)?;
    /// assert!(scheduler.sequence_in(wizard, "spell").is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn queue_in<B, A, F>(
        &self,
        owner: Entity,
        slot: impl Into<Cow<'static, str>>,
        if_running: IfRunning,
        body: B,
        args: A,
    ) -> SequenceId
    where
        B: Fn(Ctx<S>, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        let slot = Some(((owner, slot.into()), if_running));
        self.enqueue(Start { slot, ..Start::new(Ownership::QueuedOn(owner)) }, body, args)
    }

    #[track_caller]
    fn enqueue<B, A, F>(&self, start: Start, body: B, args: A) -> SequenceId
    where
        B: Fn(Ctx<S>, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        let key = start::insert(&self.plain.core, &self.store, start, body, args);
        self.plain.enqueue::<()>(key).id()
    }

    /// Like [`Ctx::emit`], for code outside a sequence. [`Event`] has an example.
    pub fn emit<T: Data>(&self, entity: Entity, event: Event<T>, value: T) {
        event::emit(&self.plain.core, &self.store, entity, event, value);
    }
}

impl<S> Clone for Commands<S> {
    fn clone(&self) -> Self {
        Self { plain: self.plain.clone(), store: Rc::clone(&self.store) }
    }
}

impl<S> fmt::Debug for Commands<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain.fmt(f)
    }
}
