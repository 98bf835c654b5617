//! What a sequence awaits that has no row. Such a wait leaves a note each time that it is polled
//! in vain, and a sequence's notes are cleared when it resumes.

use std::{iter, mem, panic::Location};

use slab::Slab;

use super::{Engine, sequences::State};
use crate::{base::site::Caller, list::NONE, raw::Scope, report::inspect::WaitKind, time::Nanos};

/// The part of a rowless wait that tells the inspector about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Awaiting {
    pub(super) kind: WaitKind,
    pub(super) location: Caller,
    /// When it was first polled in vain.
    pub(super) since: Option<Nanos>,
}

impl Awaiting {
    #[track_caller]
    #[inline]
    pub fn here(kind: WaitKind) -> Self {
        Self { kind, location: Location::caller(), since: None }
    }

    /// Records that the running sequence, if any, waits for this.
    pub fn note(&mut self) {
        Scope::with_current(|scope| {
            let Some(scope) = scope else { return };
            let engine = &mut *scope.core().engine();
            if let Some(sequence) = engine.sequences.get_mut(engine.ready.running) {
                self.since.get_or_insert(engine.timeline.today);
                sequence.state.insert(State::NOTED);
                sequence.first_note = engine.notes.0.insert((*self, sequence.first_note)) as u32;
            }
        });
    }
}

/// Each note with the key of the one before it.
#[derive(Default)]
pub(super) struct Notes(pub Slab<(Awaiting, u32)>);

impl Engine {
    pub(super) fn clear_notes(&mut self, index: u32) {
        self.sequences[index].state.remove(State::NOTED);
        let mut next = mem::replace(&mut self.sequences[index].first_note, NONE);
        while let Some((_, earlier)) = self.notes.0.try_remove(next as usize) {
            next = earlier;
        }
    }

    pub(super) fn notes_of(&self, index: u32) -> impl Iterator<Item = &Awaiting> {
        let note = |key: u32| self.notes.0.get(key as usize);
        let notes = iter::successors(note(self.sequences[index].first_note), move |it| note(it.1));
        notes.map(|(awaiting, _)| awaiting)
    }
}
