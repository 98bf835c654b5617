//! The columns of deadlines, and the sweep that finds what is due in them.
//!
//! It knows nothing of futures, entities or clocks. The rows
//! themselves belong to the caller, and are read through [`Row`].

mod column;
#[cfg(feature = "rayon")]
mod handshake;
#[cfg(feature = "rayon")]
mod later;
mod mark;
mod mode;
mod order;
#[cfg(feature = "rayon")]
mod parallel;
mod rank;
mod sweep;
#[cfg(test)]
mod tests;
mod worker;

pub(crate) use column::{Columns, ColumnsCopy, GRAIN_BITS};
pub use mode::Sweep;
pub(crate) use order::merge;
pub(crate) use sweep::{List, Sweeper};

/// The number of clocks and counters that a row can wait on.
pub(crate) const LANES: usize = 11;

/// The clock or counter that a deadline is measured on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lane(pub u8);

impl Lane {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// What the sweep reads of a row whose cell it has hit.
pub(crate) trait Row: Sync {
    /// Its exact deadline, on the lane that it is armed in.
    fn deadline(&self) -> u64;

    /// Describes the row at `index`, which falls due at `offset`.
    fn due(&self, index: u32, offset: u64) -> Due;
}

/// How a lane's deadlines become offsets into the frame.
pub(crate) trait Timing: Sync {
    /// `u64::MAX` for every deadline, on a lane that does not measure time.
    fn offset(&self, lane: Lane, deadline: u64) -> u64;

    /// The lane's reading at offset zero, if its offsets are plain differences from that.
    fn real_time_start(&self, lane: Lane) -> Option<u64>;
}

/// A row that has fallen due. The list orders these by the first two fields, and [`Row::due`] fills in
/// all four.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Due {
    /// Real time into the frame.
    pub offset: u64,
    /// Breaks ties. No two rows share one.
    pub stamp: u64,
    pub row: u32,
    pub hint: u32,
}

/// The part of a [`Due`] that says when it comes.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub offset: u64,
    pub stamp: u64,
}

impl Due {
    /// The row of an entry that stands for rows yet to be sorted. No table has so many.
    pub const PLACEHOLDER: u32 = u32::MAX >> 1;

    pub fn order(&self) -> Order {
        Order { offset: self.offset, stamp: self.stamp }
    }

    fn key(&self) -> u128 {
        u128::from(self.offset) << 64 | u128::from(self.stamp)
    }
}
