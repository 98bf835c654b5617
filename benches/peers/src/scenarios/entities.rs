//! Entities with waits, beside a naive timer for each wait and a query that counts down.

use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::support::workload::with_commas;
use hecs_wait_peers::table::{Table, figure, times};
use hecs_wait_peers::workloads::{COMPARISONS, Comparison};

use super::{Headline, Report};
use crate::chart::{self, Panel};
use crate::options::Options;

const SIZES: [usize; 2] = [5_000, 100_000];
const NAMES: [&str; 3] = ["hecs-wait", "naive", "count-down"];

pub fn run(options: &Options) -> Report {
    let [ours, naive, count_down] = NAMES;
    let mut table =
        Table::new(["µs a frame", ours, naive, count_down, "naive / ours", "count-down / ours"]);
    let mut headline = Table::new(["Times as fast as a timer per wait", "5,000", "100,000"]);
    let mut panels = Vec::new();
    for comparison in &COMPARISONS {
        let gains = SIZES.map(|count| {
            let label = format!("{} {}", comparison.name, with_commas(count));
            if !options.wants_row(&label) {
                return f64::NAN;
            }
            let medians @ [ours, naive, count_down] = measure(options, comparison, count);
            let ratios = [naive / ours, count_down / ours].map(times);
            table.push(&label, medians.map(figure).into_iter().chain(ratios));
            let bars = NAMES.into_iter().zip(medians).filter(|(_, micros)| !micros.is_nan());
            let title = format!("{label}: {}", comparison.summary.replace('`', ""));
            panels.push(Panel { title, bars: bars.collect() });
            naive / ours
        });
        headline.push(format!("*{}*: {}", comparison.name, comparison.summary), gains.map(times));
    }
    let heading = "Median time a frame at 60 Hz, on one thread. Shorter is better.";
    let headline =
        Headline { text: headline.to_string(), chart: Some(chart::draw(heading, &panels)) };
    Report { table, headline: Some(headline) }
}

/// Median frames, in the order of [`NAMES`].
fn measure(options: &Options, comparison: &Comparison, count: usize) -> [f64; 3] {
    let &Comparison { ours, naive, count_down, .. } = comparison;
    Plan::for_waits(count)
        .measure([
            Entrant::on_own_thread(move || ours(count)),
            options.peer(move || naive(count)),
            count_down.map_or_else(Entrant::absent, |start| options.peer(move || start(count))),
        ])
        .map(|timings| timings.median())
}
