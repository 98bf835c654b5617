//! Thousands of effects on a hecs world, run three ways and compared.
//!
//! ```text
//! cargo run --release --example effects -- 100000
//! ```
//!
//! `with_scheduler.rs` is the part to read: it has the effects as you would write them.

mod game;
mod stage;
#[path = "../../benches/support/mod.rs"]
mod support;
mod with_naive_timers;
mod with_scheduler;

use std::process::ExitCode;

use clap::{Arg, Command, value_parser};
use hecs_wait::Sweep;
use stage::{MEASURED_FRAMES, Outcome, play};
use support::workload::with_commas;
use with_naive_timers::WithNaiveTimers;
use with_scheduler::WithScheduler;

fn count_from_command_line() -> u32 {
    let count = Arg::new("COUNT")
        .help("How many effect entities to keep alive, up to 5000000")
        .value_parser(value_parser!(u32).range(1..=5_000_000))
        .allow_negative_numbers(true)
        .default_value("5000");
    let matches = Command::new("effects")
        .about("Runs the same effects on the serial sweep, the rayon sweep and naive timers.")
        .arg(count)
        .get_matches();
    *matches.get_one("COUNT").expect("it has a default")
}

fn print_row(name: &str, outcome: &Outcome) {
    println!(
        "{name:<14}{:>11.1} µs{:>11.1} µs{:>12}{:>14}",
        outcome.median_frame.as_secs_f64() * 1e6,
        outcome.worst_frame.as_secs_f64() * 1e6,
        with_commas(outcome.tally.resumes),
        with_commas(outcome.allocations),
    );
}

fn main() -> ExitCode {
    let count = count_from_command_line();
    if cfg!(debug_assertions) {
        eprintln!("This is a debug build. Add --release for times that mean something.\n");
    }
    println!(
        "{} effects, {MEASURED_FRAMES} frames at 60 Hz after a warm-up\n",
        with_commas(count as usize)
    );
    println!(
        "{:<14}{:>14}{:>14}{:>12}{:>14}",
        "", "median frame", "worst frame", "resumes", "allocations"
    );

    let mut tallies = Vec::new();
    let mut report = |name, outcome: Outcome| {
        print_row(name, &outcome);
        tallies.push(outcome.tally);
    };
    report("serial sweep", play(WithScheduler::new(Sweep::Serial), count));
    if cfg!(feature = "rayon") {
        report("rayon sweep", play(WithScheduler::new(Sweep::Parallel), count));
    }
    report("naive timers", play(WithNaiveTimers::default(), count));

    if tallies.iter().any(|tally| *tally != tallies[0]) {
        eprintln!("\nThe runs did different work: {tallies:#?}");
        return ExitCode::FAILURE;
    }
    println!("\nAll did the same work: {}.", tallies[0]);
    println!("A frame includes hecs's spawns and despawns. Allocations are the main thread's.");
    if cfg!(feature = "rayon") {
        println!("The rayon sweep is forced here. By default it is used only where it pays.");
    }
    ExitCode::SUCCESS
}
