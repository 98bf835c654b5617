//! The usual resume ends one wait, makes the next and awaits it. Those three steps are staged in
//! `Cell`s, so that they need not borrow the runtime. The sequence's cached row is written once,
//! after the poll.
//!
//! Whatever else a sequence does finds the runtime up to date. `Core::runtime` first writes a staged new
//! wait, and any other use of a wait writes whichever step is staged.

use std::{
    cell::Cell,
    ptr,
    task::{Poll, Waker},
};

use super::{Runtime, wait_rows};
use crate::{
    base::site::{Caller, SiteCache, SiteId},
    tables::{Key, Request, SequenceIndex, Target, TieBreak, TweenId, WaitId},
    time::{Clock, Nanos},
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
    /// No poll is under way, but a batch runs a closure for the actor.
    Acting,
}

/// What `Staged::actor` is the number of. See `acting`.
#[derive(Clone, Copy)]
pub(super) enum Actors {
    Sequences,
    /// The sequences that await these tweens.
    Tweens,
}

pub(super) struct Staged {
    step: Cell<Step>,
    row: Cell<WaitId>,
    request: Cell<(Request, SiteId)>,
    /// Overrides when a staged frame wait was made, so that a retry's age counts from its first failure.
    made_at: Cell<Option<Nanos>>,
    /// The two addresses of the waker that a sequence is being polled with. Zero between polls.
    waker_data: Cell<usize>,
    waker_vtable: Cell<usize>,
    sites: SiteCache<SiteId>,
    actors: Cell<Actors>,
    pub actor: Cell<u32>,
    /// Nothing has used the runtime, or has ended, since the batch began to act.
    is_undisturbed: Cell<bool>,
}

impl Default for Staged {
    fn default() -> Self {
        Self {
            step: Step::Off.into(),
            row: Cell::default(),
            request: (Request::timed(Clock::Real, 0), SiteId::default()).into(),
            made_at: None.into(),
            waker_data: 0.into(),
            waker_vtable: 0.into(),
            sites: SiteCache::default(),
            actors: Actors::Sequences.into(),
            actor: 0.into(),
            is_undisturbed: false.into(),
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

    pub fn is_polling(&self) -> bool {
        self.waker_data.get() != 0
    }

    #[inline]
    pub fn is_running_waker(&self, waker: &Waker) -> bool {
        waker.data().addr() == self.waker_data.get()
            && ptr::from_ref(waker.vtable()).addr() == self.waker_vtable.get()
    }

    /// Has `is_running_waker` accept this copy of the running sequence's waker. Two copies may have their
    /// vtables at different addresses.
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

    /// Returns false unless the wait is the staged one, and a frame wait.
    #[inline]
    pub fn set_made_at(&self, row: WaitId, made_at: Nanos) -> bool {
        let is_staged = self.step.get() == Step::Made
            && row == self.row.get()
            && !self.request.get().0.is_timed();
        if is_staged {
            self.made_at.set(Some(made_at));
        }
        is_staged
    }

    #[inline(always)]
    fn start(&self, rt: &mut Runtime, request: Request, site: SiteId, target: Target) {
        let row = self.row.get();
        wait_rows::start(rt, row, request, site, TieBreak::CreationOrder, target);
        if !request.is_timed()
            && let Some(made_at) = self.made_at.get()
        {
            self.made_at.set(None);
            rt.sim.waits.set_made_at(row, made_at);
        }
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
                    self.start(rt, request, site, Target::of(rt.sim.run.running()));
                },
            );
        if !is_written && self.step.get() != Step::Off {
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
            Step::Acting => {
                self.disturb();
                return rt.sim.run.set_running(self.acting_sequence(rt));
            }
            Step::Made => Target::NONE,
            Step::Awaited => Target::of(rt.sim.run.running()),
        };
        self.start(rt, request, site, target);
    }

    #[inline]
    pub fn holds_request(&self) -> bool {
        self.step.get() >= Step::Made
    }

    /// Has the next use of the runtime make the actor the running sequence.
    pub fn begin_acting(&self, actors: Actors) {
        debug_assert!(matches!(self.step.get(), Step::Off | Step::Acting));
        self.step.set(Step::Acting);
        self.actors.set(actors);
        self.is_undisturbed.set(true);
    }

    fn acting_sequence(&self, rt: &Runtime) -> SequenceIndex {
        let Actors::Tweens = self.actors.get() else { return SequenceIndex::new(self.actor.get()) };
        let key = rt.tweens.get(TweenId::new(self.actor.get())).map(|it| it.awaiter().sequence);
        key.filter(|&key| rt.sim.sequences.find(key).is_some()).unwrap_or(Key::INVALID).index
    }

    /// Leaves `Step::Acting`, unless an act has been disturbed. In that case the next use of the runtime
    /// leaves it.
    pub fn end_acting_if_undisturbed(&self) {
        if self.is_undisturbed.replace(false) {
            self.step.set(Step::Off);
        }
    }

    pub fn is_acting(&self) -> bool {
        self.step.get() == Step::Acting
    }

    pub fn disturb(&self) {
        self.is_undisturbed.set(false);
    }

    pub fn is_undisturbed(&self) -> bool {
        self.is_undisturbed.get()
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
