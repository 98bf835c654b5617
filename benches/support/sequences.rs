//! This library's sequences as a contender.

use std::time::Duration;

use fastrand::Rng;
use hecs::World;
use hecs_wait::{Ctx, Scheduler, Sweep, TimeScale};

use super::contender::{Executor, FRAME, Waiter};

/// A scheduler that keeps to one thread, as every baseline does.
pub fn serial_scheduler() -> Scheduler {
    let scheduler = Scheduler::new();
    scheduler.set_sweep(Sweep::Serial);
    scheduler
}

/// What each sequence belongs to.
#[derive(Clone, Copy)]
pub enum Owner {
    None,
    /// An entity of its own.
    Entity,
    /// An entity of its own, with a `TimeScale` from 0.5 to 1.5.
    ScaledEntity,
}

/// A seeded series of scales from 0.5 to 1.5.
pub struct Scales(Rng);

impl Scales {
    pub fn draw(&mut self) -> TimeScale {
        TimeScale(0.5 + self.0.f32())
    }
}

impl Default for Scales {
    fn default() -> Self {
        Self(Rng::with_seed(0))
    }
}

pub struct Sequences {
    pub world: World,
    pub scheduler: Scheduler,
    owner: Owner,
    scales: Scales,
}

impl Sequences {
    pub fn new(owner: Owner) -> Self {
        Self {
            world: World::new(),
            scheduler: serial_scheduler(),
            owner,
            scales: Scales::default(),
        }
    }
}

impl Default for Sequences {
    fn default() -> Self {
        Self::new(Owner::None)
    }
}

impl Executor for Sequences {
    type Waiter = Ctx;

    fn spawn<F>(&mut self, body: impl FnOnce(Ctx) -> F + 'static)
    where
        F: Future<Output = ()> + 'static,
    {
        match self.owner {
            Owner::None => {
                self.scheduler.start(&mut self.world, body);
            }
            Owner::Entity => {
                self.scheduler.spawn(&mut self.world, (), body);
            }
            Owner::ScaledEntity => {
                self.scheduler.spawn(&mut self.world, (self.scales.draw(),), body);
            }
        }
    }

    fn run_frame(&mut self) {
        self.scheduler.tick(&mut self.world, FRAME);
    }
}

impl Waiter for Ctx {
    #[inline]
    fn wait(&mut self, span: Duration) -> impl Future<Output = ()> {
        self.seconds(span)
    }
}
