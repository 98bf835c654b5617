//! The game's state and rules. Nothing in here draws or reads a key, so it runs without a window.

mod boss;
mod bullets;
pub mod components;
mod player;
mod round;
mod screens;
mod skills;
mod sparks;
mod systems;
#[cfg(test)]
mod tests;

use hecs::{Entity, World};
use hecs_wait::{ActionQueue, Commands, GameState, IfRunning, Signal, Stopped};
use macroquad::math::Vec2;

pub use round::{Outcome, Round};
pub use screens::{Menu, Popup};

pub const ARENA: Vec2 = Vec2::splat(720.0);

type Ctx = hecs_wait::Ctx<Game>;
/// A wait stops early if its entity or signal goes, and `?` then ends the sequence too.
type Done = Result<(), Stopped>;

#[derive(Clone, Copy)]
pub enum Action {
    Lance,
    BulletTime,
    TogglePause,
    Restart,
}

pub struct Game {
    pub world: World,
    pub commands: Commands<Game>,
    pub steering: Vec2,
    pub round: Round,
    pub menu: Option<Menu>,
    pub popup: Option<Popup>,
    popups: ActionQueue<Game>,
    player_hit: Signal<()>,
    pause_pressed: Signal<()>,
    player: Entity,
    boss: Entity,
    rng: fastrand::Rng,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    pub fn new(commands: Commands<Self>) -> Self {
        let mut game = Self {
            world: World::new(),
            popups: commands.action_queue(),
            commands,
            steering: Vec2::ZERO,
            round: Round::default(),
            menu: None,
            popup: None,
            player_hit: Signal::new(),
            pause_pressed: Signal::new(),
            player: Entity::DANGLING,
            boss: Entity::DANGLING,
            rng: fastrand::Rng::with_seed(1),
        };
        game.restart();
        game
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::TogglePause => self.pause_pressed.emit(()),
            Action::Restart => self.restart(),
            Action::Lance | Action::BulletTime if self.commands.is_paused() => {}
            // A skill keeps its slot until it has recharged, so the slot is the cooldown.
            Action::Lance => {
                self.commands.queue_in(self.player, "lance", IfRunning::Ignore, skills::lance);
            }
            Action::BulletTime => {
                let skill = skills::bullet_time;
                self.commands.queue_in(self.player, "bullet time", IfRunning::Ignore, skill);
            }
        }
    }

    /// Slow motion, the pause and popups need no reset: each is undone when its sequence is dropped.
    fn restart(&mut self) {
        self.world.clear(); // ends every timer, and every sequence that has an owner
        self.commands.cancel_all(); // ends the rest
        self.round = Round::default();
        self.commands.queue(round::play);
        self.commands.queue(screens::pause_menu);
    }

    fn random(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.rng.f32()
    }
}
