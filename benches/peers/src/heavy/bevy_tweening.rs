//! The tween scenes with bevy_tweening. Only its one system runs, so bevy's schedule is not timed.

use std::time::Duration;

use bevy::prelude::*;
use bevy_tweening::{Lens, RepeatCount, RepeatStrategy, Tween, TweenAnim, TweeningPlugin};

use crate::support::contender::{FRAME, count_resumes};
use crate::support::every_frame::scene::{Scene, warmed_up};
use crate::support::every_frame::tweens::{END, LONG, between, short_spans};

#[derive(Component)]
struct Place([f32; 2]);

#[derive(Component)]
struct Health(u32);

struct PlaceLens {
    from: [f32; 2],
    to: [f32; 2],
}

impl Lens<Place> for PlaceLens {
    fn lerp(&mut self, mut place: Mut<'_, Place>, ratio: f32) {
        place.0 = between(self.from, self.to, ratio);
    }
}

pub fn long(count: usize) -> Box<dyn Scene> {
    start(count, || LONG)
}

pub fn short(count: usize) -> Box<dyn Scene> {
    let mut spans = short_spans();
    start(count, || spans.draw())
}

/// Each tween turns round in place, which is cheaper than starting the next.
fn start(count: usize, mut span: impl FnMut() -> Duration) -> Box<dyn Scene> {
    let mut app = App::new();
    app.add_plugins(TweeningPlugin);
    let spawn = |_| {
        let lens = PlaceLens { from: [0.0; 2], to: END };
        let tween = Tween::new(EaseFunction::QuadraticInOut, span(), lens)
            .with_repeat(RepeatCount::Infinite, RepeatStrategy::MirroredRepeat);
        app.world_mut().spawn((Place([0.0; 2]), Health(100), TweenAnim::new(tween))).id()
    };
    let entities = (0..count).map(spawn).collect();
    warmed_up(BevyTweening { app, entities })
}

struct BevyTweening {
    app: App,
    entities: Vec<Entity>,
}

impl Scene for BevyTweening {
    fn frame(&mut self) {
        TweenAnim::step_all(self.app.world_mut(), FRAME);
        count_resumes(self.entities.len());
    }

    fn state(&mut self) -> Vec<([f32; 2], u32)> {
        let entities = self.entities.iter().map(|&entity| self.app.world().entity(entity));
        entities.filter_map(|it| Some((it.get::<Place>()?.0, it.get::<Health>()?.0))).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::support::every_frame::{Start, scene::agree, tweens};

    #[test]
    fn it_moves_the_entities_as_we_do() {
        let pairs: [[Start; 2]; 2] = [[tweens::long, super::long], [tweens::short, super::short]];
        for [ours, bevy] in pairs {
            assert!(agree(&mut *ours(300), &mut *bevy(300)));
        }
    }
}
