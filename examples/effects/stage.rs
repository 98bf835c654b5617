//! Plays the same seeded scene on any engine.

use std::collections::VecDeque;

use fastrand::Rng;
use hecs::Entity;

use super::game::{Effect, Game};

/// Frames until effects end at a steady rate.
pub const WARM_UP_FRAMES: usize = 600;

/// One effect in this many is despawned early, at the age below, unless it has ended by then.
const DOOMED_ONE_IN: u32 = 10;
const DOOMED_AGE_IN_FRAMES: usize = 45;

/// A way to run effects.
pub trait Engine {
    fn spawn(&mut self, effect: Effect) -> Entity;

    fn tick(&mut self);

    fn with_game<R>(&mut self, action: impl FnOnce(&mut Game) -> R) -> R;
}

/// Keeps `count` effects alive.
pub struct Stage<E> {
    pub engine: E,
    count: u32,
    rng: Rng,
    frame: usize,
    /// Effects to despawn early, each with the frame for it, soonest first.
    doomed: VecDeque<(usize, Entity)>,
}

impl<E: Engine> Stage<E> {
    pub fn new(engine: E, count: u32) -> Self {
        Self { engine, count, rng: Rng::with_seed(1), frame: 0, doomed: VecDeque::new() }
    }

    pub fn run_frame(&mut self) {
        self.despawn_doomed();
        self.replace_ended();
        self.engine.tick();
        self.frame += 1;
    }

    fn despawn_doomed(&mut self) {
        while let Some(&(at, effect)) = self.doomed.front()
            && at <= self.frame
        {
            self.doomed.pop_front();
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
