//! The slowest frames, and the workloads that could catch a sweep out.

use std::cell::RefCell;
use std::hint::black_box;

use super::Report;
use crate::measure::{Entrant, Plan};
use crate::options::Options;
use crate::support::heap::Heap;
use crate::support::sequences::{Owner, Sequences};
use crate::support::workload::{Pattern, Workload};
use crate::table::{Table, figure, times};

/// Several times the last-level cache of most processors.
const EVICTION_BYTES: usize = 128 << 20;
const CACHE_LINE: usize = 64;

const WARM: Plan = Plan::new(10, 120);
const COLD: Plan = Plan { between_samples: evict_caches, ..Plan::new(100, 1) };

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "µs a frame",
        "Median",
        "99th percentile",
        "Worst",
        "Heap: median",
        "Heap: 99th",
        "Heap: worst",
        "Times faster",
    ]);
    let mut add_row = |workload: Workload, note: &str, plan, owner| {
        table.row(options, format!("{workload}{note}"), || compare(options, workload, plan, owner));
    };
    for waits in [5_000, 100_000] {
        let busy = Pattern::Busy.of(waits);
        add_row(busy, "", WARM, Owner::None);
        add_row(busy, ", cold caches", COLD, Owner::None);
        add_row(busy, ", each with a `TimeScale`", WARM, Owner::ScaledEntity);
        add_row(Pattern::AllAtOnce.of(waits), "", WARM, Owner::None);
        add_row(Pattern::Mixed.of(waits), "", WARM, Owner::None);
    }
    add_row(Workload::BURST, "", WARM, Owner::None);
    table.into()
}

fn compare(options: &Options, workload: Workload, plan: Plan, owner: Owner) -> Vec<String> {
    let heap = match owner {
        // The baseline has one clock for all.
        Owner::ScaledEntity => Entrant::absent(),
        _ => Entrant::peer(options, move || workload.warmed_up(Heap::default())),
    };
    let ours = Entrant::new(workload.warmed_up(Sequences::new(owner)));
    let [ours, heap] = plan.measure([ours, heap]).map(|timings| timings.without_quiet_frames());
    [&ours, &heap]
        .into_iter()
        .flat_map(|timings| [50, 99, 100].map(|percent| figure(timings.percentile(percent))))
        .chain([times(heap.median() / ours.median())])
        .collect()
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
