//! One thread's share of a sweep: it marks cells, gathers their rows and orders them.

use prefetch_index::prefetch_index;

use super::{
    Due, Lane, Row, Timing,
    column::{Chunk, EMPTY},
    mark::{Kernel, Marks},
    order::Sorter,
};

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
        match timing.plain_start(lane) {
            Some(start) => gather(self, part, hits, |at| at.saturating_sub(start), due),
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
    for &index in hits {
        prefetch_index(rows, index as usize);
        chunk.disarm(index);
    }
    let mut least = EMPTY;
    for &index in hits {
        let row = &rows[index as usize];
        if row.deadline() > horizon {
            least = least.min(chunk.rearm(index, row.deadline()));
        } else {
            due.push(row.due(index, offset_of(row.deadline())));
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

    /// Appends all that it has found to `due`, in order.
    pub fn finish(&mut self, due: &mut Vec<Due>) {
        #[cfg(feature = "profiling")]
        profiling::scope!("hecs_wait::order");
        self.sorter.sort(&mut self.found, due);
        self.found.clear();
    }
}
