//! Finds out which of a pool's threads are running, before any is given work.
//!
//! A rayon scope waits for every job that it spawned. With the cores busy, a sleeping thread can
//! take milliseconds to get its turn, so work goes only to threads that have reported.

use std::{
    hint,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use rayon::ThreadPool;

/// How long a thread spins for work. It may have taken the core of the one that would give it some.
const PATIENCE: Duration = Duration::from_micros(200);

/// The counts guard no data, since the work itself travels through rayon.
#[derive(Default)]
pub(super) struct Muster {
    reported: AtomicUsize,
    enlisted: AtomicUsize,
}

impl Muster {
    pub fn call(pool: &ThreadPool) -> Arc<Self> {
        let muster = Arc::<Self>::default();
        let shared = Arc::clone(&muster);
        pool.spawn_broadcast(move |_| shared.report());
        muster
    }

    /// Spins rather than yield, which could lose the core again.
    fn report(&self) {
        let (place, since) = (self.reported.fetch_add(1, Relaxed), Instant::now());
        while self.enlisted.load(Relaxed) <= place && since.elapsed() < PATIENCE {
            hint::spin_loop();
        }
    }

    pub fn has_volunteer(&self) -> bool {
        self.reported.load(Relaxed) > self.enlisted.load(Relaxed)
    }

    /// Sends a volunteer back to the pool, where a job must be waiting for it.
    pub fn enlist(&self) {
        self.enlisted.fetch_add(1, Relaxed);
    }

    /// Lets the rest go, and returns how many were enlisted.
    pub fn dismiss(&self) -> usize {
        self.enlisted.swap(usize::MAX, Relaxed)
    }
}
