//! The cost of a frame in which signals beat 600 s timeouts, and proof that memory stays flat.
//!
//! It is apart from `frames` because it needs a counting allocator.

mod support;

use criterion::{Criterion, Throughput};
use support::signal_timeouts::SignalTimeouts;

const SEQUENCES: usize = 5_000;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut timeouts = SignalTimeouts::new(SEQUENCES);
    timeouts.frames(10);

    let mut group = criterion.benchmark_group("timeouts");
    group.throughput(Throughput::Elements(SEQUENCES as u64));
    group.bench_function("signal wins", |bencher| {
        let heap = allocation_counter::measure(|| bencher.iter(|| timeouts.frames(1)));
        assert_eq!(heap.bytes_current, 0, "the heap grew");
        assert_eq!(timeouts.pending_waits(), SEQUENCES);
    });
    group.finish();
    criterion.final_summary();
}
