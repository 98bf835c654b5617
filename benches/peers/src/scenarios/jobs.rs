//! Whole ticks while long jobs occupy every thread of rayon's global pool, and while none do.

use std::cell::RefCell;
use std::hint::black_box;
use std::num::NonZero;
use std::rc::Rc;
use std::thread;

use hecs_wait::{Job, JobControl, Sweep};
use hecs_wait_peers::measure::{Entrant, Plan, Subject};
use hecs_wait_peers::support::contender::FRAME;
use hecs_wait_peers::support::sequences::Sequences;
use hecs_wait_peers::support::workload::{Pattern, Run};
use hecs_wait_peers::table::{Table, figure};

use super::Report;
use crate::options::Options;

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
        "Worst, no jobs",
        "Worst, pool full",
    ]);
    for workload in [5_000, 100_000].map(|waits| Pattern::Busy.of(waits)) {
        options.add_row(&mut table, workload, || {
            let run = workload.warmed_up(Sequences::default());
            run.contender.scheduler.set_sweep(Sweep::Auto);
            compare(run)
        });
    }
    table.into()
}

fn compare(run: Run<Sequences>) -> [String; 4] {
    // One for each of the pool's threads, and as many again in its queue.
    let full = 2 * thread::available_parallelism().map_or(1, NonZero::get);
    let stage = Rc::new(RefCell::new(Stage { run, jobs: Vec::new() }));
    let loads = [0, full]
        .map(|jobs| Entrant::new(Load { jobs, stage: Rc::clone(&stage) }).with_other_work());
    let [none, full] = PLAN.measure(loads);
    [
        figure(none.median()),
        figure(full.median()),
        figure(none.percentile(100)),
        figure(full.percentile(100)),
    ]
}
