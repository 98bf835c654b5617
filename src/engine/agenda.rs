//! The rows that are due in this run, taken one at a time.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use super::{
    Engine,
    timeline::{GAME, Moment, base_of},
};
use crate::{
    clock::Base,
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
    /// Rows that were made in this tick and fall due in it, each with its depth.
    added: BinaryHeap<Reverse<(Due, u32)>>,
}

impl Agenda {
    pub fn clear(&mut self) {
        self.swept.clear();
        self.taken = 0;
    }

    pub fn add(&mut self, due: Due, depth: u32) {
        self.added.push(Reverse((due, depth)));
    }

    #[inline]
    fn pop(&mut self) -> Option<(Due, u32)> {
        let swept = self.swept.get(self.taken);
        if self.added.peek().is_some_and(|added| swept.is_none_or(|swept| added.0.0 < *swept)) {
            return self.added.pop().map(|added| added.0);
        }
        self.taken += 1;
        Some((*swept?, 0))
    }

    pub fn shrink_to_fit(&mut self) {
        self.swept.shrink_to_fit();
        self.added.shrink_to_fit();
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
        let (due, depth) = self.agenda.pop()?;
        self.prefetch();
        let row = &self.list[due.row];
        let Some(lane) = row.status.lane().filter(|_| row.stamp == due.stamp) else {
            return Some(Turn::Stale);
        };
        if row.flags.contains(Flags::OWN_CLOCK) && !self.is_still_due(due, lane) {
            return Some(Turn::Stale);
        }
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

    /// An entity's first sequence can change its rate in the middle of a tick.
    fn is_still_due(&self, due: Due, lane: Lane) -> bool {
        let Some(clock) = self.own_clock(due.row) else { return true };
        let deadline = clock.game_deadline(self.list[due.row].deadline);
        !clock.rate.is_zero()
            && (lane != GAME
                || deadline <= self.timeline.horizons[Base::Game as usize]
                    && self.timeline.frame(Base::Game).offset_of(deadline) == due.offset)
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
