//! Chooses the columns to sweep, and the threads to sweep them on.

use fearless_simd::Level;
use smallvec::SmallVec;

use super::{
    Columns, Due, LANES, Lane, Row, Sweep, Timing,
    column::EMPTY,
    mark::Kernel,
    worker::{Gather, HotColumn, Worker},
};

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
        first: Lane,
        horizons: [Option<u64>; N],
        timing: &dyn Timing,
        due: &mut Vec<Due>,
    ) {
        let mut hot = SmallVec::<[_; LANES]>::new();
        for List { columns, rows } in lists {
            let columns = &mut columns.0[first.index()..][..N];
            for (index, column) in columns.iter_mut().enumerate() {
                if let Some(horizon) = horizons[index]
                    && column.follow(horizon)
                {
                    hot.push(HotColumn {
                        column,
                        horizon,
                        lane: Lane(first.0 + index as u8),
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
