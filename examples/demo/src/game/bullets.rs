//! Bullets. A plain one needs only a lifetime; one with a plan owns a sequence.

use hecs::Entity;
use macroquad::math::Vec2;

use super::{Ctx, Game, components::*};

const LIFETIME: f32 = 6.0;

/// Fires `count` bullets from the running sequence's owner, the first of them at `angle`.
pub fn fire_ring(cx: Ctx, count: u16, angle: f32, speed: f32, tint: Tint) {
    let position = here(cx);
    for velocity in ring(count, angle).map(|direction| direction * speed) {
        cx.spawn_for((Bullet, Body { position, velocity, radius: 4.5 }, tint), LIFETIME);
    }
}

/// Spawns a bullet that has no lifetime. Its plan despawns it.
pub fn launch(cx: Ctx, velocity: Vec2, tint: Tint) -> Entity {
    let body = Body { position: here(cx), velocity, radius: 7.0 };
    cx.with(|game| game.world.spawn((Bullet, body, tint)))
}

/// Flies out, hangs still, then dashes at where the player is.
pub async fn seeker(cx: Ctx, (): ()) {
    cx.seconds(0.7).await;
    cx.with_owner(|body: &mut Body| body.velocity = Vec2::ZERO);
    cx.seconds(0.6).await;
    let position = here(cx);
    let aim = cx.with(|game| game.aim_from(position));
    cx.with_owner(|body: &mut Body| body.velocity = aim * 300.0);
    cx.seconds(3.0).await;
    cx.despawn_owner();
}

/// Drifts, swells three times as a warning, then bursts into a ring.
pub async fn bomb(cx: Ctx, (): ()) {
    cx.seconds(1.2).await;
    cx.with_owner(|body: &mut Body| body.velocity = Vec2::ZERO);
    for _ in 0..3 {
        cx.with_owner(|body: &mut Body| body.radius += 3.0);
        cx.seconds(0.2).await;
    }
    fire_ring(cx, 20, 0.0, 100.0, Tint::Amber);
    cx.despawn_owner();
}

impl Game {
    /// Turns bullets into sparks. Despawning is all it takes to end their timers and plans.
    pub(super) fn shatter_bullets(&mut self, is_caught: impl Fn(&Body) -> bool) {
        let bullets = self.world.query_mut::<(Entity, &Body, &Tint)>().with::<&Bullet>();
        let caught: Vec<_> = (bullets.into_iter())
            .filter(|(_, body, _)| is_caught(body))
            .map(|(bullet, body, tint)| (bullet, body.position, *tint))
            .collect();
        for (bullet, position, tint) in caught {
            self.world.despawn(bullet).ok();
            self.burst(position, 4, 70.0, tint);
        }
    }
}
