use std::{borrow::Cow, panic::Location, rc::Rc};

use hecs::{DynamicBundle, Entity};

use super::{Child, Ctx, read::Read};
use crate::{
    GameState, IfRunning,
    api::launch,
    base::site::{Caller, Label, Site},
    durable::{
        Data, data,
        journal::{CallId, CallKind, Held, JournalId},
        sequence::Sequence,
        store::{Store, early_events::Started},
        task,
    },
    runtime::{
        Core, cosmetics,
        lifecycle::{self, Ownership},
    },
    tables::{Key, Slot},
};

/// How a sequence is started.
pub(super) struct Start {
    pub ownership: Ownership,
    pub slot: Option<(Slot, IfRunning)>,
    pub starter: Option<(Key, CallId)>,
    pub at: Caller,
}

impl Start {
    #[track_caller]
    pub fn new(ownership: Ownership) -> Self {
        Self { ownership, slot: None, starter: None, at: Location::caller() }
    }
}

/// A body is known by its type alone, so all values of that type must be alike.
pub(super) fn require_no_captures<B>() {
    const {
        assert!(
            size_of::<B>() == 0,
            "a durable body is a function, or a closure that captures nothing: pass what it needs \
             as its argument"
        );
    }
}

/// Adds a sequence, which the caller must queue.
#[track_caller]
pub(super) fn insert<S, B, A, F>(
    core: &Core,
    store: &Rc<Store>,
    start: Start,
    body: B,
    args: A,
) -> Key
where
    S: GameState,
    B: Fn(Ctx<S>, A) -> F + 'static,
    A: Data,
    F: Future<Output: Data> + 'static,
{
    require_no_captures::<B>();
    let sequence = store.new_sequence(store.bodies().id_of::<B>());
    {
        let record = &mut sequence.state().record;
        record.starter = start.starter;
        record.open_journal();
        record[JournalId::BODY].restart(|bytes| data::encode(&args, bytes));
    }
    let task = task::new(core, store, &sequence, move || body(Ctx::new(), args));
    let site = Site { location: start.at, label: Label::of::<B>() };
    let key = launch::insert_task(core, task, site, start.ownership);
    if key != Key::INVALID {
        store.sequences().add(key, &sequence);
        cosmetics::note_durable(&mut core.runtime(), key);
        let number = core.runtime().sim.numbering.number_of(key.serial);
        store.early_events().note_start(Started { key, number }, |key| store.is_new(key));
    }
    if let Some((slot, if_running)) = start.slot {
        lifecycle::claim_slot(&mut core.runtime(), key, slot, if_running == IfRunning::Replace);
    }
    key
}

/// # Starting sequences
///
/// A sequence started here first runs when this one suspends, at the same moment. If its owner is
/// gone by then it never runs, and its [`Child`] yields `Cancelled`.
///
/// These panic if `body` is not [registered](super::Commands::register).
impl<S: GameState> Ctx<S> {
    /// Starts `body` with the argument `args`, and the same owner as this sequence. It keeps
    /// running when this sequence ends, but not when the owner is despawned.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn charge(cx: Ctx, seconds: f32) -> u32 {
    ///     cx.seconds(seconds).await;
    ///     100
    /// }
    ///
    /// async fn attack(cx: Ctx, (): ()) {
    ///     let charging = cx.start(charge, 2.0).cancel_on_drop();
    ///     let damage = cx.timeout(1.5, charging).await.flatten().unwrap_or(10);
    ///     assert_eq!(damage, 10);
    /// }
    ///
    /// scheduler.durable().register("charge", 1, charge);
    /// scheduler.durable().register("attack", 1, attack);
    /// scheduler.durable().queue(attack, ());
    /// scheduler.tick(&mut world, 1.5);
    /// assert_eq!(scheduler.stats().sequences, 0);
    /// ```
    #[track_caller]
    pub fn start<B, A, F>(self, body: B, args: A) -> Child<F::Output>
    where
        B: Fn(Self, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        self.start_child(Start::new(Ownership::Inherited), body, args)
    }

    /// Starts a sequence that ends when `owner` is despawned.
    #[track_caller]
    pub fn start_on<B, A, F>(self, owner: Entity, body: B, args: A) -> Child<F::Output>
    where
        B: Fn(Self, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        self.start_child(Start::new(Ownership::On(owner)), body, args)
    }

    /// Like [`start_on`](Self::start_on), but in one of the owner's [slots](IfRunning).
    #[track_caller]
    pub fn start_in<B, A, F>(
        self,
        owner: Entity,
        slot: impl Into<Cow<'static, str>>,
        if_running: IfRunning,
        body: B,
        args: A,
    ) -> Child<F::Output>
    where
        B: Fn(Self, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        let slot = Some(((owner, slot.into()), if_running));
        self.start_child(Start { slot, ..Start::new(Ownership::On(owner)) }, body, args)
    }

    /// Starts a sequence that has no owner, so that it outlives this one's.
    #[track_caller]
    pub fn start_detached<B, A, F>(self, body: B, args: A) -> Child<F::Output>
    where
        B: Fn(Self, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        self.start_child(Start::new(Ownership::Detached), body, args)
    }

    /// Spawns an entity, and starts a sequence that it owns.
    ///
    /// ```
    /// # use hecs_wait::{all_list, durable::Ctx};
    /// # struct Orc;
    /// # async fn march(cx: Ctx, lane: u32) {}
    /// async fn wave(cx: Ctx, size: u32) {
    ///     let orcs = (0..size).map(|lane| cx.spawn((Orc,), march, lane));
    ///     all_list(orcs.map(|orc| cx.despawned(orc))).await;
    /// }
    /// ```
    #[track_caller]
    pub fn spawn<B, A, F>(self, bundle: impl DynamicBundle, body: B, args: A) -> Entity
    where
        B: Fn(Self, A) -> F + Copy + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        let read = Read::new(CallKind::Spawn);
        if !read.is_live() {
            return read.replay();
        }
        let core = self.plain.core();
        if core.runtime().is_closed {
            return Entity::DANGLING;
        }
        let owner = self.plain.with(|state| state.world().spawn(bundle));
        let key = insert(&core, &Store::of(&core), Start::new(Ownership::On(owner)), body, args);
        drop(self.plain.enqueue::<()>(key));
        read.record(owner)
    }

    #[track_caller]
    fn start_child<B, A, F>(self, start: Start, body: B, args: A) -> Child<F::Output>
    where
        B: Fn(Self, A) -> F + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        let sequence = Sequence::current();
        let call = task::begin(&sequence, CallKind::Start, Location::caller());
        if sequence.is_live() {
            let core = self.plain.core();
            let (store, starter) = (Store::of(&core), Some((sequence.key(), call)));
            let key = insert(&core, &store, Start { starter, ..start }, body, args);
            drop(self.plain.enqueue::<()>(key));
            let mut child = store.spares().children.pop().unwrap_or_default();
            child.begin(key);
            sequence.state().record[call.journal].hold(call.number, Held::Child(child));
        } else {
            sequence.check_held::<F::Output>(call);
        }
        Child::new(call)
    }
}
