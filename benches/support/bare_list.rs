//! The list of waits without a scheduler round it, for measuring and testing the sweep alone.

#![allow(dead_code, unused_imports, reason = "the scheduler uses the rest of the list")]

#[path = "../../src/list/mod.rs"]
mod list;

use fearless_simd::Level;
pub use list::Sweep;
pub(crate) use list::{Due, GRAIN_BITS, LATE, Lane, RowId, Sweeper, mark::Kernel};
use list::{Flags, List, Row, Status, Timing};

/// The scalar kernel, then every SIMD level that this CPU has, best last.
pub(crate) fn kernels() -> Vec<(&'static str, Kernel)> {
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

struct Frame<F> {
    /// The reading of every lane.
    start: u64,
    on_read: F,
}

impl<F: Fn() + Sync> Timing for Frame<F> {
    fn deadline(&self, _: Lane, _: RowId, row: &Row) -> u64 {
        (self.on_read)();
        row.deadline
    }

    fn offset(&self, _: Lane, deadline: u64) -> u64 {
        deadline.saturating_sub(self.start)
    }

    fn plain_start(&self, lane: Lane) -> Option<u64> {
        // Odd lanes take the general path.
        lane.0.is_multiple_of(2).then_some(self.start)
    }
}

#[derive(Default)]
pub(crate) struct BareList {
    list: List,
    pub sweeper: Sweeper,
    pub now: u64,
    pub due: Vec<Due>,
}

impl BareList {
    pub fn add_row(&mut self) -> RowId {
        self.list.allocate(Flags::empty())
    }

    pub fn arm(&mut self, lane: Lane, id: RowId, deadline: u64, stamp: u64) {
        self.disarm(id);
        let row = &mut self.list[id];
        (row.status, row.deadline, row.stamp, row.target) =
            (Status::pending(lane), deadline, stamp, id);
        self.list.arm(lane, id, deadline);
    }

    pub fn disarm(&mut self, id: RowId) {
        if let Some(lane) = self.list[id].status.lane() {
            self.list.disarm(lane, id);
        }
        self.list[id].status = Status::IDLE;
    }

    pub fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
    }

    /// Moves time on, and leaves what falls due on the first `lanes` lanes in `due`.
    pub fn sweep(&mut self, step: u64, lanes: u8) {
        self.sweep_watched(step, lanes, || {});
    }

    /// A sweep that calls `on_read` for each row of an odd lane that it reads.
    pub fn sweep_watched(&mut self, step: u64, lanes: u8, on_read: impl Fn() + Sync) {
        let frame = Frame { start: self.now, on_read };
        self.now += step;
        self.due.clear();
        let horizons = (0..lanes).map(|lane| (Lane(lane), self.now));
        self.sweeper.sweep(&mut self.list, horizons, &frame, &mut self.due);
    }
}
