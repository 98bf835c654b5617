//! The two ways in which a method of `Ctx` goes through the journal: as a [`Read`], or as a
//! [`Call`] that lasts. Live, it acts and records the result. In a replay it only reads the record.

use std::{
    any::{Any, type_name},
    mem,
    panic::Location,
    rc::Rc,
    task::{Poll, ready},
};

use super::{
    Data,
    data::{self, Bytes},
    held::Held,
    journal::CallKind,
    record::{CallId, JournalId},
    sequence::{Mode, Sequence, State, diverge},
    store::Store,
};
use crate::{
    Wait,
    base::site::Caller,
    runtime::{Core, durable as hooks, waiting},
    tables::Key,
};

/// A call that returns at once. One that returns `()` is an effect, and leaves no entry.
pub(super) struct Read {
    sequence: Rc<Sequence>,
    kind: CallKind,
    at: Caller,
}

impl Read {
    #[inline]
    #[track_caller]
    pub fn new(kind: CallKind) -> Self {
        Self { sequence: Sequence::current(), kind, at: Location::caller() }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.sequence.is_live()
    }

    #[inline]
    pub fn record<R: Data>(self, value: R) -> R {
        let state = &mut *self.sequence.state();
        if as_unit::<R>().is_some() {
            state.current().add_effect(self.at);
        } else {
            let journal = &mut state.record[state.journal];
            let number = journal.add_call(self.kind, self.at);
            journal.write(&mut state.cursor, number, |bytes| data::encode(&value, bytes));
            state.has_changed = true;
        }
        value
    }

    /// What the call returned when it was live.
    #[inline]
    pub fn replay<R: Data>(self) -> R {
        let Self { sequence, kind, at } = self;
        if let Some(unit) = as_unit() {
            sequence.state().current().add_effect(at);
            return unit;
        }
        if sequence.mode.get() == Mode::Discarded || std::thread::panicking() {
            // Only a destructor can be asking, and its effects are skipped whatever it is told.
            return data::zero().unwrap_or_else(|| diverge("a destructor reads from the game"));
        }
        let State { record, journal, cursor, .. } = &mut *sequence.state();
        let number = record[*journal].add_call(kind, at);
        match record[*journal].read(cursor, number) {
            Some(bytes) => decode_or_diverge(bytes),
            None => diverge(format!("it did not make the read at {at}")),
        }
    }
}

/// `()`, if that is what `R` is.
#[inline]
fn as_unit<R: 'static>() -> Option<R> {
    (&mut Some(()) as &mut dyn Any).downcast_mut::<Option<R>>()?.take()
}

#[inline]
pub(super) fn decode_or_diverge<T: Data>(bytes: &[u8]) -> T {
    data::decode(bytes)
        .unwrap_or_else(|| diverge(format!("what it recorded is not a `{}`", type_name::<T>())))
}

/// A wait, loop, child, listener, guard or tween. Dropping it releases what it holds.
pub(super) struct Call {
    pub sequence: Rc<Sequence>,
    pub id: CallId,
}

impl Call {
    #[inline]
    #[track_caller]
    pub fn new(kind: CallKind) -> Self {
        Self::at(kind, Location::caller())
    }

    #[inline]
    #[track_caller]
    pub fn at(kind: CallKind, at: Caller) -> Self {
        let sequence = Sequence::current();
        let id = begin(&sequence, kind, at);
        Self { sequence, id }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.sequence.is_live()
    }

    #[inline]
    pub fn hold(&self, held: Held) {
        let state = &mut *self.sequence.state();
        state.record[self.id.journal].hold(self.id.number, held);
        state.has_changed = true;
    }

    #[inline]
    pub fn hold_wait(&self, wait: Wait) {
        if let Some(row) = wait.into_row() {
            self.hold(Held::Wait(Some(row)));
        }
    }

    /// Live, records what `poll` yields. In a replay, yields that at the same point.
    #[inline]
    pub fn poll<T: Data>(&self, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        let polled = match self.is_live() {
            true => poll().map(|value| {
                self.write(|bytes| data::encode(&value, bytes));
                value
            }),
            false => self.read(decode_or_diverge).map_or(Poll::Pending, Poll::Ready),
        };
        if polled.is_pending() {
            self.count_pending();
        }
        polled
    }

    #[inline]
    pub fn count_pending(&self) {
        self.sequence.state().cursor.pending += 1;
    }

    #[inline]
    pub fn write(&self, value: impl FnOnce(&mut Bytes)) {
        let state = &mut *self.sequence.state();
        debug_assert_eq!(self.id.journal, state.journal, "a call is polled where it was made");
        let journal = &mut state.record[self.id.journal];
        journal.write(&mut state.cursor, self.id.number, value);
        (state.has_changed, state.is_long) = (true, state.is_long | journal.is_long());
    }

    /// In a replay, the entry that this call wrote at this point, if it wrote one.
    #[inline]
    pub fn read<T>(&self, decode: impl FnOnce(&[u8]) -> T) -> Option<T> {
        if self.sequence.mode.get() == Mode::Discarded {
            return None;
        }
        let State { record, cursor, .. } = &mut *self.sequence.state();
        record[self.id.journal].read(cursor, self.id.number).map(decode)
    }

    /// Polls the wait that it holds, and yields whether what that waited for came. With no wait it
    /// is ready.
    #[inline]
    pub fn poll_wait(&self) -> Poll<bool> {
        let state = &mut *self.sequence.state();
        let key = state.record.key.unwrap_or(Key::INVALID);
        let journal = &mut state.record[self.id.journal];
        let Some(&mut Held::Wait(Some(row))) = journal.held(self.id.number) else {
            return Poll::Ready(true);
        };
        let polled = hooks::poll_row(key, row);
        if polled.is_ready() {
            // It owns nothing, and its destructor is a call.
            mem::forget(journal.take_held(self.id.number));
            state.has_changed = true;
        }
        polled
    }

    /// `poll` of `poll_wait`, in one borrow, for the waits that most resumes end and make.
    #[inline]
    pub fn poll_bare_wait(&self) -> Poll<()> {
        if !self.is_live() {
            return self.poll(|| Poll::Pending);
        }
        let State { record, cursor, has_changed, is_long, .. } = &mut *self.sequence.state();
        let key = record.key.unwrap_or(Key::INVALID);
        let journal = &mut record[self.id.journal];
        if let Some(&mut Held::Wait(Some(row))) = journal.held(self.id.number) {
            if hooks::poll_row(key, row).is_pending() {
                cursor.pending += 1;
                return Poll::Pending;
            }
            mem::forget(journal.take_held(self.id.number));
        }
        journal.write(cursor, self.id.number, |_| ());
        (*has_changed, *is_long) = (true, *is_long | journal.is_long());
        Poll::Ready(())
    }

    /// Like `poll_wait`, but when the wait has ended it calls `retry`, and holds the wait that that
    /// fails with. It usually gets the same row again, and then the record has not changed.
    #[inline]
    pub fn poll_retrying<T>(&self, retry: impl FnOnce() -> Result<T, Wait>) -> Poll<T> {
        let (key, last_row, had_changed) = {
            let State { record, has_changed, .. } = &mut *self.sequence.state();
            let row = record.held(self.id).and_then(|held| held.row());
            (record.key.unwrap_or(Key::INVALID), row, *has_changed)
        };
        ready!(self.poll_wait());
        let row = match retry() {
            Ok(value) => return Poll::Ready(value),
            Err(wait) => wait.into_row().expect("a retry waits"),
        };
        let _pending = hooks::poll_row(key, row);
        let state = &mut *self.sequence.state();
        state.record[self.id.journal].hold(self.id.number, Held::Wait(Some(row)));
        state.has_changed = had_changed || last_row != Some(row);
        Poll::Pending
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        release(&self.sequence, self.id);
    }
}

/// Numbers a call that lasts. It ends with [`release`].
#[inline]
pub(super) fn begin(sequence: &Sequence, kind: CallKind, at: Caller) -> CallId {
    let mut state = sequence.state();
    let call = CallId { journal: state.journal, number: state.current().add_call(kind, at) };
    state.has_changed = true;
    drop(state);
    if !sequence.is_live() {
        claim(sequence, call, kind, at);
    }
    call
}

/// Notes that a replay has made a call again.
fn claim(sequence: &Sequence, call: CallId, kind: CallKind, at: Caller) {
    let state = &mut *sequence.state();
    let is_held = state.record.held(call).map(|held| held.suits(kind));
    match (sequence.mode.get(), is_held) {
        (Mode::Discarded, _) | (_, None) => {}
        (_, Some(false)) if std::thread::panicking() => {}
        (_, Some(false)) => diverge(format!("the call at {at} was of another kind")),
        (mode, Some(true)) => {
            state.holders = state.holders.wrapping_add(1);
            if mode == Mode::Loading {
                state.sites.push((call, at));
            }
        }
    }
}

/// Ends a call.
#[inline]
pub(super) fn release(sequence: &Sequence, call: CallId) {
    let state = &mut *sequence.state();
    if state.record.held(call).is_some() {
        release_in(sequence, state, call);
    }
}

#[inline(never)]
fn release_in(sequence: &Sequence, state: &mut State, call: CallId) {
    match sequence.mode.get() {
        Mode::Live => release_held(state, call),
        Mode::Restoring | Mode::Loading => state.holders = state.holders.wrapping_sub(1),
        Mode::Discarded => {}
    }
}

/// Releases what calls that were leaked still hold, before their journal is emptied.
#[inline]
pub(super) fn release_all(state: &mut State, journal: JournalId) {
    while let Some(number) = state.record[journal].last_held() {
        release_held(state, CallId { journal, number });
    }
}

#[inline(never)]
fn release_held(state: &mut State, call: CallId) {
    state.has_changed = true;
    match state.record[call.journal].take_held(call.number) {
        Held::Loop(inner) => {
            release_all(state, inner);
            state.record.close_journal(inner);
        }
        held => hooks::with_core(|core| give_back(core, held)),
    }
}

fn give_back(core: &Core, held: Held) {
    if let Some(row) = held.row() {
        waiting::abandon(core, row);
    }
    match held {
        Held::Guard(effect) => effect.end(core),
        Held::Child(child) => Store::of(core).spares().children.push(child),
        Held::Listener(mailbox) => {
            let store = Store::of(core);
            store.listeners().remove(&mailbox);
            store.spares().mailboxes.push(mailbox);
        }
        _ => {}
    }
}
