//! Profiles the heap with dhat: this library beside a naive timer for each wait.
//!
//! ```text
//! cargo run --example heap_profile
//! ```

#[path = "../benches/support/mod.rs"]
mod support;

use dhat::{HeapStats, Profiler};
use hecs_wait::Sweep;
use support::contender::{Contender, resumes_in};
use support::naive::Naive;
use support::sequences::Sequences;
use support::timers::Timers;
use support::workload::{Pattern, Workload, with_commas};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

const WORKLOAD: Workload = Pattern::Busy.of(5_000);
const WARM_FRAMES: usize = 1_000;

fn print_row(name: &str, cells: [String; 4]) {
    let [warming, warm, peak, resumes] = cells;
    println!("{name:<18}{warming:>16}{warm:>16}{peak:>12}{resumes:>10}");
}

/// Runs the workload under a profiler of its own, which writes `dhat-<name>.json`.
fn profile<C: Contender>(
    name: &'static str,
    build: impl FnOnce() -> C,
) -> (&'static str, [u64; 4]) {
    let _profiler = Profiler::builder()
        .file_name(format!("dhat-{name}.json"))
        // Deep enough to reach past the standard library's frames in a debug build.
        .trim_backtraces(Some(24))
        .build();
    let mut run = WORKLOAD.warmed_up(build());
    let warming = HeapStats::get().total_blocks;
    let resumes = resumes_in(|| run.frames(WARM_FRAMES));
    let end = HeapStats::get();
    let warm = end.total_blocks - warming;
    (name, [warming, warm, end.max_bytes as u64, resumes])
}

fn on_rayon() -> Sequences {
    let sequences = Sequences::default();
    sequences.scheduler.set_sweep(Sweep::Parallel);
    sequences
}

fn main() {
    let mut rows = vec![
        profile("naive", Naive::default),
        profile("sequences", Sequences::default),
        profile("timers", Timers::default),
    ];
    if cfg!(feature = "rayon") {
        rows.push(profile("sequences-rayon", on_rayon));
    }

    let frames = with_commas(WARM_FRAMES);
    println!("\n{WORKLOAD}: allocations while starting, and in the {frames} frames after\n");
    let header = ["starting", "warm frames", "peak bytes", "resumes"];
    print_row("", header.map(String::from));
    for (name, figures) in rows {
        print_row(name, figures.map(|figure| with_commas(figure as usize)));
    }
}
