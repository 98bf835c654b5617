//! The tweens that durable sequences await.
//!
//! A tween changes in every frame without its sequence running, so its state is not in the record.
//! Every checkpoint copies it from here, and a restore hands it back without a replay.

use std::rc::Rc;

use foldhash::HashMap;
use slab::Slab;

use crate::{
    durable::{journal::CallId, sequence::Sequence},
    runtime::Core,
    tables::Key,
    tools::tween::TweenState,
};

/// A plain tween's future, whatever its type.
pub(in crate::durable) trait AnyTween {
    fn state(&self) -> TweenState;

    /// Makes the tween forget its waits without freeing their rows, which a restore replaces.
    fn park(&self);

    /// Gives a parked tween its waits, and its place in its batch.
    fn resume(&self, core: &Rc<Core>, sequence: Key, state: &TweenState);
}

struct Entry {
    sequence: Rc<Sequence>,
    call: CallId,
    tween: Rc<dyn AnyTween>,
}

#[derive(Clone, Copy)]
pub(in crate::durable) struct TweenCopy {
    pub sequence: Key,
    pub call: CallId,
    pub state: TweenState,
}

#[derive(Default)]
pub(in crate::durable) struct Tweens {
    entries: Slab<Entry>,
}

impl Tweens {
    pub fn add(&mut self, sequence: &Rc<Sequence>, call: CallId, tween: Rc<dyn AnyTween>) -> usize {
        self.entries.insert(Entry { sequence: Rc::clone(sequence), call, tween })
    }

    pub fn remove(&mut self, key: usize) {
        self.entries.remove(key);
    }

    /// Each tween of a live sequence, with that sequence.
    fn live(&self) -> impl Iterator<Item = (Key, &Entry)> {
        let live = self.entries.iter().filter(|(_, entry)| entry.sequence.is_live());
        live.filter_map(|(_, entry)| Some((entry.sequence.state().record.key?, entry)))
    }

    pub fn copy(&self) -> Vec<TweenCopy> {
        let copy = |(sequence, entry): (_, &Entry)| TweenCopy {
            sequence,
            call: entry.call,
            state: entry.tween.state(),
        };
        self.live().map(copy).collect()
    }

    pub fn park_all(&self) {
        self.live().for_each(|(.., entry)| entry.tween.park());
    }

    /// Resumes the parked tweens of the live sequences. There must be a copy for each.
    pub fn resume_all(&self, core: &Rc<Core>, copies: &[TweenCopy]) {
        let by_call = self.live().map(|(key, it)| ((key.serial, it.call), &it.tween));
        let (by_call, mut copies) = (HashMap::from_iter(by_call), Vec::from_iter(copies));
        copies.sort_unstable_by_key(|copy| copy.state.place());
        for TweenCopy { sequence, call, state } in copies {
            by_call[&(sequence.serial, *call)].resume(core, *sequence, state);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
    }
}

/// How many rows these tweens hold.
pub(in crate::durable) fn count_rows(copies: &[TweenCopy]) -> usize {
    copies.iter().flat_map(|copy| copy.state.waits).flatten().count()
}
