//! A cutscene with three actors, tweens and dialogue. Press Enter to skip it.
//!
//! The scene has a scheduler of its own. Skipping ticks that one ahead, so every step still happens
//! and the world ends up exactly as if it had been watched, while the game's own time stands still.
//!
//! ```text
//! cargo run --example cutscene
//! ```

mod scene;
#[cfg(test)]
mod tests;

use std::{
    io::{self, Write},
    sync::mpsc,
    thread,
    time::Duration,
};

use hecs::World;
use hecs_wait::{Ctx, Handle, Scheduler, Span, Stopped, TimeGuard};
use scene::{Actor, Cast, Gate, Speech};

const FRAME: Duration = Duration::from_micros(16_667);

struct Cutscene {
    scheduler: Scheduler,
    script: Handle<Result<(), Stopped>>,
    _game_pause: TimeGuard,
}

impl Cutscene {
    fn start(
        game: &Scheduler,
        script: impl AsyncFnOnce(Ctx) -> Result<(), Stopped> + 'static,
    ) -> Self {
        let scheduler = Scheduler::new();
        let script = scheduler.queue(async |cx| script(cx).await);
        Self { scheduler, script, _game_pause: game.pause() }
    }

    fn is_over(&self) -> bool {
        self.script.is_finished()
    }

    fn tick(&mut self, world: &mut World, dt: impl Span) {
        self.scheduler.tick(world, dt);
    }

    /// The script must end by itself, so it may not wait for the player.
    fn skip(&mut self, world: &mut World) {
        // One tick may not be enough: for frame waits, it counts as only one.
        while !self.is_over() {
            self.tick(world, 60.0);
        }
    }
}

/// The stage as one line of text, and what is being said.
fn draw(world: &mut World) -> String {
    let mut stage = ['.'; 24];
    for gate in world.query_mut::<&Gate>() {
        stage[20] = ['#', '=', '-', '.'][(gate.open * 3.0) as usize];
    }
    for actor in world.query_mut::<&Actor>() {
        let is_turned = (actor.facing * glam::Vec3::X).x < 0.0;
        let letter = if is_turned { actor.letter.to_ascii_lowercase() } else { actor.letter };
        stage[actor.x.round() as usize] = if actor.hop > 0.5 { '^' } else { letter };
    }
    let speeches = world.query_mut::<(&Actor, &Speech)>().into_iter();
    let speeches =
        speeches.map(|(actor, speech)| format!("  {}: {}", actor.letter, speech.shown()));
    String::from_iter(stage) + &speeches.collect::<String>()
}

fn main() -> io::Result<()> {
    let (mut world, mut game) = (World::new(), Scheduler::new());
    let cast = Cast::spawn(&mut world);
    let mut cutscene = Cutscene::start(&game, async move |cx| scene::at_the_gate(cx, cast).await);

    let (press, key) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().next().map(|_| press.send(())));
    println!("Press Enter to skip.");

    let (mut out, mut shown) = (io::stdout(), String::new());
    while !cutscene.is_over() {
        thread::sleep(FRAME);
        game.tick(&mut world, FRAME);
        cutscene.tick(&mut world, FRAME);
        if key.try_recv().is_ok() {
            cutscene.skip(&mut world);
        }
        let frame = draw(&mut world);
        if frame != shown {
            write!(out, "\r{frame:<70}")?;
            out.flush()?;
            shown = frame;
        }
    }
    writeln!(out)?;
    for actor in world.query_mut::<&Actor>() {
        writeln!(out, "{} stands at {} with {} gold", actor.letter, actor.x, actor.gold)?;
    }
    Ok(())
}
