//! The rows that are due in this run, taken one at a time.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use foldhash::HashMap;

use super::{
    Engine,
    timeline::{Moment, base_of},
};
use crate::{
    list::{Due, Flags, Lane, NONE, RowId, Status},
    time::OVERDUE,
};

/// How many rows ahead a sequence's slot is fetched. Its future, found through the slot, follows
/// at half the distance.
const LOOKAHEAD: usize = 16;

/// The offset of frame waits, which sorts them after every timed one.
pub(super) const AFTER_TIMED: u64 = u64::MAX;

#[derive(Default)]
pub(super) struct Agenda {
    /// What the sweep found: timed rows in order, then frame waits in order.
    pub swept: Vec<Due>,
    taken: usize,
    /// Rows that were made in this tick and fall due in it.
    added: BinaryHeap<Reverse<Entry>>,
    /// The rows whose clock changed in this run, each with its earliest revision that still counts.
    rescaled: HashMap<RowId, u32>,
    revision: u32,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    due: Due,
    depth: u32,
    revision: u32,
}

impl Agenda {
    pub fn clear(&mut self) {
        self.swept.clear();
        self.rescaled.clear();
        (self.taken, self.revision) = (0, 0);
    }

    pub fn add(&mut self, due: Due, depth: u32) {
        self.added.push(Reverse(Entry { due, depth, revision: self.revision }));
    }

    #[inline]
    fn pop(&mut self) -> Option<Entry> {
        let swept = self.swept.get(self.taken);
        if self.added.peek().is_some_and(|added| swept.is_none_or(|swept| added.0.due < *swept)) {
            return self.added.pop().map(|added| added.0);
        }
        self.taken += 1;
        Some(Entry { due: *swept?, depth: 0, revision: 0 })
    }

    pub fn shrink_to_fit(&mut self) {
        self.swept.shrink_to_fit();
        self.added.shrink_to_fit();
        self.rescaled.shrink_to_fit();
    }
}

/// Whose turn it is.
pub(super) enum Turn {
    Wait {
        target: u32,
    },
    Timer(RowId),
    /// The row was dropped, restarted or rescaled after it was found due.
    Stale,
}

impl Engine {
    /// Marks the next row done, and moves time to its moment.
    #[inline]
    pub(super) fn next_turn(&mut self) -> Option<Turn> {
        let Entry { due, depth, revision } = self.agenda.pop()?;
        self.prefetch();
        let row = &self.list[due.row];
        let Some(lane) = row.status.lane().filter(|_| row.stamp == due.stamp) else {
            return Some(Turn::Stale);
        };
        if !self.agenda.rescaled.is_empty() && !self.keeps_turn(due.row, lane, revision) {
            return Some(Turn::Stale);
        }
        let row = &self.list[due.row];
        self.ready.depth = depth;
        self.timeline.moment = match base_of(lane) {
            None => self.timeline.frame_end,
            Some(_) if row.deadline == OVERDUE => self.timeline.moment_at(0),
            Some(base) => {
                let source = self.source_of(due.row, base);
                Moment { offset: due.offset, source, reading: row.deadline }
            }
        };
        self.tally.remove_row(lane);
        let row = &mut self.list[due.row];
        row.status = Status::DONE;
        Some(if row.flags.contains(Flags::TIMER) {
            Turn::Timer(due.row)
        } else {
            Turn::Wait { target: mem::replace(&mut row.target, NONE) }
        })
    }

    /// Call before a pending row is put back on a changed clock, which an entity's first sequence
    /// or its end can cause in the middle of a run. A deadline loses the turn that it had; a count
    /// that has run out, or an overdue wait, keeps it.
    pub(super) fn note_rescaled(&mut self, id: RowId, lane: Lane) {
        if self.ready.in_run {
            let Agenda { rescaled, revision, .. } = &mut self.agenda;
            let earliest = rescaled.entry(id).or_default();
            if base_of(lane).is_some() && self.list[id].deadline != OVERDUE {
                *revision += 1;
                *earliest = *revision;
            }
        }
    }

    #[cold]
    fn keeps_turn(&mut self, id: RowId, lane: Lane, revision: u32) -> bool {
        let keeps = self.agenda.rescaled.get(&id).is_none_or(|&earliest| revision >= earliest);
        if keeps {
            // Putting it back may have armed it for a later sweep.
            self.list.disarm(lane, id);
        }
        keeps
    }

    #[inline]
    fn prefetch(&self) {
        let ahead = |distance| self.agenda.swept.get(self.agenda.taken + distance);
        if let Some(due) = ahead(LOOKAHEAD) {
            self.list.prefetch(due.row);
            self.sequences.prefetch(due.target);
        }
        let sequence = ahead(LOOKAHEAD / 2).and_then(|due| self.sequences.get(due.target));
        if let Some(task) = sequence.and_then(|sequence| sequence.task.as_ref()) {
            task.prefetch();
        }
    }
}
