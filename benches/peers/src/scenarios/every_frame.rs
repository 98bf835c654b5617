//! Tweens, conditions and one-frame waits, beside hand-written code and bevy_tweening.

use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::support::every_frame::{ALL, Start, Workload};
use hecs_wait_peers::support::workload::with_commas;
use hecs_wait_peers::table::{Table, figure, times};

use super::{Headline, Report};
use crate::options::Options;

const SIZES: [usize; 2] = [5_000, 100_000];

/// Each row shows the pass with the median ratio.
const PASSES: usize = 3;

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "µs a frame",
        "hecs-wait",
        "by hand",
        "bevy_tweening",
        "ours / by hand",
        "bevy_tweening / ours",
    ]);
    let mut headline =
        Table::new(["Time over code written by hand", "By hand", "5,000", "100,000"]);
    for workload in ALL {
        let ratios = SIZES.map(|count| {
            let label = format!("{} {}", workload.name, with_commas(count));
            if !options.wants_row(&label) {
                return f64::NAN;
            }
            let mut passes = [(); PASSES].map(|()| measure(options, workload, count));
            passes.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
            let medians @ [ours, by_hand, bevy] = passes[PASSES / 2];
            let ratios = [ours / by_hand, bevy / ours].map(times);
            table.push(label, medians.map(figure).into_iter().chain(ratios));
            ours / by_hand
        });
        let cells = [workload.baseline.into()].into_iter().chain(ratios.map(times));
        headline.push(format!("*{}*: {}", workload.name, workload.summary), cells);
    }
    Report { table, headline: Some(Headline { text: headline.to_string(), chart: None }) }
}

/// Median frames: ours, by hand, and bevy_tweening's.
fn measure(options: &Options, workload: Workload, count: usize) -> [f64; 3] {
    let peer = |start: Start| options.peer(move || start(count));
    let timings = Plan::for_waits(count).measure([
        Entrant::on_own_thread(move || (workload.ours)(count)),
        peer(workload.by_hand),
        with_bevy(workload.name).map_or_else(Entrant::absent, peer),
    ]);
    timings.map(|timings| timings.median())
}

fn with_bevy(workload: &str) -> Option<Start> {
    match workload {
        #[cfg(feature = "heavy")]
        "tween" => Some(hecs_wait_peers::heavy::bevy_tweening::long),
        #[cfg(feature = "heavy")]
        "churn" => Some(hecs_wait_peers::heavy::bevy_tweening::short),
        _ => None,
    }
}
