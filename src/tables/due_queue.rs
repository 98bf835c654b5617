//! The rows that are due in the running tick, taken one at a time in the order of O1. For the
//! runtime only.
//!
//! An entry may be stale: its row's own table says so when the turn comes.

use std::{cmp::Reverse, collections::BinaryHeap};

use foldhash::HashMap;

use super::RowKey;
use crate::{
    list::{Due, merge},
    time::AFTER_TIMED,
};

/// How many entries have their lifetimes fetched at a time.
pub(crate) const WINDOW: usize = 16;

/// With no more due than this, the rows are still cached from the sweep, and the world is small.
const FEW_DUE: usize = 256;

#[derive(Default)]
pub(crate) struct DueQueue {
    /// What the sweep found: timed rows in order, then frame waits in order.
    swept: Vec<Due>,
    taken: usize,
    /// Waits for one tick, in creation order. They are so many that they skip the sweep.
    next_tick: Vec<Due>,
    /// The frame waits that the sweep found, while other entries are put among or before them.
    counted: Vec<Due>,
    /// Rows that were made in this tick and fall due in it.
    added: BinaryHeap<Reverse<Added>>,
    /// The rows that have lost a turn, each with the revision from which its entries count again.
    revoked: HashMap<RowKey, u32>,
    revision: u32,
    window_end: usize,
    /// `window_end`, or zero if `added` or `revoked` may have something.
    swept_end: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Added {
    due: Due,
    depth: u32,
    revision: u32,
}

impl DueQueue {
    /// For a sweep to append to.
    pub fn swept_mut(&mut self) -> &mut Vec<Due> {
        &mut self.swept
    }

    pub fn add_to_next_tick(&mut self, due: Due) {
        debug_assert!(self.next_tick.last().is_none_or(|last| last.stamp < due.stamp));
        self.next_tick.push(due);
    }

    pub fn next_tick(&self) -> &[Due] {
        &self.next_tick
    }

    pub fn retain_next_tick(&mut self, is_due: impl FnMut(&Due) -> bool) {
        self.next_tick.retain(is_due);
    }

    /// Puts the waits for one tick among the frame waits that were swept.
    pub fn admit_next_tick(&mut self) {
        if !self.next_tick.is_empty() {
            let first_frame_wait = self.swept.partition_point(|due| due.offset != AFTER_TIMED);
            self.counted.clear();
            self.counted.extend(self.swept.drain(first_frame_wait..));
            merge(&self.counted, &self.next_tick, &mut self.swept);
            self.next_tick.clear();
        }
    }

    pub fn add(&mut self, due: Due, depth: u32) {
        self.added.push(Reverse(Added { due, depth, revision: self.revision }));
        self.swept_end = 0;
    }

    /// Skips the entries that the row has so far.
    pub fn revoke(&mut self, row: RowKey) {
        self.revision += 1;
        self.revoked.insert(row, self.revision);
        self.swept_end = 0;
    }

    /// The next entry, if it is at depth zero and nothing has to be done first.
    #[inline(always)]
    pub fn peek_swept(&self) -> Option<&Due> {
        self.swept.get(self.taken).filter(|_| self.taken < self.swept_end)
    }

    /// Takes the entry that `peek_swept` gave.
    #[inline(always)]
    pub fn take_swept(&mut self) {
        self.taken += 1;
    }

    /// True once in every `WINDOW` entries, if there are many.
    pub fn begin_window(&mut self) -> bool {
        let is_new = self.taken >= self.window_end;
        if is_new {
            self.window_end = if self.has_many() { self.taken + WINDOW } else { usize::MAX };
        }
        is_new && self.has_many()
    }

    /// Whether the sweep found so many that the world is unlikely to fit the caches.
    pub fn has_many(&self) -> bool {
        self.swept.len() > FEW_DUE
    }

    /// What the sweep found that is yet to be taken.
    pub fn upcoming(&self) -> &[Due] {
        &self.swept[self.taken..]
    }

    /// The next entry, with its depth.
    pub fn pop(&mut self) -> Option<(Due, u32)> {
        if self.added.is_empty() && self.revoked.is_empty() {
            self.swept_end = self.window_end;
            return Some((self.pop_swept()?, 0));
        }
        loop {
            let swept = self.swept.get(self.taken);
            let entry = match self.added.peek() {
                Some(added) if swept.is_none_or(|swept| added.0.due < *swept) => {
                    self.added.pop()?.0
                }
                _ => Added { due: self.pop_swept()?, depth: 0, revision: 0 },
            };
            if self.revoked.get(&RowKey::of(&entry.due)).is_none_or(|&from| entry.revision >= from)
            {
                return Some((entry.due, entry.depth));
            }
        }
    }

    fn pop_swept(&mut self) -> Option<Due> {
        let due = *self.swept.get(self.taken)?;
        self.taken += 1;
        Some(due)
    }

    /// Lets `append` give the entries that a placeholder, which has just been taken, stood for.
    pub fn fill_placeholder(&mut self, append: impl FnOnce(&mut Vec<Due>)) {
        self.counted.clear();
        self.counted.extend(self.swept.drain(self.taken..));
        append(&mut self.swept);
        self.swept.extend_from_slice(&self.counted);
        (self.window_end, self.swept_end) = (0, 0);
    }

    /// Ends a tick, all of whose entries have been taken.
    pub fn clear(&mut self) {
        debug_assert!(self.taken == self.swept.len() && self.added.is_empty());
        self.swept.clear();
        self.revoked.clear();
        (self.taken, self.revision, self.window_end, self.swept_end) = (0, 0, 0, 0);
    }

    pub fn shrink_to_fit(&mut self) {
        self.swept.shrink_to_fit();
        self.next_tick.shrink_to_fit();
        self.counted.shrink_to_fit();
        self.added.shrink_to_fit();
        self.revoked.shrink_to_fit();
    }

    /// Between ticks, that is all it holds.
    pub fn restore_next_tick(&mut self, next_tick: &[Due]) {
        next_tick.clone_into(&mut self.next_tick);
    }
}
