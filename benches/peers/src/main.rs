//! Measures hecs-wait beside its peers, and rewrites the figures in `docs/performance.md`.

mod chart;
mod document;
mod hardware;
mod options;
mod scenarios;

use std::error::Error;
use std::fs;
use std::time::Instant;

use document::{Document, in_checkout};
use options::Options;
use scenarios::Headline;

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::from_command_line();
    let needs_heavy = ["executors", "every-frame"].iter().any(|it| options.wants_scenario(it));
    if options.write && needs_heavy && !cfg!(feature = "heavy") {
        return Err("these tables need tokio and bevy: add --features heavy".into());
    }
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

    if options.write {
        let mut document = Document::open("docs/performance.md")?;
        let mut readme = Document::open("README.md")?;
        document.replace("hardware", &format!("{hardware}\n"))?;
        for (name, report) in &reports {
            document.replace(name, &report.table.to_string())?;
            if let Some(Headline { text, chart }) = &report.headline {
                readme.replace(name, text)?;
                if let Some(chart) = chart {
                    fs::write(in_checkout("docs/performance.svg"), chart)?;
                }
            }
        }
        document.save()?;
        readme.save()?;
        println!("Rewrote these figures in docs/performance.md, its chart and README.md.");
    }
    Ok(())
}
