//! Entities with waits, beside a naive timer for each wait and a query that counts down.

use std::array;

use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::support::naive::Naive;
use hecs_wait_peers::support::sequences::Sequences;
use hecs_wait_peers::support::workload::{Workload, with_commas};
use hecs_wait_peers::table::{Table, figure, times};
use hecs_wait_peers::workloads::{COMPARISONS, Comparison};

use super::{Headline, Report};
use crate::chart::{self, Panel};
use crate::options::Options;

const SIZES: [usize; 2] = [5_000, 100_000];
const NAMES: [&str; 3] = ["hecs-wait", "naive", "count-down"];

/// How often each row is measured. A noisy spell can slow one contender for seconds, so a row's passes
/// are spread among those of the others.
const PASSES: usize = 7;

/// Median frames, in the order of [`NAMES`].
type Medians = [f64; 3];

pub fn run(options: &Options) -> Report {
    let [ours, naive, count_down] = NAMES;
    let mut table =
        Table::new(["µs a frame", ours, naive, count_down, "naive / ours", "count-down / ours"]);
    let mut headline = Table::new(["Times as fast as a timer per wait", "5,000", "100,000"]);
    let mut panels = Vec::new();
    let passes = [(); PASSES]
        .map(|()| COMPARISONS.each_ref().map(|it| SIZES.map(|count| measure(options, it, count))));
    for (row, comparison) in COMPARISONS.iter().enumerate() {
        let gains: [f64; SIZES.len()] = array::from_fn(|size| {
            let Some(medians) = typical(passes.map(|pass| pass[row][size])) else {
                return f64::NAN;
            };
            let ([ours, naive, count_down], label) = (medians, label(comparison, SIZES[size]));
            let ratios = [naive / ours, count_down / ours].map(times);
            table.push(&label, medians.map(figure).into_iter().chain(ratios));
            let bars = NAMES.into_iter().zip(medians).filter(|(_, micros)| !micros.is_nan());
            let title = format!("{label}: {}", comparison.summary.replace('`', ""));
            panels.push(Panel { title, bars: bars.collect() });
            naive / ours
        });
        headline.push(format!("*{}*: {}", comparison.name, comparison.summary), gains.map(times));
    }
    let burst = SIZES.map(|count| burst_gain(options, count));
    headline.push("*burst*: 5,000 new one-second waits in every frame", burst.map(times));
    let heading = "Median time a frame at 60 Hz, on one thread. Shorter is better.";
    let headline =
        Headline { text: headline.to_string(), chart: Some(chart::draw(heading, &panels)) };
    Report { table, headline: Some(headline) }
}

/// How many times as long naive takes, with `count` new waits in each frame. That keeps sixty times
/// as many alive, so only the smaller size is measured.
fn burst_gain(options: &Options, count: usize) -> f64 {
    if count != SIZES[0] || !options.wants_row("burst") {
        return f64::NAN;
    }
    let [ours, naive] = Plan::for_waits(Workload::BURST.waits).measure([
        Entrant::on_own_thread(|| Workload::BURST.warmed_up(Sequences::default())),
        options.peer(|| Workload::BURST.warmed_up(Naive::default())),
    ]);
    naive.median() / ours.median()
}

fn label(comparison: &Comparison, count: usize) -> String {
    format!("{} {}", comparison.name, with_commas(count))
}

/// The pass with the median ratio to naive.
fn typical(mut passes: [Option<Medians>; PASSES]) -> Option<Medians> {
    let gain = |pass: &Option<Medians>| pass.map_or(f64::NAN, |[ours, naive, _]| naive / ours);
    passes.sort_by(|a, b| gain(a).total_cmp(&gain(b)));
    passes[PASSES / 2]
}

/// `None` if the row is not wanted.
fn measure(options: &Options, comparison: &Comparison, count: usize) -> Option<Medians> {
    let &Comparison { ours, naive, count_down, .. } = comparison;
    options.wants_row(&label(comparison, count)).then(|| {
        let timings = Plan::for_waits(count).measure([
            Entrant::on_own_thread(move || ours(count)),
            options.peer(move || naive(count)),
            count_down.map_or_else(Entrant::absent, |start| options.peer(move || start(count))),
        ]);
        timings.map(|timings| timings.median())
    })
}
