//! The columns in a checkpoint, without the cells of the rows in their table's gaps.

use std::ops::Range;

use super::{BLOCK, Block, Column, Columns, EMPTY, LANES};
use crate::base::gaps::{self, Packed};

const _: () = assert!(gaps::BLOCK == BLOCK, "a gap is a whole number of blocks");

pub(crate) struct ColumnsCopy([ColumnCopy; LANES]);

struct ColumnCopy {
    cells: Packed<Block>,
    minimums: Vec<Block>,
    minimum: u32,
    epoch: u64,
}

fn blocks_of(rows: Range<usize>, blocks: usize) -> Range<usize> {
    (rows.start / BLOCK).min(blocks)..rows.end.div_ceil(BLOCK).min(blocks)
}

impl Columns {
    /// Only rows in `spans` may be armed.
    pub fn copy(&self, spans: impl Iterator<Item = Range<usize>> + Clone) -> ColumnsCopy {
        ColumnsCopy(self.0.each_ref().map(|Column { cells, minimums, minimum, epoch }| {
            ColumnCopy {
                cells: Packed::of(cells, spans.clone().map(|rows| blocks_of(rows, cells.len()))),
                minimums: minimums.clone(),
                minimum: *minimum,
                epoch: *epoch,
            }
        }))
    }

    /// Only rows in `spans` may be armed until now.
    pub fn restore(
        &mut self,
        copy: &ColumnsCopy,
        spans: impl Iterator<Item = Range<usize>> + Clone,
    ) {
        for (Column { cells, minimums, minimum, epoch }, copy) in self.0.iter_mut().zip(&copy.0) {
            let (empty, blocks) = (Block([EMPTY; BLOCK]), cells.len());
            spans.clone().for_each(|rows| cells[blocks_of(rows, blocks)].fill(empty));
            copy.cells.restore(cells, empty);
            minimums.clone_from(&copy.minimums);
            (*minimum, *epoch) = (copy.minimum, copy.epoch);
        }
    }
}
