//! What is only for show: sparks, popups and the pause menu. It has a world and a scheduler of its
//! own, is never rewound or saved, and so uses plain sequences.

mod screens;
mod sparks;

use hecs::World;
use hecs_wait::{ActionQueue, Clock, Commands, GameState, Scheduler, Signal};
use macroquad::math::Vec2;

use crate::game::{Cue, Game, components::Body};
pub use screens::{Menu, Popup};

type Ctx = hecs_wait::Ctx<Stage>;

pub struct Effects {
    scheduler: Scheduler<Stage>,
    pub stage: Stage,
}

pub struct Stage {
    /// Every entity is a spark.
    pub world: World,
    pub commands: Commands<Stage>,
    pub menu: Option<Menu>,
    pub popup: Option<Popup>,
    pub shake: f32,
    pub pause_pressed: Signal<()>,
    popups: ActionQueue<Stage>,
    boss_position: Option<Vec2>,
    rng: fastrand::Rng,
}

impl GameState for Stage {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Default for Effects {
    fn default() -> Self {
        let scheduler = Scheduler::new();
        scheduler.set_max_delta(crate::LONGEST_FRAME);
        let mut stage = Stage {
            world: World::new(),
            commands: scheduler.commands(),
            menu: None,
            popup: None,
            shake: 0.0,
            pause_pressed: Signal::new(),
            popups: scheduler.action_queue(),
            boss_position: None,
            rng: fastrand::Rng::with_seed(1),
        };
        stage.restart();
        Self { scheduler, stage }
    }
}

impl Effects {
    /// Shows what the fight has asked for, and keeps to its speed through hit-stop and bullet time.
    pub fn follow(&mut self, game: &mut Game) {
        for cue in game.cues.drain(..) {
            self.stage.show(cue);
        }
        self.stage.boss_position = game.body(game.round.boss).map(|body| body.position);
        let (scaled, unscaled) = (game.commands.dt(Clock::Game), game.commands.dt(Clock::Unscaled));
        self.scheduler.set_time_scale(if unscaled > 0.0 { scaled / unscaled } else { 1.0 });
    }

    pub fn update(&mut self, dt: f32) {
        self.scheduler.tick(&mut self.stage, dt);
        let dt = self.scheduler.dt(Clock::Game);
        for body in self.stage.world.query_mut::<&mut Body>() {
            body.position += body.velocity * dt;
        }
    }
}

impl Stage {
    pub fn show(&mut self, cue: Cue) {
        match cue {
            Cue::Burst { position, count, top_speed, tint } => {
                self.burst(position, count, top_speed, tint);
            }
            Cue::Shake(strength) => self.shake(strength),
            Cue::Announce(text, tint) => self.announce(text, tint),
        }
    }

    /// The pause and popups need no reset: each is undone when its sequence is dropped.
    pub fn restart(&mut self) {
        self.world.clear();
        self.commands.cancel_all();
        self.shake = 0.0;
        self.commands.queue(screens::pause_menu);
        self.commands.queue(sparks::halo);
        self.commands.queue(sparks::embers);
    }
}
