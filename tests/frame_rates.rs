//! T3: random programs with stuns, slow motion, pauses, timers and tweens play the same at any frame
//! rate, and in one long frame.

use std::{ops::Range, time::Duration};

use fastrand::Rng;
use hecs::{Entity, World};
use hecs_wait::{
    Clock, Commands, Ctx, GameState, Scheduler, Signal, TimeScale, Timer, TweenHandle,
};

const SECONDS: u32 = 6;
const ENTITIES: usize = 3;

struct Pulse;
struct Height(f32);
/// Tweened by one started tween at a time, so that its value is known at every moment.
struct Glow(f32);

#[derive(Default)]
struct Game {
    world: World,
    events: Vec<Event>,
}

#[derive(Debug)]
struct Event {
    what: String,
    real_moment: Duration,
    /// Of the entity whose code ran.
    glow: f32,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn note(&mut self, commands: &Commands<Self>, entity: Entity, what: String) {
        let glow = self.world.get::<&Glow>(entity).unwrap().0;
        self.events.push(Event { what, real_moment: commands.elapsed(Clock::Real), glow });
    }
}

/// Round numbers tie with each other and with the ends of frames. As `f32`s, or a little longer, they
/// fall in the allowance after a frame.
fn span(rng: &mut Rng, tenths: Range<u32>) -> f64 {
    let round = f64::from(rng.u32(tenths)) / 10.0;
    match rng.u8(..5) {
        0 | 1 => round,
        2 => (round as f32).into(),
        3 => round + 30e-6 * rng.f64(),
        _ => 0.001 + round * rng.f64(),
    }
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// Draws its steps as it goes, so it does the same only if it is resumed in the same way.
async fn actor(
    cx: Ctx<Game>,
    name: u64,
    mut rng: Rng,
    entities: [Entity; ENTITIES],
    bell: Signal<()>,
) {
    let (commands, owner) = (cx.commands(), cx.owner().unwrap());
    let mut glow: Option<TweenHandle> = None;
    loop {
        let (entity, long, short) =
            (pick(&mut rng, &entities), span(&mut rng, 1..8), span(&mut rng, 1..3));
        let factor = pick(&mut rng, &[0.0, 0.0, 0.3, 0.5, 2.0, 7.0]);
        let clock = pick(
            &mut rng,
            &[Clock::Owner, Clock::Owner, Clock::Game, Clock::Unscaled, Clock::Real],
        );
        let control = |control: &dyn Fn(&Timer<Pulse>)| {
            cx.with(|game| control(&game.world.get::<&Timer<Pulse>>(entity).unwrap()))
        };
        let step = rng.u8(..25);
        match step {
            0..3 => cx.scale_time_on(entity, factor).lasting(long).await,
            3 => _ = cx.start_detached(move |cx| cx.scale_time_on(entity, factor).lasting(short)),
            4 => cx.scale_time(factor).lasting(short).await,
            5 => cx.pause().lasting(short).await,
            6 => commands.set_time_scale(pick(&mut rng, &[0.5, 1.0, 1.0, 1.5])),
            7 => control(&|timer| commands.set_timer_span(timer, long)),
            8 => control(&|timer| commands.restart(timer)),
            9 => control(&|timer| commands.set_timer_clock(timer, clock)),
            10 => _ = cx.expiry::<Pulse>(entity).await,
            11 | 12 => {
                _ = cx
                    .on(clock)
                    .tween_to(entity, long, |it: &mut Height| &mut it.0, rng.f32())
                    .await
            }
            13 => _ = cx.on(clock).timeout(long, bell.wait()).await,
            14 => bell.emit(()),
            15..18 => {
                let tween =
                    cx.on(clock).tween_to(entity, long, |it: &mut Glow| &mut it.0, rng.f32());
                glow = Some(tween.yoyo().start_in(entity, "glow"));
            }
            18 => glow.iter().for_each(|it| it.set_speed(pick(&mut rng, &[0.0, 0.5, 2.0, -1.0]))),
            19 => glow.iter().for_each(|it| it.seek(rng.f32())),
            _ => cx.on(clock).seconds(long).await,
        }
        cx.with(|game| game.note(&commands, owner, format!("actor {name} took step {step}")));
    }
}

/// Returns the events, and how far a system that uses `dt_on` has moved each entity.
fn play(seed: u64, frames: u32) -> (Vec<Event>, [f64; ENTITIES]) {
    let (mut game, mut scheduler, mut rng) =
        (Game::default(), Scheduler::new(), Rng::with_seed(seed));
    scheduler.on_expiry::<Pulse>(|game: &mut Game, commands, entity| {
        game.note(commands, entity, format!("pulse {entity:?}"))
    });
    let entities = [(); ENTITIES].map(|()| {
        let entity = game.world.spawn((
            Height(0.0),
            Glow(0.0),
            TimeScale(pick(&mut rng, &[1.0, 1.0, 0.7, 2.0])),
        ));
        let pulse = scheduler.repeating::<Pulse>(entity, span(&mut rng, 1..8));
        game.world.insert_one(entity, pulse).unwrap();
        entity
    });
    let bell = Signal::new();
    for name in 0..rng.u64(1..7) {
        let (owner, own_rng, bell) = (pick(&mut rng, &entities[1..]), rng.fork(), bell.clone());
        scheduler.queue_on(owner, move |cx| actor(cx, name, own_rng, entities, bell));
    }
    let (end_of, mut moved) =
        (|frame| Duration::from_secs(SECONDS.into()) * frame / frames, [0.0; ENTITIES]);
    for frame in 0..frames {
        scheduler.tick(&mut game, end_of(frame + 1) - end_of(frame));
        moved.iter_mut().zip(entities).for_each(|(sum, it)| *sum += f64::from(scheduler.dt_on(it)));
    }
    assert_eq!(scheduler.take_problems(), []);
    (game.events, moved)
}

#[test]
fn t3_the_same_events_come_at_the_same_moments_at_any_frame_rate() {
    let seeds = std::env::var("SEEDS").map_or(60, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (expected, expected_moved) = play(seed, 1);
        assert!(!expected.is_empty());
        for rate in [1, 7, 30, 60, 144] {
            let (events, moved) = play(seed, rate * SECONDS);
            for (event, expected) in events.iter().zip(&expected) {
                let is_same = event.what == expected.what
                    && event.real_moment.abs_diff(expected.real_moment).as_nanos() <= 1_000
                    && (event.glow - expected.glow).abs() < 1e-4;
                assert!(is_same, "seed {seed} at {rate} Hz: {event:?}, not {expected:?}");
            }
            assert_eq!(events.len(), expected.len(), "seed {seed} at {rate} Hz");
            let is_near =
                moved.iter().zip(expected_moved).all(|(a, b)| (a - b).abs() <= 1e-5 * b.max(1.0));
            assert!(is_near, "seed {seed} at {rate} Hz: moved {moved:?}, not {expected_moved:?}");
        }
    }
}
