//! What durable sequences and rollback cost, beside the same game in plain sequences.
//!
//! ```sh
//! cargo bench --profile release --features durable --bench durable
//! ```
//!
//! `-- WORKLOAD ENTITIES OPERATION`, such as `-- loops 5000 restore`, runs one cell of the table.
//! All that is timed runs inside `timed`, so callgrind's `--toggle-collect=durable::timed` counts it.

use std::{
    collections::VecDeque,
    env,
    hint::black_box,
    process::ExitCode,
    time::{Duration, Instant},
};

use hecs::World;
use hecs_wait::{
    Ctx, Scheduler, durable,
    rollback::{Checkpoint, Components},
};
use serde::{Deserialize, Serialize};

const DT: f64 = 1.0 / 60.0;
/// Long enough for every loop to have left its first wait.
const WARM_UP_FRAMES: usize = 150;
const ROLLBACK_FRAMES: usize = 8;
/// The operations take turns, so that a slow spell of the machine falls on all of them.
const ROUNDS: usize = 8;

const ROWS: [(Workload, usize); 4] = [
    (Workload::Loops, 500),
    (Workload::Loops, 5_000),
    (Workload::Loops, 50_000),
    (Workload::Until, 5_000),
];

#[derive(Clone, Copy, Debug)]
enum Workload {
    /// Each entity loops on waits of 0.1 to 2 s.
    Loops,
    /// Each entity tests its health in every frame.
    Until,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Plain,
    Tick,
    Checkpoint,
    Restore,
    /// One restore, and eight ticks with their checkpoints.
    Rollback,
    Checksum,
    Save,
    Load,
}

impl Operation {
    const ALL: [Self; 8] = [
        Self::Plain,
        Self::Tick,
        Self::Checkpoint,
        Self::Restore,
        Self::Rollback,
        Self::Checksum,
        Self::Save,
        Self::Load,
    ];
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Position([f32; 2]);
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Health(u32);
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Dice(u64);
struct Regeneration;

impl Dice {
    fn span(&mut self) -> f32 {
        let mut random = fastrand::Rng::with_seed(self.0);
        let span = 0.1 + 1.9 * random.f32();
        self.0 = random.get_seed();
        span
    }
}

async fn plain_loop(cx: Ctx) {
    let mut steps = 0u32;
    loop {
        cx.seconds(cx.with_owner(|dice: &mut Dice| dice.span())).await;
        steps += 1;
        cx.with_owner(|position: &mut Position| position.0[0] = steps as f32);
    }
}

async fn durable_loop(cx: durable::Ctx, (): ()) {
    cx.forever(0u32, async |cx, steps| {
        cx.seconds(cx.with_owner(|dice: &mut Dice| dice.span())).await;
        *steps += 1;
        cx.with_owner(|position: &mut Position| position.0[0] = *steps as f32);
    })
    .await;
}

async fn plain_until(cx: Ctx) {
    cx.until_owner(|health: &Health| health.0 == 0).await;
}

async fn durable_until(cx: durable::Ctx, (): ()) {
    cx.until_owner(|health: &Health| health.0 == 0).await;
}

/// A game that does one operation again and again.
struct Game {
    operation: Operation,
    scheduler: Scheduler,
    world: World,
    components: Components,
    /// The latest checkpoints, oldest first, as a rollback session keeps them.
    history: VecDeque<Checkpoint>,
    frame: usize,
}

impl Game {
    fn new(workload: Workload, entities: usize, operation: Operation) -> Self {
        let (mut world, scheduler) = (World::new(), Scheduler::new());
        let durable = scheduler.durable();
        if operation != Operation::Plain {
            durable.register("loop", 1, durable_loop);
            durable.register("until", 1, durable_until);
        }
        let mut seeds = fastrand::Rng::with_seed(1);
        for index in 0..entities {
            let entity = world.spawn((Position([0.0; 2]), Health(100), Dice(seeds.u64(..))));
            if index % 5 == 0 {
                let timer = scheduler.repeating::<Regeneration>(entity, Dice(seeds.u64(..)).span());
                world.insert_one(entity, timer).unwrap();
            }
            match (workload, operation) {
                (Workload::Loops, Operation::Plain) => drop(scheduler.queue_on(entity, plain_loop)),
                (Workload::Until, Operation::Plain) => {
                    drop(scheduler.queue_on(entity, plain_until))
                }
                (Workload::Loops, _) => _ = durable.queue_on(entity, durable_loop, ()),
                (Workload::Until, _) => _ = durable.queue_on(entity, durable_until, ()),
            }
        }
        let components = Components::new()
            .with_saved::<Position>("position")
            .with_saved::<Health>("health")
            .with_saved::<Dice>("dice")
            .with_saved_timer::<Regeneration>("regeneration");
        let history = VecDeque::new();
        let mut game = Self { operation, scheduler, world, components, history, frame: 0 };
        game.tick_to(WARM_UP_FRAMES);
        if !matches!(
            operation,
            Operation::Plain | Operation::Tick | Operation::Save | Operation::Load
        ) {
            game.fill_history();
        }
        game
    }

    fn tick(&mut self) {
        self.frame += 1;
        self.scheduler.tick(&mut self.world, DT);
    }

    fn tick_to(&mut self, frame: usize) {
        (self.frame..frame).for_each(|_| self.tick());
    }

    /// Includes dropping the oldest checkpoint, which a game pays for too.
    fn checkpoint(&mut self) {
        self.history
            .push_back(self.scheduler.checkpoint(&mut self.world, &self.components).unwrap());
        if self.history.len() > ROLLBACK_FRAMES + 1 {
            self.history.pop_front();
        }
    }

    fn fill_history(&mut self) {
        while self.history.len() <= ROLLBACK_FRAMES {
            self.tick();
            self.checkpoint();
        }
    }

    fn save(&mut self) -> Vec<u8> {
        self.scheduler.save_game(&mut self.world, &self.components).unwrap()
    }

    fn restore(&mut self) {
        self.scheduler.restore(&mut self.world, &self.history[0]).unwrap();
        self.frame -= ROLLBACK_FRAMES;
    }

    /// Each new checkpoint replaces that of its frame, as in a rollback session's ring of them.
    fn play_again(&mut self) {
        for place in 1..=ROLLBACK_FRAMES {
            self.tick();
            self.history[place] =
                self.scheduler.checkpoint(&mut self.world, &self.components).unwrap();
        }
    }

    /// Moves on by one frame, and times the operation in it.
    fn sample(&mut self) -> Duration {
        match self.operation {
            Operation::Plain | Operation::Tick => timed(&mut || self.tick()),
            Operation::Checkpoint => {
                self.tick();
                timed(&mut || self.checkpoint())
            }
            Operation::Checksum => {
                self.tick();
                self.checkpoint();
                timed(&mut || _ = black_box(self.history[ROLLBACK_FRAMES].checksum()))
            }
            Operation::Restore => {
                self.tick();
                self.checkpoint();
                let time = timed(&mut || self.restore());
                self.play_again();
                time
            }
            Operation::Rollback => {
                self.tick();
                self.checkpoint();
                timed(&mut || {
                    self.restore();
                    self.play_again();
                })
            }
            Operation::Save => {
                self.tick();
                timed(&mut || _ = black_box(self.save()))
            }
            // Includes ending the running game, as a quick-load does.
            Operation::Load => {
                self.tick();
                let (save, Self { scheduler, world, components, .. }) = (self.save(), self);
                timed(&mut || scheduler.load_game(world, components, &save).unwrap())
            }
        }
    }

    fn samples(&mut self) -> Vec<Duration> {
        let count = match self.operation {
            Operation::Plain | Operation::Tick | Operation::Checkpoint => 30,
            Operation::Restore | Operation::Rollback | Operation::Checksum => 8,
            Operation::Save | Operation::Load => 2,
        };
        (0..count).map(|_| self.sample()).collect()
    }

    fn state(&mut self) -> Vec<(u32, Position, Dice)> {
        let rows = self.world.query_mut::<(hecs::Entity, &Position, &Dice)>().into_iter();
        let mut rows: Vec<_> =
            rows.map(|(e, at, dice)| (e.id(), at.clone(), dice.clone())).collect();
        rows.sort_by_key(|row| row.0);
        rows
    }
}

#[inline(never)]
fn timed(operation: &mut dyn FnMut()) -> Duration {
    let start = Instant::now();
    operation();
    start.elapsed()
}

fn median_micros(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}

/// The median of each operation, and the size of a save.
fn measure_row(workload: Workload, entities: usize) -> ([f64; 8], usize) {
    let mut games = Operation::ALL.map(|operation| Game::new(workload, entities, operation));
    let mut times = Operation::ALL.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        games.iter_mut().zip(&mut times).for_each(|(game, times)| times.extend(game.samples()));
    }

    let last_frame = games.iter().map(|game| game.frame).max().unwrap();
    games.iter_mut().for_each(|game| game.tick_to(last_frame));
    let expected = games[0].state();
    assert!(games.iter_mut().all(|game| game.state() == expected), "the games went differently");
    (times.map(median_micros), games[Operation::Save as usize].save().len())
}

fn print_table() {
    println!("Median µs.\n");
    println!(
        "| Workload | Entities | Plain tick | Durable tick | Checkpoint | Restore | Whole rollback \
         | Checksum | `save_game` | `load_game` | Save, KB |"
    );
    println!("|---|{}", "--:|".repeat(10));
    for (workload, entities) in ROWS {
        let (medians, bytes) = measure_row(workload, entities);
        let cells = medians.map(|micros| format!("{micros:.1}")).join(" | ");
        println!("| {} | {entities} | {cells} | {} |", name(workload), bytes / 1000);
    }
}

fn print_cell(workload: &str, entities: &str, operation: &str) -> Option<()> {
    let workload =
        [Workload::Loops, Workload::Until].into_iter().find(|it| name(it) == workload)?;
    let operation = Operation::ALL.into_iter().find(|it| name(it) == operation)?;
    let mut game = Game::new(workload, entities.parse().ok()?, operation);
    let times: Vec<_> = (0..ROUNDS).flat_map(|_| game.samples()).collect();
    println!("{} calls, median {:.1} µs", times.len(), median_micros(times));
    Some(())
}

fn name(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).filter(|it| it != "--bench").collect();
    match arguments.as_slice() {
        [] => print_table(),
        [workload, entities, operation] if print_cell(workload, entities, operation).is_some() => {}
        _ => {
            eprintln!(
                "usage: durable [loops|until ENTITIES {}]",
                Operation::ALL.map(name).join("|")
            );
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
