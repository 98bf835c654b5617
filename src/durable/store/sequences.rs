//! The durable sequences that the runtime has, and which of them have changed since their records
//! were last copied.

use std::rc::Rc;

use super::copies::Records;
use crate::{
    durable::{
        journal::Record,
        sequence::{Mode, Sequence},
    },
    tables::Key,
};

#[derive(Default)]
pub(in crate::durable) struct Sequences {
    by_index: Vec<Option<Rc<Sequence>>>,
    count: usize,
    /// A bit for each index that may differ from `copied`.
    changed: Vec<u64>,
    /// The records as of the last checkpoint or restore.
    pub copied: Records,
}

impl Sequences {
    /// Makes the sequence live.
    pub fn add(&mut self, key: Key, sequence: &Rc<Sequence>) {
        let index = key.index.index();
        if index >= self.by_index.len() {
            self.by_index.resize(index + 1, None);
        }
        debug_assert!(self.by_index[index].is_none());
        sequence.state().record.key = Some(key);
        sequence.mode.set(Mode::Live);
        self.by_index[index] = Some(Rc::clone(sequence));
        self.count += 1;
        self.mark_changed(index);
    }

    /// Takes the sequence out, and switches it to [`Mode::Discarded`].
    pub fn remove(&mut self, index: usize) -> Option<Rc<Sequence>> {
        let sequence = self.by_index.get_mut(index)?.take()?;
        sequence.mode.set(Mode::Discarded);
        self.count -= 1;
        self.mark_changed(index);
        Some(sequence)
    }

    #[inline]
    pub fn at(&self, index: usize) -> Option<&Rc<Sequence>> {
        self.by_index.get(index)?.as_ref()
    }

    pub fn get(&self, key: Key) -> Option<&Rc<Sequence>> {
        self.at(key.index.index()).filter(|it| it.state().record.key == Some(key))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rc<Sequence>> {
        self.by_index.iter().flatten()
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn mark_changed(&mut self, index: usize) {
        if index / 64 >= self.changed.len() {
            self.changed.resize(index / 64 + 1, 0);
        }
        self.changed[index / 64] |= 1 << (index % 64);
    }

    pub fn has_changed(&self, index: usize) -> bool {
        self.changed.get(index / 64).is_some_and(|word| word & 1 << (index % 64) != 0)
    }

    pub fn changed(&self) -> impl Iterator<Item = usize> {
        set_bits(&self.changed)
    }

    /// How many rows of waits the records hold.
    pub fn rows(&self) -> usize {
        self.changed().fold(self.copied.rows(), |rows, index| {
            rows + self.at(index).map_or(0, |it| it.state().record.rows())
                - self.copied.get(index).map_or(0, Record::rows)
        })
    }

    /// Brings `copied` up to date.
    pub fn update_copies(&mut self) {
        let count = self.changed.iter().map(|word| word.count_ones() as usize).sum();
        let mut update = self.copied.update(count);
        for index in set_bits(&self.changed) {
            match self.by_index.get(index).and_then(Option::as_ref) {
                Some(sequence) => update.set(index, &sequence.state().record),
                None => update.remove(index),
            }
        }
        update.finish();
        self.changed.clear();
    }

    /// Call when the sequences have been made to agree with `records`.
    pub fn set_copies(&mut self, records: &Records) {
        self.copied.clone_from(records);
        self.changed.clear();
    }

    pub fn shrink_to_fit(&mut self) {
        while self.by_index.pop_if(|it| it.is_none()).is_some() {}
        self.by_index.shrink_to_fit();
    }
}

fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(word_index, &word)| {
        let nonzero = |bits: u64| (bits != 0).then_some(bits);
        std::iter::successors(nonzero(word), move |bits| nonzero(bits & (bits - 1)))
            .map(move |bits| word_index * 64 + bits.trailing_zeros() as usize)
    })
}
