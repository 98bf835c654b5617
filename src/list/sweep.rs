//! Marks, gathers and orders the rows that are due.

use fearless_simd::Level;
use prefetch_index::prefetch_index;

use super::{
    List,
    column::{Chunk, Column, EMPTY},
    mark::{Kernel, Marks},
    order::Sorter,
    row::{Due, LANES, Lane, Row, RowId, Status},
};

/// The pages swept in one go: their hits and rows still fit the cache when they are gathered.
const CHUNK_PAGES: usize = 8;

/// How the list of waits is swept. Every mode gives the same events in the same order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sweep {
    /// Parallel in the frames that have enough due to pay for waking threads, else serial.
    #[default]
    Auto,
    /// On the calling thread only. Allocates nothing once warm.
    Serial,
    /// On rayon at any size. Without the `rayon` feature, or without threads, it is serial.
    Parallel,
}

/// For each lane that is to be swept, the latest deadline that is due.
pub(crate) type Horizons = [Option<u64>; LANES];

/// What the list must be told about time.
pub(crate) trait Timing: Sync {
    /// The row's deadline on its lane.
    fn deadline(&self, lane: Lane, id: RowId, row: &Row) -> u64;
    /// How far into the frame a due deadline falls.
    fn offset(&self, lane: Lane, deadline: u64) -> u64;
    /// The lane's reading at offset zero, if its offsets are mere differences from that and all
    /// its rows hold their deadlines as they are.
    fn plain_start(&self, lane: Lane) -> Option<u64>;
}

/// A part of one lane, to be swept by one thread.
pub(super) struct Part<'a> {
    lane: Lane,
    horizon: u64,
    chunk: Chunk<'a>,
}

impl Part<'_> {
    /// Checks the exact deadlines of the hits. Returns the least cell of those that it puts back.
    fn gather(
        &mut self,
        hits: &[RowId],
        rows: &[Row],
        timing: &impl Timing,
        due: &mut Vec<Due>,
    ) -> u32 {
        let lane = self.lane;
        match timing.plain_start(lane) {
            Some(start) => self.gather_by(
                hits,
                rows,
                |_, row| row.deadline,
                |at| at.saturating_sub(start),
                due,
            ),
            None => {
                let deadline_of = |id, row: &Row| timing.deadline(lane, id, row);
                self.gather_by(hits, rows, deadline_of, |at| timing.offset(lane, at), due)
            }
        }
    }

    #[inline(never)]
    fn gather_by(
        &mut self,
        hits: &[RowId],
        rows: &[Row],
        deadline_of: impl Fn(RowId, &Row) -> u64,
        offset_of: impl Fn(u64) -> u64,
        due: &mut Vec<Due>,
    ) -> u32 {
        let (pending, horizon, mut least) = (Status::pending(self.lane), self.horizon, EMPTY);
        for &id in hits {
            prefetch_index(rows, id as usize);
            self.chunk.disarm(id);
        }
        due.reserve(hits.len());
        for &id in hits {
            let row = &rows[id as usize];
            if row.status != pending {
                continue;
            }
            let deadline = deadline_of(id, row);
            if deadline > horizon {
                least = least.min(self.chunk.rearm(id, deadline));
            } else {
                let (stamp, target) = (row.stamp, row.target);
                due.push(Due { offset: offset_of(deadline), stamp, row: id, target });
            }
        }
        least
    }
}

/// The buffers of one thread.
#[derive(Default)]
pub(super) struct Worker {
    marks: Marks,
    sorter: Sorter,
    /// For each lane, the least cell left in the parts that this worker swept.
    least: [u32; LANES],
}

impl Worker {
    pub fn sweep<'a>(
        &mut self,
        kernel: Kernel,
        rows: &[Row],
        parts: impl Iterator<Item = Part<'a>>,
        timing: &impl Timing,
        due: &mut Vec<Due>,
    ) {
        let start = due.len();
        self.least = [EMPTY; LANES];
        for mut part in parts {
            let cold = kernel.mark(&mut part.chunk, &mut self.marks);
            let least = &mut self.least[part.lane.index()];
            *least =
                part.gather(self.marks.rows.as_slice(), rows, timing, due).min(cold).min(*least);
        }
        #[cfg(feature = "profiling")]
        profiling::scope!("hecs_wait::order");
        self.sorter.sort(&mut due[start..]);
    }

    pub fn lower_minimums(&self, columns: &mut [Column; LANES]) {
        for (column, least) in columns.iter_mut().zip(self.least) {
            column.minimum = column.minimum.min(least);
        }
    }
}

/// Cuts the lanes that have a horizon into parts. Their minimums are the workers' to restore.
pub(super) fn parts<'a>(
    columns: &'a mut [Column; LANES],
    horizons: &'a Horizons,
) -> impl Iterator<Item = Part<'a>> {
    let lanes = (0..).map(Lane).zip(columns).zip(horizons);
    let swept = lanes.filter_map(|((lane, column), horizon)| Some((lane, column, (*horizon)?)));
    swept.flat_map(|(lane, column, horizon)| {
        column.minimum = EMPTY;
        column.chunks(CHUNK_PAGES, horizon).map(move |chunk| Part { lane, horizon, chunk })
    })
}

pub(crate) struct Sweeper {
    pub mode: Sweep,
    pub kernel: Kernel,
    worker: Worker,
    #[cfg(feature = "rayon")]
    pub crew: super::parallel::Crew,
}

impl Default for Sweeper {
    fn default() -> Self {
        Self {
            mode: Sweep::Auto,
            kernel: Kernel::Simd(Level::new()),
            worker: Worker::default(),
            #[cfg(feature = "rayon")]
            crew: Default::default(),
        }
    }
}

impl Sweeper {
    /// Disarms the rows that are due in the given lanes, and appends them to `due`, in order.
    pub fn sweep(
        &mut self,
        list: &mut List,
        lanes: impl IntoIterator<Item = (Lane, u64)>,
        timing: &impl Timing,
        due: &mut Vec<Due>,
    ) {
        let mut horizons: Option<Horizons> = None;
        for (lane, horizon) in lanes {
            let column = &mut list.columns[lane.index()];
            column.follow(horizon);
            if column.may_have_due(horizon) {
                horizons.get_or_insert_default()[lane.index()] = Some(horizon);
            }
        }
        let Some(horizons) = horizons else { return };
        #[cfg(feature = "profiling")]
        profiling::scope!("hecs_wait::sweep");

        #[cfg(feature = "rayon")]
        if let Some(pool) = self.crew.pool_for(self.mode, list, &horizons) {
            return self.crew.sweep(pool, self.kernel, list, &horizons, timing, due);
        }
        let parts = parts(&mut list.columns, &horizons);
        self.worker.sweep(self.kernel, &list.rows, parts, timing, due);
        self.worker.lower_minimums(&mut list.columns);
    }

    pub fn shrink_to_fit(&mut self) {
        *self = Self { mode: self.mode, ..Self::default() };
    }
}
