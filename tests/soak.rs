//! Long runs: memory stays flat under churn, and timing stays exact over years of uptime.
//!
//! The full lengths are ignored by default: `cargo test --release --test soak -- --ignored`.

use std::{cell::Cell, rc::Rc, time::Duration};

use hecs::{Entity, World};
use hecs_wait::{Clock, Ctx, IfRunning, Scheduler, Signal, TimeScale, Token, race};

const HOUR: Duration = Duration::from_secs(3_600);
const DAY: Duration = Duration::from_secs(86_400);

struct Pulse;

#[test]
fn memory_is_flat_over_a_short_churn() {
    assert_flat_memory(8_000);
}

#[test]
#[ignore = "ten million frames: run it in release"]
fn memory_is_flat_over_ten_million_frames() {
    assert_flat_memory(10_000_000);
}

#[test]
fn timing_is_exact_over_a_fortnight() {
    assert_exact_timing(14 * DAY);
}

#[test]
#[ignore = "ten years in five million frames: run it in release"]
fn timing_is_exact_over_ten_years() {
    assert_exact_timing(3_653 * DAY);
}

/// A small game in which everything is replaced all the time.
struct Churn {
    world: World,
    scheduler: Scheduler,
    rng: fastrand::Rng,
    cast: [Entity; 16],
    alarm: Signal<u32>,
    scene: Token,
    resumes: usize,
    expiries: usize,
}

async fn patrol(cx: Ctx, alarm: Signal<u32>, pace: f64) {
    loop {
        cx.timeout(pace, alarm.wait()).await.ok();
        cx.start(async |cx| race(cx.frames(3), cx.seconds(HOUR)).await).await.ok();
    }
}

async fn slow(cx: Ctx, victim: Entity, span: f64) {
    let _undo = cx.defer(|_| ());
    race(cx.scale_time_on(victim, 0.5).lasting(span), cx.despawned(victim)).await;
}

impl Churn {
    fn new() -> Self {
        let mut world = World::new();
        Self {
            cast: [(); 16].map(|()| world.spawn(())),
            world,
            scheduler: Scheduler::new(),
            rng: fastrand::Rng::with_seed(1),
            alarm: Signal::new(),
            scene: Token::new(),
            resumes: 0,
            expiries: 0,
        }
    }

    fn frame(&mut self) {
        let Self { world, scheduler, rng, cast, alarm, scene, .. } = self;
        let (actor, span) = (&mut cast[rng.usize(..16)], 0.05 + rng.f64());
        let entity = *actor;
        match rng.u32(..10) {
            0 | 1 => {
                world.despawn(entity).unwrap();
                let (alarm, scale) = (alarm.clone(), TimeScale(rng.f32() * 2.0));
                *actor = scheduler.spawn(world, (scale,), move |cx| patrol(cx, alarm, span));
            }
            2 => world.insert_one(entity, scheduler.repeating::<Pulse>(entity, span)).unwrap(),
            3 => drop(scheduler.spawn_for(world, (), span)),
            4 => drop(
                scheduler
                    .queue_in(entity, "slow", IfRunning::Replace, move |cx| slow(cx, entity, span)),
            ),
            5 => drop(scheduler.queue(async |cx| cx.seconds(DAY).await).cancel_with(scene)),
            6 => std::mem::take(scene).cancel(),
            7 => drop(scheduler.queue(move |cx| cx.timeout(span, cx.expiry::<Pulse>(entity)))),
            8 => scheduler.cancel_on(entity),
            _ => alarm.emit(1),
        }
        scheduler.tick(world, 1.0 / 60.0);
        self.resumes += scheduler.stats().resumed;
        self.expiries += scheduler.expired::<Pulse>().count();
    }
}

fn assert_flat_memory(frames: usize) {
    // A rare peak may still double a small table, at a frame that depends on the table's hash seed.
    // In the long run, a leak of one byte in 500 frames does not fit.
    const ALLOWED_BYTES: u64 = 16 * 1024;

    let whole_life = allocation_counter::measure(|| {
        let mut churn = Churn::new();
        // A longer run meets higher peaks, so it also warms up for longer.
        (0..frames / 2).for_each(|_| churn.frame());
        (churn.resumes, churn.expiries) = (0, 0);
        let heap = allocation_counter::measure(|| (0..frames).for_each(|_| churn.frame()));
        assert!(heap.bytes_max < ALLOWED_BYTES, "the heap grew: {heap:?}");
        assert!(churn.resumes > frames && churn.expiries > frames / 20, "too little happened");
    });
    assert_eq!(whole_life.bytes_current, 0, "memory outlived the game");
}

/// A sequence that waits `period` again and again, on a clock that runs at `quarters` / 4 of real
/// time. It checks each of its moments.
struct Metronome {
    period: Duration,
    quarters: u32,
    beats: Rc<Cell<u128>>,
}

impl Metronome {
    async fn run(cx: Ctx, period: Duration, quarters: u32, beats: Rc<Cell<u128>>) {
        loop {
            cx.seconds(period).await;
            beats.update(|beats| beats + 1);
            let deadline = beats.get() * period.as_nanos();
            assert_eq!(cx.elapsed().as_nanos(), deadline);
            let real = (deadline * 4).div_ceil(quarters.into());
            assert_eq!(cx.on(Clock::Real).elapsed().as_nanos(), real);
        }
    }
}

/// How many periods have fallen due by the end of a frame, with its 50 µs of allowance.
fn beats_by(real: Duration, period: Duration, quarters: u32) -> u128 {
    (real + Duration::from_micros(50)).as_nanos() * u128::from(quarters) / 4 / period.as_nanos()
}

fn assert_exact_timing(uptime: Duration) {
    // Either side of the 39 hours after which the coarse deadlines are rebased, and far beyond.
    let periods = [HOUR / 7, 38 * HOUR, 40 * HOUR, 79 * HOUR, 13 * DAY, 1_000 * DAY, 3_652 * DAY];
    let periods = periods.map(|period| period + Duration::from_nanos(1));
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    scheduler.set_time_scale(2.0);
    scheduler.set_max_depth(u32::MAX);

    let mut metronomes = Vec::new();
    let clocks = [(Clock::Real, 4), (Clock::Unscaled, 4), (Clock::Game, 8), (Clock::Owner, 3)];
    for (period, (clock, quarters)) in periods.iter().flat_map(|&it| clocks.map(|on| (it, on))) {
        let beats = Rc::new(Cell::new(0));
        metronomes.push(Metronome { period, quarters, beats: Rc::clone(&beats) });
        scheduler.spawn(&mut world, (TimeScale(0.375),), move |cx| {
            Metronome::run(cx.on(clock), period, quarters, beats)
        });
    }
    let mut timers = Vec::new();
    for (period, quarters) in periods.iter().flat_map(|&it| [(it, 8), (it, 3)]) {
        let entity = world.spawn((TimeScale(quarters as f32 / 8.0),));
        world.insert_one(entity, scheduler.repeating::<Pulse>(entity, period)).unwrap();
        timers.push((entity, period, quarters, 0));
    }
    let endless = scheduler.start(&mut world, async |cx| cx.seconds(Duration::MAX).await);

    let (mut rng, mut real) = (fastrand::Rng::with_seed(1), Duration::ZERO);
    while real < uptime {
        // About a minute a frame, and now and then a machine that slept for days.
        let longest = if rng.u32(..100_000) == 0 { 5 * DAY } else { HOUR / 30 };
        let dt = Duration::from_nanos(rng.u64(..longest.as_nanos() as u64));
        scheduler.tick(&mut world, dt);
        real += dt;
        for Metronome { period, quarters, beats } in &metronomes {
            assert_eq!(beats.get(), beats_by(real, *period, *quarters), "{period:?} at {real:?}");
        }
        for (entity, period, quarters, beats) in &mut timers {
            *beats += scheduler.expired::<Pulse>().filter(|it| it == entity).count() as u128;
            assert_eq!(*beats, beats_by(real, *period, *quarters), "{period:?} at {real:?}");
        }
    }
    assert_eq!(scheduler.elapsed(Clock::Real), real);
    assert_eq!(scheduler.elapsed(Clock::Game), real * 2);
    assert!(!endless.is_finished());
}
