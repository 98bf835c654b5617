//! Work that comes back in every frame, each kind with this library and by hand.

mod polling;
pub mod tweens;

pub mod scene;

use scene::Scene;

/// Builds a scene of this many entities, and runs it until its frames are alike.
pub type Start = fn(usize) -> Box<dyn Scene>;

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    /// What each entity does, in a few words.
    pub summary: &'static str,
    /// What `by_hand` is, in a few words.
    pub baseline: &'static str,
    pub ours: Start,
    pub by_hand: Start,
}

const QUERY: &str = "one query";
const LIST: &str = "a list of futures";

pub const ALL: [Workload; 5] = [
    Workload {
        name: "tween",
        summary: "One long `tween_to`",
        baseline: QUERY,
        ours: tweens::long,
        by_hand: tweens::long_by_hand,
    },
    Workload {
        name: "churn",
        summary: "One `tween_to` of 0.2 to 1 s after another",
        baseline: QUERY,
        ours: tweens::short,
        by_hand: tweens::short_by_hand,
    },
    Workload {
        name: "closure",
        summary: "One long `tween` of a closure",
        baseline: QUERY,
        ours: tweens::closure,
        by_hand: tweens::long_by_hand,
    },
    Workload {
        name: "until",
        summary: "`until_owner`, on a test that stays false",
        baseline: LIST,
        ours: polling::until,
        by_hand: polling::until_by_hand,
    },
    Workload {
        name: "next",
        summary: "A loop of `next_frame` and `with_owner`",
        baseline: LIST,
        ours: polling::next,
        by_hand: polling::next_by_hand,
    },
];
