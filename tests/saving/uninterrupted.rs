//! A game that is saved and loaded at any frame goes on exactly as one that never was.

use std::{cell::RefCell, ops::Range, rc::Rc, time::Duration};

use fastrand::Rng;
use hecs::Entity;
use hecs_wait::{Clock, Ctx, TimeScale, Timer};

use crate::support::{FORMATS, Fuse, Game, Phase, Step, ms};

const FRAMES: u64 = 40;
const SCALES: [f32; 7] = [0.0, 0.1, 1.0 / 3.0, 1.0, 1.0, 1.7, 9.0];

type Log = Rc<RefCell<Vec<String>>>;

/// Round spans make ties, and those a little longer fall in the allowance after a frame.
fn span(random: &mut Rng) -> Duration {
    match random.u8(..12) {
        0 => Duration::ZERO,
        1 => Duration::MAX,
        2 | 3 => ms(10) + Duration::from_micros(random.u64(..60)),
        4..8 => ms(10 * random.u64(1..6)),
        _ => Duration::from_nanos(random.u64(1_000_000..90_000_000)),
    }
}

fn start_pattern(game: &mut Game, entity: Entity, log: &Log) {
    let log = Rc::clone(log);
    let pattern = async move |cx: Ctx| {
        while cx.expiry::<Step>(entity).await.is_ok() {
            let moment = (cx.elapsed(), cx.on(Clock::Real).elapsed());
            log.borrow_mut().push(format!("{entity:?} steps at {moment:?}"));
            cx.with_owner(|(phase, timer): (&mut Phase, &Timer<Step>)| {
                phase.0 += 1;
                cx.commands().restart_with(timer, span(&mut Rng::with_seed(phase.0)));
            });
        }
    };
    game.scheduler.start_on(&mut game.world, entity, pattern).unwrap();
}

/// Sorted, since a load changes the order of hecs's queries.
fn entities(game: &Game) -> Vec<Entity> {
    let mut entities: Vec<_> = game.world.iter().map(|entity| entity.entity()).collect();
    entities.sort();
    entities
}

fn spawn(game: &mut Game, entity: Entity, random: &mut Rng, log: &Log) {
    let fuse = match random.bool() {
        true => game.scheduler.repeating::<Fuse>(entity, span(random)),
        false => game.scheduler.timer(entity, span(random)),
    };
    game.world.spawn_at(entity, (fuse,));
    if random.bool() {
        let step = game.scheduler.timer::<Step>(entity, span(random));
        game.world.insert(entity, (step, Phase(random.u64(..1000)))).unwrap();
        start_pattern(game, entity, log);
    }
}

fn meddle(game: &mut Game, frame: u64, random: &mut Rng, log: &Log) {
    let entity = Entity::from_bits((frame + 1) << 32 | random.u64(..12)).unwrap();
    let scale = random.choice(SCALES).unwrap();
    match (random.u8(..14), random.choice(entities(game))) {
        (0, _) => game.scheduler.set_time_scale(scale),
        (1, _) => game.scheduler.set_paused(random.u8(..3) == 0),
        (2, _) => game.scheduler.set_max_delta(span(random).max(ms(1))),
        (3, Some(entity)) => game.world.despawn(entity).unwrap(),
        (4, Some(entity)) => game.scheduler.restart(&game.timer(entity)),
        (5, Some(entity)) => game.scheduler.restart_with(&game.timer(entity), span(random)),
        (6, Some(entity)) => drop(game.world.remove_one::<TimeScale>(entity)),
        (7..10, Some(entity)) => game.world.insert_one(entity, TimeScale(scale)).unwrap(),
        _ => spawn(game, entity, random, log),
    }
}

fn play(game: &mut Game, seed: u64, frames: Range<u64>, log: &Log) {
    for frame in frames {
        let random = &mut Rng::with_seed(seed << 16 | frame);
        let dts = [ms(0), ms(10), ms(10), ms(70), Duration::from_nanos(16_666_667)];
        game.tick(random.choice(dts).unwrap());
        let timers = entities(game).into_iter().map(|entity| {
            (entity, game.remaining(entity), game.scheduler.is_finished(&game.timer(entity)))
        });
        let seen = (game.clocks(), game.expired(), timers.collect::<Vec<_>>());
        log.borrow_mut().push(format!("frame {frame}: {seen:?}"));
        for _ in 0..random.u8(..5) {
            meddle(game, frame, random, log);
        }
    }
}

#[test]
fn a_save_and_load_at_any_frame_changes_nothing() {
    for seed in 0..400 {
        let (save_at, format) = (seed % FRAMES, FORMATS[(seed / FRAMES) as usize % FORMATS.len()]);
        let (mut game, log) = (Game::default(), Log::default());
        play(&mut game, seed, 0..save_at, &log);
        let save = game.save(format);
        log.take();
        play(&mut game, seed, save_at..FRAMES + 10, &log);
        let expected = log.take();

        for (name, mut game) in [("new", Game::default()), ("used", game)] {
            game.load(format, &save).unwrap();
            for entity in entities(&game) {
                if game.world.satisfies::<&Phase>(entity) {
                    start_pattern(&mut game, entity, &log);
                }
            }
            play(&mut game, seed, save_at..FRAMES + 10, &log);
            let actual = log.take();
            let difference = actual.iter().zip(&expected).find(|(a, b)| a != b);
            assert_eq!(difference, None, "seed {seed}, {format:?}, a {name} scheduler");
            assert_eq!(actual.len(), expected.len());
        }
    }
}
