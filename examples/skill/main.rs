//! A heavy strike: a wind-up that movement interrupts, a hit window with hit-stop, a recovery that
//! nothing but death interrupts, and a cooldown for the HUD.
//!
//! ```text
//! cargo run --example skill
//! ```

#[cfg(test)]
mod tests;

use std::{fmt::Display, time::Duration};

use hecs::{Entity, World};
use hecs_wait::{Clock, Commands, Ctx, GameState, IfRunning, Scheduler, Signal, Timer, race};

const WIND_UP: f64 = 0.4;
const HIT_WINDOW: f64 = 0.2;
const RECOVERY: f64 = 0.3;
const HIT_STOP: f64 = 0.1;
const COOLDOWN: f64 = 2.0;

/// The hero owns this sequence, so nothing here has to check for death.
async fn heavy_strike(cx: Ctx<Game>) {
    let _stand_up = cx.defer(|game| game.enter(Stance::Idle));

    cx.with(|game| game.enter(Stance::WindUp));
    let moved = cx.with_owner(|hero: &Hero| hero.moved.wait());
    race! {
        () = cx.seconds(WIND_UP) => cx.with(Game::start_cooldown),
        _ = moved => return,
    }

    cx.with(|game| game.enter(Stance::Strike));
    race(cx.seconds(HIT_WINDOW), land_hits(cx)).await;

    cx.with(|game| game.enter(Stance::Recovery));
    cx.seconds(RECOVERY).await;
}

async fn land_hits(cx: Ctx<Game>) {
    let mut touches = cx.with_owner(|hero: &Hero| hero.blade_touched.listen());
    while let Ok(victim) = touches.next().await {
        cx.with(|game| game.say(format!("hit the {victim}")));
        // A sequence of its own, so that it lasts its full time even if the window closes first.
        cx.start(|cx| cx.scale_time(0.0).lasting(HIT_STOP));
    }
}

#[derive(Default)]
struct Hero {
    stance: Stance,
    moved: Signal<()>,
    blade_touched: Signal<&'static str>,
}

#[derive(Clone, Copy, Debug, Default)]
enum Stance {
    #[default]
    Idle,
    WindUp,
    Strike,
    Recovery,
}

struct Cooldown;

/// What the input and collision systems would report.
#[derive(Clone, Copy)]
enum Event {
    Cast,
    Move,
    BladeTouches(&'static str),
    Death,
}

struct Game {
    world: World,
    commands: Commands<Self>,
    hero: Entity,
    timeline: Vec<String>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn handle(&mut self, event: Event) {
        let cooldown = self.cooldown_left();
        let Ok(hero) = self.world.query_one_mut::<&Hero>(self.hero) else { return };
        match event {
            Event::Cast if cooldown.is_zero() => {
                self.commands.queue_in(self.hero, "skill", IfRunning::Ignore, heavy_strike);
            }
            Event::Cast => self.say(format!("not ready for {:.2} s", cooldown.as_secs_f64())),
            Event::Move => hero.moved.emit(()),
            Event::BladeTouches(victim) => hero.blade_touched.emit(victim),
            Event::Death => {
                self.world.despawn(self.hero).ok();
                self.say("the hero dies");
            }
        }
    }

    fn enter(&mut self, stance: Stance) {
        if let Ok(hero) = self.world.query_one_mut::<&mut Hero>(self.hero) {
            hero.stance = stance;
            self.say(format!("{stance:?}"));
        }
    }

    fn start_cooldown(&mut self) {
        self.world.insert_one(self.hero, self.commands.timer::<Cooldown>(self.hero, COOLDOWN)).ok();
    }

    /// What the HUD shows.
    fn cooldown_left(&self) -> Duration {
        let timer = self.world.get::<&Timer<Cooldown>>(self.hero);
        timer.map_or(Duration::ZERO, |timer| self.commands.remaining(&timer))
    }

    fn say(&mut self, text: impl Display) {
        let now = self.commands.elapsed(Clock::Game).as_secs_f64();
        self.timeline.push(format!("{now:.2} {text}"));
    }
}

/// A game in which each event will happen at its time, in seconds of game time.
fn scripted(script: &[(f64, Event)]) -> (Scheduler<Game>, Game) {
    let (mut scheduler, mut world) = (Scheduler::new(), World::new());
    let hero = world.spawn((Hero::default(),));
    let mut game = Game { world, commands: scheduler.commands(), hero, timeline: Vec::new() };
    for &(time, event) in script {
        scheduler.start(&mut game, async move |cx| {
            cx.seconds(time).await;
            cx.with(|game| game.handle(event));
        });
    }
    (scheduler, game)
}

fn main() {
    let (mut scheduler, mut game) = scripted(&[
        (0.0, Event::Cast),
        (0.2, Event::Move),
        (1.0, Event::Cast),
        (1.5, Event::BladeTouches("slime")),
        (1.7, Event::Move),
        (2.5, Event::Cast),
        (3.5, Event::Cast),
        (4.0, Event::Death),
    ]);
    for _ in 0..5 * 60 {
        scheduler.tick(&mut game, 1.0 / 60.0);
    }
    println!("{}", game.timeline.join("\n"));
}
