//! One thread's share of a sweep: it marks cells, gathers their rows and orders them.

use prefetch_index::prefetch_index;

use super::{
    Due, Lane, Row, Timing,
    column::{Chunk, Column, EMPTY},
    mark::{Kernel, Marks},
    order::Sorter,
};

/// How many hits ahead their rows are fetched.
const LOOKAHEAD: usize = 16;

/// With no more hits than this, the list is short and its rows are near at hand.
const FEW_HITS: usize = 200;

/// Stands for a row whose cell was earlier than its deadline. No row has this stamp.
const NOT_DUE: Due = Due { offset: 0, stamp: u64::MAX, row: 0, hint: 0 };

/// A run of one column, to be swept by one thread.
pub(super) struct Part<'a> {
    pub chunk: Chunk<'a>,
    pub lane: Lane,
    pub horizon: u64,
    pub rows: &'a dyn Gather,
}

/// Rows of any one type.
pub(super) trait Gather: Sync {
    /// Checks the exact deadlines of the hits. Returns the least cell of those that it puts back.
    fn gather(&self, part: Part<'_>, hits: &[u32], timing: &dyn Timing, due: &mut Vec<Due>) -> u32;
}

impl<R: Row> Gather for Vec<R> {
    fn gather(&self, part: Part<'_>, hits: &[u32], timing: &dyn Timing, due: &mut Vec<Due>) -> u32 {
        let lane = part.lane;
        match timing.real_time_start(lane) {
            Some(start) => gather(self, part, hits, move |at| at.saturating_sub(start), due),
            None => gather(self, part, hits, |at| timing.offset(lane, at), due),
        }
    }
}

fn gather<R: Row>(
    rows: &[R],
    Part { mut chunk, horizon, .. }: Part<'_>,
    hits: &[u32],
    offset_of: impl Fn(u64) -> u64,
    due: &mut Vec<Due>,
) -> u32 {
    let mut ahead = if hits.len() > FEW_HITS { hits.iter() } else { [].iter() };
    let fetch = |&index: &u32| prefetch_index(rows, index as usize);
    ahead.by_ref().take(LOOKAHEAD).for_each(fetch);
    // The loop writes one entry for every hit, so nothing holds up the reads of the rows.
    let (start, mut has_early_hit) = (due.len(), false);
    let (mut disarm, early) = (chunk.disarmer(), &mut has_early_hit);
    due.extend(hits.iter().map(move |&index| {
        ahead.next().into_iter().for_each(fetch);
        let row = &rows[index as usize];
        if !size_of::<R>().is_power_of_two() {
            // The row may run into the next cache line, which its turn will read.
            prefetch_index(rows, index as usize + 1);
        }
        disarm(index);
        if row.deadline() > horizon {
            *early = true;
            return Due { row: index, ..NOT_DUE };
        }
        row.due(index, offset_of(row.deadline()))
    }));
    let mut least = EMPTY;
    if has_early_hit {
        for Due { row, .. } in due.extract_if(start.., |due| due.stamp == NOT_DUE.stamp) {
            least = least.min(chunk.rearm(row, rows[row as usize].deadline()));
        }
    }
    least
}

/// The buffers of one thread.
#[derive(Default)]
pub(super) struct Worker {
    marks: Marks,
    found: Vec<Due>,
    sorter: Sorter,
}

impl Worker {
    /// Takes note of the part's due rows, and returns the least cell that is left in it.
    pub fn sweep(&mut self, kernel: Kernel, mut part: Part<'_>, timing: &dyn Timing) -> u32 {
        let (rows, least) = (part.rows, kernel.mark(&mut part.chunk, &mut self.marks));
        rows.gather(part, self.marks.rows.as_slice(), timing, &mut self.found).min(least)
    }

    /// Appends what it has found up to this offset to `due`, in order, and keeps the rest.
    #[cfg(feature = "rayon")]
    pub fn finish_until(&mut self, kernel: Kernel, offset: u64, due: &mut Vec<Due>) {
        #[cfg(feature = "profiling")]
        profiling::scope!("hecs_wait::order");
        let start = due.len();
        due.extend(self.found.extract_if(.., |due| due.offset <= offset));
        // The room that those rows have left is the sort's scratch space.
        let kept = self.found.len();
        self.found.extend_from_slice(&due[start..]);
        self.sorter.sort_in_place(kernel, &mut due[start..], &mut self.found[kept..]);
        self.found.truncate(kept);
    }

    /// What `finish_until` has kept. It must be emptied before the next sweep.
    #[cfg(feature = "rayon")]
    pub fn rest(&mut self) -> &mut Vec<Due> {
        &mut self.found
    }

    /// Appends all that it has found to `due`, in order.
    pub fn finish(&mut self, kernel: Kernel, due: &mut Vec<Due>) {
        #[cfg(feature = "profiling")]
        profiling::scope!("hecs_wait::order");
        self.sorter.sort(kernel, &mut self.found, due);
        self.found.clear();
    }
}

/// The pages swept in one go: their hits and rows still fit the cache when they are gathered.
const CHUNK_PAGES: usize = 8;

/// A column that may have something due.
pub(super) struct HotColumn<'a> {
    pub column: &'a mut Column,
    pub horizon: u64,
    pub lane: Lane,
    pub rows: &'a dyn Gather,
}

impl HotColumn<'_> {
    pub fn parts(&mut self) -> impl Iterator<Item = Part<'_>> {
        let Self { lane, horizon, rows, .. } = *self;
        let chunks = self.column.chunks(CHUNK_PAGES, horizon);
        chunks.map(move |chunk| Part { chunk, lane, horizon, rows })
    }
}
