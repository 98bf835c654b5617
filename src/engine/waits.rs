//! The rows of timed and frame waits, from creation to release.

use std::{
    mem,
    task::{Poll, Waker},
};

use super::{
    Engine,
    agenda::AFTER_TIMED,
    timeline::{COUNT, Counter, GAME, Source, base_of, time_lane},
};
use crate::{
    Clock, Problem, ProblemKind,
    base::site::Caller,
    list::{Due, Flags, LATE, Lane, NONE, RowId, Status},
    time::{Base, EntityClock, Length, NEVER, Nanos, OVERDUE},
};

/// Where a wait stands among others with the same moment. It is the top bit of the stamp.
#[derive(Clone, Copy, PartialEq)]
#[repr(u64)]
pub(crate) enum TieBreak {
    CreationOrder = 0,
    Last = LATE,
}

impl Engine {
    #[inline]
    pub(super) fn next_stamp(&mut self) -> u64 {
        self.last_stamp += 1;
        self.last_stamp
    }

    #[inline]
    pub fn checked_span(&mut self, length: Length, location: Caller) -> Nanos {
        if length == Length::NotANumber {
            self.problems.report(Problem::at(ProblemKind::NanSpan, location));
        }
        length.as_wait()
    }

    #[inline]
    pub fn timed_wait(&mut self, clock: Clock, span: Length, tie: TieBreak, at: Caller) -> RowId {
        let span = self.checked_span(span, at);
        let id = self.wait_row();
        self.begin_wait(id, clock == Clock::Owner, tie, at);
        self.schedule(id, clock.base(), span);
        id
    }

    #[inline]
    pub fn counted_wait(&mut self, counter: Counter, follows: bool, n: u32, at: Caller) -> RowId {
        self.watchdog.expect(counter, at, &self.timeline);
        let id = self.wait_row();
        self.begin_wait(id, follows, TieBreak::CreationOrder, at);
        self.schedule_count(id, counter.lane(), u64::from(n) * COUNT);
        id
    }

    /// Makes a row that is not pending fall due once its counter has moved by `count`.
    #[inline]
    pub(super) fn schedule_count(&mut self, id: RowId, lane: Lane, count: u64) {
        let row = &mut self.list[id];
        (row.status, row.deadline) = (Status::pending(lane), count);
        if self.is_frozen(id) {
            return;
        }
        if count == COUNT && Counter::of(lane).is_some_and(Counter::moves_in_tick) {
            self.list[id].deadline += self.timeline.count(lane);
            self.put_on_next_tick(id, self.last_stamp);
        } else {
            self.start_counting(id, lane);
        }
    }

    #[inline]
    pub(super) fn put_on_next_tick(&mut self, row: RowId, stamp: u64) {
        let target = self.ready.running;
        self.agenda.next_tick.push(Due { offset: AFTER_TIMED, stamp, row, target });
    }

    /// Turns the count that a row has left into a deadline.
    #[inline]
    pub(super) fn start_counting(&mut self, id: RowId, lane: Lane) {
        let deadline = self.list[id].deadline + self.timeline.count(lane);
        self.list[id].deadline = deadline;
        self.list.arm(lane, id, deadline);
    }

    /// The running sequence's home row if that is free, or else a new one.
    #[inline]
    fn wait_row(&mut self) -> RowId {
        let home = self.sequences.get(self.ready.running).map_or(NONE, |running| running.home);
        if self.list.get(home).is_some_and(|row| row.status == Status::IDLE) {
            return home;
        }
        self.new_wait_row(self.ready.running)
    }

    /// A row for a wait of this sequence, if any. The first is kept as its home.
    #[inline(never)]
    pub(super) fn new_wait_row(&mut self, index: u32) -> RowId {
        let id = self.list.allocate(Flags::empty());
        if let Some(sequence) = self.sequences.get_mut(index) {
            if sequence.home == NONE {
                sequence.home = id;
                self.list[id].flags = Flags::HOME;
            }
            if let Some(owner) = sequence.owner
                && self.owners.tied(owner.id()) == Some(owner)
            {
                self.link(id, owner);
            }
        }
        id
    }

    #[inline]
    pub(super) fn begin_wait(&mut self, id: RowId, follows: bool, tie: TieBreak, location: Caller) {
        let site = self.sites.wait_id(location);
        let stamp = self.next_stamp() | tie as u64;
        let row = &mut self.list[id];
        row.flags.set(Flags::FOLLOWS, follows);
        (row.stamp, row.site, row.detail, row.target) = (stamp, site, self.timeline.today, NONE);
    }

    #[inline]
    pub(super) fn source_of(&self, id: RowId, base: Base) -> Source {
        if self.list[id].flags.contains(Flags::OWN_CLOCK) {
            Source::Entity(self.links.entity_id(id))
        } else {
            Source::Shared(base)
        }
    }

    #[inline]
    pub(super) fn own_clock(&self, id: RowId) -> Option<&EntityClock> {
        let has_one = self.list[id].flags.contains(Flags::OWN_CLOCK);
        has_one.then(|| self.timeline.entity_clock(self.links.entity_id(id)))?
    }

    /// While its entity's clock stands still, a frame wait holds its count in place of a deadline.
    #[inline]
    pub(super) fn is_frozen(&self, id: RowId) -> bool {
        self.own_clock(id).is_some_and(|clock| clock.rate.is_zero())
    }

    /// Makes a row that is not pending fall due `span` after the current moment.
    #[inline]
    pub(super) fn schedule(&mut self, id: RowId, base: Base, span: Nanos) {
        let now = self.timeline.now(self.source_of(id, base));
        let row = &mut self.list[id];
        row.deadline = if span == 0 { OVERDUE } else { now.saturating_add(span) };
        row.status = Status::pending(time_lane(base));
        self.tally.timed_rows += 1;
        self.place(id, base);
    }

    /// Hands a timed row to a later sweep, or to this tick's agenda if it is due already.
    #[inline]
    pub(super) fn place(&mut self, id: RowId, base: Base) {
        let deadline = self.list[id].deadline;
        let deadline = self.own_clock(id).map_or(deadline, |clock| clock.game_deadline(deadline));
        if deadline > self.timeline.horizons[base as usize] || deadline == OVERDUE {
            self.list.arm(time_lane(base), id, deadline);
        } else {
            self.place_in_this_tick(id, base, deadline);
        }
    }

    fn place_in_this_tick(&mut self, id: RowId, base: Base, deadline: Nanos) {
        let row = &mut self.list[id];
        if let Some(depth) = self.ready.next_depth() {
            let offset = self.timeline.frame(base).offset_of(deadline);
            self.agenda.add(Due { offset, stamp: row.stamp, row: id, target: NONE }, depth);
        } else {
            row.deadline = OVERDUE;
            self.list.arm(time_lane(base), id, OVERDUE);
        }
    }

    /// Takes a row out of its lane, if it is in one.
    #[inline]
    pub(super) fn unschedule(&mut self, id: RowId) {
        if let Some(lane) = self.list[id].status.lane() {
            self.list.disarm(lane, id);
            self.tally.remove_row(lane);
        }
    }

    /// The time that a row has left on its own clock.
    #[inline]
    pub(super) fn time_left(&self, id: RowId) -> Nanos {
        let row = &self.list[id];
        match row.status.lane().and_then(base_of) {
            Some(_) if row.deadline == NEVER => NEVER,
            Some(base) => row.deadline.saturating_sub(self.timeline.now(self.source_of(id, base))),
            None => 0,
        }
    }

    /// Moves a row from its entity's clock to game time, with what it has left.
    pub(super) fn leave_own_clock(&mut self, id: RowId) {
        let lane = self.list[id].status.lane().filter(|_| self.own_clock(id).is_some());
        let (left, was_frozen) = (self.time_left(id), self.is_frozen(id));
        self.list[id].flags.remove(Flags::SCALED);
        let Some(lane) = lane else { return };
        self.note_rescaled(id, lane);
        if lane == GAME {
            let deadline = &mut self.list[id].deadline;
            if *deadline != OVERDUE {
                *deadline = self.timeline.game_now().saturating_add(left);
            }
            self.list.disarm(GAME, id);
            self.place(id, Base::Game);
        } else if was_frozen {
            self.start_counting(id, lane);
        }
    }

    /// Releases the row if it has ended. Otherwise returns a waker that is no longer needed.
    #[inline]
    pub fn poll_wait(&mut self, id: RowId, waker: Option<&Waker>) -> (Poll<Status>, Option<Waker>) {
        self.catch_up_if_watching(id);
        let (status, target) = (self.list[id].status, self.list[id].target);
        if !status.is_pending() {
            self.recycle(id);
            (Poll::Ready(status), None)
        } else {
            let (target, replaced) = self.retarget(target, waker);
            self.list[id].target = target;
            (Poll::Pending, replaced)
        }
    }

    /// The despawn or drop that a row watches for may still be in the inbox.
    #[inline]
    fn catch_up_if_watching(&mut self, id: RowId) {
        if self.list[id].status == Status::WATCHING {
            self.catch_up();
        }
    }

    pub fn drop_wait(&mut self, id: RowId) -> Option<Waker> {
        self.catch_up_if_watching(id);
        self.unschedule(id);
        let waker = self.foreign.take(&mut self.list[id].target);
        self.recycle(id);
        waker
    }

    #[inline]
    fn recycle(&mut self, id: RowId) {
        let row = &mut self.list[id];
        if row.flags.contains(Flags::HOME) {
            row.status = Status::IDLE;
        } else {
            self.free_row(id);
        }
    }

    #[inline]
    pub(super) fn release_home(&mut self, index: u32) {
        let id = mem::replace(&mut self.sequences[index].home, NONE);
        match self.list.get(id).map(|row| row.status) {
            Some(Status::IDLE) => self.free_row(id),
            // The wait outlives its sequence, and frees the row itself.
            Some(_) => self.list[id].flags.remove(Flags::HOME),
            None => {}
        }
    }
}
