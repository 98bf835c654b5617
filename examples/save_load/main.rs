//! A boss fight that is saved in the middle of its pattern and goes on in a new process.
//!
//! The pattern is one durable sequence. The save holds its place, down to the count of a `for`
//! loop and the time left of its wait, so no component has to.
//!
//! ```sh
//! cargo run --features durable --example save_load                      # the whole fight
//! cargo run --features durable --example save_load -- save fight.save   # up to the save
//! cargo run --features durable --example save_load -- load fight.save   # the rest
//! ```

#[cfg(test)]
mod tests;

use std::{env, error::Error, fs, path::Path, process::ExitCode};

use hecs::World;
use hecs_wait::{GameState, Scheduler, TimeScale, durable::Ctx, rollback::Components};

const DT: f64 = 1.0 / 60.0;
const SAVE_FRAME: u32 = 205;
const ENRAGE_FRAME: u32 = 150;
const LAST_FRAME: u32 = 420;

async fn fight(cx: Ctx<Game>, rings: u32) {
    cx.seconds(0.1).await;
    cx.forever((), async |cx, ()| {
        cx.with(|game| game.announce("the boss roars"));
        cx.seconds(0.8).await;
        for ring in 1..=rings {
            cx.with(|game| game.announce(&format!("ring of fire {ring} of {rings}")));
            cx.seconds(0.23).await;
        }
        cx.with(|game| game.announce("the boss leaps"));
        cx.seconds(0.7).await;
        cx.with(|game| game.announce("the boss slams down"));
        cx.seconds(0.4).await;
    })
    .await;
}

struct Summon;

/// All that is saved. `TimeScale` always is.
fn components() -> Components {
    Components::new()
        .with_saved_timer::<Summon>("summon")
        .with_resource("frame", |game: &mut Game| &mut game.frame)
}

#[derive(Default)]
struct Game {
    world: World,
    frame: u32,
    events: Vec<String>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn announce(&mut self, event: &str) {
        self.events.push(format!("frame {:3}: {event}", self.frame));
    }
}

/// A save names its sequences, so a process registers them before it starts or loads any.
fn new_scheduler() -> Scheduler<Game> {
    let scheduler = Scheduler::new();
    scheduler.durable().register("fight", 1, fight);
    scheduler
}

fn new_game(scheduler: &Scheduler<Game>) -> Game {
    let mut game = Game::default();
    let boss = game.world.reserve_entity();
    game.world.insert(boss, (TimeScale(1.0), scheduler.repeating::<Summon>(boss, 1.9))).ok();
    scheduler.durable().queue_on(boss, fight, 4);
    game
}

fn play_until(last_frame: u32, scheduler: &mut Scheduler<Game>, game: &mut Game) {
    while game.frame < last_frame {
        game.frame += 1;
        scheduler.tick(game, DT);
        scheduler.expired::<Summon>().for_each(|_| game.announce("a minion appears"));
        if game.frame == ENRAGE_FRAME {
            game.world.query_mut::<&mut TimeScale>().into_iter().for_each(|scale| scale.0 = 1.7);
            game.announce("the boss is enraged");
        }
    }
}

fn whole_fight() -> Vec<String> {
    let mut scheduler = new_scheduler();
    let mut game = new_game(&scheduler);
    play_until(LAST_FRAME, &mut scheduler, &mut game);
    game.events
}

fn play_and_save(frame: u32, file: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let mut scheduler = new_scheduler();
    let mut game = new_game(&scheduler);
    play_until(frame, &mut scheduler, &mut game);
    fs::write(file, scheduler.save_game(&mut game, &components())?)?;
    Ok(game.events)
}

fn load_and_play(file: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let (mut scheduler, mut game) = (new_scheduler(), Game::default());
    scheduler.load_game(&mut game, &components(), &fs::read(file)?)?;
    play_until(LAST_FRAME, &mut scheduler, &mut game);
    Ok(game.events)
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let events = match arguments.as_slice() {
        [] => Ok(whole_fight()),
        [verb, file] if verb == "save" => play_and_save(SAVE_FRAME, file.as_ref()),
        [verb, file] if verb == "load" => load_and_play(file.as_ref()),
        _ => Err("usage: save_load [save FILE | load FILE]".into()),
    };
    match events {
        Ok(events) => {
            println!("{}", events.join("\n"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
