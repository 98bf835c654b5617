//! Whole ticks while long jobs occupy every thread of rayon's global pool, and while none do.

use std::cell::RefCell;
use std::hint::black_box;
use std::num::NonZero;
use std::rc::Rc;
use std::thread;

use hecs_wait::{Job, JobControl, Sweep};

use super::Report;
use crate::measure::{Entrant, Plan, Subject};
use crate::options::Options;
use crate::support::contender::FRAME;
use crate::support::sequences::Sequences;
use crate::support::workload::{Pattern, Run};
use crate::table::{Table, figure, times};

const SIZES: [usize; 3] = [5_000, 100_000, 1_000_000];

/// The gap is also when the jobs begin, or notice that they were cancelled.
const PLAN: Plan = Plan { between_samples: || thread::sleep(FRAME), ..Plan::new(10, 15) };

/// Both loads take turns on one scheduler, so that they see the same memory layout.
struct Stage {
    run: Run<Sequences>,
    jobs: Vec<Job<()>>,
}

struct Load {
    jobs: usize,
    stage: Rc<RefCell<Stage>>,
}

impl Subject for Load {
    fn prepare(&mut self) {
        self.stage.borrow_mut().jobs.resize_with(self.jobs, || Job::spawn(compute_until_cancelled));
    }

    fn frame(&mut self) {
        self.stage.borrow_mut().run.frame();
    }
}

/// It outlasts any tick, so a sweep that waited for the pool would never end.
fn compute_until_cancelled(job: &JobControl) {
    let mut state = 1_u64;
    while !job.is_cancelled() {
        state = black_box(state.wrapping_mul(3));
    }
}

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "µs a tick",
        "Median, no jobs",
        "Median, pool full",
        "Full / none",
        "Worst, no jobs",
        "Worst, pool full",
    ]);
    for workload in SIZES.map(|waits| Pattern::Busy.of(waits)) {
        for sweep in [Sweep::Serial, Sweep::Parallel] {
            table.row(options, format!("{workload}, `{sweep:?}`"), || {
                let run = workload.warmed_up(Sequences::default());
                run.contender.scheduler.set_sweep(sweep);
                compare(run)
            });
        }
    }
    table.into()
}

fn compare(run: Run<Sequences>) -> [String; 5] {
    // One for each of the pool's threads, and as many again in its queue.
    let full = 2 * thread::available_parallelism().map_or(1, NonZero::get);
    let stage = Rc::new(RefCell::new(Stage { run, jobs: Vec::new() }));
    let loads = [0, full]
        .map(|jobs| Entrant::new(Load { jobs, stage: Rc::clone(&stage) }).with_other_work());
    let [none, full] = PLAN.measure(loads);
    [
        figure(none.median()),
        figure(full.median()),
        times(full.median() / none.median()),
        figure(none.percentile(100)),
        figure(full.percentile(100)),
    ]
}
