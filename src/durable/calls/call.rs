//! A call that lasts beyond the statement that makes it. Live, it acts and records its result. In a
//! replay it reads that result back.

use std::{
    mem,
    panic::Location,
    rc::Rc,
    task::{Poll, ready},
};

use crate::{
    Wait,
    base::site::Caller,
    durable::{
        Data,
        data::{self, Bytes},
        journal::{CallId, CallKind, Held},
        sequence::{Mode, Sequence, State, decode_or_diverge, diverge},
        task::release,
    },
    runtime::durable as hooks,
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

    /// Live, records what `poll` yields. In a replay, yields that at the same point.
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

    pub fn write(&self, value: impl FnOnce(&mut Bytes)) {
        let state = &mut *self.sequence.state();
        debug_assert_eq!(self.id.journal, state.journal, "a call is polled where it was made");
        let journal = &mut state.record[self.id.journal];
        journal.write(&mut state.cursor, self.id.number, value);
        (state.has_changed, state.is_long) = (true, state.is_long | journal.is_long());
    }

    /// In a replay, the entry that this call wrote at this point, if it wrote one.
    pub fn read<T>(&self, decode: impl FnOnce(&[u8]) -> T) -> Option<T> {
        if self.sequence.mode.get() == Mode::Discarded {
            return None;
        }
        let State { record, cursor, .. } = &mut *self.sequence.state();
        record[self.id.journal].read(cursor, self.id.number).map(decode)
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
        let polled = hooks::poll_row(key, row);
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
