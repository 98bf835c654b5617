//! The baseline for `Timer` components: a hecs query that counts down an `f32` on each entity.

use std::time::Duration;

use hecs::{Entity, World};

use super::contender::{Contender, count_resume};
use super::workload::Spans;

// Time is counted in thirds of a millisecond. Spans and frames are then whole numbers, which an
// `f32` subtracts exactly, so this contender resumes in the same frames as the others.
const UNITS_PER_MILLISECOND: f32 = 3.0;
const UNITS_PER_FRAME: f32 = 50.0;

#[inline]
fn units(span: Duration) -> f32 {
    span.as_millis() as u32 as f32 * UNITS_PER_MILLISECOND
}

pub struct Remaining(f32);

impl Remaining {
    #[inline]
    pub fn new(span: Duration) -> Self {
        Self(units(span))
    }

    /// Takes a frame off, and returns whether the time is up.
    #[inline]
    pub fn count_down(&mut self) -> bool {
        self.0 -= UNITS_PER_FRAME;
        self.0 <= 0.0
    }

    #[inline]
    pub fn extend(&mut self, span: Duration) {
        self.0 += units(span);
    }
}

#[derive(Default)]
pub struct CountDown {
    world: World,
    expired: Vec<Entity>,
}

impl CountDown {
    fn expire(&mut self, entity: Entity) {
        let looping = self.world.query_one_mut::<(&mut Remaining, &mut Spans)>(entity);
        let Ok((remaining, spans)) = looping else {
            self.world.despawn(entity).expect("it was just queried");
            return;
        };
        remaining.extend(spans.draw());
    }
}

impl Contender for CountDown {
    fn start_loop(&mut self, mut spans: Spans) {
        self.world.spawn((Remaining::new(spans.draw()), spans));
    }

    fn start_once(&mut self, span: Duration) {
        self.world.spawn((Remaining::new(span),));
    }

    fn tick(&mut self) {
        for (entity, remaining) in self.world.query_mut::<(Entity, &mut Remaining)>() {
            if remaining.count_down() {
                self.expired.push(entity);
            }
        }
        while let Some(entity) = self.expired.pop() {
            count_resume();
            self.expire(entity);
        }
    }
}
