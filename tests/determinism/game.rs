//! A scripted battle that must go the same way everywhere. It uses only hecs and hecs-wait, so it
//! builds for any target, and its own logic is all in integers of fixed width.

use std::time::Duration;

use hecs::{Entity, World};
use hecs_wait::{
    Clock, Ctx, Either, GameState, Scheduler, Signal, Sweep, TimeScale, Timer, all, race,
};

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub checksum: u64,
    /// The game's own hash of what it saw, which does not rely on the library's.
    pub history: u64,
}

/// What `play(SEED, _)` gives. It changes only with the game, the checksum or the order of events.
pub const EXPECTED: Outcome =
    Outcome { checksum: 0x00b7_6853_7770_03f7, history: 0xe82a_a62e_d44a_6d24 };
pub const SEED: u64 = 1;
pub const SWEEPS: [Sweep; 3] = [Sweep::Serial, Sweep::Parallel, Sweep::Auto];

const FRAMES: u32 = 240;
const UNITS: u32 = 2_000;
/// So many that the list has more than one part for the parallel sweep to share out.
const SPARKS_PER_UNIT: u32 = 36;
const SCALES: [f32; 6] = [0.0, 0.1, 0.333, 1.0, 1.5, 2.7];
const FRAME_NANOS: [u64; 6] = [0, 6_944_444, 16_666_667, 16_666_667, 20_000_000, 90_000_000];

struct Pulse;

struct Game {
    world: World,
    units: Vec<Entity>,
    horn: Signal<u64>,
    /// Every roll and every event stirs it, so any change of order spreads to all that follows.
    history: u64,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn note(&mut self, event: u64) {
        self.history = (self.history ^ event).wrapping_mul(6_364_136_223_846_793_005);
        self.history = self.history.wrapping_add(1_442_695_040_888_963_407);
    }

    fn roll(&mut self, sides: u32) -> u32 {
        self.note(0);
        (self.history >> 32) as u32 % sides
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len() as u32) as usize]
    }

    /// Half of the spans are round, so that deadlines tie.
    fn span(&mut self) -> Duration {
        match self.roll(2) {
            0 => Duration::from_millis(50) * self.roll(10),
            _ => Duration::from_nanos(self.roll(800_000_000).into()),
        }
    }

    fn any_unit(&mut self) -> Entity {
        let index = self.roll(UNITS);
        self.units[index as usize]
    }
}

async fn unit(cx: Ctx<Game>) {
    loop {
        let (action, a, b) = cx.with(|game| (game.roll(10), game.span(), game.span()));
        let other = cx.with(Game::any_unit);
        let succeeded = act(cx, action, [a, b], other).await;
        let now = cx.elapsed().as_nanos() as u64;
        cx.with(|game| game.note(now << 1 | u64::from(succeeded)));
    }
}

async fn act(cx: Ctx<Game>, action: u32, [a, b]: [Duration; 2], other: Entity) -> bool {
    match action {
        0 => return matches!(race(cx.seconds(a), cx.seconds(b)).await, Either::Left(())),
        1 => return cx.timeout(a, cx.with(|game| game.horn.wait())).await.is_ok(),
        2 => return cx.timeout(a, cx.expiry::<Pulse>(other)).await == Ok(Ok(())),
        3 => return cx.timeout(a, cx.despawned(other)).await.is_ok(),
        4 => return cx.start_on(other, move |cx| cx.seconds(a)).await.is_ok(),
        5 => cx.scale_time_on(other, 0.25).lasting(a).await,
        6 => cx.seconds_realtime(a).await,
        7 => _ = all(cx.game_frames(3), cx.on(Clock::Unscaled).seconds(b)).await,
        8 => _ = all(cx.physics_frames(2), cx.end_of_frame()).await,
        _ => cx.seconds(a).await,
    }
    true
}

async fn herald(cx: Ctx<Game>) {
    for call in 0.. {
        cx.seconds(Duration::from_millis(250)).await;
        cx.with(|game| game.horn.emit(call));
    }
}

fn recruit(scheduler: &mut Scheduler<Game>, game: &mut Game) -> Entity {
    let entity = scheduler.spawn(game, (), async |cx| {
        // By then every unit exists.
        cx.next_frame().await;
        unit(cx).await;
    });
    let pulse = scheduler.repeating::<Pulse>(entity, Duration::from_millis(100) + game.span());
    game.world.insert_one(entity, pulse).unwrap();
    entity
}

/// What the player and the game's systems do between two ticks.
fn meddle(scheduler: &mut Scheduler<Game>, game: &mut Game) {
    match game.roll(20) {
        0 => scheduler.set_time_scale(game.pick(&SCALES[1..])),
        1 => scheduler.set_paused(true),
        2..10 => scheduler.set_paused(false),
        _ => {}
    }
    for _ in 0..5 {
        let (scaled, scale) = (game.any_unit(), game.pick(&SCALES));
        game.world.insert_one(scaled, TimeScale(scale)).unwrap();

        let (restarted, period) = (game.any_unit(), game.span());
        scheduler.restart_with(&game.world.get::<&Timer<Pulse>>(restarted).unwrap(), period);

        let fallen = game.roll(UNITS) as usize;
        game.world.despawn(game.units[fallen]).unwrap();
        game.units[fallen] = recruit(scheduler, game);
    }
}

pub fn play(seed: u64, sweep: Sweep) -> Outcome {
    let game =
        &mut Game { world: World::new(), units: Vec::new(), horn: Signal::new(), history: seed };
    let scheduler = &mut Scheduler::new();
    scheduler.set_sweep(sweep);
    scheduler.set_checksum(true);
    scheduler.set_max_delta(Duration::from_millis(50));
    scheduler.start(game, herald);
    for _ in 0..UNITS {
        let entity = recruit(scheduler, game);
        game.units.push(entity);
        for _ in 0..SPARKS_PER_UNIT {
            let life = game.span() * 8;
            scheduler.spawn_for(&mut game.world, (), life);
        }
    }

    for _ in 0..FRAMES {
        let dt = Duration::from_nanos(game.pick(&FRAME_NANOS));
        scheduler.physics_tick(game, dt);
        scheduler.tick(game, dt);
        scheduler.expired::<Pulse>().for_each(|entity| game.note(entity.to_bits().get()));
        meddle(scheduler, game);
        scheduler.late_tick(game);
    }
    Outcome { checksum: scheduler.checksum().unwrap(), history: game.history }
}
