//! Whether ten times the work takes about ten times as long.

use super::{Report, despawn};
use crate::measure::{Entrant, Plan};
use crate::options::Options;
use crate::support::sequences::{Owner, Sequences};
use crate::support::timers::Timers;
use crate::support::workload::Pattern;
use crate::table::{Table, Target, figure, times};

const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];

/// Leaves room for slower caches, and none for quadratic work, which would show as 100.
const TENFOLD: Target = Target::AtMost(20.0);

const PLAN: Plan = Plan::new(4, 30);

pub fn run(options: &Options) -> Report {
    let mut table =
        Table::new(["µs a frame", "10,000", "100,000", "1,000,000", "First step", "Second step"]);
    for pattern in [Pattern::Busy, Pattern::Burst, Pattern::Mixed, Pattern::AllAtOnce] {
        table.row(options, pattern.name(), || {
            busy_frames(|waits| Entrant::new(pattern.of(waits).warmed_up(Sequences::default())))
        });
    }
    let busy = |waits| Pattern::Busy.of(waits);
    table.row(options, "busy, each with a `TimeScale`", || {
        let scaled = || Sequences::new(Owner::ScaledEntity);
        busy_frames(|waits| Entrant::new(busy(waits).warmed_up(scaled())))
    });
    table.row(options, "busy timers", || {
        busy_frames(|waits| Entrant::new(busy(waits).warmed_up(Timers::default())))
    });
    table.row(options, "mass despawn, sequences", || mass_despawn(despawn::sequences));
    table.row(options, "mass despawn, timers", || mass_despawn(despawn::timers));
    table.into()
}

fn busy_frames(start: impl Fn(usize) -> Entrant) -> [String; 5] {
    let timings = PLAN.measure(each_size(start));
    cells(timings.map(|timings| timings.without_quiet_frames().median()))
}

fn mass_despawn(start: fn(usize) -> Entrant) -> [String; 5] {
    let timings = despawn::PLAN.measure(each_size(start));
    cells(timings.map(|timings| timings.median()))
}

fn each_size(start: impl Fn(usize) -> Entrant) -> [Entrant; 3] {
    SIZES.map(|waits| start(waits).with_other_work())
}

fn cells([small, medium, large]: [f64; 3]) -> [String; 5] {
    [
        figure(small),
        figure(medium),
        figure(large),
        TENFOLD.judge(medium / small, times),
        TENFOLD.judge(large / medium, times),
    ]
}
