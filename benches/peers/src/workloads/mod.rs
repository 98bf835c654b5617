//! Work on a hecs world, each kind written with this library and with its baselines.

mod cooldowns;
mod effects;
mod every_frame;
mod hasted;
mod lifetimes;
mod naive_timers;

use crate::measure::Subject;
use crate::support::naive::Naive;
use crate::support::sequences::Sequences;
use crate::support::workload::Pattern;

/// Starts a workload with this many entities, and runs it until its frames are alike.
pub type Start = fn(usize) -> Box<dyn Subject>;

/// One workload, and each way to run it.
pub struct Comparison {
    pub name: &'static str,
    /// What each entity does, in a few words.
    pub summary: &'static str,
    /// What one call of `count_resume` stands for.
    pub unit: &'static str,
    pub ours: Start,
    pub naive: Start,
    pub count_down: Option<Start>,
}

pub const COMPARISONS: [Comparison; 7] = [
    effects::COMPARISON,
    lifetimes::COMPARISON,
    lifetimes::BATCHED,
    cooldowns::COMPARISON,
    hasted::COMPARISON,
    hasted::STUNNED,
    BUSY,
];

const BUSY: Comparison = Comparison {
    name: "busy",
    summary: "Looping sequences with no entity",
    unit: "resume",
    ours: |count| Box::new(Pattern::Busy.of(count).warmed_up(Sequences::default())),
    naive: |count| Box::new(Pattern::Busy.of(count).warmed_up(Naive::default())),
    count_down: None,
};

fn warmed_up(mut subject: impl Subject, frames: usize) -> Box<dyn Subject> {
    (0..frames).for_each(|_| subject.frame());
    Box::new(subject)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::contender::resumes_in;

    fn history(start: Start) -> Vec<(u64, u64)> {
        let mut subject = start(300);
        (0..600).map(|_| (resumes_in(|| subject.frame()), subject.digest())).collect()
    }

    #[test]
    fn baselines_do_the_same_work_in_every_frame() {
        for Comparison { name, ours, naive, count_down, .. } in COMPARISONS {
            let expected = history(ours);
            assert!(expected.iter().any(|&(resumes, _)| resumes > 0), "{name} did nothing");
            for baseline in [naive].into_iter().chain(count_down) {
                assert_eq!(history(baseline), expected, "{name}");
            }
        }
    }
}
