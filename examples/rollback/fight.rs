//! Two heroes and a boss, on a row of lanes. Everything that takes time is a durable sequence.

use std::hash::{DefaultHasher, Hash, Hasher};

use hecs::{Entity, World};
use hecs_wait::{
    GameState, IfRunning, Scheduler,
    durable::{self, Event},
    race,
    rollback::{self, Checkpoint, Components},
};
use serde::{Deserialize, Serialize};

const LANES: u8 = 5;
const BOSS_HEALTH: u32 = 100;
const HERO_HEALTH: u32 = 60;

/// Sent to the boss, with the player who struck it.
const STRUCK: Event<usize> = Event::new("struck");

type Ctx = durable::Ctx<Game>;

async fn boss(cx: Ctx, me: Entity) {
    race(calm(cx), cx.until_owner(|health: &Health| health.0 <= BOSS_HEALTH / 2)).await;
    cx.with(|game| game.say("the boss is enraged"));
    cx.scale_time(0.0).lasting(0.2).await;
    race(enraged(cx, me), cx.until_owner(|health: &Health| health.0 == 0)).await;
    cx.with(|game| game.say("the boss falls"));
    cx.despawn_owner();
}

/// Volleys of bolts, each one longer than the last.
async fn calm(cx: Ctx) {
    cx.forever(1, async |cx, bolts| {
        cx.seconds(1.0).await;
        cx.with(|game| game.say(format!("a volley of {bolts}")));
        for _ in 0..*bolts {
            cx.start(bolt, cx.with(|game| game.state.rng.u8(..LANES)));
            cx.seconds(0.15).await;
        }
        *bolts += 1;
    })
    .await;
}

async fn bolt(cx: Ctx, lane: u8) {
    cx.seconds(0.4).await;
    cx.with(|game| game.hurt_heroes(lane, 3));
}

/// Charges a beam again and again. A strike in that time interrupts it.
async fn enraged(cx: Ctx, me: Entity) {
    cx.forever((), async |cx, ()| {
        cx.seconds(0.8).await;
        let strikes = cx.listen(me, STRUCK);
        match cx.timeout(0.3, strikes.next()).await.flatten() {
            Ok(player) => cx.with(|game| game.say(format!("player {player} interrupts the beam"))),
            Err(_) => beam(cx).await,
        }
    })
    .await;
}

async fn beam(cx: Ctx) {
    cx.with(|game| game.say("a beam sweeps the lanes"));
    let _fade = cx.defer(|game| game.say("the beam fades"));
    for lane in 0..LANES {
        cx.with(|game| game.hurt_heroes(lane, 5));
        cx.seconds(0.1).await;
    }
}

async fn step(cx: Ctx, by: i8) {
    cx.with_owner(|lane: &mut Lane| lane.0 = lane.0.saturating_add_signed(by).min(LANES - 1));
    cx.seconds(0.15).await;
}

async fn strike(cx: Ctx, (player, boss): (usize, Entity)) {
    cx.seconds(0.2).await; // the wind-up
    cx.with(|game| game.hurt(boss, 3));
    cx.emit(boss, STRUCK, player);
    cx.seconds(0.5).await;
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Input {
    #[default]
    Idle,
    Left,
    Right,
    Strike,
}

#[derive(Clone, Hash)]
struct Health(u32);

#[derive(Clone, Hash)]
struct Lane(u8);

/// What changes outside the world. A checkpoint does not hold it, so a [`Snapshot`] does.
#[derive(Clone)]
struct State {
    frame: u32,
    rng: fastrand::Rng,
    log: Vec<(u32, String)>,
}

struct Game {
    world: World,
    state: State,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn say(&mut self, event: impl Into<String>) {
        self.state.log.push((self.state.frame, event.into()));
    }

    fn hurt(&mut self, entity: Entity, damage: u32) {
        if let Ok(health) = self.world.query_one_mut::<&mut Health>(entity) {
            health.0 = health.0.saturating_sub(damage);
        }
    }

    fn hurt_heroes(&mut self, lane: u8, damage: u32) {
        for (health, at) in self.world.query_mut::<(&mut Health, &Lane)>() {
            if at.0 == lane {
                health.0 = health.0.saturating_sub(damage);
            }
        }
    }
}

#[derive(Clone)]
pub struct Snapshot {
    checkpoint: Checkpoint,
    state: State,
    game_checksum: u64,
}

impl Snapshot {
    pub fn checksum(&self) -> u64 {
        self.checkpoint.checksum() ^ self.game_checksum
    }
}

pub struct Fight {
    scheduler: Scheduler<Game>,
    components: Components,
    game: Game,
    boss: Entity,
    heroes: [Entity; 2],
}

impl Fight {
    pub fn new() -> Self {
        let scheduler = Scheduler::new();
        let durable = scheduler.durable();
        durable.register("boss", 1, boss);
        durable.register("bolt", 1, bolt);
        durable.register("step", 1, step);
        durable.register("strike", 1, strike);

        let mut world = World::new();
        let heroes = [1, 3].map(|lane| world.spawn((Health(HERO_HEALTH), Lane(lane))));
        let enemy = world.spawn((Health(BOSS_HEALTH),));
        durable.queue_on(enemy, boss, enemy);

        let state = State { frame: 0, rng: fastrand::Rng::with_seed(1), log: Vec::new() };
        let components = Components::new().with::<Health>().with::<Lane>();
        Self { scheduler, components, game: Game { world, state }, boss: enemy, heroes }
    }

    pub fn advance(&mut self, inputs: [Input; 2]) {
        let durable = self.scheduler.durable();
        for (player, (hero, input)) in self.heroes.into_iter().zip(inputs).enumerate() {
            // An action keeps its slot until it is over, so the slot is the cooldown.
            let busy = IfRunning::Ignore;
            match input {
                Input::Idle => continue,
                Input::Left => durable.queue_in(hero, "step", busy, step, -1),
                Input::Right => durable.queue_in(hero, "step", busy, step, 1),
                Input::Strike => {
                    durable.queue_in(hero, "strike", busy, strike, (player, self.boss))
                }
            };
        }
        self.game.state.frame += 1;
        self.scheduler.tick(&mut self.game, 1.0 / 60.0);
    }

    pub fn snapshot(&mut self) -> Result<Snapshot, rollback::Error> {
        let checkpoint = self.scheduler.checkpoint(&mut self.game, &self.components)?;
        Ok(Snapshot { checkpoint, state: self.game.state.clone(), game_checksum: self.checksum() })
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), rollback::Error> {
        self.scheduler.restore(&mut self.game, &snapshot.checkpoint)?;
        self.game.state = snapshot.state.clone();
        Ok(())
    }

    pub fn log(&self) -> &[(u32, String)] {
        &self.game.state.log
    }

    /// The game's own data, which a checkpoint's checksum leaves out.
    fn checksum(&self) -> u64 {
        let (Game { world, state }, mut hasher) = (&self.game, DefaultHasher::new());
        world.query::<(&Health, Option<&Lane>)>().iter().for_each(|row| row.hash(&mut hasher));
        (state.rng.get_seed(), &state.log).hash(&mut hasher);
        hasher.finish()
    }
}
