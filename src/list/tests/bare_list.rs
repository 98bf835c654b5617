//! Columns and rows with no scheduler round them.

use std::cell::Cell;

use fearless_simd::Level;

use crate::list::{Columns, Due, Lane, List, Row, Sweeper, Timing, mark::Kernel};

/// The scalar kernel, then every SIMD level that this CPU has, best last.
pub(super) fn kernels() -> Vec<(&'static str, Kernel)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("SSE2", best.as_sse2().map(Level::Sse2)),
        ("SSE4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("AVX2", best.as_avx2().map(Level::Avx2)),
        ("AVX-512", best.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [("SIMD", Some(best))];
    let simd = levels.into_iter().filter_map(|(name, level)| Some((name, Kernel::Simd(level?))));
    [("scalar", Kernel::Scalar)].into_iter().chain(simd).collect()
}

thread_local! {
    /// How many rows this thread has read. One that is read again at once counts once.
    pub(super) static READS: Cell<usize> = const { Cell::new(0) };
    static LAST_READ: Cell<u64> = const { Cell::new(u64::MAX) };
}

#[derive(Clone, Copy, Default)]
struct BareRow {
    lane: Option<Lane>,
    deadline: u64,
    stamp: u64,
}

impl Row for BareRow {
    fn deadline(&self) -> u64 {
        READS.set(READS.get() + usize::from(LAST_READ.replace(self.stamp) != self.stamp));
        self.deadline
    }

    fn due(&self, row: u32, offset: u64) -> Due {
        Due { offset, stamp: self.stamp, row, hint: row }
    }
}

struct Frame<F> {
    /// The reading of every lane.
    start: u64,
    on_due: F,
}

impl<F: Fn() + Sync> Timing for Frame<F> {
    fn offset(&self, _: Lane, deadline: u64) -> u64 {
        (self.on_due)();
        deadline.saturating_sub(self.start)
    }

    fn real_time_start(&self, lane: Lane) -> Option<u64> {
        // Odd lanes take the general path.
        lane.0.is_multiple_of(2).then_some(self.start)
    }
}

#[derive(Default)]
pub(super) struct BareList {
    columns: Columns,
    rows: Vec<BareRow>,
    pub sweeper: Sweeper,
    pub now: u64,
    pub due: Vec<Due>,
}

impl BareList {
    pub fn add_row(&mut self) -> u32 {
        self.rows.push(BareRow::default());
        self.rows.len() as u32 - 1
    }

    pub fn arm(&mut self, lane: Lane, row: u32, deadline: u64, stamp: u64) {
        self.disarm(row);
        self.rows[row as usize] = BareRow { lane: Some(lane), deadline, stamp };
        self.columns.arm(lane, row, deadline);
    }

    pub fn disarm(&mut self, row: u32) {
        if let Some(lane) = self.rows[row as usize].lane.take() {
            self.columns.disarm(lane, row);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.columns.shrink_to_fit();
    }

    /// Moves time on, and leaves what falls due on the first `lanes` lanes in `due`.
    pub fn sweep(&mut self, step: u64, lanes: u8) {
        self.sweep_watched(step, lanes, || {});
    }

    /// A sweep that calls `on_due` for each due row of an odd lane, on the thread that finds it.
    pub fn sweep_watched(&mut self, step: u64, lanes: u8, on_due: impl Fn() + Sync) {
        let frame = Frame { start: self.now, on_due };
        self.now += step;
        self.due.clear();
        let horizons = [0, 1].map(|lane| (lane < lanes).then_some(self.now));
        self.sweeper.sweep(
            [List::new(&mut self.columns, &self.rows)],
            Lane(0),
            horizons,
            &frame,
            &mut self.due,
        );
        if self.due.pop_if(|due| due.row == Due::PLACEHOLDER).is_some() {
            self.sweeper.take_later(&mut self.due);
        }
    }
}
