//! Thousands of effects on a hecs world, run three ways and compared. Then tweens, conditions and a
//! burst of waits, each beside what a game would write by hand.
//!
//! ```text
//! cargo run --release --example effects -- 20000
//! ```
//!
//! `with_scheduler.rs` is the part to read: it has the effects as you would write them.

mod every_frame;
mod game;
mod measure;
mod stage;
#[path = "../../benches/support/mod.rs"]
mod support;
mod with_naive_timers;
mod with_scheduler;

use std::process::ExitCode;

use clap::{Arg, Command, value_parser};
use hecs_wait::Sweep;
use measure::{MEASURED_FRAMES, Outcome, Player};
use support::workload::with_commas;
use with_naive_timers::WithNaiveTimers;
use with_scheduler::WithScheduler;

fn counts_from_command_line() -> Vec<u32> {
    let counts = Arg::new("COUNT")
        .help("How many effect entities to keep alive, up to 5000000")
        .value_parser(value_parser!(u32).range(1..=5_000_000))
        .allow_negative_numbers(true)
        .num_args(1..)
        .default_values(["5000", "100000"]);
    let matches = Command::new("effects")
        .about("Runs the same effects on the serial sweep, the rayon sweep and naive timers.")
        .arg(counts)
        .get_matches();
    matches.get_many("COUNT").expect("it has a default").copied().collect()
}

fn print_row(outcome: &Outcome) {
    println!(
        "{:<18}{:>11.1} µs{:>11.1} µs{:>12}{:>14}",
        outcome.name,
        outcome.median_frame.as_secs_f64() * 1e6,
        outcome.worst_frame.as_secs_f64() * 1e6,
        with_commas(outcome.tally.resumes),
        with_commas(outcome.allocations),
    );
}

/// Prints a table of the runs. Returns whether they all did the same work.
fn compare(count: u32) -> bool {
    let title = format!("{} effects", with_commas(count as usize));
    println!(
        "{title:<18}{:>14}{:>14}{:>12}{:>14}",
        "median frame", "worst frame", "resumes", "allocations"
    );
    let mut players = vec![Player::new("serial sweep", WithScheduler::new(Sweep::Serial), count)];
    if cfg!(feature = "rayon") {
        players.push(Player::new("rayon sweep", WithScheduler::new(Sweep::Parallel), count));
    }
    players.push(Player::new("naive timers", WithNaiveTimers::default(), count));
    let outcomes = measure::in_turns(players);
    outcomes.iter().for_each(print_row);

    let (serial, naive) = (&outcomes[0], &outcomes[outcomes.len() - 1]);
    if outcomes.iter().any(|outcome| outcome.tally != serial.tally) {
        eprintln!("The runs did different work: {outcomes:#?}");
        return false;
    }
    println!("All did the same work: {}.", serial.tally);
    let ratio = naive.median_frame.div_duration_f64(serial.median_frame);
    println!("Naive timers take {ratio:.1} times as long as hecs-wait on the serial sweep.\n");
    true
}

fn main() -> ExitCode {
    let counts = counts_from_command_line();
    if cfg!(debug_assertions) {
        eprintln!("This is a debug build. Add --release for times that mean something.\n");
    }
    // A burst keeps sixty times as many waits alive, so this part stays small.
    let few = counts.iter().fold(5_000, |few, &count| count.min(few));
    if !(counts.into_iter().all(compare) && every_frame::compare_all(few as usize)) {
        return ExitCode::FAILURE;
    }
    println!(
        "Each run of effects is {MEASURED_FRAMES} frames at 60 Hz, after a warm-up. The runs take turns."
    );
    println!("A frame includes hecs's spawns and despawns. Allocations are the main thread's.");
    if cfg!(feature = "rayon") {
        println!("The rayon sweep is forced here. By default it is used only where it pays.");
    }
    ExitCode::SUCCESS
}
