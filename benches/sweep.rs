//! The sweep alone: scalar, at each SIMD level, and in parallel.
//!
//! Sweeps run back to back here, which keeps rayon's workers awake and flatters them. The tables
//! in `docs/performance.md` leave a frame's gap.

#[path = "support/bare_list.rs"]
mod bare_list;
#[path = "support/swept_loops.rs"]
mod swept_loops;

use std::time::{Duration, Instant};

use bare_list::{Sweep, kernels};
use criterion::{BenchmarkId, Criterion, SamplingMode};
use swept_loops::SweptLoops;

fn time_sweeps(loops: &mut SweptLoops, count: u64) -> Duration {
    let time_one = |_| {
        loops.rearm();
        let start = Instant::now();
        loops.sweep();
        start.elapsed()
    };
    (0..count).map(time_one).sum()
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let serial = kernels().into_iter().map(|(name, kernel)| (name, kernel, Sweep::Serial));
    let best = kernels().pop().map(|(_, kernel)| ("parallel", kernel, Sweep::Parallel));
    let modes: Vec<_> = serial.chain(best).collect();

    let mut group = criterion.benchmark_group("sweep");
    group.sampling_mode(SamplingMode::Flat);
    for rows in [5_000, 100_000, 1_000_000] {
        let mut loops = SweptLoops::new(rows, 100..=2_000);
        for &(name, kernel, mode) in &modes {
            (loops.list.sweeper.kernel, loops.list.sweeper.mode) = (kernel, mode);
            group.bench_function(BenchmarkId::new(name, rows), |bencher| {
                bencher.iter_custom(|count| time_sweeps(&mut loops, count));
            });
        }
    }
    group.finish();
    criterion.final_summary();
}
