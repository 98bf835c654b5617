//! Heroes and a boss, on a row of lanes. Everything that takes time is a durable sequence.

use hecs::{Entity, World};
use hecs_wait::{
    GameState, IfRunning, Scheduler,
    durable::{self, Event},
    race,
    rollback::{self, Checkpoint, Components},
};
use serde::{Deserialize, Serialize};

const LANES: u8 = 5;
const BOSS_HEALTH: u32 = 130;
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
            cx.start(bolt, cx.with(|game| game.random_lane()));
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

#[derive(Clone, Serialize, Deserialize)]
struct Health(u32);

#[derive(Clone, Serialize, Deserialize)]
struct Lane(u8);

/// What changes outside the world.
#[derive(Clone, Serialize, Deserialize)]
struct State {
    frame: u32,
    seed: u64,
    boss: Entity,
    /// By player.
    heroes: Vec<Entity>,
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

    fn random_lane(&mut self) -> u8 {
        self.state.seed = fastrand::Rng::with_seed(self.state.seed).u64(..);
        (self.state.seed % u64::from(LANES)) as u8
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

pub struct Fight {
    scheduler: Scheduler<Game>,
    components: Components,
    game: Game,
}

impl Fight {
    pub fn new() -> Self {
        let scheduler = Scheduler::new();
        let durable = scheduler.durable();
        durable.register("boss", 1, boss);
        durable.register("bolt", 1, bolt);
        durable.register("step", 1, step);
        durable.register("strike", 1, strike);

        // The one list, for checkpoints, saves and the checksum.
        let components = Components::new()
            .with_saved::<Health>("health")
            .with_saved::<Lane>("lane")
            .with_resource("state", |game: &mut Game| &mut game.state);

        let mut world = World::new();
        let enemy = world.spawn((Health(BOSS_HEALTH),));
        durable.queue_on(enemy, boss, enemy);
        let state = State { frame: 0, seed: 1, boss: enemy, heroes: Vec::new(), log: Vec::new() };
        Self { scheduler, components, game: Game { world, state } }
    }

    /// Plays one frame, with an input for each player. A new player gets a hero.
    pub fn advance(&mut self, inputs: &[Input]) {
        for player in self.game.state.heroes.len()..inputs.len() {
            let hero = self.game.world.spawn((Health(HERO_HEALTH), Lane(player as u8 + 1)));
            self.game.state.heroes.push(hero);
            self.game.say(format!("player {player} joins"));
        }
        let State { boss, heroes, .. } = &self.game.state;
        let durable = self.scheduler.durable();
        for (player, (&hero, input)) in heroes.iter().zip(inputs).enumerate() {
            // An action keeps its slot until it is over, so the slot is the cooldown.
            let busy = IfRunning::Ignore;
            match input {
                Input::Idle => continue,
                Input::Left => durable.queue_in(hero, "step", busy, step, -1),
                Input::Right => durable.queue_in(hero, "step", busy, step, 1),
                Input::Strike => durable.queue_in(hero, "strike", busy, strike, (player, *boss)),
            };
        }
        self.game.state.frame += 1;
        self.scheduler.tick(&mut self.game, 1.0 / 60.0);
    }

    pub fn checkpoint(&mut self) -> Result<Checkpoint, rollback::Error> {
        self.scheduler.checkpoint(&mut self.game, &self.components)
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), rollback::Error> {
        self.scheduler.restore(&mut self.game, checkpoint)
    }

    pub fn save(&mut self) -> Result<Vec<u8>, rollback::Error> {
        self.scheduler.save_game(&mut self.game, &self.components)
    }

    pub fn load(&mut self, save: &[u8]) -> Result<(), rollback::Error> {
        self.scheduler.load_game(&mut self.game, &self.components, save)
    }

    pub fn log(&self) -> &[(u32, String)] {
        &self.game.state.log
    }
}
