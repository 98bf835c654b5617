//! Work that comes back in every frame, and a burst of waits, each beside hand-written code.

use std::time::{Duration, Instant};

use crate::support::contender::resumes_in;
use crate::support::every_frame::{self, scene::agree};
use crate::support::naive::Naive;
use crate::support::sequences::Sequences;
use crate::support::workload::{Pattern, with_commas};

const TURNS: usize = 6;
const FRAMES_PER_TURN: usize = 20;

/// The median frames of two contenders that take turns, unless their counts of resumes differ.
fn medians(mut contenders: [&mut dyn FnMut(); 2]) -> Option<[Duration; 2]> {
    let (mut times, mut resumes) = ([Vec::new(), Vec::new()], [0; 2]);
    for turn in 0..2 * TURNS {
        for _ in 0..FRAMES_PER_TURN {
            let start = Instant::now();
            resumes[turn % 2] += resumes_in(&mut contenders[turn % 2]);
            times[turn % 2].push(start.elapsed());
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    (resumes[0] == resumes[1]).then(|| times.map(|times| times[times.len() / 2]))
}

/// Returns whether there are times, which means that both did the same work.
fn print_row(work: &str, baseline: &str, medians: Option<[Duration; 2]>) -> bool {
    let Some([ours, other]) = medians.map(|it| it.map(|time| time.as_secs_f64() * 1e6)) else {
        eprintln!("{work}: the runs did different work");
        return false;
    };
    println!("{work:<44}{ours:>8.1} µs{other:>9.1} µs{:>8.2}×   {baseline}", ours / other);
    true
}

/// Prints a table. Returns whether every pair did the same work.
pub fn compare_all(count: usize) -> bool {
    println!(
        "{:<44}{:>11}{:>12}{:>9}   by hand is",
        format!("{} entities, median frame", with_commas(count)),
        "hecs-wait",
        "by hand",
        "ratio"
    );
    let all_agree = every_frame::ALL.iter().all(|workload| {
        let (mut ours, mut by_hand) = ((workload.ours)(count), (workload.by_hand)(count));
        let medians = medians([&mut || ours.frame(), &mut || by_hand.frame()]);
        let medians = medians.filter(|_| agree(&mut *ours, &mut *by_hand));
        print_row(&workload.summary.replace('`', ""), workload.baseline, medians)
    });
    let burst = Pattern::Burst.of(count * 60);
    let mut ours = burst.warmed_up(Sequences::default());
    let mut naive = burst.warmed_up(Naive::default());
    let medians = medians([&mut || ours.frame(), &mut || naive.frame()]);
    let burst_agrees = print_row(
        &format!("{} new one-second waits in every frame", with_commas(count)),
        "naive timers",
        medians,
    );
    println!("A ratio below 1 means that hecs-wait is faster.\n");
    all_agree && burst_agrees
}
