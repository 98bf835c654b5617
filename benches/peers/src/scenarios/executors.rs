//! Sequences with no owner, beside other executors.

use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::support::heap::Heap;
use hecs_wait_peers::support::naive::Naive;
use hecs_wait_peers::support::poll_all::PollAll;
use hecs_wait_peers::support::sequences::Sequences;
use hecs_wait_peers::support::workload::{Pattern, Workload};
use hecs_wait_peers::table::{Table, figure, times};

use super::Report;
use crate::options::Options;

const NAMES: [&str; 6] = ["hecs-wait", "naive", "heap", "poll all", "tokio", "bevy_defer"];

const WORKLOADS: [Workload; 4] = [
    Pattern::Busy.of(5_000),
    Pattern::Busy.of(100_000),
    Pattern::Busy.of(1_000_000),
    Workload::BURST,
];

pub fn run(options: &Options) -> Report {
    let [ours, naive, heap, poll_all, tokio, bevy] = NAMES;
    let mut table = Table::new(["µs a frame", ours, naive, heap, poll_all, tokio, bevy]);
    for workload in WORKLOADS {
        options.add_row(&mut table, workload, || {
            let [ours, peers @ ..] = measure(options, workload);
            [figure(ours)].into_iter().chain(peers.map(|peer| peer_cell(ours, peer)))
        });
    }
    table.into()
}

fn peer_cell(ours: f64, peer: f64) -> String {
    if peer.is_nan() {
        return figure(peer);
    }
    format!("{} ({})", figure(peer), times(peer / ours))
}

/// Median frames, in the order of [`NAMES`].
fn measure(options: &Options, workload: Workload) -> [f64; 6] {
    let [tokio, bevy, empty_app] = heavy_peers(options, workload);
    let timings = Plan::for_waits(workload.waits).measure([
        Entrant::on_own_thread(move || workload.warmed_up(Sequences::default())),
        options.peer(move || workload.warmed_up(Naive::default())),
        options.peer(move || workload.warmed_up(Heap::default())),
        options.peer(move || workload.warmed_up(PollAll::default())),
        tokio,
        bevy,
        empty_app.with_other_work(),
    ]);
    let [ours, naive, heap, poll_all, tokio, bevy, empty_app] = timings.map(|t| t.median());
    [ours, naive, heap, poll_all, tokio, bevy - empty_app]
}

#[cfg(feature = "heavy")]
fn heavy_peers(options: &Options, workload: Workload) -> [Entrant; 3] {
    use hecs_wait_peers::heavy::{bevy_defer::BevyDefer, tokio::Tokio};

    let nothing = workload.pattern.of(0);
    [
        options.peer(move || workload.warmed_up(Tokio::default())),
        options.peer(move || workload.warmed_up(BevyDefer::default())),
        options.peer(move || nothing.warmed_up(BevyDefer::default())),
    ]
}

#[cfg(not(feature = "heavy"))]
fn heavy_peers(_: &Options, _: Workload) -> [Entrant; 3] {
    std::array::from_fn(|_| Entrant::absent())
}
