//! Counts with dhat the heap bytes that each pending timer or waiting sequence takes.
//!
//! Prints two figures: grown as needed, and reserved ahead. It is a program of its own, so that
//! dhat's allocator is never timed.

use std::env;
use std::process::ExitCode;

use hecs::{Entity, World};
use hecs_wait::{Ctx, Scheduler, Sweep, TimeScale, Timer};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

const FRAME_SECONDS: f64 = 1.0 / 60.0;
const WAIT_SECONDS: f64 = 3_600.0;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Timers,
    Sequences,
    Owned,
    Scaled,
}

async fn wait_long(cx: Ctx) {
    cx.seconds(WAIT_SECONDS).await;
}

fn future_size<F>(_: impl FnOnce(Ctx) -> F) -> usize {
    size_of::<F>()
}

fn bytes_each(kind: Kind, count: usize, reserve: bool) -> f64 {
    let mut world = World::new();
    let spawn = |_| match kind {
        Kind::Scaled => world.spawn((TimeScale(1.25),)),
        _ => world.spawn(()),
    };
    let entities: Vec<Entity> = (0..count).map(spawn).collect();
    let _profiler = dhat::Profiler::builder().testing().build();

    let mut scheduler = Scheduler::new();
    scheduler.set_sweep(Sweep::Serial);
    // The components are kept in a list of their exact size, so that they count and hecs's spare
    // capacity does not.
    let mut timers = Vec::<Timer<()>>::with_capacity(if kind == Kind::Timers { count } else { 0 });
    match kind {
        _ if !reserve => {}
        Kind::Timers => scheduler.reserve_timers(count),
        _ => scheduler.reserve_sequences(count, &wait_long),
    }
    for &entity in &entities {
        match kind {
            Kind::Timers => timers.push(scheduler.timer(entity, WAIT_SECONDS)),
            Kind::Sequences => _ = scheduler.start(&mut world, wait_long),
            Kind::Owned | Kind::Scaled => _ = scheduler.start_on(&mut world, entity, wait_long),
        }
    }
    scheduler.tick(&mut world, FRAME_SECONDS);
    assert_eq!(scheduler.stats().waits, count);
    let games_own = if kind == Kind::Timers { 0 } else { future_size(wait_long) };
    dhat::HeapStats::get().curr_bytes as f64 / count as f64 - games_own as f64
}

fn arguments() -> Option<(Kind, usize)> {
    let kind = match env::args().nth(1)?.as_str() {
        "timers" => Kind::Timers,
        "sequences" => Kind::Sequences,
        "owned" => Kind::Owned,
        "scaled" => Kind::Scaled,
        _ => return None,
    };
    Some((kind, env::args().nth(2)?.parse().ok().filter(|&count| count > 0)?))
}

fn main() -> ExitCode {
    let Some((kind, count)) = arguments() else {
        eprintln!("usage: memory <timers|sequences|owned|scaled> <count>");
        return ExitCode::FAILURE;
    };
    println!("{} {}", bytes_each(kind, count, false), bytes_each(kind, count, true));
    ExitCode::SUCCESS
}
