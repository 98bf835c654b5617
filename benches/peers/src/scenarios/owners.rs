//! What an owner, and an owner's own `TimeScale`, add to a resume.

use super::{Report, every_frame};
use crate::measure::{Entrant, Plan};
use crate::options::Options;
use crate::support::sequences::{Owner, Sequences};
use crate::support::workload::{Pattern, Run, with_commas};
use crate::table::{Table, Target, figure, times};

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "ns a resume",
        "No owner",
        "Owner",
        "Ratio",
        "Owner with `TimeScale`",
        "Ratio",
    ]);
    for count in [5_000, 100_000] {
        let busy = Pattern::Busy.of(count);
        table.row(options, busy, || compare(count, |owner| busy.warmed_up(Sequences::new(owner))));
        table.row(options, format!("every frame {}", with_commas(count)), || {
            compare(count, |owner| every_frame::sequences(count, owner))
        });
    }
    table.into()
}

fn compare(count: usize, start: impl Fn(Owner) -> Run<Sequences>) -> [String; 5] {
    let [unowned, owned, scaled] = Plan::for_waits(count)
        .measure([
            Entrant::new(start(Owner::None)),
            Entrant::new(start(Owner::Entity)),
            Entrant::new(start(Owner::ScaledEntity)).with_other_work(),
        ])
        .map(|timings| timings.nanos_per_resume());
    [
        figure(unowned),
        figure(owned),
        Target::AtMost(1.3).judge(owned / unowned, times),
        figure(scaled),
        times(scaled / unowned),
    ]
}
