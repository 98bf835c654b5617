//! Frames in which nothing is due, which should not cost more as the list grows.

use std::time::Duration;

use fastrand::Rng;
use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::support::contender::Contender;
use hecs_wait_peers::support::sequences::Sequences;
use hecs_wait_peers::support::timers::Timers;
use hecs_wait_peers::support::workload::{Pattern, Run};
use hecs_wait_peers::table::{Table, figure};

use super::Report;
use crate::options::Options;

const FEW: usize = 5_000;
const MANY: usize = 1_000_000;

// 30,000 frames are well short of the hour that the waits last.
const PLAN: Plan = Plan { frames_per_sample: 50, ..Plan::new(30, 20) };

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["ns a frame", "5,000", "1,000,000", "5,000 after a peak"]);
    options.add_row(&mut table, "sequences", measure::<Sequences>);
    options.add_row(&mut table, "timers", measure::<Timers>);
    table.into()
}

fn measure<C: Contender + Default>() -> [String; 3] {
    let idle = |waits| Pattern::Idle.of(waits).warmed_up(C::default());
    let runs = [idle(FEW), idle(MANY), after_peak(FEW)];
    PLAN.measure(runs.map(Entrant::new)).map(|timings| figure(timings.median() * 1e3))
}

/// Leaves `waits` far-off waits scattered among the rows of a million that have ended.
fn after_peak<C: Contender + Default>(waits: usize) -> Run<C> {
    let mut rng = Rng::with_seed(0);
    let mut run = Run::new(C::default());
    for _ in 0..waits {
        run.contender.start_once(Duration::from_secs(3_600));
        for _ in 0..MANY / waits {
            let span = Duration::from_millis(rng.u64(100..=1_000));
            run.contender.start_once(span);
        }
    }
    run.frames(120);
    run
}
