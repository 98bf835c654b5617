use std::{borrow::Cow, fmt, panic::Location, rc::Rc};

use hecs::{Entity, World};

use super::{
    Ctx, Data, Event,
    call::decode_or_diverge,
    event,
    record::JournalId,
    sequence::Sequence,
    start::{self, Start},
    store::Store,
    task,
};
use crate::{
    GameState, IfRunning, SequenceId,
    runtime::{Core, lifecycle::Ownership},
};

/// Registers and starts durable sequences from ordinary code. Cloning it is cheap.
///
/// A *body* is a function `async fn(Ctx<S>, A) -> R`, or a closure that captures nothing. `A` and
/// `R` are [`Data`].
pub struct Commands<S = World> {
    plain: crate::Commands<S>,
    store: Rc<Store>,
}

/// # Durable sequences
impl<S: GameState> crate::Commands<S> {
    /// The commands for [durable](crate::durable) sequences. It needs the `durable` feature.
    pub fn durable(&self) -> Commands<S> {
        Commands { plain: self.clone(), store: Store::of(&self.core) }
    }
}

impl<S: GameState> Commands<S> {
    /// Gives a body the name and version by which a save knows it. Register every body before
    /// starting it, and before a [`load`](crate::Scheduler::load). Doing so again does nothing.
    ///
    /// Raise the version when the body's waits or reads change. The old body can stay registered
    /// for old saves. If one body has several versions, new sequences get the highest.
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
        let make_task = move |core: &Core, store: &Rc<Store>, sequence: &Rc<Sequence>| {
            let args = decode_or_diverge(sequence.state().record[JournalId::BODY].state());
            task::new((core, store), sequence, body, args)
        };
        let (location, make_task) = (Location::caller(), Rc::new(make_task));
        self.store.bodies_mut().register::<B>((name, version), location, make_task);
    }

    /// Queues a sequence with no owner, as the plain [`queue`](crate::Commands::queue) does.
    ///
    /// # Panics
    /// If `body` is not [registered](Self::register). So do the other ways to start one.
    #[track_caller]
    pub fn queue<B, A, F>(&self, body: B, args: A) -> SequenceId
    where
        B: Fn(Ctx<S>, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        self.enqueue(Start::new(Ownership::Detached), body, args)
    }

    /// Like [`queue`](Self::queue), but the sequence ends with `owner`.
    #[track_caller]
    pub fn queue_on<B, A, F>(&self, owner: Entity, body: B, args: A) -> SequenceId
    where
        B: Fn(Ctx<S>, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        self.enqueue(Start::new(Ownership::QueuedOn(owner)), body, args)
    }

    /// Like [`queue_on`](Self::queue_on), in a named slot that holds one sequence at a time.
    ///
    /// A slot is saved and an id is not, so use one to find the sequence after a load.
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
        let key = start::insert((&self.plain.core, &self.store), start, body, args);
        self.plain.enqueue::<()>(key).id()
    }

    /// [`Ctx::emit`], from ordinary code.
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
