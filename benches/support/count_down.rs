//! The baseline for `Timer` components: a hecs query that counts down an `f32` on each entity.

use std::time::Duration;

use hecs::{Entity, World};

use super::contender::{Contender, Renewal, count_resume};
use super::workload::Spans;

// Time is counted in thirds of a millisecond. Spans and frames are then whole numbers, which an
// `f32` subtracts exactly, so this contender resumes in the same frames as the others.
const UNITS_PER_MILLISECOND: f32 = 3.0;
const UNITS_PER_FRAME: f32 = 50.0;

fn units(span: Duration) -> f32 {
    span.as_millis() as u32 as f32 * UNITS_PER_MILLISECOND
}

struct Remaining(f32);

pub struct CountDown {
    world: World,
    renewal: Renewal,
    expired: Vec<Entity>,
}

impl CountDown {
    pub fn new(renewal: Renewal) -> Self {
        Self { world: World::new(), renewal, expired: Vec::new() }
    }

    fn expire(&mut self, entity: Entity) {
        let looping = self.world.query_one_mut::<(&mut Remaining, &mut Spans)>(entity);
        let Ok((remaining, spans)) = looping else {
            self.world.despawn(entity).expect("it was just queried");
            return;
        };
        remaining.0 += units(spans.draw());
        if let Renewal::Respawn = self.renewal {
            let successor = (Remaining(remaining.0), spans.clone());
            self.world.despawn(entity).expect("it was just queried");
            self.world.spawn(successor);
        }
    }
}

impl Contender for CountDown {
    fn start_loop(&mut self, mut spans: Spans) {
        self.world.spawn((Remaining(units(spans.draw())), spans));
    }

    fn start_once(&mut self, span: Duration) {
        self.world.spawn((Remaining(units(span)),));
    }

    fn tick(&mut self) {
        for (entity, remaining) in self.world.query_mut::<(Entity, &mut Remaining)>() {
            remaining.0 -= UNITS_PER_FRAME;
            if remaining.0 <= 0.0 {
                self.expired.push(entity);
            }
        }
        while let Some(entity) = self.expired.pop() {
            count_resume();
            self.expire(entity);
        }
    }
}
