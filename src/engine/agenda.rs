//! The rows that are due in this run, taken one at a time.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use foldhash::HashMap;

use super::{
    Engine,
    timeline::{GAME, Moment, Source, base_of},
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
    /// Waits for one tick, in creation order. They are so many that they skip the sweep.
    pub next_tick: Vec<Due>,
    /// Whether a clock has stopped that one of those may be on.
    pub has_frozen: bool,
    /// The frame waits that the sweep found, before `next_tick` is merged with them.
    pub counted: Vec<Due>,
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

    /// At every `count`th turn, the rows of the next `count` turns and those of the `count` after.
    #[inline]
    pub fn next_batches(&self, count: usize) -> Option<(&[Due], &[Due])> {
        let ahead = self.swept.get(self.taken..self.taken + 2 * count)?;
        self.taken.is_multiple_of(count).then(|| ahead.split_at(count))
    }

    #[inline]
    fn pop_swept(&mut self) -> Option<Due> {
        let due = *self.swept.get(self.taken)?;
        self.taken += 1;
        Some(due)
    }

    fn pop(&mut self) -> Option<Entry> {
        let swept = self.swept.get(self.taken);
        if self.added.peek().is_some_and(|added| swept.is_none_or(|swept| added.0.due < *swept)) {
            return self.added.pop().map(|added| added.0);
        }
        Some(Entry { due: self.pop_swept()?, depth: 0, revision: 0 })
    }

    pub fn shrink_to_fit(&mut self) {
        self.swept.shrink_to_fit();
        self.next_tick.shrink_to_fit();
        self.counted.shrink_to_fit();
        self.added.shrink_to_fit();
        self.rescaled.shrink_to_fit();
    }
}

/// Whose turn it is.
pub(super) enum Turn {
    Wait {
        row: RowId,
        target: u32,
    },
    Timer(RowId),
    /// The row was dropped, restarted or rescaled after it was found due.
    Stale,
}

impl Engine {
    /// Marks the next row done, and moves time to its moment.
    #[inline(always)]
    pub(super) fn next_turn(&mut self) -> Option<Turn> {
        self.prefetch();
        let due = if self.agenda.added.is_empty() && self.agenda.rescaled.is_empty() {
            self.ready.depth = 0;
            self.agenda.pop_swept()?
        } else {
            self.next_of_changed_agenda()?
        };
        let row = self.list.get_mut(due.row).filter(|row| row.stamp == due.stamp);
        let Some((Some(lane), row)) = row.map(|row| (row.status.lane(), row)) else {
            return Some(Turn::Stale);
        };
        if let Some(base) = base_of(lane) {
            self.tally.timed_rows -= 1;
            let (offset, reading) = (due.offset, row.deadline);
            self.timeline.moment = if reading == OVERDUE {
                self.timeline.moment_at(0)
            } else if row.flags.contains(Flags::OWN_CLOCK) {
                Moment { offset, source: Source::Entity(self.links.entity_id(due.row)), reading }
            } else {
                Moment { offset, source: Source::Shared(base), reading }
            };
        } else {
            self.timeline.moment = self.timeline.frame_end;
        }
        row.status = Status::DONE;
        Some(if row.flags.contains(Flags::TIMER) {
            Turn::Timer(due.row)
        } else {
            Turn::Wait { row: due.row, target: mem::replace(&mut row.target, NONE) }
        })
    }

    /// The next row, in a run that has added to what was swept or taken from it.
    #[inline(never)]
    fn next_of_changed_agenda(&mut self) -> Option<Due> {
        loop {
            let Entry { due, depth, revision } = self.agenda.pop()?;
            if let Some(lane) = self.lane_of(due)
                && self.keeps_turn(due.row, lane, revision)
            {
                self.ready.depth = depth;
                return Some(due);
            }
        }
    }

    /// The lane that a row is still pending in, unless it has been dropped or restarted.
    pub(super) fn lane_of(&self, due: Due) -> Option<Lane> {
        self.list.get(due.row).filter(|row| row.stamp == due.stamp)?.status.lane()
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

    fn keeps_turn(&mut self, id: RowId, lane: Lane, revision: u32) -> bool {
        let Some(&earliest) = self.agenda.rescaled.get(&id) else { return true };
        if revision >= earliest {
            // Putting it back may have armed it for a later sweep.
            self.list.disarm(lane, id);
        }
        revision >= earliest
    }

    #[inline(always)]
    fn prefetch(&self) {
        let Agenda { swept, taken, .. } = &self.agenda;
        let Some(ahead) = swept[*taken..].first_chunk::<{ LOOKAHEAD + 1 }>() else { return };
        self.list.prefetch(ahead[LOOKAHEAD].row, GAME);
        self.sequences.prefetch(ahead[LOOKAHEAD].target);
        let near = self.sequences.get(ahead[LOOKAHEAD / 2].target);
        if let Some(task) = near.and_then(|sequence| sequence.task.as_ref()) {
            task.prefetch();
        }
    }
}
