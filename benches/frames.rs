//! The cost of a frame, for sequences and `Timer` components, beside a naive timer for each wait.

mod support;

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode};
use support::contender::{Contender, resumes_in};
use support::naive::Naive;
use support::sequences::Sequences;
use support::timers::Timers;
use support::workload::{Pattern, Run, Workload};

const SIZES: [usize; 3] = [5_000, 100_000, 1_000_000];

/// A run is replaced before the idle workload's hour is up.
const FRAMES_PER_RUN: u64 = 200_000;

/// Times any number of frames of one workload. Nothing is built until a frame is asked for, so a
/// benchmark that is filtered out costs nothing.
struct Frames<C> {
    workload: Workload,
    run: Option<Run<C>>,
    frames_left: u64,
}

impl<C: Contender + Default> Frames<C> {
    fn time(&mut self, mut frames: u64) -> Duration {
        let mut total = Duration::ZERO;
        while frames > 0 {
            if self.frames_left == 0 {
                self.run = None;
                self.frames_left = FRAMES_PER_RUN;
            }
            let warm_up = || self.workload.warmed_up(C::default());
            let run = self.run.get_or_insert_with(warm_up);
            let batch = frames.min(self.frames_left);
            let start = Instant::now();
            run.frames(batch as usize);
            total += start.elapsed();
            frames -= batch;
            self.frames_left -= batch;
        }
        total
    }
}

fn bench<C: Contender + Default>(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    workload: Workload,
) {
    let mut frames = Frames::<C> { workload, run: None, frames_left: FRAMES_PER_RUN };
    group.bench_function(BenchmarkId::new(name, workload.waits), |bencher| {
        // Criterion plans its samples by the wall time of its warm-up, so build before that.
        frames.time(1);
        bencher.iter_custom(|count| frames.time(count));
    });
}

fn resumes<C: Contender + Default>(workload: Workload) -> u64 {
    resumes_in(|| workload.start(C::default()).frames(300))
}

fn bench_pattern(criterion: &mut Criterion, pattern: Pattern, sizes: &[usize]) {
    let smallest = pattern.of(sizes[0]);
    let expected = resumes::<Naive>(smallest);
    assert_eq!(resumes::<Sequences>(smallest), expected, "{smallest}");
    assert_eq!(resumes::<Timers>(smallest), expected, "{smallest}");

    let mut group = criterion.benchmark_group(pattern.name());
    group.sampling_mode(SamplingMode::Flat);
    for workload in sizes.iter().map(|&waits| pattern.of(waits)) {
        bench::<Sequences>(&mut group, "sequences", workload);
        bench::<Timers>(&mut group, "timers", workload);
        bench::<Naive>(&mut group, "naive", workload);
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let [small, medium, large] = SIZES;
    let burst_sizes = [small, medium, Workload::BURST.waits, large];
    bench_pattern(&mut criterion, Pattern::Busy, &SIZES);
    bench_pattern(&mut criterion, Pattern::Burst, &burst_sizes);
    bench_pattern(&mut criterion, Pattern::Idle, &SIZES);
    criterion.final_summary();
}
