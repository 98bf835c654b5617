//! A durable sequence's record while its future runs, and how that future is polled and replayed.

use std::{
    any::type_name,
    cell::{Cell, RefCell, RefMut},
    mem::{self, ManuallyDrop},
    panic::resume_unwind,
    pin::Pin,
    rc::Rc,
    slice,
    task::Context,
};

use prefetch_index::prefetch_index;

use super::{
    Data, data,
    error::ErrorKind,
    journal::{
        Arm, BodyId, CallId, Cursor, Held, Journal, JournalId, Mailbox, MissingEntry, Record,
    },
};
use crate::{base::site::Caller, runtime::Awaiting, tables::Key};

thread_local! {
    /// The sequence that is being polled or dropped. This is `None` when a thread ends, so it needs
    /// no destructor. Without one, the destructors of other thread-locals can still use it.
    static CURRENT: ManuallyDrop<RefCell<Option<Rc<Sequence>>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };

    /// The body that is being replayed, or was last.
    pub(super) static REPLAYED: Cell<BodyName> = const { Cell::new(BodyName { name: "", version: 0 }) };
}

pub(super) const OUTSIDE: &str = "a durable Ctx, Child or Listener was used outside its sequence: \
    from ordinary code, use `Commands::durable`";

#[derive(Clone, Copy)]
pub(super) struct BodyName {
    pub name: &'static str,
    pub version: u32,
}

impl BodyName {
    pub fn describe_divergence(self, how: &str) -> String {
        let Self { name, version } = self;
        format!(
            "the durable sequence {name:?}, version {version}, does not replay: {how}. A body must \
             read the game only through its `Ctx`, and needs a new version when its waits or reads \
             change"
        )
    }
}

/// What the calls of a sequence do.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Mode {
    /// They act on the game, and are recorded.
    Live,
    /// They are answered from a record that this build made.
    Restoring,
    /// They are answered from a record that another build may have made.
    Loading,
    /// They do nothing: the future is only there to be dropped.
    #[default]
    Discarded,
}

/// The panic payload that ends a replay which no longer matches its record. It says what differs.
pub(super) struct Divergence(pub ErrorKind, pub String);

#[cold]
pub(super) fn diverge(how: impl Into<String>) -> ! {
    end_replay(ErrorKind::ReplayFailed, how.into())
}

#[cold]
pub(super) fn refuse_value<T>(cause: data::Error) -> ! {
    let how = format!("what it recorded is not a `{}`: {cause}", type_name::<T>());
    end_replay(ErrorKind::InvalidValue, how)
}

fn end_replay(kind: ErrorKind, how: String) -> ! {
    if cfg!(panic = "abort") {
        // Nothing can catch the unwinding and return an error, and it would print nothing.
        panic!("{}", REPLAYED.get().describe_divergence(&how));
    }
    resume_unwind(Box::new(Divergence(kind, how)))
}

pub(super) fn decode_or_diverge<T: Data>(bytes: &[u8]) -> T {
    data::decode(bytes).unwrap_or_else(|cause| refuse_value::<T>(cause))
}

#[derive(Default)]
pub(super) struct State {
    pub record: Record,
    /// The journal that new calls go to.
    pub journal: JournalId,
    pub cursor: Cursor,
    /// The record has changed since the store was last told so.
    pub has_changed: bool,
    /// A journal that is long or large has been written to in this poll.
    pub has_grown: bool,
    /// The body is being polled live for the first time.
    pub is_first_run: bool,
    /// The arm of a list that is being polled.
    pub arm: Option<Arm>,
    /// How many events it has read, less those that it has been sent. A loop that raises this without
    /// suspending is working through a finite queue.
    pub events_read: i64,
    /// In a replay, how many calls have been made and not dropped for which the record holds something.
    pub holders: usize,
    /// In a load, the call site of each call for which the record holds something.
    pub sites: Vec<(CallId, Caller)>,
    /// In a load, what the inspector is to show for the calls that wait without a row.
    pub awaited: Vec<(CallId, Awaiting)>,
    /// In a load of format 2, the timings of the running tweens, in the order of the replay.
    pub missing: Vec<MissingEntry>,
}

impl State {
    pub fn reset(&mut self, body: BodyId) {
        self.record.reset(body);
        (self.has_changed, self.has_grown, self.holders) = (false, false, 0);
        (self.is_first_run, self.arm) = (false, None);
        self.awaited.clear();
        self.sites.clear();
        self.missing.clear();
    }

    #[inline]
    pub fn current(&mut self) -> &mut Journal {
        &mut self.record[self.journal]
    }
}

/// `mode` comes first, because `prefetch` uses its address as that of the struct.
#[derive(Default)]
#[repr(C)]
pub(super) struct Sequence {
    pub mode: Cell<Mode>,
    state: RefCell<State>,
}

impl Sequence {
    #[inline]
    pub fn try_current() -> Option<Rc<Self>> {
        CURRENT.with(|current| current.borrow().clone())
    }

    #[inline]
    #[track_caller]
    pub fn current() -> Rc<Self> {
        Self::try_current().expect(OUTSIDE)
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.mode.get() == Mode::Live
    }

    #[inline]
    pub fn prefetch(&self) {
        for line in 0..=size_of::<Self>() / 64 {
            prefetch_index(slice::from_ref(&self.mode), line * 64);
        }
    }

    /// Its key in the runtime, which it has from when it is first live.
    pub fn key(&self) -> Key {
        self.state().record.key.unwrap_or(Key::INVALID)
    }

    /// Drop the borrow before the game's code runs, since that may make a call. The exception is
    /// the game's `Serialize` and `Deserialize`.
    #[inline]
    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    /// In a load, diverges unless the result or the unread events that `call` holds are `T`s. They
    /// would otherwise be read, and fail, long after the load.
    pub fn check_held<T: Data>(&self, call: CallId) {
        if self.mode.get() == Mode::Loading
            && let Some(held) = self.state().record.held(call)
        {
            held.values().for_each(|value| _ = decode_or_diverge::<T>(value));
        }
    }

    /// `None` if the call holds no mailbox.
    pub fn with_mailbox<R>(
        &self,
        listener: CallId,
        use_mailbox: impl FnOnce(&mut Mailbox) -> R,
    ) -> Option<R> {
        match self.state().record.held(listener)? {
            Held::Listener(mailbox) => Some(use_mailbox(mailbox)),
            _ => None,
        }
    }

    /// Tells the inspector that the sequence waits for `call`, whose poll was pending. A list stands
    /// for its arms, since a resume polls only some of them.
    pub fn note_awaited(&self, call: CallId, awaiting: &mut Awaiting) {
        let state = &mut *self.state();
        match self.mode.get() {
            _ if state.arm.is_some() => {}
            Mode::Live => awaiting.note(),
            Mode::Loading if state.record.held(call).is_some() => {
                state.awaited.push((call, awaiting.renewed()))
            }
            _ => {}
        }
    }

    /// Makes this the current sequence until the result is dropped.
    #[inline]
    pub fn enter(self: &Rc<Self>) -> impl Drop + use<> {
        struct Leave(Option<Rc<Sequence>>);

        impl Drop for Leave {
            #[inline]
            fn drop(&mut self) {
                CURRENT.with(|current| current.replace(self.0.take()));
            }
        }

        Leave(CURRENT.with(|current| current.replace(Some(Rc::clone(self)))))
    }

    /// Sends new calls to `journal` until the result is dropped.
    #[inline]
    pub fn use_journal(&self, journal: JournalId, is_resume: bool) -> impl Drop {
        struct Leave<'a>(&'a Sequence, JournalId, Cursor);

        impl Drop for Leave<'_> {
            #[inline]
            fn drop(&mut self) {
                let state = &mut *self.0.state();
                (state.journal, state.cursor) = (self.1, self.2);
            }
        }

        let state = &mut *self.state();
        let cursor = mem::replace(&mut state.cursor, Cursor { is_resume, ..Cursor::default() });
        Leave(self, mem::replace(&mut state.journal, journal), cursor)
    }

    /// Polls a new future until it has used up its journal.
    ///
    /// # Panics
    /// With a [`Divergence`] if it does not end up where the journal's first future did.
    pub fn replay<F: Future>(
        &self,
        journal: JournalId,
        mut future: Pin<&mut F>,
        context: &mut Context<'_>,
    ) {
        let _journal = self.use_journal(journal, false);
        let recorded = mem::take(&mut self.state().current().path);
        let mut last_position = None;
        let path = loop {
            if future.as_mut().poll(context).is_ready() {
                diverge("it returns before the point that it had reached");
            }
            let state = &mut *self.state();
            let position = state.cursor.position;
            if position == state.current().entries().len() {
                break state.current().path;
            }
            if last_position.replace(position) == Some(position) {
                diverge("it does not await what ended next");
            }
            state.awaited.retain(|(call, _)| call.journal != journal);
            state.cursor = Cursor { position, pending: 0, is_resume: true };
        };
        if (path.calls, path.kinds) != (recorded.calls, recorded.kinds) {
            diverge("it makes other waits and reads than it did");
        }
        if self.mode.get() == Mode::Restoring && path.sites != recorded.sites {
            diverge("it makes its calls from other places than it did");
        }
    }
}
