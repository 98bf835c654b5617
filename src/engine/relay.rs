//! The usual resume ends one wait, makes the next and awaits it. The relay lets those three steps
//! only leave word in a few cells, and the engine then writes the sequence's home row once.
//!
//! Whatever else a sequence does finds the engine up to date: a wait that has been made is written
//! down before any borrow of the engine, and the other steps before any borrow by a wait.

use std::{
    cell::Cell,
    panic::Location,
    task::{Poll, Waker},
};

use super::{
    Engine,
    timeline::{COUNT, Counter, Source, base_of, time_lane},
    waits::TieBreak,
};
use crate::{
    Clock,
    base::site::Caller,
    list::{Flags, Lane, NONE, RowId, Status},
    raw::Ticket,
    time::{END_OF_TIME, Length, Nanos},
};

/// How far the running sequence's home row has come in this poll.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Step {
    /// The row itself is up to date, and the relay takes no part.
    Off,
    /// Its wait has ended, which is why the sequence runs.
    Ended,
    /// It is free for the next wait.
    Spare,
    Made,
    Awaited,
}

/// A wait that has been made.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    lane: Lane,
    /// `FOLLOWS`, or none.
    flags: Flags,
    /// Never zero, and small enough to add to any reading.
    span: Nanos,
    at: Caller,
}

impl Request {
    #[inline]
    pub fn timed(clock: Clock, span: Length, at: Caller) -> Option<Self> {
        let Length::Finite(span @ 1..END_OF_TIME) = span else { return None };
        Some(Self::new(time_lane(clock.base()), clock == Clock::Owner, span, at))
    }

    #[inline]
    pub fn counted(counter: Counter, follows: bool, n: u32, at: Caller) -> Option<Self> {
        (n > 0 && counter.moves_in_tick())
            .then(|| Self::new(counter.lane(), follows, u64::from(n) * COUNT, at))
    }

    #[inline]
    fn new(lane: Lane, follows: bool, span: Nanos, at: Caller) -> Self {
        Self { lane, flags: if follows { Flags::FOLLOWS } else { Flags::empty() }, span, at }
    }
}

pub(crate) struct Relay {
    step: Cell<Step>,
    row: Cell<RowId>,
    request: Cell<Request>,
    /// The identity of the waker that a sequence is being polled with, or else zero.
    waker: Cell<usize>,
}

impl Default for Relay {
    fn default() -> Self {
        let request = Request::new(Lane(0), false, 1, Location::caller());
        Self { step: Step::Off.into(), row: NONE.into(), request: request.into(), waker: 0.into() }
    }
}

impl Relay {
    #[inline]
    pub fn is_running_waker(&self, waker: &Waker) -> bool {
        Ticket::identity(waker) == Some(self.waker.get())
    }

    /// Takes a new wait, if the home row is free for it.
    #[inline]
    pub fn make(&self, request: Request) -> Option<RowId> {
        (self.step.get() == Step::Spare).then(|| {
            self.request.set(request);
            self.step.set(Step::Made);
            self.row.get()
        })
    }

    /// Polls a wait, if it is the one in hand.
    #[inline]
    pub fn poll(&self, row: RowId, waker: &Waker) -> Option<Poll<()>> {
        let (step, polled) = match self.step.get() {
            _ if row != self.row.get() => return None,
            Step::Ended => (Step::Spare, Poll::Ready(())),
            Step::Made if self.is_running_waker(waker) => (Step::Awaited, Poll::Pending),
            _ => return None,
        };
        self.step.set(step);
        Some(polled)
    }

    #[inline]
    pub(super) fn holds_request(&self) -> bool {
        self.step.get() >= Step::Made
    }

    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.step.get() != Step::Off
    }
}

impl Engine {
    /// Begins a poll. `ended` is the row whose turn it is, if any.
    #[inline(always)]
    pub(super) fn open_relay(
        &self,
        relay: &Relay,
        home: RowId,
        ended: Option<RowId>,
        waker: &Waker,
    ) {
        relay.waker.set(Ticket::identity(waker).unwrap_or(0));
        relay.row.set(home);
        if ended == Some(home) {
            relay.step.set(Step::Ended);
        } else if self.list.get(home).is_some_and(|row| row.status == Status::IDLE) {
            relay.step.set(Step::Spare);
        }
    }

    /// Ends a poll.
    #[inline(always)]
    pub(super) fn close_relay(&mut self, relay: &Relay) {
        relay.waker.set(0);
        let id = relay.row.get();
        match relay.step.get() {
            Step::Awaited if self.try_write(id, relay.request.get()) => {}
            Step::Spare => self.list[id].status = Status::IDLE,
            Step::Off | Step::Ended => {}
            Step::Made | Step::Awaited => self.take_relay(relay),
        }
        relay.step.set(Step::Off);
    }

    /// Brings the home row up to date, and turns the relay off for the rest of the poll.
    #[inline(never)]
    pub(super) fn take_relay(&mut self, relay: &Relay) {
        let (step, id) = (relay.step.replace(Step::Off), relay.row.get());
        if step >= Step::Spare {
            self.list[id].status = Status::IDLE;
        }
        if step >= Step::Made {
            let Request { lane, flags, span, at } = relay.request.get();
            self.begin_wait(id, !flags.is_empty(), TieBreak::CreationOrder, at);
            match base_of(lane) {
                Some(base) => self.schedule(id, base, span),
                None => self.schedule_count(id, lane, span),
            }
        }
        if step == Step::Awaited {
            self.list[id].target = self.ready.running;
        }
    }

    /// What `take_relay` does for an awaited wait, in the cases that need no call: on a shared
    /// clock, due after this tick or counting one, and made at a known site.
    #[inline(always)]
    fn try_write(&mut self, id: RowId, Request { lane, flags, span, at }: Request) -> bool {
        let Some(site) = self.sites.cached_wait(at) else { return false };
        let (row, timeline, base) = (&mut self.list[id], &self.timeline, base_of(lane));
        let deadline = match base {
            _ if row.flags.contains(Flags::SCALED) => return false,
            Some(base)
                if timeline.moment.source == Source::Shared(base)
                    && timeline.moment.reading + span > timeline.horizons[base as usize] =>
            {
                timeline.moment.reading + span
            }
            None if span == COUNT => timeline.count(lane) + COUNT,
            _ => return false,
        };
        self.last_stamp += 1;
        (row.deadline, row.stamp, row.detail) = (deadline, self.last_stamp, timeline.today);
        (row.target, row.site, row.status) = (self.ready.running, site, Status::pending(lane));
        row.flags = row.flags.difference(Flags::FOLLOWS) | flags;
        if base.is_some() {
            self.tally.timed_rows += 1;
            self.list.arm(lane, id, deadline);
        } else {
            self.put_on_next_tick(id, self.last_stamp);
        }
        true
    }
}
