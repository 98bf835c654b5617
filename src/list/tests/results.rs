//! Every kernel, on any number of threads, finds what a plain filter and sort does.

use fastrand::Rng;

use super::{
    FRAME, GRAIN, LANES, RANGE,
    bare_list::{BareList, kernels},
};
use crate::list::{Due, Lane, Sweep};

/// Some stamps are far above the rest.
const LATE: u64 = 1 << 63;

/// Lists that get the same rows, and the plain answer.
struct Rivals {
    lists: Vec<(String, BareList)>,
    /// Each armed row's deadline and stamp.
    rows: Vec<Option<(u64, u64)>>,
    now: u64,
    last_stamp: u64,
    found: usize,
}

#[cfg(feature = "rayon")]
fn on_threads(kernel: impl Fn() -> BareList) -> impl Iterator<Item = (usize, BareList)> {
    use std::sync::LazyLock;

    // The caller sweeps too, so these make 2, 3 and 8 threads.
    static POOLS: LazyLock<[rayon::ThreadPool; 3]> = LazyLock::new(|| {
        [1, 2, 7]
            .map(|helpers| rayon::ThreadPoolBuilder::new().num_threads(helpers).build().unwrap())
    });
    POOLS.iter().map(move |pool| {
        let mut list = kernel();
        (list.sweeper.mode, list.sweeper.parallel.pool) = (Sweep::Parallel, Some(pool));
        (pool.current_num_threads() + 1, list)
    })
}

#[cfg(not(feature = "rayon"))]
fn on_threads(_: impl Fn() -> BareList) -> impl Iterator<Item = (usize, BareList)> {
    std::iter::empty()
}

impl Rivals {
    fn with_rows(count: usize) -> Self {
        let mut lists = Vec::new();
        for (name, kernel) in kernels() {
            let serial = || {
                let mut list = BareList::default();
                (list.sweeper.mode, list.sweeper.kernel) = (Sweep::Serial, kernel);
                (0..count).for_each(|id| assert_eq!(list.add_row() as usize, id));
                list
            };
            let all = [(1, serial())].into_iter().chain(on_threads(serial));
            lists.extend(all.map(|(threads, list)| (format!("{name} on {threads}"), list)));
        }
        Self { lists, rows: vec![None; count], now: 0, last_stamp: 0, found: 0 }
    }

    fn arm(&mut self, rng: &mut Rng, row: usize, span: u64) {
        self.last_stamp += 1;
        let stamp = self.last_stamp | if rng.u8(..8) == 0 { LATE } else { 0 };
        let (lane, deadline) = (Lane(rng.u8(..LANES)), self.now.saturating_add(span));
        self.rows[row] = Some((deadline, stamp));
        self.lists.iter_mut().for_each(|(_, list)| list.arm(lane, row as u32, deadline, stamp));
    }

    fn disarm(&mut self, row: usize) {
        self.rows[row] = None;
        self.lists.iter_mut().for_each(|(_, list)| list.disarm(row as u32));
    }

    #[track_caller]
    fn sweep(&mut self, step: u64) {
        let mut expected = Vec::new();
        for (row, armed) in (0..).zip(&mut self.rows) {
            if let Some((deadline, stamp)) = armed.take_if(|it| it.0 <= self.now + step) {
                expected.push(Due { offset: deadline - self.now, stamp, row, hint: row });
            }
        }
        expected.sort();
        for (name, list) in &mut self.lists {
            list.sweep(step, LANES);
            assert!(list.due == expected, "{name} at {} ns", self.now);
        }
        self.now += step;
        self.found += expected.len();
    }
}

#[test]
fn rows_at_the_edges_of_vectors_blocks_pages_and_chunks_are_found() {
    let (mut rivals, mut rng) = (Rivals::with_rows(2 * 65_536 + 1), Rng::with_seed(1));
    let edges = [4, 8, 16, 32, 64, 128, 4_096, 8_192, 65_536, 2 * 65_536];
    let rows: Vec<_> = edges.into_iter().flat_map(|edge| [edge - 1, edge]).chain([0]).collect();
    for spans in [1..=FRAME, FRAME..=FRAME, FRAME + 1..=FRAME + 1, 1..=4 * FRAME] {
        for &row in &rows {
            let span = rng.u64(spans.clone());
            rivals.arm(&mut rng, row, span);
        }
        rivals.lists.iter_mut().for_each(|(_, list)| list.shrink_to_fit());
        (0..4).for_each(|_| rivals.sweep(FRAME));
    }
    assert_eq!(rivals.found, 4 * rows.len());
}

#[test]
fn any_number_of_hits_in_a_block_is_found() {
    let (mut rivals, mut rng) = (Rivals::with_rows(65 * 64), Rng::with_seed(2));
    for row in 0..65 * 64 {
        rivals.arm(&mut rng, row, if row % 64 < row / 64 { FRAME } else { 2 * FRAME });
    }
    (0..2).for_each(|_| rivals.sweep(FRAME));
    assert_eq!(rivals.found, 65 * 64);
}

#[test]
fn ties_are_put_in_order_whichever_way_their_number_is_sorted() {
    let (mut rivals, mut rng) = (Rivals::with_rows(600), Rng::with_seed(5));
    for count in [2, 16, 17, 31, 32, 33, 96, 127, 128, 129, 600] {
        for moments in [1, 5, FRAME] {
            let mut rows: Vec<_> = (0..count).collect();
            rng.shuffle(&mut rows);
            for row in rows {
                let span = FRAME - rng.u64(..moments) * (FRAME / moments);
                rivals.arm(&mut rng, row, span);
            }
            rivals.found = 0;
            rivals.sweep(FRAME);
            assert_eq!(rivals.found, count);
        }
    }
}

#[test]
fn deadlines_a_nanosecond_either_side_of_the_horizon_are_told_apart() {
    let (mut rivals, mut rng) = (Rivals::with_rows(5), Rng::with_seed(3));
    for horizon in [GRAIN, 3 * GRAIN - 1, RANGE / 2, RANGE - GRAIN, RANGE, 5 * RANGE + 1, 1 << 62] {
        let span = horizon - rivals.now;
        (0..5).for_each(|row| rivals.arm(&mut rng, row, span + row as u64 - 2));
        [span - 1, 1, 1, 1].into_iter().for_each(|step| rivals.sweep(step));
    }
    assert_eq!(rivals.found, 7 * 5);
}

#[test]
fn churn_at_every_scale_of_time_is_found_in_order() {
    for (seed, frame) in (0..).zip([1, GRAIN / 3, FRAME, RANGE / 7, 3 * RANGE]) {
        let (mut rivals, mut rng) = (Rivals::with_rows(300), Rng::with_seed(seed));
        for _ in 0..40 {
            for _ in 0..rng.usize(..120) {
                let (row, whole_frames) = (rng.usize(..300), frame * rng.u64(..6));
                match rng.u8(..10) {
                    0 => rivals.disarm(row),
                    1 => rivals.arm(&mut rng, row, u64::MAX),
                    2..6 => rivals.arm(&mut rng, row, whole_frames),
                    _ => rivals.arm(&mut rng.fork(), row, whole_frames + rng.u64(..frame)),
                }
            }
            // Far-apart stamps crowd the rest into one bucket.
            rivals.last_stamp += 1 << rng.u32(..56);
            rivals.sweep(frame * rng.u64(..3));
        }
        assert!(rivals.found > 500, "only {} fell due", rivals.found);
    }
}

#[test]
fn chunks_that_different_threads_sweep_are_merged_in_order() {
    let count = 9 * 65_536;
    let (mut rivals, mut rng) = (Rivals::with_rows(0), Rng::with_seed(4));
    // One kernel is enough here, and this many rows are slow to make.
    rivals.lists.drain(..rivals.lists.len() - rivals.lists.len() / kernels().len());
    rivals.rows.resize(count, None);
    for (_, list) in &mut rivals.lists {
        (0..count).for_each(|_| _ = list.add_row());
    }
    for row in (0..count).step_by(97) {
        let span = rng.u64(1..30) * FRAME / 10;
        rivals.arm(&mut rng, row, span);
    }
    (0..3).for_each(|_| rivals.sweep(FRAME));
    assert_eq!(rivals.found, count.div_ceil(97));
}
