//! Sequences that resume every frame, beside the heap baseline's next-frame list.

use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::support::workload::with_commas;
use hecs_wait_peers::table::{Table, figure, times};
use hecs_wait_peers::workloads::every_frame::{next_frame_list, sequences};

use super::Report;
use crate::options::Options;

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["ns a resume", "hecs-wait", "Next-frame list", "Ours / list"]);
    for count in [5_000, 100_000] {
        options.add_row(&mut table, format!("{} sequences", with_commas(count)), || {
            let [ours, list] = Plan::for_waits(count)
                .measure([
                    Entrant::on_own_thread(move || sequences(count)),
                    options.peer(move || next_frame_list(count)),
                ])
                .map(|timings| timings.nanos_per_resume());
            [figure(ours), figure(list), times(ours / list)]
        });
    }
    table.into()
}
