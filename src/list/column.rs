//! Each lane's coarse deadlines: 32 bits a row, with the minimum of every 64 rows beside them.
//!
//! A cell is never later than its row's deadline, and a minimum never later than its cells. Both
//! may be earlier, which costs a look and nothing else.

mod copy;

use std::mem;

use prefetch_index::prefetch_index;

pub(crate) use self::copy::ColumnsCopy;
use super::{LANES, Lane};
use crate::raw::block::{BLOCK, Block, flatten, flatten_mut};

/// A cell counts in units of 2^17, about 131 µs, so its 31 bits span 78 hours.
pub(crate) const GRAIN_BITS: u32 = 17;
/// The rows that one block of minimums covers.
pub(super) const PAGE: usize = BLOCK * BLOCK;
/// The top bit of a cell stays clear, so that the sign of a difference compares two.
pub(super) const EMPTY: u32 = u32::MAX >> 1;
const FARTHEST: u32 = EMPTY - 1;
const REBASE_AT: u32 = 1 << 30;

/// A column for each lane.
#[derive(Clone, Default)]
pub(crate) struct Columns(pub(super) [Column; LANES]);

impl Columns {
    /// Has the sweep look at the row once its lane reaches `deadline`.
    #[inline(always)]
    pub fn arm(&mut self, lane: Lane, row: u32, deadline: u64) {
        self.0[lane.index()].arm(row, deadline);
    }

    /// Returns whether the row was armed. A sweep disarms the rows that it finds due.
    pub fn disarm(&mut self, lane: Lane, row: u32) -> bool {
        let cell = flatten_mut(&mut self.0[lane.index()].cells).get_mut(row as usize);
        cell.is_some_and(|cell| mem::replace(cell, EMPTY) != EMPTY)
    }

    pub fn is_armed(&self, lane: Lane, row: u32) -> bool {
        self.0[lane.index()].cells().get(row as usize).is_some_and(|&cell| cell != EMPTY)
    }

    /// Whether the sweep that reaches `deadline` is sure to hit the row.
    pub fn will_hit(&self, lane: Lane, row: u32, deadline: u64) -> bool {
        let (column, row) = (&self.0[lane.index()], row as usize);
        let block_minimum = column.minimums[row / PAGE].0[row / BLOCK % BLOCK];
        [column.minimum, block_minimum, column.cells()[row], cell(column.epoch, deadline)]
            .is_sorted()
    }

    pub fn prefetch(&self, lane: Lane, row: u32) {
        let column = &self.0[lane.index()];
        prefetch_index(column.cells(), row as usize);
    }

    pub fn reserve(&mut self, lane: Lane, rows: usize) {
        self.0[lane.index()].reserve(rows);
    }

    pub fn shrink_to_fit(&mut self) {
        self.0.iter_mut().for_each(Column::shrink_to_fit);
    }
}

#[derive(Clone)]
pub(super) struct Column {
    cells: Vec<Block>,
    minimums: Vec<Block>,
    minimum: u32,
    /// The deadline that a cell of zero stands for.
    epoch: u64,
}

impl Default for Column {
    fn default() -> Self {
        Self { cells: Vec::new(), minimums: Vec::new(), minimum: EMPTY, epoch: 0 }
    }
}

fn cell(epoch: u64, deadline: u64) -> u32 {
    (deadline.saturating_sub(epoch) >> GRAIN_BITS).min(FARTHEST.into()) as u32
}

/// `None` if the row lies past the end.
#[inline(always)]
fn write(cells: &mut [Block], minimums: &mut [Block], row: usize, cell: u32) -> Option<()> {
    let minimum = flatten_mut(minimums).get_mut(row / BLOCK)?;
    *flatten_mut(cells).get_mut(row)? = cell;
    *minimum = cell.min(*minimum);
    Some(())
}

impl Column {
    #[inline(always)]
    fn arm(&mut self, row: u32, deadline: u64) {
        // A deadline before the epoch wraps round, and so takes the same branch as a far one.
        let cell = deadline.wrapping_sub(self.epoch) >> GRAIN_BITS;
        let is_usual = (u64::from(self.minimum)..FARTHEST.into()).contains(&cell);
        if !is_usual
            || write(&mut self.cells, &mut self.minimums, row as usize, cell as u32).is_none()
        {
            self.arm_anywhere(row as usize, deadline);
        }
    }

    #[cold]
    fn arm_anywhere(&mut self, row: usize, deadline: u64) {
        let cell = cell(self.epoch, deadline);
        self.minimum = cell.min(self.minimum);
        if row >= self.cells().len() {
            self.resize(row + 1);
        }
        write(&mut self.cells, &mut self.minimums, row, cell);
    }

    fn cells(&self) -> &[u32] {
        flatten(&self.cells)
    }

    fn resize(&mut self, rows: usize) {
        let pages = rows.div_ceil(PAGE);
        self.cells.resize(pages * BLOCK, Block([EMPTY; BLOCK]));
        self.minimums.resize(pages, Block([EMPTY; BLOCK]));
    }

    fn reserve(&mut self, rows: usize) {
        let pages = rows.div_ceil(PAGE).saturating_sub(self.minimums.len());
        self.cells.reserve_exact(pages * BLOCK);
        self.minimums.reserve_exact(pages);
    }

    /// Gives back the pages after the last armed row.
    fn shrink_to_fit(&mut self) {
        let last = self.cells.iter().rposition(|block| block.0 != [EMPTY; BLOCK]);
        self.resize(last.map_or(0, |block| (block + 1) * BLOCK));
        self.cells.shrink_to_fit();
        self.minimums.shrink_to_fit();
    }

    /// Keeps `horizon` within the cells' range, which rewrites the column once in 39 hours. Returns
    /// whether anything may be due.
    pub fn follow(&mut self, horizon: u64) -> bool {
        // A load, or a frame that was cut short, leaves the clock behind the epoch. Moving the epoch back
        // makes the cells too early, which is allowed.
        self.epoch = self.epoch.min(horizon >> GRAIN_BITS << GRAIN_BITS);
        let limit = (horizon - self.epoch) >> GRAIN_BITS;
        if limit >= REBASE_AT.into() {
            self.rebase(horizon);
            return self.minimum == 0;
        }
        u64::from(self.minimum) <= limit
    }

    #[cold]
    fn rebase(&mut self, horizon: u64) {
        let grains = (horizon - self.epoch) >> GRAIN_BITS;
        self.epoch += grains << GRAIN_BITS;
        // A clamped cell becomes too early. The sweep will hit it and write its true value.
        let shift = u32::try_from(grains).unwrap_or(u32::MAX);
        let cells = self.cells.iter_mut().chain(&mut self.minimums).flat_map(|block| &mut block.0);
        for cell in cells.chain([&mut self.minimum]).filter(|cell| **cell != EMPTY) {
            *cell = cell.saturating_sub(shift);
        }
    }

    #[cfg(feature = "rayon")]
    pub fn blocks(&self) -> usize {
        self.cells.len()
    }

    /// For each page, how many blocks a sweep up to `horizon` would have to read.
    #[cfg(feature = "rayon")]
    pub fn hot_blocks(&self, horizon: u64) -> impl Iterator<Item = usize> {
        let limit = cell(self.epoch, horizon);
        let count =
            move |page: &Block| page.0.iter().map(|&min| u32::from(min <= limit)).sum::<u32>();
        self.minimums.iter().map(move |page| count(page) as usize)
    }

    /// Takes note of the least cell that a sweep left in some of the chunks.
    pub fn lower_minimum(&mut self, least: u32) {
        self.minimum = self.minimum.min(least);
    }

    /// Splits the column into runs of `pages` pages that can be swept apart. The caller must give
    /// the least cell of each to `lower_minimum`.
    pub fn chunks(&mut self, pages: usize, horizon: u64) -> impl Iterator<Item = Chunk<'_>> {
        self.minimum = EMPTY;
        let (epoch, limit) = (self.epoch, cell(self.epoch, horizon));
        let pairs = self.cells.chunks_mut(pages * BLOCK).zip(self.minimums.chunks_mut(pages));
        pairs.enumerate().map(move |(index, (cells, minimums))| Chunk {
            cells,
            minimums,
            first_row: (index * pages * PAGE) as u32,
            epoch,
            limit,
        })
    }
}

pub(super) struct Chunk<'a> {
    pub cells: &'a mut [Block],
    pub minimums: &'a mut [Block],
    pub first_row: u32,
    /// Cells up to this one may be due.
    pub limit: u32,
    epoch: u64,
}

impl Chunk<'_> {
    pub fn disarmer(&mut self) -> impl FnMut(u32) {
        let (cells, first_row) = (flatten_mut(self.cells), self.first_row);
        move |row| cells[(row - first_row) as usize] = EMPTY
    }

    /// Puts back a row that was hit but is not due, and returns its cell.
    pub fn rearm(&mut self, row: u32, deadline: u64) -> u32 {
        let cell = cell(self.epoch, deadline);
        write(self.cells, self.minimums, (row - self.first_row) as usize, cell);
        cell
    }
}
