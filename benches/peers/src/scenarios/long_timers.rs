//! Long `Timer`s beside a query that counts down.

use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::support::count_down::CountDown;
use hecs_wait_peers::support::timers::Timers;
use hecs_wait_peers::support::workload::Pattern;
use hecs_wait_peers::table::{Table, figure, times};

use super::Report;
use crate::options::Options;

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["µs a frame", "`Timer`", "count-down", "count-down / ours"]);
    for workload in [5_000, 100_000].map(|waits| Pattern::Long.of(waits)) {
        options.add_row(&mut table, workload, || {
            let [ours, query] = Plan::new(20, 60)
                .measure([
                    Entrant::on_own_thread(move || workload.warmed_up(Timers::default())),
                    options.peer(move || workload.warmed_up(CountDown::default())),
                ])
                .map(|timings| timings.median());
            [figure(ours), figure(query), times(query / ours)]
        });
    }
    table.into()
}
