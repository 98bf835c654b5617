//! Frames in which nothing is due, which should not cost more as the list grows.

use std::time::Duration;

use fastrand::Rng;

use super::Report;
use crate::measure::{Entrant, Plan};
use crate::options::Options;
use crate::support::contender::Contender;
use crate::support::sequences::Sequences;
use crate::support::timers::Timers;
use crate::support::workload::{Pattern, Run, with_commas};
use crate::table::{Table, Target, figure, times};

const FEW: usize = 5_000;
const MANY: usize = 1_000_000;

// 30,000 frames are well short of the hour that the waits last.
const PLAN: Plan = Plan { frames_per_sample: 50, ..Plan::new(30, 20) };

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["Far-off waits", "ns a frame", "with 5,000", "Ratio"]);
    add_rows::<Sequences>(&mut table, options, "sequences");
    add_rows::<Timers>(&mut table, options, "timers");
    table.into()
}

fn add_rows<C: Contender + Default>(table: &mut Table, options: &Options, kind: &str) {
    let idle = |waits| Pattern::Idle.of(waits).warmed_up(C::default());
    let compare = |run: Run<C>| {
        let [nanos, few_nanos] = PLAN
            .measure([Entrant::new(run), Entrant::new(idle(FEW))])
            .map(|timings| timings.median() * 1e3);
        let verdict = Target::AtMost(2.0).judge(nanos / few_nanos, times);
        [figure(nanos), figure(few_nanos), verdict]
    };
    let label = |waits| format!("{} {kind}", with_commas(waits));
    table.row(options, label(MANY), || compare(idle(MANY)));
    for waits in [MANY, FEW] {
        let label = format!("{}, after a peak", label(waits));
        table.row(options, label, || compare(after_peak(waits)));
    }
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
