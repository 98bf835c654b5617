//! This library's `Timer` components as a contender.

use std::time::Duration;

use hecs::{Entity, World};
use hecs_wait::{Scheduler, Timer};

use super::contender::{Contender, FRAME, Renewal, count_resume};
use super::sequences::serial_scheduler;
use super::workload::Spans;

/// Marks the timers of this contender.
struct Alarm;

/// The rest of a loop.
#[derive(Clone)]
struct Schedule {
    spans: Spans,
    deadline: Duration,
}

impl Schedule {
    /// Moves on to the next deadline, and returns the time left until it.
    fn advance(&mut self, now: Duration) -> Duration {
        self.deadline += self.spans.draw();
        self.deadline - now
    }
}

pub struct Timers {
    pub world: World,
    pub scheduler: Scheduler,
    renewal: Renewal,
    now: Duration,
}

impl Timers {
    pub fn new(renewal: Renewal) -> Self {
        Self { world: World::new(), scheduler: serial_scheduler(), renewal, now: Duration::ZERO }
    }

    fn spawn_looping(&mut self, mut schedule: Schedule) {
        let entity = self.world.reserve_entity();
        let span = schedule.advance(self.now);
        let timer = self.scheduler.timer::<Alarm>(entity, span);
        self.world.insert(entity, (timer, schedule)).expect("it was just reserved");
    }

    fn expire(&mut self, entity: Entity) {
        let looping = self.world.query_one_mut::<(&Timer<Alarm>, &mut Schedule)>(entity);
        match (looping, self.renewal) {
            (Ok((timer, schedule)), Renewal::InPlace) => {
                self.scheduler.restart_with(timer, schedule.advance(self.now));
            }
            (Ok((_, schedule)), Renewal::Respawn) => {
                let schedule = schedule.clone();
                self.world.despawn(entity).expect("it was just queried");
                self.spawn_looping(schedule);
            }
            (Err(_), _) => self.world.despawn(entity).expect("its timer was live"),
        }
    }
}

impl Default for Timers {
    fn default() -> Self {
        Self::new(Renewal::InPlace)
    }
}

impl Contender for Timers {
    fn start_loop(&mut self, spans: Spans) {
        let deadline = self.now;
        self.spawn_looping(Schedule { spans, deadline });
    }

    fn start_once(&mut self, span: Duration) {
        let entity = self.world.reserve_entity();
        let timer = self.scheduler.timer::<Alarm>(entity, span);
        self.world.insert_one(entity, timer).expect("it was just reserved");
    }

    fn tick(&mut self) {
        self.now += FRAME;
        self.scheduler.tick(&mut self.world, FRAME);
        for entity in self.scheduler.expired::<Alarm>() {
            count_resume();
            self.expire(entity);
        }
    }
}
