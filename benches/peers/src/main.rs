//! Measures hecs-wait beside its peers, and rewrites the figures in `docs/performance.md`.

#[path = "../../support/bare_list.rs"]
mod bare_list;
mod chart;
mod document;
mod hardware;
#[cfg(feature = "heavy")]
mod heavy;
mod measure;
mod options;
mod scenarios;
#[path = "../../support/mod.rs"]
mod support;
#[path = "../../support/swept_loops.rs"]
mod swept_loops;
mod table;

use std::error::Error;
use std::fs;
use std::time::Instant;

use document::{Document, in_checkout};
use options::Options;
use scenarios::Headline;

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::from_command_line();
    let started = Instant::now();
    let hardware = hardware::describe();
    println!("{hardware}");

    let mut reports = Vec::new();
    for scenario in scenarios::ALL {
        if options.wants_scenario(scenario.name) {
            println!("\n## {}\n", scenario.name);
            let report = (scenario.run)(&options);
            println!("{}", report.table);
            reports.push((scenario.name, report));
        }
    }
    println!("Finished in {:.0?}.", started.elapsed());

    if options.is_full_run() {
        let mut document = Document::open("docs/performance.md")?;
        document.replace("hardware", &format!("{hardware}\n"))?;
        for (name, report) in &reports {
            document.replace(name, &report.table.to_string())?;
            if let Some(Headline { table, chart }) = &report.headline {
                fs::write(in_checkout("docs/performance.svg"), chart)?;
                let mut readme = Document::open("README.md")?;
                readme.replace(name, &table.to_string())?;
                readme.save()?;
            }
        }
        document.save()?;
        println!("Rewrote docs/performance.md, its chart and the ratios in README.md.");
    }
    Ok(())
}
