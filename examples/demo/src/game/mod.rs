//! The fight: all that can be rewound and saved, and so all in durable sequences. Nothing in here
//! draws or reads a key.

mod boss;
mod bullets;
pub mod components;
mod history;
pub mod player;
mod round;
mod skills;
mod storage;
mod systems;

use hecs::World;
use hecs_wait::{Commands, GameState, IfRunning, Scheduler, Stopped, rollback::Components};
use macroquad::math::Vec2;

use components::Tint;
pub use history::History;
pub use round::{Outcome, Round};

pub const ARENA: Vec2 = Vec2::splat(720.0);

type Ctx = hecs_wait::durable::Ctx<Game>;
/// A wait stops early if its entity goes, and `?` then ends the sequence too.
type Done = Result<(), Stopped>;

pub struct Fight {
    pub scheduler: Scheduler<Game>,
    pub game: Game,
    components: Components,
}

impl Default for Fight {
    fn default() -> Self {
        let scheduler = Scheduler::new();
        scheduler.set_max_delta(crate::LONGEST_FRAME);
        // Raise a version whenever that body's waits or reads change, or those of its helpers.
        let durable = scheduler.durable();
        durable.register("round", 1, round::play);
        durable.register("boss", 1, boss::fight);
        durable.register("seeker", 1, bullets::seeker);
        durable.register("bomb", 1, bullets::bomb);
        durable.register("player", 1, player::live);
        durable.register("steer", 1, player::steer);
        durable.register("shoot", 1, player::shoot);
        durable.register("lance", 1, skills::lance);
        durable.register("bullet time", 1, skills::bullet_time);

        let mut game = Game {
            world: World::new(),
            round: Round::new(),
            commands: scheduler.commands(),
            steering: Vec2::ZERO,
            cues: Vec::new(),
        };
        game.restart();
        Self { scheduler, game, components: components::list() }
    }
}

impl Fight {
    pub fn update(&mut self, steering: Vec2, dt: f32) {
        self.game.steering = steering;
        self.scheduler.tick(&mut self.game, dt);
        self.game.run_systems();
    }
}

/// Something to show. The fight only asks for it, so it never has to be rewound or saved.
pub enum Cue {
    Burst { position: Vec2, count: u32, top_speed: f32, tint: Tint },
    Shake(f32),
    Announce(&'static str, Tint),
}

pub struct Game {
    pub world: World,
    pub round: Round,
    pub commands: Commands<Game>,
    /// This frame's input.
    steering: Vec2,
    /// This frame's output.
    pub cues: Vec<Cue>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    /// A skill keeps its slot until it has recharged, so the slot is the cooldown.
    pub fn use_lance(&self) {
        let durable = self.commands.durable();
        durable.queue_in(self.round.player, "lance", IfRunning::Ignore, skills::lance, ());
    }

    pub fn use_bullet_time(&self) {
        let (durable, skill) = (self.commands.durable(), skills::bullet_time);
        durable.queue_in(self.round.player, "bullet time", IfRunning::Ignore, skill, ());
    }

    /// Slow motion needs no reset: it is undone when its sequence is dropped.
    pub fn restart(&mut self) {
        self.world.clear(); // ends every timer, and every sequence that has an owner
        self.commands.cancel_all(); // ends the rest
        self.round = Round::new();
        self.commands.durable().queue(round::play, ());
    }

    fn burst(&mut self, position: Vec2, count: u32, top_speed: f32, tint: Tint) {
        self.cues.push(Cue::Burst { position, count, top_speed, tint });
    }

    fn shake(&mut self, strength: f32) {
        self.cues.push(Cue::Shake(strength));
    }

    fn announce(&mut self, text: &'static str, tint: Tint) {
        self.cues.push(Cue::Announce(text, tint));
    }
}
