//! `Timer` components beside a query that counts down.

use super::Report;
use crate::measure::{Entrant, Plan};
use crate::options::Options;
use crate::support::contender::Renewal;
use crate::support::count_down::CountDown;
use crate::support::timers::Timers;
use crate::support::workload::Pattern;
use crate::table::{Table, Target, figure, times};

const RENEWALS: [(Renewal, &str); 2] =
    [(Renewal::InPlace, "set again"), (Renewal::Respawn, "despawned and replaced")];

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["µs a frame", "`Timer`", "Count-down", "Times faster"]);
    for (waits, target) in [(5_000, 1.0), (1_000_000, 5.0)] {
        let workload = Pattern::Lifetimes.of(waits);
        for (renewal, description) in RENEWALS {
            table.row(options, format!("{workload}, {description}"), || {
                let [ours, query] = Plan::new(20, 60)
                    .measure([
                        Entrant::new(workload.warmed_up(Timers::new(renewal))),
                        Entrant::peer(options, move || workload.warmed_up(CountDown::new(renewal))),
                    ])
                    .map(|timings| timings.median());
                let verdict = Target::AtLeast(target).judge(query / ours, times);
                [figure(ours), figure(query), verdict]
            });
        }
    }
    table.into()
}
