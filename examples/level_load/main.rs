//! A loading screen over a paused game, with a minimum display time, a timeout and a cancel button.
//!
//! ```text
//! cargo run --example level_load
//! ```

#[cfg(test)]
mod tests;

use std::fmt::Display;

use hecs::World;
use hecs_wait::{Clock, Commands, Ctx, GameState, Promise, Scheduler, Stopped, Token, all};

const MINIMUM_DISPLAY: f64 = 0.6;
const TIMEOUT: f64 = 8.0;
const FADE_IN: f32 = 0.5;

/// Until the level has arrived, any way out leaves the old scene as it was.
async fn change_level(
    cx: Ctx<Game>,
    loading: impl Future<Output = Result<Level, Stopped>>,
    cancel_button: Token,
) -> Result<(), Stopped> {
    let cx = cx.on(Clock::Real);
    let _pause = cx.pause();
    cx.with(Game::show_loading_screen);
    let _resume = cx.defer(Game::resume);

    let shown = all(cx.timeout(TIMEOUT, loading), cx.seconds(MINIMUM_DISPLAY));
    let (loaded, ()) = cancel_button.guard(shown).await?;
    let level = loaded.flatten()?;

    cx.with(Game::clear_scene);
    // Lets the renderer and physics free the old scene before they meet the new one.
    cx.frames(2).await;
    cx.with(|game| game.build(level));
    cx.tween(FADE_IN, |game, progress| game.brightness = progress).await;
    Ok(())
}

#[derive(Clone, Copy)]
struct Level(&'static str);

struct Game {
    world: World,
    commands: Commands<Self>,
    brightness: f32,
    timeline: Vec<String>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn show_loading_screen(&mut self) {
        self.brightness = 0.0;
        self.say("loading screen");
    }

    fn clear_scene(&mut self) {
        self.world.clear();
        self.say("old scene cleared");
    }

    fn build(&mut self, level: Level) {
        self.world.spawn((level,));
        self.say(format!("the {} fades in", level.0));
    }

    fn resume(&mut self) {
        self.brightness = 1.0;
        self.say("play resumes");
    }

    fn say(&mut self, text: impl Display) {
        let now = self.commands.elapsed(Clock::Real).as_secs_f64();
        self.timeline.push(format!("{now:.2} {text}"));
    }
}

/// What the disk and the player do, in seconds from the start.
#[derive(Clone, Copy, Debug)]
enum Script {
    Loads { at: f64 },
    Fails { at: f64 },
    Cancelled { at: f64, loads_at: f64 },
}

/// A game in a village that has just begun to load a castle.
fn scripted(script: Script) -> (Scheduler<Game>, Game) {
    let mut scheduler = Scheduler::new();
    let commands = scheduler.commands();
    let mut game = Game { world: World::new(), commands, brightness: 1.0, timeline: Vec::new() };
    game.world.spawn((Level("village"),));

    let (disk, cancel_button) = (Promise::new(), Token::new());
    let (loading, pressed) = (disk.wait(), cancel_button.clone());
    scheduler.start(&mut game, async move |cx| {
        if let Err(reason) = change_level(cx, loading, cancel_button).await {
            cx.with(|game| game.say(format!("still in the village: {reason}")));
        }
    });
    scheduler.start(&mut game, async move |cx| match script {
        Script::Loads { at } => load(cx, at, disk).await,
        // The promise is dropped unset, as it would be if a loader thread gave up.
        Script::Fails { at } => cx.seconds_realtime(at).await,
        Script::Cancelled { at, loads_at } => {
            cx.start(move |cx| load(cx, loads_at, disk));
            cx.seconds_realtime(at).await;
            pressed.cancel();
        }
    });
    (scheduler, game)
}

async fn load(cx: Ctx<Game>, seconds: f64, disk: Promise<Level>) {
    cx.seconds_realtime(seconds).await;
    disk.set(Level("castle")).ok();
}

fn main() {
    for script in [
        Script::Loads { at: 0.1 },
        Script::Loads { at: 3.0 },
        Script::Loads { at: 30.0 },
        Script::Fails { at: 1.0 },
        Script::Cancelled { at: 2.0, loads_at: 3.0 },
    ] {
        let (mut scheduler, mut game) = scripted(script);
        for _ in 0..10 * 60 {
            scheduler.tick(&mut game, 1.0 / 60.0);
        }
        println!("{script:?}\n  {}", game.timeline.join("\n  "));
    }
}
