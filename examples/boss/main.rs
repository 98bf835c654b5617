//! A bullet pattern counted in frames. It changes at half health, freezes in a pause and stops
//! when the boss dies, and no token or flag is passed around for any of that.
//!
//! ```text
//! cargo run --example boss
//! ```

#[cfg(test)]
mod tests;

use std::{f32::consts::TAU, fmt::Display};

use hecs::{Entity, World};
use hecs_wait::{Ctx, GameState, Scheduler, race};

const FULL_HEALTH: u32 = 100;
const BULLET_LIFETIME: f64 = 2.0;

async fn boss(cx: Ctx<Game>) {
    race(calm(cx), cx.until_owner(|health: &Health| health.0 <= FULL_HEALTH / 2)).await;
    cx.with(|game| game.say("the boss is enraged"));
    enraged(cx).await;
}

async fn calm(cx: Ctx<Game>) {
    loop {
        cx.game_frames(60).await;
        fire_ring(cx, 12);
        cx.game_frames(90).await;
        fire_ring(cx, 8);
        for _ in 0..2 {
            cx.game_frames(20).await;
            fire_ring(cx, 8);
        }
    }
}

async fn enraged(cx: Ctx<Game>) {
    loop {
        cx.game_frames(30).await;
        fire_ring(cx, 24);
    }
}

fn fire_ring(cx: Ctx<Game>, bullets: u16) {
    for bullet in 0..bullets {
        let heading = Heading(TAU * f32::from(bullet) / f32::from(bullets));
        cx.spawn_for((heading,), BULLET_LIFETIME);
    }
    cx.with(|game| game.say(format!("ring of {bullets}")));
}

struct Health(u32);

/// A bullet's direction, in radians.
struct Heading(#[expect(dead_code, reason = "a headless game moves no bullets")] f32);

/// What the player does.
#[derive(Clone, Copy)]
enum Action {
    Hit(u32),
    Pause,
    Unpause,
}

#[derive(Default)]
struct Game {
    world: World,
    frame: u32,
    timeline: Vec<String>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn hit(&mut self, target: Entity, damage: u32) {
        let Ok(health) = self.world.query_one_mut::<&mut Health>(target) else { return };
        health.0 = health.0.saturating_sub(damage);
        if health.0 == 0 {
            self.world.despawn(target).ok();
            self.say("the boss dies");
        }
    }

    fn say(&mut self, text: impl Display) {
        self.timeline.push(format!("frame {}: {text}", self.frame));
    }
}

/// Plays a fight in which each action happens at the start of its frame.
fn play(script: &[(u32, Action)], frames: u32, hz: u32) -> (Scheduler<Game>, Game) {
    let (mut scheduler, mut game) = (Scheduler::new(), Game::default());
    let boss = scheduler.spawn(&mut game, (Health(FULL_HEALTH),), boss);
    for frame in 1..=frames {
        game.frame = frame;
        for &(_, action) in script.iter().filter(|(when, _)| *when == frame) {
            match action {
                Action::Hit(damage) => game.hit(boss, damage),
                Action::Pause => scheduler.set_paused(true),
                Action::Unpause => scheduler.set_paused(false),
            }
        }
        scheduler.tick(&mut game, 1.0 / f64::from(hz));
    }
    (scheduler, game)
}

fn main() {
    let script = [
        (200, Action::Pause),
        (500, Action::Unpause),
        (600, Action::Hit(50)),
        (700, Action::Hit(50)),
    ];
    println!("The game is paused from frame 200 to frame 499.");
    println!("{}", play(&script, 900, 60).1.timeline.join("\n"));
}
