//! Entities that live for 0.5 to 4 s, and are replaced in the frame after.

use std::time::Duration;

use hecs::{Entity, World};
use hecs_wait::Scheduler;

use super::naive_timers::{NaiveTimer, NaiveTimers};
use super::{Comparison, warmed_up};
use crate::measure::{Subject, digest};
use crate::support::contender::{FRAME, count_resumes, nanos};
use crate::support::count_down::Remaining;
use crate::support::sequences::serial_scheduler;
use crate::support::workload::Spans;

pub const COMPARISON: Comparison = Comparison {
    name: "lifetimes",
    summary: "Entities that live 0.5 to 4 s, then are replaced",
    unit: "lifetime",
    ours: |count| start(serial_scheduler(), count),
    naive: |count| start(Naive::default(), count),
    count_down: Some(|count| start(CountDown::default(), count)),
};

pub const BATCHED: Comparison = Comparison {
    name: "particles",
    summary: "The same, spawned with `spawn_batch_for`",
    ours: |count| start(Batched(serial_scheduler()), count),
    ..COMPARISON
};

const WARM_UP_FRAMES: usize = 480;

/// The game's own component: a serial number.
struct Particle(u64);

/// A way to despawn entities when their time is up.
trait Lifetimes: 'static {
    fn spawn(&mut self, world: &mut World, new: impl Iterator<Item = (Particle, Duration)>);

    fn tick(&mut self, world: &mut World);
}

struct Scene<L> {
    world: World,
    lifetimes: L,
    count: usize,
    spans: Spans,
    spawned: u64,
}

fn start(lifetimes: impl Lifetimes, count: usize) -> Box<dyn Subject> {
    let spans = Spans::new(1, 500..=4_000);
    warmed_up(Scene { world: World::new(), lifetimes, count, spans, spawned: 0 }, WARM_UP_FRAMES)
}

impl<L: Lifetimes> Subject for Scene<L> {
    fn frame(&mut self) {
        let missing = self.count - self.world.len() as usize;
        let new = (0..missing).map(|_| {
            self.spawned += 1;
            (Particle(self.spawned), self.spans.draw())
        });
        self.lifetimes.spawn(&mut self.world, new);
        count_resumes(missing);
        self.lifetimes.tick(&mut self.world);
    }

    fn digest(&mut self) -> u64 {
        digest(self.world.query_mut::<&Particle>().into_iter().map(|particle| particle.0))
    }
}

impl Lifetimes for Scheduler {
    fn spawn(&mut self, world: &mut World, new: impl Iterator<Item = (Particle, Duration)>) {
        for (particle, span) in new {
            self.spawn_for(world, (particle,), span);
        }
    }

    fn tick(&mut self, world: &mut World) {
        Scheduler::tick(self, world, FRAME);
    }
}

struct Batched(Scheduler);

impl Lifetimes for Batched {
    fn spawn(&mut self, world: &mut World, new: impl Iterator<Item = (Particle, Duration)>) {
        self.0.spawn_batch_for(world, new.map(|(particle, span)| ((particle,), span)));
    }

    fn tick(&mut self, world: &mut World) {
        self.0.tick(world, FRAME);
    }
}

#[derive(Default)]
struct Naive {
    timers: NaiveTimers,
    expired: Vec<Entity>,
}

impl Lifetimes for Naive {
    fn spawn(&mut self, world: &mut World, new: impl Iterator<Item = (Particle, Duration)>) {
        for (particle, span) in new {
            let timer = NaiveTimer::new(nanos(span));
            self.timers.add(world.spawn((particle, timer.share())), timer);
        }
    }

    fn tick(&mut self, world: &mut World) {
        self.timers.tick(&mut self.expired);
        despawn_all(world, &mut self.expired);
    }
}

#[derive(Default)]
struct CountDown {
    expired: Vec<Entity>,
}

impl Lifetimes for CountDown {
    fn spawn(&mut self, world: &mut World, new: impl Iterator<Item = (Particle, Duration)>) {
        for (particle, span) in new {
            world.spawn((particle, Remaining::new(span)));
        }
    }

    fn tick(&mut self, world: &mut World) {
        for (entity, remaining) in world.query_mut::<(Entity, &mut Remaining)>() {
            if remaining.count_down() {
                self.expired.push(entity);
            }
        }
        despawn_all(world, &mut self.expired);
    }
}

fn despawn_all(world: &mut World, entities: &mut Vec<Entity>) {
    for entity in entities.drain(..) {
        world.despawn(entity).expect("nothing else despawns it");
    }
}
