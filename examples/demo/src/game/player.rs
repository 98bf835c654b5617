//! The player's ship: it steers, fires by itself and has a few lives.

use hecs::Entity;
use hecs_wait::{Clock, durable::Event};
use macroquad::math::{Vec2, vec2};

use super::{ARENA, Ctx, Done, Round, components::*};

pub const HIT: Event<()> = Event::new("hit");

pub const SPEED: f32 = 250.0;
pub const MARGIN: Vec2 = vec2(16.0, 70.0);

pub async fn live(cx: Ctx, ship: Entity) -> Done {
    cx.start(steer, ());
    cx.start(shoot, ());

    for lives in (0..Round::LIVES).rev() {
        // Hits count only while this listens, so the ship is safe for the rest of the loop.
        cx.listen(ship, HIT).next().await?;
        let position = here(cx);
        cx.with(|game| {
            game.shatter_bullets(|bullet| bullet.position.distance(position) < 110.0);
            game.burst(position, 250, 320.0, Tint::Cyan);
            game.shake(0.8);
            game.round.lives = lives;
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
pub async fn steer(cx: Ctx, (): ()) {
    cx.forever((), async |cx, ()| {
        cx.game_frames(1).await;
        let step = cx.with(|game| game.steering.normalize_or_zero()) * SPEED * cx.dt();
        cx.with_owner(|body: &mut Body| {
            body.position = (body.position + step).clamp(MARGIN, ARENA - MARGIN);
        });
    })
    .await;
}

pub async fn shoot(cx: Ctx, (): ()) {
    cx.forever((), async |cx, ()| {
        for side in [-7.0, 7.0] {
            let (position, velocity) = (here(cx) + vec2(side, -8.0), vec2(side * 3.0, -800.0));
            cx.spawn_for((Shot, Body { position, velocity, radius: 3.0 }), 0.9);
        }
        cx.seconds(0.1).await;
    })
    .await;
}
