//! A call that returns at once. Live, it records its result. In a replay it reads that back.

use std::{any::Any, panic::Location, rc::Rc};

use crate::{
    base::site::Caller,
    durable::{
        Data, data,
        journal::CallKind,
        sequence::{Mode, Sequence, State, decode_or_diverge, diverge},
    },
};

/// A read that returns `()` is an *effect*, and leaves no entry in the journal.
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
            (state.has_changed, state.has_grown) = (true, state.has_grown | journal.has_grown());
        }
        value
    }

    /// What the call returned when it was live.
    pub fn replay<R: Data>(self) -> R {
        let Self { sequence, kind, at } = self;
        if let Some(unit) = as_unit() {
            sequence.state().current().add_effect(at);
            return unit;
        }
        if sequence.mode.get() == Mode::Discarded || std::thread::panicking() {
            // The caller is a destructor. Its effects are skipped, so any value will do.
            return data::zero().unwrap_or_else(|| diverge("a destructor reads from the game"));
        }
        let State { record, journal, cursor, .. } = &mut *sequence.state();
        let number = record[*journal].add_call(kind, at);
        match record[*journal].read(cursor, number) {
            Some(bytes) => decode_or_diverge(bytes),
            None => {
                diverge(format!("it now makes a read at {at}, which its journal does not have"))
            }
        }
    }
}

/// `()`, if that is what `R` is.
fn as_unit<R: 'static>() -> Option<R> {
    (&mut Some(()) as &mut dyn Any).downcast_mut::<Option<R>>()?.take()
}
