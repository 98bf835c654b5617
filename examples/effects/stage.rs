//! Plays the same seeded scene on any engine, and measures it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use fastrand::Rng;
use hecs::Entity;

use crate::game::{Effect, Game, Tally};

const WARM_UP_FRAMES: usize = 600;
pub const MEASURED_FRAMES: usize = 600;

/// One effect in this many is despawned early, at the age below, unless it has ended by then.
const DOOMED_ONE_IN: u32 = 10;
const DOOMED_AGE_IN_FRAMES: usize = 45;

/// A way to run effects.
pub trait Engine {
    fn spawn(&mut self, effect: Effect) -> Entity;

    fn tick(&mut self);

    fn with_game<R>(&mut self, action: impl FnOnce(&mut Game) -> R) -> R;
}

pub struct Outcome {
    pub median_frame: Duration,
    pub worst_frame: Duration,
    pub allocations: usize,
    pub tally: Tally,
}

/// Keeps `count` effects alive on `engine`.
pub fn play(engine: impl Engine, count: u32) -> Outcome {
    let mut stage =
        Stage { engine, count, rng: Rng::with_seed(1), frame: 0, doomed: VecDeque::new() };
    for _ in 0..WARM_UP_FRAMES {
        stage.run_frame();
    }
    stage.engine.with_game(|game| game.tally = Tally::default());

    let mut times = [Duration::ZERO; MEASURED_FRAMES];
    let heap = allocation_counter::measure(|| {
        for time in &mut times {
            let start = Instant::now();
            stage.run_frame();
            *time = start.elapsed();
        }
    });
    times.sort();
    Outcome {
        median_frame: times[MEASURED_FRAMES / 2],
        worst_frame: times[MEASURED_FRAMES - 1],
        allocations: heap.count_total as usize,
        tally: stage.engine.with_game(|game| game.tally),
    }
}

struct Stage<E> {
    engine: E,
    count: u32,
    rng: Rng,
    frame: usize,
    /// Effects to despawn early, each with the frame for it, soonest first.
    doomed: VecDeque<(usize, Entity)>,
}

impl<E: Engine> Stage<E> {
    fn run_frame(&mut self) {
        self.despawn_doomed();
        self.replace_ended();
        self.engine.tick();
        self.frame += 1;
    }

    fn despawn_doomed(&mut self) {
        while let Some((_, effect)) = self.doomed.pop_front_if(|(at, _)| *at <= self.frame) {
            self.engine.with_game(|game| {
                if game.remove(effect) {
                    game.tally.despawned_early += 1;
                }
            });
        }
    }

    fn replace_ended(&mut self) {
        let missing = self.count - self.engine.with_game(|game| game.world.len());
        for _ in 0..missing {
            let effect = self.engine.spawn(Effect::random(&mut self.rng));
            if self.rng.u32(0..DOOMED_ONE_IN) == 0 {
                let at = self.frame + DOOMED_AGE_IN_FRAMES;
                self.doomed.push_back((at, effect));
            }
        }
        self.engine.with_game(|game| game.tally.spawned += missing as usize);
    }
}
