//! Spreads a sweep over threads. The caller sweeps too, so it is not idle while they wake.

use std::{
    mem,
    num::NonZero,
    sync::{LazyLock, Mutex, PoisonError},
    thread,
};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{
    Due, Sweep, Timing,
    column::EMPTY,
    handshake::Handshake,
    later::LaterRows,
    mark::Kernel,
    order::merge,
    worker::{HotColumn, Worker},
};

/// `Auto` goes parallel from this much work, counted in blocks to read. Below it, a whole tick gains
/// little at best, and loses when a thread is slow to wake.
const CROSSOVER: usize = 2_500;

/// What reaching a page adds to the work of its blocks. It mostly misses the caches.
const PAGE_WORK: usize = 2;

/// The sweep itself sorts only the rows in the first of this many parts of the frame. Their turns take
/// at least as long as sorting all the others does.
const FRAME_PARTS: u64 = 8;

/// Fewer rows than this are sorted sooner than a thread wakes.
const MANY_LATER: usize = 2_000;

/// The sweep is bound by memory, and every further thread is one more to wait for.
const MAX_HELPERS: usize = 7;

/// A pool of its own, so that long jobs on rayon's global pool never stand in a frame's way.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    ThreadPoolBuilder::new()
        .num_threads((*CORES - 1).clamp(1, MAX_HELPERS))
        .thread_name(|index| format!("hecs-wait-sweep-{index}"))
        .build()
        .inspect_err(|error| log::warn!("the sweep stays serial: {error}"))
        .ok()
});

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

#[derive(Default)]
pub(super) struct ParallelSweeper {
    /// Used in place of the shared pool, to test other thread counts.
    pub pool: Option<&'static ThreadPool>,
    /// The caller's first.
    shares: Vec<Share>,
    later: LaterRows,
}

/// What one thread found.
#[derive(Default)]
struct Share {
    worker: Worker,
    /// For each hot column, the least cell left in the parts that this thread swept.
    least: Vec<u32>,
    sorted: Vec<Due>,
    merged: Vec<Due>,
}

impl ParallelSweeper {
    pub fn pool_for(&self, mode: Sweep, hot: &[HotColumn<'_>]) -> Option<&'static ThreadPool> {
        let is_large = || hot.iter().map(|it| it.column.blocks()).sum::<usize>() >= CROSSOVER;
        let is_heavy = || {
            let mut work = 0;
            let pages = hot.iter().flat_map(|it| it.column.hot_blocks(it.horizon));
            pages.filter(|&blocks| blocks > 0).any(|blocks| {
                work += blocks + PAGE_WORK;
                work >= CROSSOVER
            })
        };
        let pays = match mode {
            Sweep::Serial => false,
            Sweep::Parallel => true,
            Sweep::Auto => is_large() && *CORES > 1 && is_heavy(),
        };
        // A rayon worker that waits for another pool takes up other jobs, which may be other ticks.
        if pays && rayon::current_thread_index().is_none() {
            self.pool.or_else(|| POOL.as_ref())
        } else {
            None
        }
    }

    pub fn sweep(
        &mut self,
        pool: &ThreadPool,
        kernel: Kernel,
        hot: &mut [HotColumn<'_>],
        timing: &dyn Timing,
        due: &mut Vec<Due>,
    ) {
        self.shares.resize_with(pool.current_num_threads() + 1, Share::default);
        let (handshake, columns) = (Handshake::begin(pool), hot.len());
        let end = timing.offset(hot[0].lane, hot[0].horizon);
        let last_early = if end == u64::MAX { end } else { end / FRAME_PARTS };
        {
            // Parts are handed out one by one, so a thread that wakes late just takes fewer.
            let parts = hot.iter_mut().enumerate();
            let parts = Mutex::new(parts.flat_map(|(n, it)| it.parts().map(move |part| (n, part))));
            let work = |share: &mut Share, between_parts: &mut dyn FnMut()| {
                let mut next = || {
                    between_parts();
                    parts.lock().unwrap_or_else(PoisonError::into_inner).next()
                };
                share.least.clear();
                share.least.resize(columns, EMPTY);
                while let Some((column, part)) = next() {
                    let least = &mut share.least[column];
                    *least = share.worker.sweep(kernel, part, timing).min(*least);
                }
                share.sorted.clear();
                share.worker.finish_until(kernel, last_early, &mut share.sorted);
            };
            let (caller, helpers) = self.shares.split_at_mut(1);
            let mut helpers = helpers.iter_mut();
            pool.in_place_scope(|scope| {
                work(&mut caller[0], &mut || {
                    while handshake.has_ready_worker()
                        && let Some(helper) = helpers.next()
                    {
                        scope.spawn(|_| work(helper, &mut || {}));
                        handshake.assign();
                    }
                });
            });
        }
        let shares = &mut self.shares[..=handshake.end()];
        for share in &*shares {
            hot.iter_mut()
                .zip(&share.least)
                .for_each(|(it, &least)| it.column.lower_minimum(least));
        }
        match shares {
            [alone] => due.extend_from_slice(&alone.sorted),
            _ => merge_shares(shares, due),
        }
        if shares.iter_mut().any(|share| !share.worker.rest().is_empty()) {
            let (caller, helpers) = shares.split_at_mut(1);
            let others = helpers.iter_mut().map(|share| share.worker.rest());
            let count = self.later.fill(caller[0].worker.rest(), others);
            // If no thread has helped, the cores are busy.
            if count >= MANY_LATER && shares.len() > 1 {
                self.later.sort_on(pool, kernel);
                due.push(Due { offset: last_early + 1, stamp: 0, row: Due::PLACEHOLDER, hint: 0 });
            } else {
                self.take_later(kernel, due);
            }
        }
    }

    /// Appends the rows of the later part of the frame to `due`, in order.
    pub fn take_later(&mut self, kernel: Kernel, due: &mut Vec<Due>) {
        self.later.take(kernel, self.shares[0].worker.rest(), due);
    }
}

/// Merges the sorted lists of two or more shares.
fn merge_shares(shares: &mut [Share], merged: &mut Vec<Due>) {
    let (left, right) = shares.split_at_mut(shares.len() / 2);
    for half in [&mut *left, &mut *right] {
        if half.len() > 1 {
            let mut spare = mem::take(&mut half[0].merged);
            spare.clear();
            merge_shares(half, &mut spare);
            half[0].merged = mem::replace(&mut half[0].sorted, spare);
        }
    }
    merge(&left[0].sorted, &right[0].sorted, merged);
}
