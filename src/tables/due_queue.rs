//! The rows that are due in the running tick, taken one at a time in the order of O1. For the
//! runtime only.
//!
//! An entry may be stale: its row's own table says so when the turn comes.

use std::{cmp::Reverse, mem};

use foldhash::HashMap;

use super::{
    RowKey, Unarmed,
    clock_queues::{ClockQueues, Turn, Turns},
};
use crate::{
    list::{Due, merge},
    time::{AFTER_TIMED, ClockId, Timeline},
};

/// How many entries have their lifetimes fetched at a time.
pub(crate) const WINDOW: usize = 16;

/// If at most this many rows are due, they are still cached from the sweep, and the world is probably
/// small.
const FEW_DUE: usize = 256;

/// Between ticks, only `next_tick` holds anything.
#[derive(Default)]
pub(crate) struct DueQueue {
    /// What the last sweep found, in order: timed rows in step 2, and frame waits in step 3.
    swept: Vec<Due>,
    taken: usize,
    /// Waits for one tick, in creation order. They are so many that they skip the sweep.
    next_tick: Vec<Due>,
    /// How many of `next_tick` were made before the running tick.
    from_earlier_ticks: usize,
    /// The waits for a moving clock that were made in this tick before it was counted.
    made_before_count: Vec<Due>,
    /// Scratch space for a sweep whose rows are merged with others.
    found: Vec<Due>,
    /// Timed rows with final moments that the first sweep did not find.
    added: Turns,
    /// Where timed rows are kept instead, once `is_by_clock` is set.
    by_clock: ClockQueues,
    is_by_clock: bool,
    /// Rows that are unarmed but get no turn in this tick.
    set_aside: Vec<Due>,
    /// The rows that have lost a turn. A row's entries count only if they were added at this revision or
    /// later.
    revoked: HashMap<RowKey, u32>,
    revision: u32,
    /// The revision of the last change of a rate. Older entries are at depth zero (T4).
    last_change: u32,
    window_end: usize,
    /// `window_end`, or zero if the next entry may not be the next of `swept`.
    swept_end: usize,
}

fn swept_turn(due: Due) -> Turn {
    Turn { due, depth: 0, is_added: false, revision: 0 }
}

impl DueQueue {
    /// Begins a tick of any kind, and returns where its sweep is to append.
    pub fn begin(&mut self) -> &mut Vec<Due> {
        self.from_earlier_ticks = self.next_tick.len();
        &mut self.swept
    }

    #[inline]
    pub fn add_to_next_tick(&mut self, due: Due) {
        debug_assert!(self.next_tick.last().is_none_or(|last| last.stamp < due.stamp));
        self.next_tick.push(due);
    }

    pub fn next_tick(&self) -> &[Due] {
        &self.next_tick
    }

    pub fn restore_next_tick(&mut self, next_tick: &[Due]) {
        next_tick.clone_into(&mut self.next_tick);
    }

    pub fn made_before_count(&mut self) -> &mut Vec<Due> {
        &mut self.made_before_count
    }

    /// Of the one-tick waits that were made before the running tick, keeps those that are due.
    pub fn retain_next_tick(&mut self, mut is_due: impl FnMut(&Due) -> bool) {
        self.from_earlier_ticks -=
            self.next_tick.extract_if(..self.from_earlier_ticks, |due| !is_due(due)).count();
    }

    /// Begins step 3, with the frame waits that `sweep` appends and the waits for one tick.
    pub fn admit_frame_waits(&mut self, sweep: impl FnOnce(&mut Vec<Due>)) {
        debug_assert_eq!(self.taken, self.swept.len());
        self.swept.clear();
        sweep(&mut self.found);
        let due_now = mem::take(&mut self.from_earlier_ticks);
        if self.found.is_empty() && due_now > self.next_tick.len() / 2 {
            // Fewer entries are copied this way round.
            mem::swap(&mut self.swept, &mut self.next_tick);
            self.next_tick.extend(self.swept.drain(due_now..));
        } else {
            merge(&self.found, &self.next_tick[..due_now], &mut self.swept);
            self.found.clear();
            self.next_tick.drain(..due_now);
        }
        (self.taken, self.window_end, self.swept_end) = (0, usize::MAX, 0);
    }

    fn new_turn(&self, due: Due, depth: u32) -> Turn {
        Turn { due, depth, is_added: true, revision: self.revision }
    }

    /// Adds a row that has been given a deadline within the tick's reach.
    pub fn add(&mut self, row: &Unarmed, depth: u32, timeline: &Timeline) {
        let mut turn = self.new_turn(row.due, depth);
        if self.is_by_clock {
            self.by_clock.add(row, turn, timeline);
        } else if let Some(offset) = timeline.due_offset(row.base, row.deadline) {
            turn.due.offset = offset;
            self.added.push(Reverse(turn));
        } else {
            unreachable!("the reach is the horizon until a shared rate changes");
        }
        self.swept_end = 0;
    }

    /// Has `pop` skip the entries that the row has so far.
    pub fn revoke(&mut self, row: RowKey) {
        self.revision += 1;
        self.revoked.insert(row, self.revision);
        self.swept_end = 0;
    }

    /// A rate has changed, which puts the entries so far at depth zero (T4).
    pub fn note_change(&mut self) {
        self.revision += 1;
        self.last_change = self.revision;
    }

    /// The rate of a queued entity clock has changed.
    pub fn note_queued_change(&mut self, clock: ClockId, timeline: &Timeline) {
        self.by_clock.note_first(timeline.clocks.queue_number(clock), timeline);
    }

    /// A queued entity clock is about to be removed, and its rows have been moved to game time.
    pub fn forget_queued(&mut self, clock: ClockId, timeline: &Timeline) {
        self.by_clock.clear(timeline.clocks.queue_number(clock));
    }

    pub fn is_by_clock(&self) -> bool {
        self.is_by_clock
    }

    /// Keeps the timed rows in a queue for each clock until the tick ends. `row_of` gives an entry's
    /// row, unless the entry is stale.
    pub fn order_by_clock(
        &mut self,
        timeline: &Timeline,
        row_of: impl Fn(&Due) -> Option<Unarmed>,
    ) {
        let timed = self.upcoming().partition_point(|due| due.offset != AFTER_TIMED);
        let swept = self.swept.drain(self.taken..self.taken + timed).map(swept_turn);
        for turn in swept.chain(self.added.drain().map(|turn| turn.0)) {
            row_of(&turn.due).inspect(|row| self.by_clock.add(row, turn, timeline));
        }
        (self.is_by_clock, self.swept_end) = (true, 0);
    }

    /// Adds the rows that a further sweep has found, after a clock has sped up. An overdue row among them
    /// was made in this tick, or its clock was stopped when the tick began. So it waits for the next tick
    /// (T5).
    pub fn add_swept(
        &mut self,
        found: &[Due],
        timeline: &Timeline,
        row_of: impl Fn(&Due) -> Option<Unarmed>,
    ) {
        debug_assert!(self.is_by_clock);
        for row in found.iter().filter_map(row_of) {
            match row.deadline {
                0 => self.set_aside.push(row.due),
                _ => self.by_clock.add(&row, self.new_turn(row.due, 0), timeline),
            }
        }
    }

    /// Lends the scratch space for a sweep.
    pub fn with_scratch(&mut self, use_scratch: impl FnOnce(&mut Self, &mut Vec<Due>)) {
        let mut found = mem::take(&mut self.found);
        use_scratch(self, &mut found);
        found.clear();
        self.found = found;
    }

    /// Gives an entry that has been taken no turn in this tick.
    pub fn set_aside(&mut self, due: Due) {
        self.set_aside.push(due);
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

    /// Replaces the frame wait that was taken last with this entry, which is then taken next.
    pub fn put_back(&mut self, due: Due) {
        self.taken -= 1;
        debug_assert_eq!(self.swept[self.taken].row, due.row);
        self.swept[self.taken] = due;
    }

    /// True once in every `WINDOW` timed entries, if there are many.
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

    pub fn pop(&mut self, timeline: &Timeline) -> Option<Turn> {
        loop {
            if self.is_by_clock {
                self.by_clock.release(timeline, &mut self.added);
            }
            let swept = self.swept.get(self.taken).copied();
            let turn = match self.added.peek() {
                Some(added) if swept.is_none_or(|swept| added.0.due < swept) => self.added.pop()?.0,
                _ => {
                    let turn = swept_turn(swept?);
                    self.taken += 1;
                    // A frame wait is never revoked.
                    if self.revoked.is_empty() || turn.due.offset == AFTER_TIMED {
                        self.swept_end = if self.added.is_empty() { self.window_end } else { 0 };
                        return Some(turn);
                    }
                    turn
                }
            };
            if self.revoked.get(&RowKey::of(&turn.due)).is_none_or(|&from| turn.revision >= from) {
                let depth = if turn.revision < self.last_change { 0 } else { turn.depth };
                return Some(Turn { depth, ..turn });
            }
        }
    }

    /// If the sweep has left a placeholder, lets `append` give the entries that it stands for.
    pub fn fill_placeholder(&mut self, append: impl FnOnce(&mut Vec<Due>)) {
        if self.swept.pop_if(|due| due.row == Due::PLACEHOLDER).is_some() {
            self.taken = self.taken.min(self.swept.len());
            append(&mut self.swept);
            (self.window_end, self.swept_end) = (0, 0);
        }
    }

    /// Ends a tick, all of whose due entries have been taken. Gives `rearm` the rows that had no turn.
    pub fn end(&mut self, rearm: impl FnMut(Due)) {
        debug_assert!(self.taken == self.swept.len() && self.added.is_empty());
        if mem::take(&mut self.is_by_clock) {
            self.by_clock.drain().chain(self.set_aside.drain(..)).for_each(rearm);
        }
        self.swept.clear();
        self.revoked.clear();
        (self.taken, self.window_end, self.swept_end) = (0, 0, 0);
        (self.revision, self.last_change) = (0, 0);
    }

    pub fn shrink_to_fit(&mut self) {
        *self = Self { next_tick: self.next_tick.clone(), ..Self::default() };
    }
}
