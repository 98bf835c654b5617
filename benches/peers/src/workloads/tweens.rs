//! A crowd of entities, each with a tween that moves it.

use hecs::{Entity, World};
use hecs_wait::{Scheduler, ease};

use super::warmed_up;
use crate::measure::Subject;
use crate::support::contender::{FRAME, count_resumes};
use crate::support::sequences::serial_scheduler;

const WARM_UP_FRAMES: usize = 3;
/// Longer than any measurement.
const SPAN: f32 = 60.0;
const END: [f32; 2] = [100.0, 50.0];

pub type StartTween = fn(&Scheduler, Entity);

/// Each frame writes every tween.
pub fn running(start: StartTween, count: usize) -> Box<dyn Subject> {
    warmed_up(Tweens::started(start, count), WARM_UP_FRAMES)
}

/// Each frame starts every tween, and makes its first write.
pub fn starting(start: StartTween, count: usize) -> Box<dyn Subject> {
    Box::new(Starts(Tweens::started(start, count), start))
}

/// The same writes as [`running`], from a plain loop.
pub fn by_hand(count: usize) -> Box<dyn Subject> {
    warmed_up(ByHand::new(count), WARM_UP_FRAMES)
}

struct Position([f32; 2]);

#[inline]
fn on_the_way([x, y]: [f32; 2], progress: f32) -> [f32; 2] {
    [x + (END[0] - x) * progress, y + (END[1] - y) * progress]
}

fn spawn_crowd(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    // A look-up depends on how many components there are, so each has a few beside its position.
    let sprite = |index| (Position([index as f32, 0.0]), 0_u8, 0_u16, 0_u32);
    let crowd = (0..count).map(|index| world.spawn(sprite(index))).collect();
    (world, crowd)
}

struct ByHand {
    world: World,
    /// Each entity, with its start and the time that has passed.
    tweens: Vec<(Entity, [f32; 2], f32)>,
}

impl ByHand {
    fn new(count: usize) -> Self {
        let (world, crowd) = spawn_crowd(count);
        let start = |entity| world.get::<&Position>(entity).expect("it was just spawned").0;
        let tweens = crowd.into_iter().map(|entity| (entity, start(entity), 0.0)).collect();
        Self { world, tweens }
    }
}

impl Subject for ByHand {
    fn frame(&mut self) {
        for (entity, start, elapsed) in &mut self.tweens {
            *elapsed += const { FRAME.subsec_nanos() as f32 / 1e9 };
            let progress = ease::quad_in_out((*elapsed / SPAN).min(1.0));
            if let Ok(position) = self.world.query_one_mut::<&mut Position>(*entity) {
                position.0 = on_the_way(*start, progress);
            }
        }
        count_resumes(self.tweens.len());
    }
}

struct Tweens {
    world: World,
    crowd: Vec<Entity>,
    scheduler: Scheduler,
}

impl Tweens {
    fn started(start: StartTween, count: usize) -> Self {
        let (world, crowd) = spawn_crowd(count);
        let mut tweens = Self { world, crowd, scheduler: serial_scheduler() };
        tweens.crowd.iter().for_each(|&entity| start(&tweens.scheduler, entity));
        tweens.frame();
        tweens
    }
}

impl Subject for Tweens {
    fn frame(&mut self) {
        self.scheduler.tick(&mut self.world, FRAME);
        count_resumes(self.crowd.len());
    }
}

/// Cancels its tweens before each sample, and starts them again in it.
struct Starts(Tweens, StartTween);

impl Subject for Starts {
    fn prepare(&mut self) {
        self.0.scheduler.cancel_all();
        self.0.frame();
    }

    fn frame(&mut self) {
        self.0.crowd.iter().for_each(|&entity| self.1(&self.0.scheduler, entity));
        self.0.frame();
    }
}

pub fn start_field(scheduler: &Scheduler, entity: Entity) {
    let tween = scheduler.tween_to(entity, SPAN, |position: &mut Position| &mut position.0, END);
    tween.ease(ease::quad_in_out).start();
}

pub fn start_closure(scheduler: &Scheduler, entity: Entity) {
    let start = [entity.id() as f32, 0.0];
    let write = move |world: &mut World, progress| {
        if let Ok(position) = world.query_one_mut::<&mut Position>(entity) {
            position.0 = on_the_way(start, progress);
        }
    };
    scheduler.tween(SPAN, write).ease(ease::quad_in_out).start_on(entity);
}
