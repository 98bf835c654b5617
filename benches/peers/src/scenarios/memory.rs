//! Bytes for each wait, as the `memory` program counts them with dhat.

use std::process::{Command, Stdio};

use hecs_wait_peers::support::workload::with_commas;
use hecs_wait_peers::table::{Table, figure};

use super::Report;
use crate::options::Options;

const KINDS: [(&str, &str); 4] = [
    ("timers", "timers"),
    ("sequences", "sequences with no owner"),
    ("owned", "sequences, each on an entity"),
    ("scaled", "sequences, each on an entity with a `TimeScale`"),
];

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["Bytes each", "Grown as needed", "Reserved ahead"]);
    for (kind, name) in KINDS {
        for count in [5_000, 100_000] {
            let label = format!("{} {name}", with_commas(count));
            options.add_row(&mut table, label, || bytes_each(kind, count).map(figure));
        }
    }
    table.into()
}

fn bytes_each(kind: &str, count: usize) -> [f64; 2] {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["run", "--quiet", "--release", "--bin", "memory"]);
    if cfg!(feature = "heavy") {
        cargo.arg("--features=heavy");
    }
    cargo.args(["--", kind, &count.to_string()]);
    let output = cargo.stderr(Stdio::inherit()).output();
    let output = output.expect("cargo should start");
    let figures: Vec<f64> = String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .filter_map(|word| word.parse().ok())
        .collect();
    figures.try_into().expect("the memory program should print two figures")
}
