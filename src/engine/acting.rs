//! Lets code do a waiting sequence's work for it, frame by frame, without resuming it.

use std::{mem, panic::Location, task::Waker};

use super::{
    Engine, Key,
    sequences::State,
    timeline::{COUNT, Counter, GAME, Source},
    waits::TieBreak,
};
use crate::{
    list::{Flags, NONE, RowId, Status},
    time::{Base, Nanos},
};

impl Engine {
    /// A wait for the next tick that belongs to no sequence.
    pub fn wake_next_tick(&mut self, waker: Waker) -> RowId {
        let id = self.list.allocate(Flags::empty());
        self.begin_wait(id, false, TieBreak::CreationOrder, Location::caller());
        self.schedule_count(id, Counter::Ticks.lane(), COUNT);
        self.list[id].target = self.foreign.add(waker, NONE);
        id
    }

    /// Makes a sequence count as the running one, if it may run and its timed wait has not been
    /// stopped. Returns what that wait has left. Only for the waker of a due wait, whose return
    /// ends the act.
    #[inline(always)]
    pub fn act_for(&mut self, key: Key, wait: RowId) -> Option<Nanos> {
        let (state, row) = (self.sequences.find(key)?.state, &self.list[wait]);
        if state.intersects(State::ENDED | State::SUSPENDED) {
            return None;
        }
        self.ready.running = key.index;
        let moment = &self.timeline.moment;
        if row.status == Status::pending(GAME)
            && !row.flags.contains(Flags::SCALED)
            && moment.source == Source::Shared(Base::Game)
        {
            return Some(row.deadline.saturating_sub(moment.reading));
        }
        self.left_unless_stopped(wait)
    }

    #[inline(never)]
    fn left_unless_stopped(&self, wait: RowId) -> Option<Nanos> {
        (self.list[wait].status != Status::STOPPED).then(|| self.time_left(wait))
    }

    /// Whether the row, if there is one, has seen what it watches for.
    #[inline]
    pub fn has_seen(&self, watch: RowId) -> bool {
        self.list.get(watch).is_some_and(|row| row.status != Status::WATCHING)
    }

    /// What a timed wait will have left when the frame ends.
    pub fn left_at_frame_end(&mut self, id: RowId) -> Nanos {
        let moment = mem::replace(&mut self.timeline.moment, self.timeline.frame_end);
        let left = self.time_left(id);
        self.timeline.moment = moment;
        left
    }

    /// Ends a wait early, as one whose event can no longer come.
    pub fn stop_wait(&mut self, id: RowId) {
        self.unschedule(id);
        self.end_wait(id, Status::STOPPED);
    }
}
