//! A map file is read off-thread, and then terrain streams in around a running player.
//!
//! ```text
//! cargo run --example streaming
//! ```
//!
//! `map.rs` and `terrain.rs` are the parts to read. It runs in real time, for a few seconds, and
//! since real threads do the work the timeline differs a little from run to run.

mod map;
mod terrain;
#[cfg(test)]
mod tests;

use std::{fs, io, path::PathBuf, thread, time::Duration};

use hecs::World;
use hecs_wait::{Ctx, FrameBudget, GameState, JobControl, Scheduler, race};

const FRAME: Duration = Duration::from_micros(16_667);

#[derive(Default)]
struct Game {
    world: World,
    /// The chunk that the player is in.
    player: i32,
    /// The read whose progress the HUD shows.
    loading: Option<JobControl>,
    timeline: Vec<String>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

fn say(cx: Ctx<Game>, event: String) {
    let now = cx.elapsed().as_secs_f64();
    cx.with(|game| game.timeline.push(format!("{now:.2} s  {event}")));
}

async fn level(cx: Ctx<Game>, path: PathBuf) -> io::Result<()> {
    let seed = map::load(cx, move |job| map::read_seed(&path, job)).await?;
    let uploads = FrameBudget::time(Duration::from_millis(2));
    let hills = move |index, job: &JobControl| terrain::hills(seed, index, job);
    race(terrain::stream(cx, uploads, hills), player(cx)).await;
    Ok(())
}

/// Leaves chunk 40 so soon that the jobs around it are cancelled.
async fn player(cx: Ctx<Game>) {
    for (chunk, stay) in [(0, 0.5), (1, 0.3), (2, 0.3), (40, 0.02), (80, 0.8)] {
        say(cx, format!("the player is in chunk {chunk}"));
        cx.with(|game| game.player = chunk);
        cx.seconds(stay).await;
    }
}

/// Delivers the map late, to show a retry.
async fn download(cx: Ctx<Game>, path: PathBuf) -> io::Result<()> {
    cx.seconds(0.2).await;
    fs::write(path, b"hills and dales ".repeat(1 << 20))
}

fn main() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let (mut game, mut scheduler) = (Game::default(), Scheduler::new());
    let path = folder.path().join("island.map");
    let destination = path.clone();
    scheduler.start(&mut game, |cx| download(cx, destination));
    let mut level = scheduler.start(&mut game, |cx| level(cx, path));

    loop {
        scheduler.tick(&mut game, FRAME);
        game.timeline.drain(..).for_each(|line| println!("{line}"));
        if let Some(read) = &game.loading {
            println!("        loading: {:.0}%", read.progress() * 100.0);
        }
        if let Some(outcome) = level.try_take() {
            return outcome.map_err(io::Error::other)?;
        }
        thread::sleep(FRAME);
    }
}
