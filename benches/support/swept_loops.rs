//! Rows that loop on random spans, with only the sweep between them and their next deadline.

use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::bare_list::{BareList, Lane, RowId};

const FRAME: u64 = 16_666_667;
const MILLISECOND: u64 = 1_000_000;

pub(crate) struct SweptLoops {
    pub list: BareList,
    millis: RangeInclusive<u64>,
    rng: Rng,
    last_stamp: u64,
}

impl SweptLoops {
    /// Each row begins part of the way through a span, so the rate of hits is steady at once.
    pub fn new(rows: usize, millis: RangeInclusive<u64>) -> Self {
        let mut loops =
            Self { list: BareList::default(), millis, rng: Rng::with_seed(0), last_stamp: 0 };
        for _ in 0..rows {
            let (row, span) = (loops.list.add_row(), loops.span().max(loops.span()));
            let left = loops.rng.u64(1..=span);
            loops.arm(row, left);
        }
        loops
    }

    fn span(&mut self) -> u64 {
        self.rng.u64(self.millis.clone()) * MILLISECOND
    }

    fn arm(&mut self, row: RowId, deadline: u64) {
        self.last_stamp += 1;
        self.list.arm(Lane(0), row, deadline, self.last_stamp);
    }

    /// Marks, gathers and orders one frame's rows.
    pub fn sweep(&mut self) {
        self.list.sweep(FRAME, 1);
    }

    /// Gives the rows of the last sweep their next deadlines.
    pub fn rearm(&mut self) {
        while let Some(due) = self.list.due.pop() {
            let deadline = self.list.now - FRAME + due.offset + self.span();
            self.arm(due.row, deadline);
        }
    }
}
