//! Each entity moves from the origin to [`END`]. Short tweens then go back and forth.

use std::mem;
use std::time::Duration;

use hecs::World;
use hecs_wait::ease;

use super::super::contender::{FRAME, count_resumes};
use super::super::workload::Spans;
use super::scene::{Ours, Place, Scene, spawn, state_of, warmed_up};

pub const END: [f32; 2] = [100.0, 50.0];
/// Longer than any measurement.
pub const LONG: Duration = Duration::from_secs(600);

/// One span for each entity, which all of its short tweens take.
pub fn short_spans() -> Spans {
    Spans::new(1, 200..=1_000)
}

#[inline]
pub fn between(from: [f32; 2], to: [f32; 2], progress: f32) -> [f32; 2] {
    [from[0] + (to[0] - from[0]) * progress, from[1] + (to[1] - from[1]) * progress]
}

pub fn long(count: usize) -> Box<dyn Scene> {
    Ours::start(count, |ours, entity| {
        let tween = ours.scheduler.tween_to(entity, LONG, |place: &mut Place| &mut place.0, END);
        tween.ease(ease::quad_in_out).start();
    })
}

pub fn closure(count: usize) -> Box<dyn Scene> {
    Ours::start(count, |ours, entity| {
        let write = move |world: &mut World, progress| {
            if let Ok(place) = world.query_one_mut::<&mut Place>(entity) {
                place.0 = between([0.0; 2], END, progress);
            }
        };
        ours.scheduler.tween(LONG, write).ease(ease::quad_in_out).start_on(entity);
    })
}

pub fn short(count: usize) -> Box<dyn Scene> {
    let mut spans = short_spans();
    Ours::start(count, |Ours { world, scheduler }, entity| {
        let span = spans.draw();
        let patrol = scheduler.start_on(world, entity, async move |cx| {
            let (mut from, mut to) = ([0.0; 2], END);
            loop {
                let tween = cx.tween_to(entity, span, |place: &mut Place| &mut place.0, to);
                tween.ease(ease::quad_in_out).await.expect("nothing despawns it");
                mem::swap(&mut from, &mut to);
            }
        });
        patrol.expect("the entity exists");
    })
}

pub fn long_by_hand(count: usize) -> Box<dyn Scene> {
    ByHand::start(count, || LONG)
}

pub fn short_by_hand(count: usize) -> Box<dyn Scene> {
    let mut spans = short_spans();
    ByHand::start(count, || spans.draw())
}

struct Tween {
    from: [f32; 2],
    to: [f32; 2],
    elapsed: f32,
    span: f32,
}

/// A [`Tween`] component on each entity, and one query.
struct ByHand(World);

impl ByHand {
    fn start(count: usize, mut span: impl FnMut() -> Duration) -> Box<dyn Scene> {
        let mut world = World::new();
        for _ in 0..count {
            let tween = Tween { from: [0.0; 2], to: END, elapsed: 0.0, span: span().as_secs_f32() };
            let entity = spawn(&mut world);
            world.insert_one(entity, tween).expect("the entity exists");
        }
        warmed_up(Self(world))
    }
}

impl Scene for ByHand {
    fn frame(&mut self) {
        for (place, tween) in self.0.query_mut::<(&mut Place, &mut Tween)>() {
            tween.elapsed += const { FRAME.as_secs_f32() };
            if tween.elapsed >= tween.span {
                tween.elapsed -= tween.span;
                mem::swap(&mut tween.from, &mut tween.to);
            }
            place.0 = between(tween.from, tween.to, ease::quad_in_out(tween.elapsed / tween.span));
        }
        count_resumes(self.0.len() as usize);
    }

    fn state(&mut self) -> Vec<([f32; 2], u32)> {
        state_of(&mut self.0)
    }
}
