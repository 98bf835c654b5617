//! Times the scene on several engines, which take turns so that a noisy spell hits them alike.

use std::time::{Duration, Instant};

use crate::game::Tally;
use crate::stage::{Engine, Stage, WARM_UP_FRAMES};

pub const MEASURED_FRAMES: usize = 600;
const FRAMES_PER_TURN: usize = 60;

#[derive(Debug)]
pub struct Outcome {
    pub name: &'static str,
    pub median_frame: Duration,
    pub worst_frame: Duration,
    pub allocations: usize,
    pub tally: Tally,
}

/// An engine with the scene under way on it.
pub struct Player {
    name: &'static str,
    /// Runs a frame, and returns the tally so far.
    run_frame: Box<dyn FnMut() -> Tally>,
    times: Vec<Duration>,
    allocations: usize,
    tally: Tally,
}

impl Player {
    pub fn new(name: &'static str, engine: impl Engine + 'static, count: u32) -> Self {
        let mut stage = Stage::new(engine, count);
        for _ in 0..WARM_UP_FRAMES {
            stage.run_frame();
        }
        stage.engine.with_game(|game| game.tally = Tally::default());
        let run_frame = Box::new(move || {
            stage.run_frame();
            stage.engine.with_game(|game| game.tally)
        });
        let times = Vec::with_capacity(MEASURED_FRAMES);
        Self { name, run_frame, times, allocations: 0, tally: Tally::default() }
    }

    fn take_turn(&mut self) {
        let heap = allocation_counter::measure(|| {
            for _ in 0..FRAMES_PER_TURN {
                let start = Instant::now();
                self.tally = (self.run_frame)();
                self.times.push(start.elapsed());
            }
        });
        self.allocations += heap.count_total as usize;
    }

    fn outcome(mut self) -> Outcome {
        self.times.sort();
        Outcome {
            name: self.name,
            median_frame: self.times[MEASURED_FRAMES / 2],
            worst_frame: self.times[MEASURED_FRAMES - 1],
            allocations: self.allocations,
            tally: self.tally,
        }
    }
}

pub fn in_turns(mut players: Vec<Player>) -> Vec<Outcome> {
    for _ in 0..MEASURED_FRAMES / FRAMES_PER_TURN {
        players.iter_mut().for_each(Player::take_turn);
    }
    players.into_iter().map(Player::outcome).collect()
}
