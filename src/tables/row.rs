//! What the row of a wait and the row of a timer have in common.

use bitflags::bitflags;

use crate::{
    base::site::SiteId,
    list::{self, Lane},
    time::Base,
};

/// Where a wait stands among others with the same moment.
#[derive(Clone, Copy, PartialEq)]
#[repr(u64)]
pub(crate) enum TieBreak {
    CreationOrder = 0,
    Last = 1 << 63,
}

/// A row's place in creation order. A reused or restarted row gets a new stamp, which makes its
/// earlier turns stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp(pub(super) u64);

impl Stamp {
    /// Without its tie-break, so that it sorts by creation alone.
    pub fn age(self) -> Self {
        Self(self.0 & !(TieBreak::Last as u64))
    }

    /// The stamp that is issued `count` stamps later.
    pub fn after(self, count: u32) -> Self {
        Self(self.0 + u64::from(count))
    }

    pub fn is_last(self) -> bool {
        self.0 & TieBreak::Last as u64 != 0
    }
}

/// Issues the stamps of waits and timers alike.
#[derive(Clone, Default)]
pub(crate) struct Stamps {
    last: u64,
}

impl Stamps {
    pub fn last(&self) -> Stamp {
        Stamp(self.last)
    }

    /// Issues every stamp up to this one, and returns it.
    pub fn skip_to(&mut self, stamp: Stamp) -> Stamp {
        debug_assert!(stamp.0 >= self.last);
        self.last = stamp.0;
        stamp
    }

    pub fn next(&mut self, tie: TieBreak) -> Stamp {
        self.last += 1;
        Stamp(self.last | tie as u64)
    }

    /// Whether the entry's stamp was issued after this copy of the counter was taken.
    pub fn is_earlier_than(&self, due: &list::Due) -> bool {
        self.last < Stamp(due.stamp).age().0
    }
}

/// Set in a `Due`'s row number if it is a timer's.
pub(super) const TIMER_BIT: u32 = 1 << 31;

/// Where a row is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowState {
    /// It has a deadline. Its cell is armed, unless the `DueQueue` has it.
    Pending,
    /// Its remaining time is frozen: a paused timer, or a frame wait that is `PARKED` or on a stopped
    /// entity clock.
    Held,
    /// It waits for an event, and has no deadline.
    Watching,
    /// It fell due, or its event came.
    Done,
    /// Its event can no longer come.
    Stopped,
    /// Allocated, but not in use.
    Idle,
    Free,
}

impl RowState {
    /// Whether it has yet to end.
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Pending | Self::Held | Self::Watching)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(super) struct Flags: u8 {
        /// It is on its entity's clock, if that has one, rather than a shared clock.
        const FOLLOWS = 1;
        /// Its entity has a clock of its own, which `Rows` has noted.
        const SCALED = 1 << 1;
        /// It is in a ring: its entity's, or that of the timer that it watches.
        const LINKED = 1 << 7;

        /// Of a wait: a sequence keeps the row for its next one. Never with `LINKED`.
        const CACHED = 1 << 2;
        /// Of a frame wait: it is held whatever its clock does, since a group of conditions stands for it.
        const PARKED = 1 << 3;
        /// Of a wait: its ring is a timer's. Never without `LINKED`.
        const WATCHES_TIMER = 1 << 4;

        /// Of a timer: it repeats without end, unless it is `COUNTED`.
        const ENDLESS = 1 << 2;
        /// Of a timer: it has been given a number of repeats.
        const COUNTED = 1 << 3;
        /// Of a timer: a wait may be watching it.
        const WATCHED = 1 << 4;
        /// Of a timer: it has fallen due before, so a list of expired timers may still name it.
        const EXPIRED = 1 << 5;
        /// Of a timer: its next expiry has been moved further off than its span.
        const EXTENDED = 1 << 6;
    }
}

const LANE_BITS: u32 = 4;

/// The first 20 bytes of a row. Giving a row a deadline, or taking that away, goes through `Rows`.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct Head {
    /// By state: the deadline on its lane, what a held row has left, or the next free row.
    pub(super) deadline: u64,
    pub(super) stamp: Stamp,
    pub(super) site: SiteId,
    /// The state, above the lane. A timer that has ended keeps its lane for a restart.
    status: u8,
    pub(super) flags: Flags,
}

impl Default for Head {
    fn default() -> Self {
        let (status, site) = ((RowState::Free as u8) << LANE_BITS, SiteId::default());
        Self { deadline: 0, stamp: Stamp(0), site, status, flags: Flags::empty() }
    }
}

impl Head {
    pub(super) fn state(&self) -> RowState {
        use RowState::*;
        match self.status >> LANE_BITS {
            0 => Pending,
            1 => Held,
            2 => Watching,
            3 => Done,
            4 => Stopped,
            5 => Idle,
            _ => Free,
        }
    }

    pub(super) fn is(&self, state: RowState) -> bool {
        self.status >> LANE_BITS == state as u8
    }

    pub(super) fn is_in_use(&self) -> bool {
        !self.is(RowState::Free) & !self.is(RowState::Idle)
    }

    pub(super) fn lane(&self) -> Lane {
        Lane(self.status & ((1 << LANE_BITS) - 1))
    }

    pub(super) fn pending_lane(&self) -> Option<Lane> {
        self.is(RowState::Pending).then_some(Lane(self.status))
    }

    /// Whether it is pending on the game clock that all entities share, as most rows are.
    pub(super) fn is_pending_in_game_time(&self) -> bool {
        [self.status, (self.flags & Flags::SCALED).bits()] == [Base::Game.lane().0, 0]
    }

    pub(super) fn set_status(&mut self, state: RowState, lane: Lane) {
        self.status = (state as u8) << LANE_BITS | lane.0;
    }

    pub(super) fn set_state(&mut self, state: RowState) {
        self.set_status(state, self.lane());
    }

    pub(super) fn has(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    pub(super) fn is_on_own_clock(&self) -> bool {
        self.has(Flags::FOLLOWS.union(Flags::SCALED))
    }
}

/// A row that [`Rows`](super::rows::Rows) can keep. The default is a free one.
pub(crate) trait Row: list::Row + Default {
    fn head(&self) -> &Head;
    fn head_mut(&mut self) -> &mut Head;
}
