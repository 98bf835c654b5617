//! The timed rows of a tick in which rates change, in a queue for each clock. For `DueQueue` only.
//!
//! A change of rate moves the moments of a clock's rows but keeps their order. So only the first row of
//! each queue needs its moment worked out, and a change visits no rows.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use super::Unarmed;
use crate::{
    list::Due,
    time::{Base, Nanos, Timeline},
};

/// A row's claim to a turn in this tick.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Turn {
    /// While it is in a clock's queue, its offset holds its deadline on that clock.
    pub due: Due,
    pub depth: u32,
    /// False if the tick's first sweep found it.
    pub is_added: bool,
    /// The `DueQueue`'s revision when it was added.
    pub(super) revision: u32,
}

pub(super) type Turns = BinaryHeap<Reverse<Turn>>;

#[derive(Default)]
pub(super) struct ClockQueues {
    /// By `Base`.
    shared: [Turns; 3],
    /// Those of queued entity clocks, by their `queue_number`.
    own: Vec<Turns>,
    /// How many of `own` this tick has used. The rest are kept for their storage.
    used: usize,
    /// The first deadline of each of `own` in game time, with the queue's number. Some are stale.
    firsts: BinaryHeap<Reverse<(Nanos, usize)>>,
}

fn first_deadline(turns: &Turns) -> Option<Nanos> {
    turns.peek().map(|first| first.0.due.offset)
}

impl ClockQueues {
    pub fn add(&mut self, row: &Unarmed, mut turn: Turn, timeline: &Timeline) {
        match row.own.filter(|&(clock, _)| timeline.clocks.is_queued(clock)) {
            // An overdue row (deadline zero) goes to the shared queue: its turn is at the frame's start,
            // whatever its clock does later.
            Some((clock, deadline)) if deadline > 0 => {
                let number = timeline.clocks.queue_number(clock);
                if number >= self.own.len() {
                    self.own.resize_with(number + 1, Turns::new);
                }
                self.used = self.used.max(number + 1);
                turn.due.offset = deadline;
                self.own[number].push(Reverse(turn));
                self.note_first(number, timeline);
            }
            _ => {
                turn.due.offset = row.deadline;
                self.shared[row.base as usize].push(Reverse(turn));
            }
        }
    }

    /// Empties an entity clock's queue, whose number another clock may then be given.
    pub fn clear(&mut self, number: usize) {
        self.own.get_mut(number).into_iter().for_each(Turns::clear);
    }

    /// Call when an entity clock's first row or rate may have changed.
    pub fn note_first(&mut self, number: usize, timeline: &Timeline) {
        self.firsts.extend(self.game_deadline(number, timeline).map(|it| Reverse((it, number))));
    }

    fn game_deadline(&self, number: usize, timeline: &Timeline) -> Option<Nanos> {
        let deadline = first_deadline(self.own.get(number)?)?;
        Some(timeline.clocks.of_queue(number)?.game_deadline(deadline))
    }

    /// The offset of the earliest row on an entity clock, and that clock's queue.
    fn first_own(&mut self, timeline: &Timeline) -> Option<(Nanos, usize)> {
        loop {
            let &Reverse((deadline, number)) = self.firsts.peek()?;
            if self.game_deadline(number, timeline) == Some(deadline) {
                return Some((timeline.due_offset(Base::Game, deadline)?, number));
            }
            self.firsts.pop();
        }
    }

    fn first_shared(&self, base: Base, timeline: &Timeline) -> Option<Nanos> {
        timeline.due_offset(base, first_deadline(&self.shared[base as usize])?)
    }

    /// Moves all the rows of the earliest moment to `next`, unless `next` has an earlier row. No change
    /// of rate can move those rows again, since time reaches them before any more game code runs.
    pub fn release(&mut self, timeline: &Timeline, next: &mut Turns) {
        let mut shared = Base::ALL.map(|base| self.first_shared(base, timeline));
        let mut own = self.first_own(timeline);
        let others = [own.map(|own| own.0), first_deadline(next)];
        let Some(offset) = shared.into_iter().chain(others).flatten().min() else { return };
        let mut take_first = |turns: &mut Turns| {
            let Reverse(turn) = turns.pop().expect("the queue has a first row");
            next.push(Reverse(Turn { due: Due { offset, ..turn.due }, ..turn }));
        };
        for (base, first) in Base::ALL.into_iter().zip(&mut shared) {
            while *first == Some(offset) {
                take_first(&mut self.shared[base as usize]);
                *first = self.first_shared(base, timeline);
            }
        }
        while let Some((_, number)) = own.filter(|own| own.0 == offset) {
            take_first(&mut self.own[number]);
            self.note_first(number, timeline);
            own = self.first_own(timeline);
        }
    }

    /// Empties the queues.
    pub fn drain(&mut self) -> impl Iterator<Item = Due> {
        self.firsts.clear();
        let own = &mut self.own[..mem::take(&mut self.used)];
        self.shared.iter_mut().chain(own).flat_map(Turns::drain).map(|turn| turn.0.due)
    }
}
