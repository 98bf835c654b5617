//! Running tweens beside a hand-written loop, and the cost of starting them.

use hecs::{Entity, World};
use hecs_wait::{Scheduler, ease};

use super::Report;
use crate::measure::{Entrant, Plan, Subject};
use crate::options::Options;
use crate::support::contender::FRAME;
use crate::support::sequences::serial_scheduler;
use crate::table::{Table, Target, figure, times};

const COUNT: usize = 64_000;
/// Longer than any measurement.
const SPAN: f32 = 60.0;
const END: [f32; 2] = [100.0, 50.0];

struct Position([f32; 2]);

fn spawn_crowd() -> (World, Vec<Entity>) {
    let mut world = World::new();
    // A look-up depends on how many components there are, so each has a few beside its position.
    let sprite = |index| (Position([index as f32, 0.0]), 0_u8, 0_u16, 0_u32);
    let crowd = (0..COUNT).map(|index| world.spawn(sprite(index))).collect();
    (world, crowd)
}

struct ByHand {
    world: World,
    /// Each entity, with its start and the time that has passed.
    tweens: Vec<(Entity, [f32; 2], f32)>,
}

impl ByHand {
    fn new() -> Self {
        let (world, crowd) = spawn_crowd();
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
                position.0 = [0, 1].map(|axis| start[axis] + (END[axis] - start[axis]) * progress);
            }
        }
    }
}

struct Tweens {
    world: World,
    crowd: Vec<Entity>,
    scheduler: Scheduler,
}

impl Tweens {
    fn started(start: fn(&Scheduler, Entity)) -> Self {
        let (world, crowd) = spawn_crowd();
        let mut tweens = Self { world, crowd, scheduler: serial_scheduler() };
        tweens.crowd.iter().for_each(|&entity| start(&tweens.scheduler, entity));
        tweens.frame();
        tweens
    }
}

impl Subject for Tweens {
    fn frame(&mut self) {
        self.scheduler.tick(&mut self.world, FRAME);
    }
}

/// Cancels its tweens before each sample, and starts them again in it.
struct Starts(Tweens, fn(&Scheduler, Entity));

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

fn start_field(scheduler: &Scheduler, entity: Entity) {
    let tween = scheduler.tween_to(entity, SPAN, |position: &mut Position| &mut position.0, END);
    tween.ease(ease::quad_in_out).start();
}

fn start_closure(scheduler: &Scheduler, entity: Entity) {
    let start = [entity.id() as f32, 0.0];
    let write = move |world: &mut World, progress| {
        if let Ok(position) = world.query_one_mut::<&mut Position>(entity) {
            position.0 = [0, 1].map(|axis| start[axis] + (END[axis] - start[axis]) * progress);
        }
    };
    scheduler.tween(SPAN, write).ease(ease::quad_in_out).start_on(entity);
}

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["ns a tween", "A frame", "By hand", "Ratio", "Starting"]);
    for (form, start) in [("`tween_to`", start_field as fn(&_, _)), ("`tween`", start_closure)] {
        table.row(options, format!("64,000 of {form}"), || {
            let nanos = |micros: f64| micros * 1e3 / COUNT as f64;
            let [ours, by_hand] = Plan::for_waits(COUNT)
                .measure([
                    Entrant::new(Tweens::started(start)),
                    Entrant::peer(options, ByHand::new),
                ])
                .map(|timings| nanos(timings.median()));
            let starts = Entrant::new(Starts(Tweens::started(start), start));
            let [starting] = Plan::new(1, 15).measure([starts]);
            let verdict = Target::AtMost(2.0).judge(ours / by_hand, times);
            [figure(ours), figure(by_hand), verdict, figure(nanos(starting.median()))]
        });
    }
    table.into()
}
