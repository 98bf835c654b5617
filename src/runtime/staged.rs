//! The usual resume ends one wait, makes the next and awaits it. Those three steps are staged in
//! `Cell`s, so that they need not borrow the runtime. The sequence's cached row is written once,
//! after the poll.
//!
//! Whatever else a sequence does finds the runtime up to date. `Core::runtime` first writes a wait
//! that has been made, and any other use of a wait writes the other steps too.

use std::{
    cell::Cell,
    ptr,
    task::{Poll, Waker},
};

use super::{Runtime, wait_rows};
use crate::{
    base::site::{Caller, SiteCache, SiteId},
    tables::{Request, Target, TieBreak, WaitId},
    time::Clock,
};

/// How far the running sequence's cached row has come in this poll.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Step {
    /// The row itself is up to date, and nothing is staged.
    Off,
    /// Its wait has ended, which is why the sequence runs.
    Ended,
    /// It is free for the next wait.
    Spare,
    Made,
    Awaited,
}

pub(super) struct Staged {
    step: Cell<Step>,
    row: Cell<WaitId>,
    request: Cell<(Request, SiteId)>,
    /// The two addresses of the waker that a sequence is being polled with. Zero between polls.
    waker_data: Cell<usize>,
    waker_vtable: Cell<usize>,
    sites: SiteCache<SiteId>,
}

impl Default for Staged {
    fn default() -> Self {
        Self {
            step: Step::Off.into(),
            row: Cell::default(),
            request: (Request::timed(Clock::Real, 0), SiteId::default()).into(),
            waker_data: 0.into(),
            waker_vtable: 0.into(),
            sites: SiteCache::default(),
        }
    }
}

impl Staged {
    /// Begins a poll. `ended` is the row whose turn it is, if any.
    #[inline(always)]
    pub fn open(&self, rt: &Runtime, cached: WaitId, ended: Option<WaitId>, waker: &Waker) {
        self.waker_data.set(waker.data().addr());
        self.waker_vtable.set(ptr::from_ref(waker.vtable()).addr());
        self.row.set(cached);
        if ended == Some(cached) {
            self.step.set(Step::Ended);
        } else if rt.sim.waits.is_idle(cached) {
            self.step.set(Step::Spare);
        }
    }

    #[inline]
    pub fn is_running_waker(&self, waker: &Waker) -> bool {
        waker.data().addr() == self.waker_data.get()
            && ptr::from_ref(waker.vtable()).addr() == self.waker_vtable.get()
    }

    /// Has this copy of the running sequence's waker count as the one that it is polled with. Two
    /// copies may have their function tables at different addresses.
    pub fn adopt_waker(&self, waker: &Waker) {
        self.waker_vtable.set(ptr::from_ref(waker.vtable()).addr());
    }

    /// Takes a new wait, if the cached row is free for it and its call site is known.
    #[inline]
    pub fn make(&self, request: Request, at: Caller) -> Option<WaitId> {
        if self.step.get() != Step::Spare {
            return None;
        }
        self.request.set((request, self.sites.get(at)?));
        self.step.set(Step::Made);
        Some(self.row.get())
    }

    /// Polls a wait, if it is the staged one.
    #[inline]
    pub fn poll(&self, row: WaitId, waker: &Waker) -> Option<Poll<()>> {
        let (step, polled) = match self.step.get() {
            _ if row != self.row.get() => return None,
            Step::Ended => (Step::Spare, Poll::Ready(())),
            Step::Made if self.is_running_waker(waker) => (Step::Awaited, Poll::Pending),
            _ => return None,
        };
        self.step.set(step);
        Some(polled)
    }

    /// Ends a poll.
    #[inline(always)]
    pub fn close(&self, rt: &mut Runtime) {
        self.waker_data.set(0);
        let (request, site) = self.request.get();
        let is_written = self.step.get() == Step::Awaited
            && request.if_usual(
                #[inline(always)]
                |request| {
                    self.step.set(Step::Off);
                    let (row, target) = (self.row.get(), Target::of(rt.sim.run.running()));
                    wait_rows::start(rt, row, request, site, TieBreak::CreationOrder, target);
                },
            );
        if !is_written {
            self.write(rt);
        }
    }

    /// Brings the cached row up to date, and stages nothing more in this poll.
    #[inline(never)]
    pub fn write(&self, rt: &mut Runtime) {
        let (row, (request, site)) = (self.row.get(), self.request.get());
        let target = match self.step.replace(Step::Off) {
            Step::Off | Step::Ended => return,
            Step::Spare => {
                rt.sim.waits.release(row);
                return;
            }
            Step::Made => Target::NONE,
            Step::Awaited => Target::of(rt.sim.run.running()),
        };
        wait_rows::start(rt, row, request, site, TieBreak::CreationOrder, target);
    }

    #[inline]
    pub fn holds_request(&self) -> bool {
        self.step.get() >= Step::Made
    }

    /// The number of a wait's call site.
    pub fn site(&self, rt: &mut Runtime, at: Caller) -> SiteId {
        self.sites.get(at).unwrap_or_else(|| {
            let site = wait_rows::site(rt, at);
            self.sites.set(at, site);
            site
        })
    }
}
