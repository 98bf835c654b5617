//! A boss fight that is saved in the middle of its pattern and goes on in a new process.
//!
//! A future cannot be serialized. So the boss keeps its place in a `Phase` component and its wait
//! in a `Timer<Step>`, and the sequence, which holds nothing, is started again after a load.
//!
//! ```sh
//! cargo run --features serde --example save_load                      # the whole fight
//! cargo run --features serde --example save_load -- save fight.json   # up to the save
//! cargo run --features serde --example save_load -- load fight.json   # the rest
//! ```

mod storage;
#[cfg(test)]
mod tests;

use std::{env, error::Error, fs, path::Path, process::ExitCode};

use hecs::{Entity, World};
use hecs_wait::{Ctx, GameState, Scheduler, TimeScale, Timer};
use serde::{Deserialize, Serialize};

const DT: f64 = 1.0 / 60.0;
const SAVE_FRAME: u32 = 205;
const ENRAGE_FRAME: u32 = 150;
const LAST_FRAME: u32 = 420;

/// What the boss does when its `Timer<Step>` next falls due.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Phase {
    Roar,
    Volley { rings_left: u32 },
    Slam,
}

struct Step;
struct Summon;

#[derive(Default, Serialize, Deserialize)]
struct Game {
    #[serde(with = "storage")]
    world: World,
    frame: u32,
    #[serde(skip)]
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

impl Phase {
    /// Moves on. Returns what the boss does now, and the seconds until its next step.
    fn advance(&mut self) -> (&'static str, f64) {
        let (event, pause, next) = match *self {
            Self::Roar => ("the boss roars", 0.8, Self::Volley { rings_left: 4 }),
            Self::Volley { rings_left: 0 } => ("the boss leaps", 0.7, Self::Slam),
            Self::Volley { rings_left } => {
                ("a ring of fire", 0.23, Self::Volley { rings_left: rings_left - 1 })
            }
            Self::Slam => ("the boss slams down", 0.4, Self::Roar),
        };
        *self = next;
        (event, pause)
    }
}

async fn fight(cx: Ctx<Game>, boss: Entity) {
    while cx.expiry::<Step>(boss).await.is_ok() {
        let (event, pause) = cx.with_owner(|phase: &mut Phase| phase.advance());
        cx.with_owner(|step: &Timer<Step>| cx.commands().restart_with(step, pause));
        cx.with(|game| game.announce(event));
    }
}

/// A new game and a loaded one begin in the same way.
fn start_bosses(scheduler: &mut Scheduler<Game>, game: &mut Game) {
    let bosses: Vec<_> = game.world.query_mut::<Entity>().with::<&Phase>().into_iter().collect();
    for boss in bosses {
        scheduler.start_on(game, boss, move |cx| fight(cx, boss)).ok();
    }
}

fn new_game(scheduler: &mut Scheduler<Game>) -> Game {
    let mut game = Game::default();
    let boss = game.world.reserve_entity();
    let (step, summon) =
        (scheduler.timer::<Step>(boss, 0.1), scheduler.repeating::<Summon>(boss, 1.9));
    game.world.insert(boss, (Phase::Roar, TimeScale(1.0), step, summon)).ok();
    start_bosses(scheduler, &mut game);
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
    let mut scheduler = Scheduler::new();
    let mut game = new_game(&mut scheduler);
    play_until(LAST_FRAME, &mut scheduler, &mut game);
    game.events
}

fn play_and_save(frame: u32, file: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let mut scheduler = Scheduler::new();
    let mut game = new_game(&mut scheduler);
    play_until(frame, &mut scheduler, &mut game);
    fs::write(file, serde_json::to_string_pretty(&scheduler.save(&game))?)?;
    Ok(game.events)
}

fn load_and_play(file: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let (mut scheduler, mut game) = (Scheduler::new(), Game::default());
    let json = fs::read_to_string(file)?;
    game = scheduler.load(&mut game, &mut serde_json::Deserializer::from_str(&json))?;
    start_bosses(&mut scheduler, &mut game);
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
