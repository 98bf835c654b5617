//! Entities that each fire a shot at a period of their own, from 0.1 to 2 s.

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
    name: "cooldowns",
    summary: "Entities with a repeating timer of 0.1 to 2 s",
    unit: "cooldown",
    ours: |count| start(serial_scheduler(), count),
    naive: |count| start(Naive::default(), count),
    count_down: Some(|count| start(CountDown, count)),
};

const WARM_UP_FRAMES: usize = 180;

/// The game's own component.
struct Shots(u32);

/// A way to fire each entity's shots on time.
trait Cooldowns: 'static {
    fn spawn(&mut self, world: &mut World, period: Duration);

    fn tick(&mut self, world: &mut World, fire: impl FnMut(&mut Shots));
}

struct Scene<C> {
    world: World,
    cooldowns: C,
}

fn start(mut cooldowns: impl Cooldowns, count: usize) -> Box<dyn Subject> {
    let (mut world, mut periods) = (World::new(), Spans::new(1, 100..=2_000));
    for _ in 0..count {
        cooldowns.spawn(&mut world, periods.draw());
    }
    warmed_up(Scene { world, cooldowns }, WARM_UP_FRAMES)
}

impl<C: Cooldowns> Subject for Scene<C> {
    fn frame(&mut self) {
        let mut fired = 0;
        self.cooldowns.tick(&mut self.world, |shots| {
            shots.0 += 1;
            fired += 1;
        });
        count_resumes(fired);
    }

    fn digest(&mut self) -> u64 {
        let shots = self.world.query_mut::<(Entity, &Shots)>();
        digest(shots.into_iter().map(|(entity, shots)| (entity, shots.0)))
    }
}

struct Reload;

impl Cooldowns for Scheduler {
    fn spawn(&mut self, world: &mut World, period: Duration) {
        let entity = world.spawn((Shots(0),));
        let timer = self.repeating::<Reload>(entity, period);
        world.insert_one(entity, timer).expect("it was just spawned");
    }

    fn tick(&mut self, world: &mut World, mut fire: impl FnMut(&mut Shots)) {
        Scheduler::tick(self, world, FRAME);
        let mut shots = world.view_mut::<&mut Shots>();
        for entity in self.expired::<Reload>() {
            fire(shots.get_mut(entity).expect("nothing despawns it"));
        }
    }
}

struct Period(Duration);

#[derive(Default)]
struct Naive {
    timers: NaiveTimers,
    expired: Vec<Entity>,
}

impl Cooldowns for Naive {
    fn spawn(&mut self, world: &mut World, period: Duration) {
        let timer = NaiveTimer::new(nanos(period));
        self.timers.add(world.spawn((Shots(0), Period(period), timer.share())), timer);
    }

    fn tick(&mut self, world: &mut World, mut fire: impl FnMut(&mut Shots)) {
        self.timers.tick(&mut self.expired);
        let mut guns = world.view_mut::<(&mut Shots, &Period, &mut NaiveTimer)>();
        for entity in self.expired.drain(..) {
            let (shots, period, timer) = guns.get_mut(entity).expect("nothing despawns it");
            fire(shots);
            *timer = NaiveTimer::new(timer.remaining() + nanos(period.0));
            self.timers.add(entity, timer.share());
        }
    }
}

struct CountDown;

impl Cooldowns for CountDown {
    fn spawn(&mut self, world: &mut World, period: Duration) {
        world.spawn((Shots(0), Period(period), Remaining::new(period)));
    }

    fn tick(&mut self, world: &mut World, mut fire: impl FnMut(&mut Shots)) {
        for (shots, period, remaining) in world.query_mut::<(&mut Shots, &Period, &mut Remaining)>()
        {
            if remaining.count_down() {
                fire(shots);
                remaining.extend(period.0);
            }
        }
    }
}
