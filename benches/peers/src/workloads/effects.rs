//! The scene of the `effects` example: bombs, sparks and burns, each replaced when it ends.

#[path = "../../../../examples/effects/game.rs"]
mod game;
#[path = "../../../../examples/effects/stage.rs"]
mod stage;
#[path = "../../../../examples/effects/with_naive_timers.rs"]
mod with_naive_timers;
#[path = "../../../../examples/effects/with_scheduler.rs"]
mod with_scheduler;

use hecs_wait::Sweep;

use super::{Comparison, warmed_up};
use crate::measure::{Subject, digest};
use crate::support::contender::count_resumes;
use stage::{Engine, Stage, WARM_UP_FRAMES};
use with_naive_timers::WithNaiveTimers;
use with_scheduler::WithScheduler;

pub const COMPARISON: Comparison = Comparison {
    name: "effects",
    summary: "Bombs, sparks and burns, replaced as they end",
    unit: "effect",
    ours: |count| start(WithScheduler::new(Sweep::Serial), count),
    naive: |count| start(WithNaiveTimers::default(), count),
    count_down: None,
};

fn start(engine: impl Engine + 'static, count: usize) -> Box<dyn Subject> {
    warmed_up(Stage::new(engine, count as u32), WARM_UP_FRAMES)
}

impl<E: Engine + 'static> Subject for Stage<E> {
    fn frame(&mut self) {
        let before = self.engine.with_game(|game| game.tally.spawned);
        self.run_frame();
        count_resumes(self.engine.with_game(|game| game.tally.spawned) - before);
    }

    fn digest(&mut self) -> u64 {
        self.engine.with_game(|game| digest([game.tally]))
    }
}
