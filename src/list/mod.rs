//! The list of waits: columns of plain data, and the sweep that finds what is due.
//!
//! It knows nothing of futures, entities or clocks, and uses nothing else in the crate.

mod column;
pub(crate) mod mark;
#[cfg(feature = "rayon")]
mod muster;
mod order;
#[cfg(feature = "rayon")]
mod parallel;
mod row;
mod sweep;

use std::ops::{Index, IndexMut};

use bytemuck::Zeroable;
use column::Column;
pub(crate) use column::GRAIN_BITS;
pub(crate) use order::merge;
use prefetch_index::prefetch_index;
pub(crate) use row::{Due, Flags, LANES, LATE, Lane, NONE, Row, RowId, Status};
pub use sweep::Sweep;
pub(crate) use sweep::{Sweeper, Timing};

/// The most rows, and the most sequences, that one scheduler holds.
pub(crate) const MAX_LIVE: usize = 1 << 30;

#[inline]
#[track_caller]
pub(crate) fn check_limit(count: usize) {
    assert!(
        count <= MAX_LIVE,
        "a scheduler holds at most {MAX_LIVE} waits and timers, and as many sequences"
    );
}

pub(crate) struct List {
    rows: Vec<Row>,
    columns: [Column; LANES],
    first_free: RowId,
}

impl Default for List {
    fn default() -> Self {
        Self { rows: Vec::new(), columns: Default::default(), first_free: NONE }
    }
}

impl List {
    /// Returns an idle row with the given flags.
    #[inline]
    pub fn allocate(&mut self, flags: Flags) -> RowId {
        if self.first_free == NONE {
            self.grow();
        }
        let id = self.first_free;
        let row = &mut self.rows[id as usize];
        self.first_free = row.target;
        (row.status, row.flags) = (Status::IDLE, flags);
        id
    }

    #[cold]
    fn grow(&mut self) {
        check_limit(self.rows.len() + 1);
        self.rows.push(Row::zeroed());
        self.free(self.rows.len() as RowId - 1);
    }

    /// The row must not be armed.
    #[inline]
    pub fn free(&mut self, id: RowId) {
        let row = &mut self.rows[id as usize];
        (row.status, row.flags, row.target) = (Status::FREE, Flags::empty(), self.first_free);
        self.first_free = id;
    }

    /// Has the sweep look at the row once its lane reaches `deadline`.
    #[inline(always)]
    pub fn arm(&mut self, lane: Lane, id: RowId, deadline: u64) {
        self.columns[lane.index()].arm(id, deadline);
    }

    #[inline]
    pub fn disarm(&mut self, lane: Lane, id: RowId) {
        self.columns[lane.index()].disarm(id);
    }

    /// Lets a lane's clock go back. No row may be armed in it.
    #[cfg(feature = "serde")]
    pub fn rewind(&mut self, lane: Lane) {
        self.columns[lane.index()].rewind();
    }

    /// Fetches a row, and the cell that arming it in `lane` would write.
    #[inline]
    pub fn prefetch(&self, id: RowId, lane: Lane) {
        prefetch_index(&self.rows, id as usize);
        self.columns[lane.index()].prefetch(id);
    }

    #[inline]
    pub fn get(&self, id: RowId) -> Option<&Row> {
        self.rows.get(id as usize)
    }

    #[inline]
    pub fn get_mut(&mut self, id: RowId) -> Option<&mut Row> {
        self.rows.get_mut(id as usize)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (RowId, &Row)> {
        (0..).zip(&self.rows)
    }

    /// Makes room for `additional` more rows in `lane`, and returns the rows there is room for.
    #[track_caller]
    pub fn reserve(&mut self, lane: Lane, additional: usize) -> usize {
        let used = self.rows.iter().filter(|row| row.status != Status::FREE).count();
        let total = used.saturating_add(additional);
        check_limit(total);
        self.rows.reserve_exact(total.saturating_sub(self.rows.len()));
        self.columns[lane.index()].reserve(total);
        total
    }

    /// Gives back the rows after the last one in use, and reuses the lowest free rows first.
    pub fn shrink_to_fit(&mut self) {
        while self.rows.pop_if(|row| row.status == Status::FREE).is_some() {}
        self.rows.shrink_to_fit();
        self.first_free = NONE;
        for id in (0..self.rows.len() as RowId).rev() {
            if self[id].status == Status::FREE {
                self.free(id);
            }
        }
        self.columns.iter_mut().for_each(Column::shrink_to_fit);
    }
}

impl Index<RowId> for List {
    type Output = Row;

    #[inline]
    fn index(&self, id: RowId) -> &Row {
        &self.rows[id as usize]
    }
}

impl IndexMut<RowId> for List {
    #[inline]
    fn index_mut(&mut self, id: RowId) -> &mut Row {
        &mut self.rows[id as usize]
    }
}
