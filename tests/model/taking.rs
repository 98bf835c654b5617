//! Random games that move entities out with `World::take`. The rules give only a limit on when that
//! is noticed, so this checks bounds and not a trace.

use std::{cell::Cell, rc::Rc};

use fastrand::Rng;
use hecs::{Entity, EntityBuilder, World};
use hecs_wait::{Handle, Scheduler, TimeScale};

/// The most ticks for which a taken entity can go unnoticed.
const DELAY: u32 = 64;
/// The most ticks between two resumes of a sequence here.
const PERIOD: u32 = 4;

struct Pulse;

/// An entity's whole life, and what was started for it.
struct Life {
    entity: Entity,
    /// The tick after which it left the world.
    ended: Option<u32>,
    /// Each with the tick in which it last ran.
    sequences: Vec<(Handle<()>, Rc<Cell<u32>>)>,
    watchers: Vec<Handle<()>>,
    has_pulse: bool,
}

#[derive(Default)]
struct Game {
    world: World,
    scheduler: Scheduler,
    tick: Rc<Cell<u32>>,
    lives: Vec<Life>,
    taken: Vec<EntityBuilder>,
}

impl Game {
    fn add(&mut self, entity: Entity) {
        let (sequences, watchers) = Default::default();
        self.lives.push(Life { entity, ended: None, sequences, watchers, has_pulse: false });
    }

    fn meddle(&mut self, random: &mut Rng) {
        let Self { world, scheduler, tick, lives, taken } = self;
        let living: Vec<_> = lives.iter_mut().filter(|life| life.ended.is_none()).collect();
        match (random.u8(..12), random.choice(living)) {
            (0, Some(life)) => {
                life.ended = Some(tick.get());
                world.despawn(life.entity).unwrap();
            }
            (1 | 2, Some(life)) => {
                life.ended = Some(tick.get());
                let mut components = EntityBuilder::new();
                components.add_bundle(world.take(life.entity).unwrap());
                taken.push(components);
            }
            (3 | 4, Some(life)) => {
                let (entity, period) = (life.entity, random.u32(1..=PERIOD));
                let last_ran = Rc::new(Cell::new(tick.get()));
                let (tick, ran) = (Rc::clone(tick), Rc::clone(&last_ran));
                let handle = scheduler.queue_on(entity, async move |cx| {
                    loop {
                        assert!(cx.with(|world| world.contains(entity)), "ran for {entity:?}");
                        ran.set(tick.get());
                        cx.frames(period).await;
                    }
                });
                life.sequences.push((handle, last_ran));
            }
            (5, Some(life)) => {
                let entity = life.entity;
                life.watchers.push(scheduler.start(world, move |cx| cx.despawned(entity)));
            }
            (6, Some(life)) => {
                life.has_pulse = true;
                let pulse = scheduler.repeating::<Pulse>(life.entity, 0.1);
                world.insert(life.entity, (pulse, TimeScale(random.u8(1..3).into()))).unwrap();
            }
            (7, _) => drop(taken.pop()),
            (8, _) if !taken.is_empty() => {
                let heir = world.spawn(taken.remove(0).build());
                self.add(heir);
            }
            (9, _) => {
                let reserved = world.reserve_entity();
                self.add(reserved);
            }
            _ => {
                let spawned = world.spawn(());
                self.add(spawned);
            }
        }
    }

    fn tick_and_check(&mut self, seed: u64) {
        let tick = self.tick.get() + 1;
        self.tick.set(tick);
        self.scheduler.tick(&mut self.world, 0.1);
        let expired: Vec<_> = self.scheduler.expired::<Pulse>().collect();
        for Life { entity, ended, sequences, watchers, has_pulse } in &self.lives {
            let case = (seed, tick, entity);
            assert_eq!(expired.contains(entity), *has_pulse && ended.is_none(), "{case:?}");
            let Some(ended) = ended else {
                assert!(sequences.iter().all(|(_, ran)| tick - ran.get() < PERIOD), "{case:?}");
                assert!(!watchers.iter().any(Handle::is_finished), "{case:?}");
                continue;
            };
            let mut handles = sequences.iter().map(|(handle, _)| handle);
            assert!(tick - ended < PERIOD || handles.all(Handle::is_finished), "{case:?}");
            assert!(tick - ended < DELAY || watchers.iter().all(Handle::is_finished), "{case:?}");
        }
    }
}

#[test]
fn a_taken_entity_ends_in_time_and_takes_no_other_with_it() {
    for seed in 0..150 {
        let (mut game, mut random) = (Game::default(), Rng::with_seed(seed));
        for tick in 0..40 + DELAY {
            for _ in 0..if tick < 40 { random.u8(..6) } else { 0 } {
                game.meddle(&mut random);
            }
            game.tick_and_check(seed);
        }
        game.taken.clear();
        game.world.clear();
        game.scheduler.tick(&mut game.world, 0.1);
        let left = game.scheduler.stats();
        assert_eq!((left.sequences, left.waits), (0, 0), "seed {seed}");
    }
}
