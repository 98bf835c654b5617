//! The player's ship: it steers, fires by itself and has a few lives.

use hecs_wait::Clock;
use macroquad::math::{Vec2, vec2};

use super::{ARENA, Ctx, Done, Round, components::*};

const SPEED: f32 = 250.0;
const MARGIN: Vec2 = vec2(16.0, 70.0);

pub async fn live(cx: Ctx) -> Done {
    cx.with(|game| game.round.lives = Round::LIVES);
    cx.start(steer);
    cx.start(shoot);

    loop {
        // Hits count only while this waits, so the ship is safe for the rest of the loop.
        cx.with(|game| game.player_hit.wait()).await?;
        let position = here(cx);
        let lives = cx.with(|game| {
            game.shatter_bullets(|bullet| bullet.position.distance(position) < 110.0);
            game.burst(position, 250, 320.0, Tint::Cyan);
            game.shake(0.8);
            game.round.lives -= 1;
            game.round.lives
        });
        cx.scale_time(0.0).lasting(0.12).await;
        match lives {
            0 => break,
            1 => cx.with(|game| game.announce("LAST LIFE", Tint::Rose)),
            _ => {}
        }
        blink(cx.on(Clock::Game)).await;
    }
    cx.despawn_owner();
    Ok(())
}

async fn blink(cx: Ctx) {
    for _ in 0..20 {
        cx.with(|game| game.round.is_player_hidden ^= true);
        cx.seconds(0.1).await;
    }
}

/// Moves on the ship's own clock, which bullet time speeds up.
async fn steer(cx: Ctx) {
    loop {
        cx.game_frames(1).await;
        let step = cx.with(|game| game.steering.normalize_or_zero()) * SPEED * cx.dt();
        cx.with_owner(|body: &mut Body| {
            body.position = (body.position + step).clamp(MARGIN, ARENA - MARGIN);
        });
    }
}

async fn shoot(cx: Ctx) {
    loop {
        for side in [-7.0, 7.0] {
            let (position, velocity) = (here(cx) + vec2(side, -8.0), vec2(side * 3.0, -800.0));
            cx.spawn_for((Shot, Body { position, velocity, radius: 3.0 }), 0.9);
        }
        cx.seconds(0.1).await;
    }
}
