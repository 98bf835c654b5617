//! Spreads a sweep over threads. The caller sweeps too, so it is not idle while they wake.

use std::{
    iter, mem,
    num::NonZero,
    sync::{LazyLock, Mutex, PoisonError},
    thread,
};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{
    List,
    column::BLOCK,
    mark::Kernel,
    muster::Muster,
    order::merge,
    row::Due,
    sweep::{Horizons, Sweep, Timing, Worker, parts},
};

/// `Auto` goes parallel from this much work, counted in blocks to read: the measured crossover.
const CROSSOVER: usize = 1_500;

/// What reaching a page adds to the work of its blocks. It mostly misses the caches.
const PAGE_WORK: usize = 2;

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
pub(crate) struct Crew {
    /// Used in place of the shared pool, to test other thread counts.
    pub pool: Option<&'static ThreadPool>,
    members: Vec<Member>,
}

#[derive(Default)]
struct Member {
    worker: Worker,
    sorted: Vec<Due>,
    merged: Vec<Due>,
}

impl Crew {
    pub(super) fn pool_for(
        &self,
        mode: Sweep,
        list: &List,
        horizons: &Horizons,
    ) -> Option<&'static ThreadPool> {
        let is_heavy = || {
            let lanes = list.columns.iter().zip(horizons);
            let pages = lanes.filter_map(|(column, horizon)| Some(column.hot_blocks((*horizon)?)));
            let mut work = 0;
            pages.flatten().filter(|&blocks| blocks > 0).any(|blocks| {
                work += blocks + PAGE_WORK;
                work >= CROSSOVER
            })
        };
        let pays = match mode {
            Sweep::Serial => false,
            Sweep::Parallel => true,
            Sweep::Auto => list.rows.len() >= CROSSOVER * BLOCK && *CORES > 1 && is_heavy(),
        };
        if pays { self.pool.or_else(|| POOL.as_ref()) } else { None }
    }

    pub(super) fn sweep(
        &mut self,
        pool: &ThreadPool,
        kernel: Kernel,
        list: &mut List,
        horizons: &Horizons,
        timing: &impl Timing,
        due: &mut Vec<Due>,
    ) {
        self.members.resize_with(pool.current_num_threads() + 1, Member::default);
        let muster = Muster::call(pool);
        {
            // Parts are handed out one by one, so a thread that wakes late just takes fewer.
            let parts = Mutex::new(parts(&mut list.columns, horizons));
            let work = |member: &mut Member, between_parts: &mut dyn FnMut()| {
                let next = || {
                    between_parts();
                    parts.lock().unwrap_or_else(PoisonError::into_inner).next()
                };
                member.sorted.clear();
                member.worker.sweep(
                    kernel,
                    &list.rows,
                    iter::from_fn(next),
                    timing,
                    &mut member.sorted,
                );
            };
            let (caller, helpers) = self.members.split_at_mut(1);
            let mut helpers = helpers.iter_mut();
            pool.in_place_scope(|scope| {
                work(&mut caller[0], &mut || {
                    while muster.has_volunteer()
                        && let Some(helper) = helpers.next()
                    {
                        scope.spawn(|_| work(helper, &mut || {}));
                        muster.enlist();
                    }
                });
            });
        }
        let members = &mut self.members[..=muster.dismiss()];
        for member in &*members {
            member.worker.lower_minimums(&mut list.columns);
        }
        match members {
            [alone] => due.extend_from_slice(&alone.sorted),
            _ => merge_members(members, due),
        }
    }
}

/// Merges the sorted lists of two or more members.
fn merge_members(members: &mut [Member], merged: &mut Vec<Due>) {
    let (left, right) = members.split_at_mut(members.len() / 2);
    for half in [&mut *left, &mut *right] {
        if half.len() > 1 {
            let mut spare = mem::take(&mut half[0].merged);
            spare.clear();
            merge_members(half, &mut spare);
            half[0].merged = mem::replace(&mut half[0].sorted, spare);
        }
    }
    merge(&left[0].sorted, &right[0].sorted, merged);
}
