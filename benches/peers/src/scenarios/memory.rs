//! Bytes for each wait, as the `memory` program counts them with dhat.

use std::process::{Command, Stdio};

use super::Report;
use crate::options::Options;
use crate::support::workload::with_commas;
use crate::table::{Table, Target, figure};

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "Bytes each",
        "Grown as needed",
        "Reserved ahead",
        "Ended, after `shrink_to_fit`",
    ]);
    for (kind, limit) in [("timers", 64.0), ("sequences", 128.0)] {
        for count in [5_000, 100_000, 1_000_000] {
            table.row(options, format!("{} {kind}", with_commas(count)), || {
                let [grown, reserved, shrunk] = bytes_each(kind, count);
                let judge = |bytes| Target::AtMost(limit).judge(bytes, figure);
                [judge(grown), judge(reserved), figure(shrunk)]
            });
        }
    }
    table.into()
}

fn bytes_each(kind: &str, count: usize) -> [f64; 3] {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["run", "--quiet", "--release", "--bin", "memory"]);
    if !cfg!(feature = "heavy") {
        cargo.arg("--no-default-features");
    }
    cargo.args(["--", kind, &count.to_string()]);
    let output = cargo.stderr(Stdio::inherit()).output();
    let output = output.expect("cargo should start");
    let figures: Vec<f64> = String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .filter_map(|word| word.parse().ok())
        .collect();
    figures.try_into().expect("the memory program should print three figures")
}
