//! Status effects as plain timers: poisons that stack, refresh or extend, a cleanse, a stun, haste,
//! a skill with charges, and a HUD that reads every time left.
//!
//! ```text
//! cargo run --example status_effects
//! ```

mod effects;
mod hud;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use effects::Event;
use hecs::{Entity, World};
use hecs_wait::{Clock, Commands, GameState, Scheduler};

struct Game {
    world: World,
    hero: Entity,
    timeline: Vec<String>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn say(&mut self, commands: &Commands<Self>, text: impl Display) {
        let now = commands.elapsed(Clock::Game).as_secs_f64();
        self.timeline.push(format!("{now:.2} {text}"));
    }
}

/// Has each event happen at its time in seconds, with frames of at most `dt` between them.
fn play(script: &[(f64, Event)], dt: f64) -> Vec<String> {
    let (mut scheduler, mut world) = (Scheduler::new(), World::new());
    let hero = effects::spawn_hero(&mut world, &scheduler);
    let mut game = Game { world, hero, timeline: Vec::new() };
    effects::add_handlers(&scheduler);

    let mut now = 0.0;
    for &(time, event) in script {
        while time - now > 1e-6 {
            let dt = dt.min(time - now);
            scheduler.tick(&mut game, dt);
            now += dt;
        }
        effects::handle(&mut game, &scheduler, event);
    }
    game.timeline
}

fn main() {
    use Event::*;
    let script = [
        (0.0, Bleed),
        (0.0, Dash),
        (0.0, Dash),
        (0.0, Dash),
        (0.5, Bleed),
        (0.5, Venom),
        (1.0, CutCooldown),
        (1.0, Hud),
        (2.0, Venom),
        (2.0, Stun),
        (3.0, Hud),
        (4.0, Burn),
        (4.0, Burn),
        (4.0, Haste),
        (5.0, Hud),
        (6.0, Cleanse),
        (8.0, Hud),
    ];
    println!("{}", play(&script, 1.0 / 60.0).join("\n"));
}
