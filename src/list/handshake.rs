//! Finds out which of a pool's threads are running, before any is given work.
//!
//! A rayon scope waits for every job that it spawned. With the cores busy, a sleeping thread can
//! take milliseconds to get its turn, so work goes only to threads that have reported. A thread
//! that has spun for `MAX_SPIN` goes back to sleep, and a tick that then gives it work waits for it.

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
const MAX_SPIN: Duration = Duration::from_micros(200);

/// The counts guard no data, since the work itself travels through rayon.
#[derive(Default)]
pub(super) struct Handshake {
    reported: AtomicUsize,
    assigned: AtomicUsize,
}

impl Handshake {
    pub fn begin(pool: &ThreadPool) -> Arc<Self> {
        let handshake = Arc::<Self>::default();
        let shared = Arc::clone(&handshake);
        pool.spawn_broadcast(move |_| shared.report());
        handshake
    }

    /// Spins rather than yield, which could lose the core again.
    fn report(&self) {
        let (place, since) = (self.reported.fetch_add(1, Relaxed), Instant::now());
        while self.assigned.load(Relaxed) <= place && since.elapsed() < MAX_SPIN {
            hint::spin_loop();
        }
    }

    pub fn has_ready_worker(&self) -> bool {
        self.reported.load(Relaxed) > self.assigned.load(Relaxed)
    }

    /// Sends a ready worker back to the pool, where a job must be waiting for it.
    pub fn assign(&self) {
        self.assigned.fetch_add(1, Relaxed);
    }

    /// Lets the rest go, and returns how many were given work.
    pub fn end(&self) -> usize {
        self.assigned.swap(usize::MAX, Relaxed)
    }
}
