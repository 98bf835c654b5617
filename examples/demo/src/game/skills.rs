//! The player's two skills.

use hecs_wait::{Clock, ease};

use super::{Ctx, components::*};

const LANCE_RADIUS: f32 = 30.0;
const LANCE_DAMAGE: f32 = 60.0;

/// Winds up, cuts a path to the top of the arena, stops time if it hits the boss, and recharges.
pub async fn lance(cx: Ctx, (): ()) {
    cx.tween(0.6, |game, wound| game.round.wind_up = wound).ease(ease::quad_in).await;
    cx.with(|game| (game.round.wind_up, game.round.lance_spent) = (0.0, 1.0));

    let tip = here(cx);
    let is_in_path = |body: &Body| {
        body.position.y < tip.y && (body.position.x - tip.x).abs() < LANCE_RADIUS + body.radius
    };
    cx.spawn_for((Beam, Body::at_rest(tip, LANCE_RADIUS)), 0.35);
    cx.with(|game| game.shatter_bullets(is_in_path));

    if let Some(boss) = cx.with(|game| game.body(game.round.boss)).filter(is_in_path) {
        cx.with(|game| {
            game.round.damage_boss(LANCE_DAMAGE);
            game.burst(boss.position, 500, 480.0, Tint::Cyan);
            game.shake(1.0);
        });
        cx.scale_time(0.0).lasting(0.18).await;
    }
    cx.tween(3.0, |game, charged| game.round.lance_spent = 1.0 - charged).await;
}

/// For three seconds the world runs at a quarter of its speed, and the ship at three quarters.
pub async fn bullet_time(cx: Ctx, (): ()) {
    let cx = cx.on(Clock::Unscaled);
    {
        let _slow_world = cx.scale_time(0.25);
        let _quick_ship = cx.scale_time_on(cx.with(|game| game.round.player), 3.0);
        let _end_glow = cx.defer(|game| game.round.bullet_time_glow = 0.0);
        cx.tween(0.2, |game, glow| game.round.bullet_time_glow = glow).await;
        cx.tween(2.6, |game, spent| game.round.bullet_time_spent = spent).await;
        cx.tween(0.2, |game, faded| game.round.bullet_time_glow = 1.0 - faded).await;
    }
    cx.tween(5.0, |game, charged| game.round.bullet_time_spent = 1.0 - charged).await;
}
