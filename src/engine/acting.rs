//! Lets code do a waiting sequence's work for it, frame by frame, without resuming it.

use std::{any::TypeId, mem, panic::Location, rc::Rc, task::Waker};

use super::{
    Core, Engine, Key,
    sequences::State,
    timeline::{COUNT, Counter, GAME, Source},
    waits::TieBreak,
};
use crate::{
    clock::Base,
    list::{Flags, NONE, RowId, Status},
    time::Nanos,
};

impl Core {
    /// This scheduler's one value of type `T`. It is kept at least while the result is.
    pub fn extension<T: 'static>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        let mut extensions = self.extensions.borrow_mut();
        let value = extensions.entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(make()));
        Rc::clone(value).downcast().expect("it is filed under its type")
    }
}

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
        let row = &mut self.list[id];
        row.status = Status::STOPPED;
        let target = mem::replace(&mut row.target, NONE);
        self.wake_target(target);
    }
}
