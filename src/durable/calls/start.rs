use std::{
    borrow::Cow,
    fmt,
    marker::PhantomData,
    panic::Location,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, ready},
};

use hecs::Entity;

use super::{Ctx, call::Call};
use crate::{
    GameState, IfRunning, Stopped,
    api::launch,
    base::site::{Caller, Label, Site},
    durable::{
        Data, data,
        journal::{CallId, CallKind, ChildState, Held, JournalId},
        store::Store,
        task::{self, release},
    },
    report::inspect::WaitKind,
    runtime::{
        Awaiting, Core, durable as hooks,
        lifecycle::{self, Ownership},
        wait_futures,
    },
    tables::{Key, Retried, Slot},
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

    #[track_caller]
    fn start_child<B, A, F>(self, start: Start, body: B, args: A) -> Child<F::Output>
    where
        B: Fn(Self, A) -> F + 'static,
        A: Data,
        F: Future<Output: Data> + 'static,
    {
        let call = Call::new(CallKind::Start);
        if call.is_live() {
            let core = self.plain.core();
            let (store, starter) = (Store::of(&core), Some((call.sequence.key(), call.id)));
            let key = insert(&core, &store, Start { starter, ..start }, body, args);
            drop(self.plain.enqueue::<()>(key));
            let mut child = store.spares().children.pop().unwrap_or_default();
            child.begin(key);
            call.hold(Held::Child(child));
        } else {
            call.sequence.check_held::<F::Output>(call.id);
        }
        let awaiting = Awaiting::here(WaitKind::Sequence);
        Child { call, cancels_on_drop: false, awaiting, result: PhantomData }
    }
}

/// A handle to a sequence that a durable sequence has started. Await it for the result. If you drop
/// it, the sequence keeps running.
///
/// The result can be taken only once. Awaiting the handle again yields [`Stopped::Closed`].
pub struct Child<R> {
    call: Call,
    cancels_on_drop: bool,
    awaiting: Awaiting,
    result: PhantomData<fn() -> R>,
}

impl<R> Child<R> {
    /// Ends the sequence, if it has not ended. It never runs again, and its future is dropped
    /// before any other sequence runs.
    pub fn cancel(&self) {
        if self.call.is_live()
            && let Some(key) = self.with_state(|child| child.key).flatten()
        {
            hooks::with_core(|core| lifecycle::cancel(&mut core.runtime(), key));
        }
    }

    /// Makes this handle cancel the sequence when it is dropped.
    #[must_use = "dropping this cancels the sequence at once"]
    pub fn cancel_on_drop(mut self) -> Self {
        self.cancels_on_drop = true;
        self
    }

    /// `None` once the result has been taken.
    fn with_state<T>(&self, use_state: impl FnOnce(&mut ChildState) -> T) -> Option<T> {
        match self.call.sequence.state().record.held(self.call.id)? {
            Held::Child(child) => Some(use_state(child)),
            _ => None,
        }
    }
}

impl<R: Data> Child<R> {
    fn poll_end(&self, core: &Core, context: &Context<'_>) -> Poll<Result<R, Stopped>> {
        let limit = |about| {
            wait_futures::limit_retries(core, about, self.awaiting.location(), context.waker())
        };
        let Some((key, has_run)) = self.with_state(|child| (child.key, child.has_run)) else {
            let CallId { journal, number } = self.call.id;
            ready!(limit(Retried::Spent {
                serial: u64::from(journal.0) << 32 | u64::from(number)
            }));
            return Poll::Ready(Err(Stopped::Closed));
        };
        if key.is_some_and(|key| lifecycle::is_live(&core.runtime(), key)) {
            let was_awaited =
                self.with_state(|child| std::mem::replace(&mut child.is_awaited, true));
            self.call.sequence.state().has_changed |= was_awaited == Some(false);
            { self.awaiting }.note();
            return Poll::Pending;
        }
        if !key.map_or(has_run, |key| lifecycle::has_run(&core.runtime(), key)) {
            // The limit asks whether the child was started in this poll. A child with no key ended
            // before this poll, so the lowest serial gives the right answer.
            ready!(limit(Retried::NeverRan { serial: key.map_or(1, |key| key.serial) }));
        }
        let outcome = self.with_state(|child| match child.stopped {
            Some(stopped) => Err(stopped),
            None => Ok(data::decode(&child.result).unwrap_or_else(|_| refuse_result::<R>())),
        });
        release(&self.call.sequence, self.call.id);
        Poll::Ready(outcome.unwrap_or(Err(Stopped::Closed)))
    }
}

#[cold]
fn refuse_result<R>() -> ! {
    panic!(
        "the result of a loaded sequence cannot be read as a `{}`: when a body's result changes its \
         type, the bodies that start it need new versions too",
        std::any::type_name::<R>()
    )
}

impl<R: Data> Future for Child<R> {
    type Output = Result<R, Stopped>;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
        self.call.poll(|| {
            hooks::with_context(self.call.sequence.key(), |core, context| {
                self.poll_end(core, context)
            })
        })
    }
}

impl<R> Drop for Child<R> {
    fn drop(&mut self) {
        if self.cancels_on_drop {
            self.cancel();
        }
    }
}

impl<R> fmt::Debug for Child<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Child").finish_non_exhaustive()
    }
}
