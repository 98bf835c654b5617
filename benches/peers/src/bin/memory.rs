//! Counts with dhat the heap bytes that each pending timer or waiting sequence takes.
//!
//! Prints three figures: grown as needed, reserved ahead, and left after all have ended and the
//! capacity has been given back.

use std::env;
use std::process::ExitCode;

use hecs::{Entity, World};
use hecs_wait::{Ctx, Scheduler, Sweep, Timer};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

const FRAME_SECONDS: f64 = 1.0 / 60.0;
const WAIT_SECONDS: f64 = 3_600.0;

trait Waits {
    /// Bytes that the game itself puts into each wait.
    fn own_bytes() -> usize;

    fn reserve(scheduler: &mut Scheduler, count: usize);

    fn start(&mut self, scheduler: &mut Scheduler, world: &mut World, entity: Entity);

    fn end_all(&mut self, scheduler: &mut Scheduler);
}

/// The components are kept in a list of their exact size, so that they count and hecs's spare
/// capacity does not.
#[derive(Default)]
struct Timers(Vec<Timer<()>>);

impl Waits for Timers {
    fn own_bytes() -> usize {
        0
    }

    fn reserve(scheduler: &mut Scheduler, count: usize) {
        scheduler.reserve_timers(count);
    }

    fn start(&mut self, scheduler: &mut Scheduler, world: &mut World, entity: Entity) {
        self.0.reserve_exact(world.len() as usize - self.0.len());
        self.0.push(scheduler.timer(entity, WAIT_SECONDS));
    }

    fn end_all(&mut self, _: &mut Scheduler) {
        self.0 = Vec::new();
    }
}

#[derive(Default)]
struct Sequences;

async fn wait_long(cx: Ctx) {
    cx.seconds(WAIT_SECONDS).await;
}

fn future_size<F>(_: impl FnOnce(Ctx) -> F) -> usize {
    size_of::<F>()
}

impl Waits for Sequences {
    fn own_bytes() -> usize {
        future_size(wait_long)
    }

    fn reserve(scheduler: &mut Scheduler, count: usize) {
        scheduler.reserve_sequences(count, &wait_long);
    }

    fn start(&mut self, scheduler: &mut Scheduler, world: &mut World, _: Entity) {
        scheduler.start(world, wait_long);
    }

    fn end_all(&mut self, scheduler: &mut Scheduler) {
        scheduler.cancel_all();
    }
}

/// Bytes for each of `count` waits while they are pending, and after they have ended.
fn measure<W: Waits + Default>(count: usize, reserve: bool) -> (f64, f64) {
    let mut world = World::new();
    let entities: Vec<_> = (0..count).map(|_| world.spawn(())).collect();
    let _profiler = dhat::Profiler::builder().testing().build();
    let bytes_each = || dhat::HeapStats::get().curr_bytes as f64 / count as f64;

    let mut scheduler = Scheduler::new();
    scheduler.set_sweep(Sweep::Serial);
    if reserve {
        W::reserve(&mut scheduler, count);
    }
    let mut waits = W::default();
    for &entity in &entities {
        waits.start(&mut scheduler, &mut world, entity);
    }
    scheduler.tick(&mut world, FRAME_SECONDS);
    assert_eq!(scheduler.stats().waits, count);
    let pending = bytes_each() - W::own_bytes() as f64;

    waits.end_all(&mut scheduler);
    scheduler.tick(&mut world, FRAME_SECONDS);
    scheduler.shrink_to_fit();
    (pending, bytes_each())
}

fn print_figures<W: Waits + Default>(count: usize) -> ExitCode {
    let (grown, shrunk) = measure::<W>(count, false);
    let (reserved, _) = measure::<W>(count, true);
    println!("{grown} {reserved} {shrunk}");
    ExitCode::SUCCESS
}

fn main() -> ExitCode {
    let kind = env::args().nth(1);
    let count = env::args().nth(2).and_then(|count| count.parse().ok());
    match (kind.as_deref(), count) {
        (Some("timers"), Some(count @ 1..)) => print_figures::<Timers>(count),
        (Some("sequences"), Some(count @ 1..)) => print_figures::<Sequences>(count),
        _ => {
            eprintln!("usage: memory <timers|sequences> <count>");
            ExitCode::FAILURE
        }
    }
}
