//! A call that lasts beyond the statement that makes it. Live, it acts and records its result. In a
//! replay it reads that result back.

use std::{
    mem,
    panic::Location,
    rc::Rc,
    task::{Context, Poll, ready},
};

use crate::{
    Wait,
    base::site::Caller,
    durable::{
        Data,
        data::{self, Bytes},
        journal::{CallId, CallKind, Held},
        sequence::{Mode, Sequence, State, decode_or_diverge},
        task::{arms, begin, release},
    },
    runtime::Core,
    tables::Key,
};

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

    /// Calls `poll` with the waker that leads back to this call: its arm's, or its sequence's.
    pub fn with_context<R>(&self, poll: impl FnOnce(&Rc<Core>, &mut Context<'_>) -> R) -> R {
        let arm = self.sequence.state().arm;
        arms::with_context(self.sequence.key(), arm, poll)
    }

    /// Live, records what `poll_live` yields. In a replay, yields that at the same point.
    pub fn poll<T: Data>(&self, poll_live: impl FnOnce() -> Poll<T>) -> Poll<T> {
        poll(&self.sequence, self.id, poll_live)
    }

    #[inline]
    pub fn count_pending(&self) {
        self.sequence.state().cursor.pending += 1;
    }

    pub fn write(&self, value: impl FnOnce(&mut Bytes)) {
        write(&self.sequence, self.id, value);
    }

    /// In a replay, the entry that this call wrote at this point, if it wrote one.
    pub fn read<T>(&self, decode: impl FnOnce(&[u8]) -> T) -> Option<T> {
        read(&self.sequence, self.id, decode)
    }

    /// Polls the wait that this call holds. It yields `false` if the wait was cancelled, as when its
    /// timer is dropped. A call that holds no wait is ready at once.
    #[inline]
    pub fn poll_wait(&self) -> Poll<bool> {
        let state = &mut *self.sequence.state();
        let key = state.record.key.unwrap_or(Key::INVALID);
        let journal = &mut state.record[self.id.journal];
        let Some(&mut Held::Wait(Some(row))) = journal.held(self.id.number) else {
            return Poll::Ready(true);
        };
        let polled = arms::poll_row(key, state.arm, row);
        if polled.is_ready() {
            // A `Held::Wait` owns nothing, so this only saves a call of the drop glue.
            mem::forget(journal.take_held(self.id.number));
            state.has_changed = true;
        }
        polled
    }

    /// Does what `self.poll(|| self.poll_wait().map(drop))` would, in one borrow of the state. Nearly
    /// every resume comes through here twice.
    #[inline]
    pub fn poll_bare_wait(&self) -> Poll<()> {
        if !self.is_live() {
            return self.poll(|| Poll::Pending);
        }
        let State { record, cursor, has_changed, has_grown, arm, .. } = &mut *self.sequence.state();
        let key = record.key.unwrap_or(Key::INVALID);
        let journal = &mut record[self.id.journal];
        if let Some(&mut Held::Wait(Some(row))) = journal.held(self.id.number) {
            if arms::poll_row(key, *arm, row).is_pending() {
                cursor.pending += 1;
                return Poll::Pending;
            }
            mem::forget(journal.take_held(self.id.number));
        }
        journal.write(cursor, self.id.number, |_| ());
        (*has_changed, *has_grown) = (true, *has_grown | journal.has_grown());
        Poll::Ready(())
    }

    /// Calls `retry` each time that the held wait ends, until it succeeds. A failure gives the next
    /// wait. That wait usually reuses the row, and then the record does not count as changed.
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
        let state = &mut *self.sequence.state();
        let _pending = arms::poll_row(key, state.arm, row);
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

/// [`Call::poll`], for a call that is known by its id.
pub(super) fn poll<T: Data>(
    sequence: &Sequence,
    call: CallId,
    poll_live: impl FnOnce() -> Poll<T>,
) -> Poll<T> {
    let polled = match sequence.is_live() {
        true => poll_live().map(|value| {
            write(sequence, call, |bytes| data::encode(&value, bytes));
            value
        }),
        false => read(sequence, call, decode_or_diverge).map_or(Poll::Pending, Poll::Ready),
    };
    if polled.is_pending() {
        sequence.state().cursor.pending += 1;
    }
    polled
}

fn write(sequence: &Sequence, call: CallId, value: impl FnOnce(&mut Bytes)) {
    let state = &mut *sequence.state();
    debug_assert_eq!(call.journal, state.journal, "a call is polled where it was made");
    let journal = &mut state.record[call.journal];
    journal.write(&mut state.cursor, call.number, value);
    (state.has_changed, state.has_grown) = (true, state.has_grown | journal.has_grown());
}

fn read<T>(sequence: &Sequence, call: CallId, decode: impl FnOnce(&[u8]) -> T) -> Option<T> {
    if sequence.mode.get() == Mode::Discarded {
        return None;
    }
    let State { record, cursor, .. } = &mut *sequence.state();
    record[call.journal].read(cursor, call.number).map(decode)
}
