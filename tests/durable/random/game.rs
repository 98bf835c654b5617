//! The state that the random scripts act on.

use std::collections::HashMap;

use hecs::{Entity, World};
use hecs_wait::{Clock, Commands, GameState, Signal, rollback::Components};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stats {
    pub health: u32,
    pub height: f32,
}

/// Comes and goes, which moves its entity between archetypes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Burning;

pub struct Pulse;

pub fn components() -> Components {
    Components::new().with::<Stats>().with::<Burning>().with_timer::<Pulse>()
}

/// All that is outside the world, and has to be rolled back and saved with it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rest {
    pub dice: u64,
    pub darkness: f32,
    /// Dead ones too.
    pub actors: Vec<Entity>,
}

pub struct Game {
    pub world: World,
    pub rest: Rest,
    pub trace: Vec<String>,
    /// Off for the games that `load` rebuilds, since it does not keep that order.
    pub picks_in_query_order: bool,
    pub commands: Commands<Game>,
    /// What the plain twin has in place of an event.
    pub signals: HashMap<Option<Entity>, Signal<u32>>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    pub fn note(&mut self, who: u64, what: impl std::fmt::Display) {
        let now = self.commands.elapsed(Clock::Real).as_nanos();
        self.trace.push(format!("{now} {:04x}: {what}", who as u16));
    }

    /// A number that depends on all the rolls before it.
    pub fn roll(&mut self) -> u64 {
        self.rest.dice = fastrand::Rng::with_seed(self.rest.dice).u64(..);
        self.rest.dice
    }

    /// One of the latest actors, who may be dead.
    pub fn pick(&mut self) -> Entity {
        let (back, nobody) = ((self.roll() % 6) as usize, Entity::from_bits(99 << 32).unwrap());
        if self.picks_in_query_order && self.roll().is_multiple_of(2) {
            return self.world.iter().nth(back).map_or(nobody, |it| it.entity());
        }
        self.rest.actors.iter().rev().nth(back).copied().unwrap_or(nobody)
    }
}
