//! What a scheduler, its commands, its waits and its handles share.

use std::{
    any::{Any, TypeId},
    cell::{RefCell, RefMut},
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    thread::LocalKey,
};

use foldhash::HashMap;

use super::{
    Inbox, Runtime,
    batches::{ConditionBatches, TweenBatches},
    defer_queue::DeferQueue,
    diagnostics,
    handlers::Handlers,
    inbox::LocalEndings,
    panics::Panics,
    staged::Staged,
};
use crate::{
    base::id::Id,
    raw::{self, Current, Host, Pool, Tickets},
    report::{inspect::Snapshot, sequence_id::SequenceId},
    tables::Key,
};

pub(crate) type Scope<'a> = raw::Scope<'a, Core>;

/// The runtime, and the parts that hold the game's code or are used while the runtime is borrowed.
pub(crate) struct Core {
    /// Tells this scheduler's sequence ids from those of others.
    id: u32,
    pub pool: Pool,
    pub extensions: Extensions,
    pub handlers: Handlers,
    pub panics: Panics,
    pub(super) runtime: RefCell<Runtime>,
    pub(super) staged: Staged,
    pub(super) inbox: Arc<Inbox>,
    pub(super) local_endings: LocalEndings,
    pub(super) tweens: TweenBatches<Core>,
    pub(super) conditions: ConditionBatches<Core>,
    pub(super) defers: DeferQueue,
    pub(super) wakers: Tickets<Inbox>,
    /// Issues the keys of the timers' current generation.
    pub(super) timer_keys: RefCell<Tickets<Inbox>>,
    /// `events::read`, which acts on the posted wakes and endings. It is passed in to avoid an import
    /// cycle.
    read_events: fn(&Core, &mut Runtime),
}

impl Core {
    pub fn new(read_events: fn(&Core, &mut Runtime)) -> Rc<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let runtime = Runtime::default();
        let tickets =
            || Tickets::new(Arc::clone(&runtime.inbox), runtime.sim.timers.generation().0);
        Rc::new(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            pool: Pool::new(),
            extensions: Extensions::default(),
            handlers: Handlers::default(),
            panics: Panics::default(),
            staged: Staged::default(),
            inbox: Arc::clone(&runtime.inbox),
            local_endings: LocalEndings::default(),
            tweens: TweenBatches::default(),
            conditions: ConditionBatches::default(),
            defers: DeferQueue::default(),
            wakers: tickets(),
            timer_keys: tickets().into(),
            runtime: runtime.into(),
            read_events,
        })
    }

    /// Borrows the runtime, after writing the staged wait and acting on the posted wakes and endings. So
    /// no answer is stale, and whatever the caller does comes after those events. During a run, wakes
    /// from other threads are left for the next tick.
    #[inline]
    pub fn runtime(&self) -> RefMut<'_, Runtime> {
        let mut runtime = self.runtime.borrow_mut();
        if self.staged.holds_request() || self.local_endings.has_any() || self.inbox.has_mail() {
            self.catch_up(&mut runtime);
        }
        runtime
    }

    #[inline(never)]
    fn catch_up(&self, runtime: &mut Runtime) {
        if self.staged.holds_request() {
            self.staged.write(runtime);
        }
        if self.local_endings.has_any() || self.inbox.has_mail() {
            (self.read_events)(self, runtime);
        }
    }

    pub fn id_of(&self, Key { serial, index }: Key) -> SequenceId {
        SequenceId { scheduler: self.id, serial, index: index.number() }
    }

    /// Another scheduler's id names nothing here.
    pub fn key_of(&self, SequenceId { scheduler, serial, index }: SequenceId) -> Key {
        if scheduler == self.id { Key { serial, index: Id::new(index) } } else { Key::INVALID }
    }

    /// Whether something has ended that the runtime has yet to hear of.
    #[inline]
    pub(super) fn has_endings(&self) -> bool {
        self.local_endings.has_any() || self.inbox.has_endings()
    }

    /// Keeps a panic in the game's code from cutting the run short. It counts as the running sequence's.
    #[inline]
    pub(super) fn catch_panic(&self, run: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(run)) {
            self.report_panic(payload);
        }
    }

    #[cold]
    pub(super) fn report_panic(&self, payload: Box<dyn Any + Send>) {
        let rt = self.runtime();
        let panic = diagnostics::describe_panic(&rt, rt.sim.run.running(), payload);
        drop(rt);
        self.panics.report(panic);
    }
}

impl Host for Core {
    type Shared = Inbox;

    #[inline]
    fn current() -> &'static LocalKey<Current<Self>> {
        thread_local!(static CURRENT: Current<Core> = const { Current::new() });
        &CURRENT
    }

    #[inline]
    fn wakers(&self) -> &Tickets<Inbox> {
        &self.wakers
    }
}

/// What the layers above keep for each scheduler.
pub(crate) trait Extension: Any {
    fn shrink_to_fit(&self) {}

    /// Adds this extension's data to the inspector's snapshot.
    fn describe(&self, _: &Core, _: &mut Snapshot) {}

    /// Whether it may be dropped, and made anew, while nothing holds it.
    fn is_cache(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(crate) struct Extensions(RefCell<HashMap<TypeId, Rc<dyn Extension>>>);

impl Extensions {
    /// This scheduler's one value of type `T`. It is kept at least while the result is.
    pub fn get<T: Extension>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        let mut extensions = self.0.borrow_mut();
        let value = extensions.entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(make()));
        (Rc::clone(value) as Rc<dyn Any>).downcast().expect("it is filed under its type")
    }

    pub fn describe(&self, core: &Core, snapshot: &mut Snapshot) {
        self.0.borrow().values().for_each(|value| value.describe(core, snapshot));
    }

    pub(super) fn shrink_to_fit(&self) {
        let mut extensions = self.0.borrow_mut();
        extensions.retain(|_, value| Rc::strong_count(value) > 1 || !value.is_cache());
        extensions.values().for_each(|value| value.shrink_to_fit());
    }
}
