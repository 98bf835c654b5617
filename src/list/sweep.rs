//! Chooses the columns to sweep, and the threads to sweep them on.

use fearless_simd::Level;
use smallvec::SmallVec;

use super::{
    Columns, Due, LANES, Lane, Row, Timing,
    column::{Column, EMPTY},
    mark::Kernel,
    worker::{Gather, Part, Worker},
};

/// The pages swept in one go: their hits and rows still fit the cache when they are gathered.
const CHUNK_PAGES: usize = 8;

/// Which threads do the *sweep*: the search, in each tick, for the waits and timers that are due.
/// Choose with [`set_sweep`](crate::Commands::set_sweep).
///
/// Every mode gives the same events in the same order, and sequences always resume on the thread
/// that calls `tick`.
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

/// Rows with their columns, lent for one sweep.
pub(crate) struct List<'a> {
    columns: &'a mut Columns,
    rows: &'a dyn Gather,
}

impl<'a> List<'a> {
    pub fn new<R: Row>(columns: &'a mut Columns, rows: &'a Vec<R>) -> Self {
        Self { columns, rows }
    }
}

/// A column that may have something due.
pub(super) struct HotColumn<'a> {
    pub column: &'a mut Column,
    pub horizon: u64,
    pub lane: Lane,
    rows: &'a dyn Gather,
}

impl HotColumn<'_> {
    pub fn parts(&mut self) -> impl Iterator<Item = Part<'_>> {
        let Self { lane, horizon, rows, .. } = *self;
        let chunks = self.column.chunks(CHUNK_PAGES, horizon);
        chunks.map(move |chunk| Part { chunk, lane, horizon, rows })
    }
}

pub(crate) struct Sweeper {
    pub mode: Sweep,
    pub(super) kernel: Kernel,
    worker: Worker,
    #[cfg(feature = "rayon")]
    pub(super) parallel: super::parallel::ParallelSweeper,
}

impl Default for Sweeper {
    fn default() -> Self {
        Self {
            mode: Sweep::Auto,
            kernel: Kernel::Simd(Level::new()),
            worker: Worker::default(),
            #[cfg(feature = "rayon")]
            parallel: Default::default(),
        }
    }
}

impl Sweeper {
    /// Disarms the rows that are due, and appends them to `due`, in order. `horizons` has, for the
    /// lanes from `first` on, the latest deadline that is due, or `None` to pass a lane over.
    ///
    /// The last entry may be a [`Due::PLACEHOLDER`], for which `take_later` must be called.
    #[inline(always)]
    pub fn sweep<const LISTS: usize, const N: usize>(
        &mut self,
        lists: [List<'_>; LISTS],
        (first, horizons): (Lane, [Option<u64>; N]),
        timing: &dyn Timing,
        due: &mut Vec<Due>,
    ) {
        let mut hot = SmallVec::<[_; LANES]>::new();
        for List { columns, rows } in lists {
            let columns = &mut columns.0[first.index()..][..N];
            for (place, column) in columns.iter_mut().enumerate() {
                if let Some(horizon) = horizons[place]
                    && column.follow(horizon)
                {
                    hot.push(HotColumn {
                        column,
                        horizon,
                        lane: Lane(first.0 + place as u8),
                        rows,
                    });
                }
            }
        }
        if !hot.is_empty() {
            self.sweep_hot(&mut hot, timing, due);
        }
    }

    fn sweep_hot(&mut self, hot: &mut [HotColumn<'_>], timing: &dyn Timing, due: &mut Vec<Due>) {
        #[cfg(feature = "profiling")]
        profiling::scope!("hecs_wait::sweep");

        #[cfg(feature = "rayon")]
        if let Some(pool) = self.parallel.pool_for(self.mode, hot) {
            return self.parallel.sweep(pool, self.kernel, hot, timing, due);
        }
        for hot in hot {
            let sweep = |part| self.worker.sweep(self.kernel, part, timing);
            let least = hot.parts().map(sweep).fold(EMPTY, u32::min);
            hot.column.lower_minimum(least);
        }
        self.worker.finish(self.kernel, due);
    }

    /// Appends the rows that the last sweep left a placeholder for, in order.
    pub fn take_later(&mut self, _due: &mut Vec<Due>) {
        #[cfg(feature = "rayon")]
        self.parallel.take_later(self.kernel, _due);
    }

    pub fn shrink_to_fit(&mut self) {
        *self = Self { mode: self.mode, ..Self::default() };
    }
}
