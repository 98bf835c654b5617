//! Sequences beside every peer.

use super::{Headline, Report};
use crate::chart::{self, Panel};
use crate::measure::{Entrant, Plan};
use crate::options::Options;
use crate::support::heap::Heap;
use crate::support::naive::Naive;
use crate::support::poll_all::PollAll;
use crate::support::sequences::Sequences;
use crate::support::workload::{Pattern, Workload};
use crate::table::{Table, Target, figure, times};

const NAMES: [&str; 6] = ["hecs-wait", "naive", "heap", "poll all", "tokio", "bevy_defer"];

/// How many times faster than each peer we aim to be, in the order of [`NAMES`].
const TARGETS: [(Workload, [f64; 5]); 4] = [
    (Pattern::Busy.of(5_000), [4.0, 1.3, 3.0, 5.0, 5.0]),
    (Pattern::Busy.of(100_000), [12.0, 5.0, 3.0, 10.0, 10.0]),
    (Pattern::Busy.of(1_000_000), [25.0, 8.0, 3.0, 10.0, 10.0]),
    (Workload::BURST, [15.0, 3.0, 4.0, 10.0, 10.0]),
];

pub fn run(options: &Options) -> Report {
    let [ours, naive, heap, poll_all, tokio, bevy] = NAMES;
    let mut table = Table::new(["µs a frame", ours, naive, heap, poll_all, tokio, bevy]);
    let mut headline = Table::new(["Times faster than", naive, heap, poll_all, tokio, bevy]);
    let mut panels = Vec::new();
    for (workload, targets) in TARGETS {
        table.row(options, workload, || {
            let medians = measure(options, workload);
            panels.push(Panel {
                title: workload.to_string(),
                bars: NAMES.into_iter().zip(medians).collect(),
            });
            let [ours, peers @ ..] = medians;
            headline.row(options, workload, || peers.map(|peer| times(peer / ours)));
            let peers = peers.into_iter().zip(targets);
            let cells = peers.map(move |(peer, target)| peer_cell(ours, peer, target));
            [figure(ours)].into_iter().chain(cells)
        });
    }
    let heading = "Median time a frame at 60 Hz, on one thread. Shorter is better.";
    Report {
        table,
        headline: Some(Headline { table: headline, chart: chart::draw(heading, &panels) }),
    }
}

fn peer_cell(ours: f64, peer: f64, target: f64) -> String {
    if peer.is_nan() {
        return figure(peer);
    }
    let verdict = Target::AtLeast(target).judge(peer / ours, times);
    format!("{} = {verdict}", figure(peer))
}

/// Median frames, in the order of [`NAMES`].
fn measure(options: &Options, workload: Workload) -> [f64; 6] {
    let [tokio, bevy, empty_app] = heavy_peers(options, workload);
    let timings = Plan::for_waits(workload.waits).measure([
        Entrant::new(workload.warmed_up(Sequences::default())),
        Entrant::peer(options, move || workload.warmed_up(Naive::default())),
        Entrant::peer(options, move || workload.warmed_up(Heap::default())),
        Entrant::peer(options, move || workload.warmed_up(PollAll::default())),
        tokio,
        bevy,
        empty_app.with_other_work(),
    ]);
    let [ours, naive, heap, poll_all, tokio, bevy, empty_app] = timings.map(|t| t.median());
    [ours, naive, heap, poll_all, tokio, bevy - empty_app]
}

#[cfg(feature = "heavy")]
fn heavy_peers(options: &Options, workload: Workload) -> [Entrant; 3] {
    use crate::heavy::{bevy_defer::BevyDefer, tokio::Tokio};

    let nothing = workload.pattern.of(0);
    [
        Entrant::peer(options, move || workload.warmed_up(Tokio::default())),
        Entrant::peer(options, move || workload.warmed_up(BevyDefer::default())),
        Entrant::peer(options, move || nothing.warmed_up(BevyDefer::default())),
    ]
}

#[cfg(not(feature = "heavy"))]
fn heavy_peers(_: &Options, _: Workload) -> [Entrant; 3] {
    std::array::from_fn(|_| Entrant::absent())
}
