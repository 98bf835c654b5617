//! The records in the list's columns.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};

/// An index into the columns.
pub(crate) type RowId = u32;

/// Stands for no row, or for no target.
pub(crate) const NONE: u32 = u32::MAX;

/// A stamp with this bit comes after all that lack it.
pub(crate) const LATE: u64 = 1 << 63;

/// The number of clocks and counters that a row can wait on.
pub(crate) const LANES: usize = 11;

/// The clock or counter that a deadline is measured on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lane(pub u8);

impl Lane {
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Where a row is in its life: pending in a lane, or one of the constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Status(u8);

impl Status {
    /// Pending on an event, with no deadline.
    pub const WATCHING: Self = Self(LANES as u8);
    /// It fell due, or its event came.
    pub const DONE: Self = Self(Self::WATCHING.0 + 1);
    /// Its event can no longer come.
    pub const STOPPED: Self = Self(Self::WATCHING.0 + 2);
    /// Allocated, but not in use.
    pub const IDLE: Self = Self(Self::WATCHING.0 + 3);
    pub const FREE: Self = Self(Self::WATCHING.0 + 4);

    #[inline]
    pub fn pending(lane: Lane) -> Self {
        Self(lane.0)
    }

    #[inline]
    pub fn lane(self) -> Option<Lane> {
        (usize::from(self.0) < LANES).then_some(Lane(self.0))
    }

    #[inline]
    pub fn is_pending(self) -> bool {
        self.0 <= Self::WATCHING.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Flags(u8);

bitflags! {
    impl Flags: u8 {
        /// A sequence keeps this row between its waits, which spares the free list and relinking.
        const HOME = 1;
        /// It is in its entity's ring.
        const LINKED = 1 << 1;
        /// It waits on the owner's clock rather than a shared one.
        const FOLLOWS = 1 << 2;
        /// Its entity has a clock of its own. Never without `LINKED`.
        const SCALED = 1 << 3;
        /// It belongs to a `Timer`. The three flags below are never set without this one.
        const TIMER = 1 << 4;
        /// A sequence may be awaiting it.
        const WATCHED = 1 << 5;
        const REPEATING = 1 << 6;
        /// It has fallen due before, so a list of expired timers may still name it.
        const LISTED = 1 << 7;

        /// Its deadline is on its entity's own clock.
        const OWN_CLOCK = Self::FOLLOWS.bits() | Self::SCALED.bits();
    }
}

/// What is read once the sweep has hit a row. Two fill a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Row {
    pub deadline: u64,
    /// Its place in creation order. No two uses of a row share one, so it is the generation too.
    pub stamp: u64,
    /// A timer's span; for a wait, the real time at which it was made.
    pub detail: u64,
    /// Whom a wait wakes; a timer's entity generation; a free row's successor.
    pub target: u32,
    pub site: u16,
    pub status: Status,
    pub flags: Flags,
}

/// A row that has fallen due, with the key that orders it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Due {
    /// Real time into the frame.
    pub offset: u64,
    pub stamp: u64,
    pub row: RowId,
    /// The row's target as it was swept. Only a hint for prefetching.
    pub target: u32,
}

impl Due {
    #[inline]
    pub fn key(&self) -> u128 {
        u128::from(self.offset) << 64 | u128::from(self.stamp)
    }
}
