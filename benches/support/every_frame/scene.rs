//! The entities that every scene has, and the scene in which this library moves them.

use hecs::{Entity, World};
use hecs_wait::Scheduler;

use super::super::contender::{FRAME, count_resumes};
use super::super::sequences::serial_scheduler;

/// Short tweens that began together are out of step by then, and have scattered what they can.
pub const WARM_UP_FRAMES: usize = 180;

pub struct Place(pub [f32; 2]);
pub struct Health(pub u32);

pub trait Scene: 'static {
    /// Counts one resume for each entity.
    fn frame(&mut self);

    /// Each entity's place and health, in the order that they were spawned.
    fn state(&mut self) -> Vec<([f32; 2], u32)>;
}

/// Whether two scenes have done the same. A baseline counts time in an `f32`, and so drifts a little.
pub fn agree(a: &mut dyn Scene, b: &mut dyn Scene) -> bool {
    let (a, b) = (a.state(), b.state());
    let is_near = |a: [f32; 2], b: [f32; 2]| (a[0] - b[0]).abs().max((a[1] - b[1]).abs()) < 0.1;
    a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| is_near(a.0, b.0) && a.1 == b.1)
}

pub fn warmed_up(mut scene: impl Scene) -> Box<dyn Scene> {
    (0..WARM_UP_FRAMES).for_each(|_| scene.frame());
    Box::new(scene)
}

pub fn spawn(world: &mut World) -> Entity {
    world.spawn((Place([0.0; 2]), Health(100)))
}

pub fn state_of(world: &mut World) -> Vec<([f32; 2], u32)> {
    let mut all = Vec::from_iter(world.query_mut::<(Entity, &Place, &Health)>());
    all.sort_by_key(|(entity, ..)| entity.id());
    all.into_iter().map(|(_, place, health)| (place.0, health.0)).collect()
}

pub struct Ours {
    pub world: World,
    pub scheduler: Scheduler,
}

impl Ours {
    /// Calls `begin` for each new entity.
    pub fn start(count: usize, mut begin: impl FnMut(&mut Self, Entity)) -> Box<dyn Scene> {
        let mut ours = Self { world: World::new(), scheduler: serial_scheduler() };
        for _ in 0..count {
            let entity = spawn(&mut ours.world);
            begin(&mut ours, entity);
        }
        warmed_up(ours)
    }
}

impl Scene for Ours {
    fn frame(&mut self) {
        self.scheduler.tick(&mut self.world, FRAME);
        count_resumes(self.world.len() as usize);
    }

    fn state(&mut self) -> Vec<([f32; 2], u32)> {
        state_of(&mut self.world)
    }
}
