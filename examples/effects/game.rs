//! The game that every run plays: its state, and the effects in it.

use std::fmt;
use std::time::Duration;

use fastrand::Rng;
use hecs::{Entity, World};
use hecs_wait::GameState;

use crate::support::workload::with_commas;

#[derive(Default)]
pub struct Game {
    pub world: World,
    pub tally: Tally,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    pub fn deal_damage(&mut self, damage: usize) {
        self.tally.resumes += 1;
        self.tally.damage += damage;
    }

    /// Returns whether the effect was still there.
    pub fn remove(&mut self, effect: Entity) -> bool {
        self.world.despawn(effect).is_ok()
    }
}

/// Both a component and the description of what its entity does.
#[derive(Clone, Copy)]
pub enum Effect {
    /// A delay: goes off once.
    Bomb { fuse: Duration },
    /// A lifetime: does nothing, then vanishes.
    Spark { lifetime: Duration },
    /// A loop: hurts at intervals.
    Burn { interval: Duration },
}

pub const BOMB_DAMAGE: usize = 50;
pub const BURN_DAMAGE: usize = 3;
pub const BURN_PULSES: u32 = 8;

impl Effect {
    pub fn random(rng: &mut Rng) -> Self {
        let millis = Duration::from_millis;
        match rng.u8(0..3) {
            0 => Self::Bomb { fuse: millis(rng.u64(500..=4_000)) },
            1 => Self::Spark { lifetime: millis(rng.u64(500..=4_000)) },
            _ => Self::Burn { interval: millis(rng.u64(200..=600)) },
        }
    }
}

/// What happened in a run. Every run must end with the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub struct Tally {
    pub spawned: usize,
    pub despawned_early: usize,
    /// How often a bomb or a burn went on after a wait.
    pub resumes: usize,
    pub damage: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} spawned, {} despawned early, {} damage dealt",
            with_commas(self.spawned),
            with_commas(self.despawned_early),
            with_commas(self.damage),
        )
    }
}
