//! The slowest frames, and the workloads that could catch a sweep out.

use std::cell::RefCell;
use std::hint::black_box;

use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::support::heap::Heap;
use hecs_wait_peers::support::sequences::Sequences;
use hecs_wait_peers::support::workload::{Pattern, Workload};
use hecs_wait_peers::table::{Table, figure};

use super::Report;
use crate::options::Options;

/// Several times the last-level cache of most processors.
const EVICTION_BYTES: usize = 128 << 20;
const CACHE_LINE: usize = 64;

const WARM: Plan = Plan::new(10, 120);
const COLD: Plan = Plan { between_samples: evict_caches, ..Plan::new(100, 1) };

pub fn run(options: &Options) -> Report {
    let mut table =
        Table::new(["µs a frame", "Median", "99th percentile", "heap: median", "heap: 99th"]);
    let mut add_row = |workload: Workload, note: &str, plan| {
        options
            .add_row(&mut table, format!("{workload}{note}"), || compare(options, workload, plan));
    };
    for waits in [5_000, 100_000] {
        add_row(Pattern::Busy.of(waits), "", WARM);
        add_row(Pattern::Busy.of(waits), ", cold caches", COLD);
        add_row(Pattern::AllAtOnce.of(waits), "", WARM);
        add_row(Pattern::Mixed.of(waits), "", WARM);
    }
    table.into()
}

fn compare(options: &Options, workload: Workload, plan: Plan) -> Vec<String> {
    let timings = plan.measure([
        Entrant::on_own_thread(move || workload.warmed_up(Sequences::default())),
        options.peer(move || workload.warmed_up(Heap::default())),
    ]);
    let timings = timings.map(|timings| timings.without_quiet_frames());
    timings.iter().flat_map(|timings| [50, 99].map(|at| figure(timings.percentile(at)))).collect()
}

/// Stands in for the rest of a game's frame.
fn evict_caches() {
    thread_local! {
        static BALLAST: RefCell<Vec<u8>> = RefCell::new(vec![0; EVICTION_BYTES]);
    }
    BALLAST.with_borrow_mut(|ballast| {
        for byte in ballast.iter_mut().step_by(CACHE_LINE) {
            *byte = byte.wrapping_add(1);
        }
        black_box(ballast);
    });
}
