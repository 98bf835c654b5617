//! The tweens that durable sequences await.
//!
//! A tween changes in every frame without its sequence running, so its state is not in the record.
//! Every checkpoint copies it from here, and a restore hands it back without a replay.

use std::rc::Rc;

use slab::Slab;

use crate::{
    durable::{journal::CallId, sequence::Sequence},
    runtime::Core,
    tables::{Key, WaitId},
    tools::tween::TweenState,
};

/// A plain tween's future, whatever its type.
pub(in crate::durable) trait AnyTween {
    fn state(&self) -> TweenState;

    /// Makes the tween forget its waits without freeing their rows, which a restore replaces.
    fn park(&self);

    /// Gives a parked tween its waits, and its place in its batch.
    fn resume(&self, core: &Rc<Core>, sequence: Key, state: &TweenState);

    /// The wait of its batch, which is made if there is none.
    fn batch_wait(&self, core: &Rc<Core>) -> WaitId;
}

struct Entry {
    sequence: Rc<Sequence>,
    call: CallId,
    /// Tweens that began to play later have larger numbers. Zero until this one plays.
    order: u64,
    tween: Rc<dyn AnyTween>,
}

#[derive(Clone, Copy)]
pub(in crate::durable) struct TweenCopy {
    pub sequence: Key,
    pub call: CallId,
    pub order: u64,
    pub state: TweenState,
}

#[derive(Default)]
pub(in crate::durable) struct Tweens {
    entries: Slab<Entry>,
    last_order: u64,
}

impl Tweens {
    pub fn add(&mut self, sequence: &Rc<Sequence>, call: CallId, tween: Rc<dyn AnyTween>) -> usize {
        self.entries.insert(Entry { sequence: Rc::clone(sequence), call, order: 0, tween })
    }

    pub fn remove(&mut self, key: usize) {
        self.entries.remove(key);
    }

    pub fn note_playing(&mut self, key: usize) {
        if self.entries[key].order == 0 {
            self.last_order += 1;
            self.entries[key].order = self.last_order;
        }
    }

    /// Each tween of a live sequence, with that sequence.
    fn live(&self) -> impl Iterator<Item = (usize, Key, &Entry)> {
        let live = self.entries.iter().filter(|(_, entry)| entry.sequence.is_live());
        live.filter_map(|(key, entry)| Some((key, entry.sequence.state().record.key?, entry)))
    }

    pub fn copy(&self) -> Vec<TweenCopy> {
        let copy = |(_, sequence, entry): (_, _, &Entry)| TweenCopy {
            sequence,
            call: entry.call,
            order: entry.order,
            state: entry.tween.state(),
        };
        self.live().map(copy).collect()
    }

    pub fn park_all(&self) {
        self.live().for_each(|(.., entry)| entry.tween.park());
    }

    /// Finds the tweens of the live sequences by their calls.
    pub fn directory(&self) -> Directory {
        let calls = self.live().map(|(key, sequence, entry)| ((sequence.serial, entry.call), key));
        Directory(calls.collect())
    }

    pub fn batch_wait(&self, core: &Rc<Core>, key: usize) -> WaitId {
        self.entries[key].tween.batch_wait(core)
    }

    /// Resumes the parked tweens of the live sequences. There must be a copy for each.
    pub fn resume_all(&mut self, core: &Rc<Core>, copies: &[TweenCopy]) {
        let (directory, mut copies) = (self.directory(), Vec::from_iter(copies));
        copies.sort_unstable_by_key(|copy| copy.order);
        for copy in copies {
            let key = directory.find(copy.sequence, copy.call);
            self.entries[key].order = 0;
            self.entries[key].tween.resume(core, copy.sequence, &copy.state);
            if copy.state.batch_wait().is_some() {
                self.note_playing(key);
            }
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
    }
}

pub(in crate::durable) struct Directory(foldhash::HashMap<(u64, CallId), usize>);

impl Directory {
    pub fn find(&self, sequence: Key, call: CallId) -> usize {
        self.0[&(sequence.serial, call)]
    }
}

/// How many rows these tweens and their batches hold.
pub(in crate::durable) fn count_rows(copies: &[TweenCopy]) -> usize {
    let batches: foldhash::HashSet<_> =
        copies.iter().filter_map(|it| it.state.batch_wait()).collect();
    batches.len() + copies.iter().flat_map(|copy| copy.state.waits).flatten().count()
}
