//! What a scheduler, its commands, its waits and its handles share.

use std::{
    cell::{RefCell, RefMut},
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    thread::LocalKey,
};

use super::{
    Inbox, Runtime, defers::Defers, events, events::LocalEndings, extensions::Extensions,
    handlers::Handlers, panics::Panics, staged::Staged,
};
use crate::{
    base::id::Id,
    raw::{self, Current, Host, Pool, Tickets},
    report::sequence_id::SequenceId,
    tables::Key,
};

pub(crate) type Scope<'a> = raw::Scope<'a, Core>;

/// Beside the runtime, it holds what is used while that cannot be borrowed, or holds game code.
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
    pub(super) defers: Defers,
    pub(super) wakers: Tickets<Inbox>,
    /// Those of the timers' current generation.
    pub(super) timer_keys: RefCell<Tickets<Inbox>>,
}

impl Core {
    pub fn new() -> Rc<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let runtime = Runtime::default();
        let tickets = || Tickets::new(Arc::clone(&runtime.inbox), runtime.timers.generation().0);
        Rc::new(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            pool: Pool::new(),
            extensions: Extensions::default(),
            handlers: Handlers::default(),
            panics: Panics::default(),
            staged: Staged::default(),
            inbox: Arc::clone(&runtime.inbox),
            local_endings: LocalEndings::default(),
            defers: Defers::default(),
            wakers: tickets(),
            timer_keys: tickets().into(),
            runtime: runtime.into(),
        })
    }

    /// The one way to the runtime. It has heard of every wait, despawn and drop so far, so no
    /// answer is stale and whatever happens next takes its place after those.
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
        events::read(self, runtime);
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
