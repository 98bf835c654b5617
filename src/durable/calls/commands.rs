use std::{
    any::{Any, type_name},
    borrow::Cow,
    fmt,
    panic::Location,
    rc::Rc,
};

use hecs::{Entity, World};

use super::{
    Ctx, Event, event,
    start::{self, Start},
};
use crate::{
    GameState, IfRunning, SequenceId,
    durable::{
        Data,
        data::{self, Bytes},
        journal::JournalId,
        sequence::{Sequence, decode_or_diverge},
        store::{Store, bodies::Upgrade},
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
    /// start it, and before you load a save. Registering it again does nothing.
    ///
    /// Raise the version when the body's waits or reads change; [the
    /// manual](crate::manual::durable#versions) lists the cases. The old body can stay registered
    /// for old saves. A start names a function, so it never picks among the bodies of one name. If one
    /// function is registered under several versions, new sequences get the highest.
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

    /// Lets a game delete the code of an old version. A load does not replay a saved sequence with
    /// this `name` and `old_version`. It starts `new_body` from its top instead, with the argument
    /// that `convert` makes of the old one.
    ///
    /// The new sequence first runs in the next tick. It has the old one's owner and slot, and whoever
    /// awaited the old one awaits it. The old one's waits, guards and listeners end, and its children
    /// run on. Its loop state is lost, and its defers cannot run. If it is awaited, `new_body` must return
    /// the type that its starter expects.
    ///
    /// ```
    /// # use hecs_wait::{Scheduler, durable::Ctx, rollback::Components};
    /// # let (mut world, mut old_release) = (hecs::World::new(), Scheduler::new());
    /// # let old = async |cx: Ctx, millis: u32| cx.seconds(millis as f32 / 1000.0).await;
    /// # old_release.durable().register("fuse", 1, old);
    /// # old_release.durable().queue(old, 3000);
    /// # let old_save = old_release.save_game(&mut world, &Components::new())?;
    /// # let mut scheduler = Scheduler::new();
    /// async fn fuse(cx: Ctx, seconds: f32) {
    ///     cx.seconds(seconds).await;
    /// }
    ///
    /// scheduler.durable().register("fuse", 2, fuse);
    /// scheduler.durable().register_upgrade("fuse", 1, fuse, |millis: u32| millis as f32 / 1000.0);
    /// scheduler.load_game(&mut world, &Components::new(), &old_save)?;
    /// assert_eq!(scheduler.stats().sequences, 1);
    /// # Ok::<(), hecs_wait::rollback::Error>(())
    /// ```
    ///
    /// # Panics
    /// If `new_body` has not been registered, or if a body has that name and version.
    #[doc(alias = "migrate")]
    #[track_caller]
    pub fn register_upgrade<Old, B, A, F>(
        &self,
        name: &'static str,
        old_version: u32,
        new_body: B,
        convert: impl Fn(Old) -> A + 'static,
    ) where
        Old: Data,
        B: Fn(Ctx<S>, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        let _registered = self.store.bodies().id_of::<B>();
        let convert = Rc::new(move |old: &[u8], new: &mut Bytes| {
            let old = data::decode(old).map_err(|cause| {
                format!("its argument is not a `{}`: {cause}", type_name::<Old>())
            })?;
            data::try_encode(&convert(old), new).map_err(|cause| cause.to_string())
        });
        let upgrade = Upgrade { new_body: new_body.type_id(), convert };
        self.store.bodies_mut().register_upgrade(name, old_version, upgrade);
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
        event::emit(&self.plain.core, &self.store, Some(entity), event, value);
    }

    /// Like [`Ctx::emit_global`], for code outside a sequence.
    pub fn emit_global<T: Data>(&self, event: Event<T>, value: T) {
        event::emit(&self.plain.core, &self.store, None, event, value);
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
