//! Thousands of harmless sparks, some on timers and some on sequences.

use std::f32::consts::TAU;

use macroquad::math::{Vec2, vec2};

use super::{Ctx, Stage};
use crate::game::{ARENA, components::*};

/// A pinwheel of about 4,000 sparks. Its waits are shorter than a frame, and keep their rate anyway.
pub async fn halo(cx: Ctx) {
    loop {
        let center = cx.until_some(|stage| stage.boss_position).await;
        for arm in ring(12, cx.elapsed().as_secs_f32() * 0.6) {
            let (speed, drift) =
                cx.with(|stage| (stage.random(85.0, 110.0), stage.random(25.0, 40.0)));
            let velocity = arm * speed + arm.perp() * drift;
            let body = Body { position: center + arm * 44.0, velocity, radius: 1.2 };
            cx.spawn_for((body, Tint::Blue), 3.4);
        }
        cx.seconds(0.01).await;
    }
}

/// Keeps about 1,500 embers in the air.
pub async fn embers(cx: Ctx) {
    loop {
        cx.until(|stage| stage.boss_position.is_some()).await;
        let body = cx.with(|stage| Body {
            position: vec2(stage.random(0.0, ARENA.x), stage.random(0.0, ARENA.y)),
            velocity: vec2(stage.random(-6.0, 6.0), stage.random(10.0, 40.0)),
            radius: 0.5,
        });
        cx.spawn((body, Tint::Violet), ember);
        cx.seconds(0.002).await;
    }
}

/// Smoulders, flares for an instant, and is gone.
async fn ember(cx: Ctx) {
    cx.seconds(cx.with(|stage| stage.random(2.0, 3.6))).await;
    cx.with_owner(|body: &mut Body| body.radius = 1.1);
    cx.seconds(0.2).await;
    cx.despawn_owner();
}

impl Stage {
    pub(super) fn burst(&mut self, position: Vec2, count: u32, top_speed: f32, tint: Tint) {
        for _ in 0..count {
            let velocity = Vec2::from_angle(self.random(0.0, TAU)) * self.random(0.0, top_speed);
            let seconds = self.random(0.3, 1.4);
            let spark = (Body { position, velocity, radius: 1.5 }, tint);
            self.commands.spawn_for(&mut self.world, spark, seconds);
        }
    }

    fn random(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.rng.f32()
    }
}
