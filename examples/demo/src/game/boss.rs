//! The boss: an entrance, three phases and a death.

use hecs_wait::{all, ease, race};
use macroquad::math::{Vec2, vec2};

use super::{ARENA, Ctx, Done, Round, bullets, components::*};

const HOME: Vec2 = vec2(ARENA.x / 2.0, 220.0);

pub async fn fight(cx: Ctx, (): ()) -> Done {
    let fill_bar = cx.tween(1.2, |game, full| game.round.boss_health = full * Round::FULL_HEALTH);
    all(fill_bar, glide(cx, HOME, 1.2)).await.1?;

    phase(cx, "I. BLOOM", Tint::Rose, petals(cx)).await;
    phase(cx, "II. HUNT", Tint::Amber, all(spiral(cx, 5, 0.21), seekers(cx))).await;
    phase(cx, "III. FURY", Tint::Violet, all(spiral(cx, 7, -0.17), bombs(cx))).await;

    for _ in 0..8 {
        explode(cx, 150, 0.4);
        cx.seconds(0.15).await;
    }
    explode(cx, 3000, 1.0);
    cx.despawn_owner();
    Ok(())
}

/// Sways and attacks until a third of the health is gone. Losing the race is what stops the attack.
async fn phase(cx: Ctx, title: &'static str, tint: Tint, attack: impl Future) {
    cx.with_owner(|own: &mut Tint| *own = tint);
    let last_health = cx.with(|game| {
        game.announce(title, tint);
        game.round.phase += 1;
        Round::FULL_HEALTH * f32::from(3 - game.round.phase) / 3.0
    });
    cx.seconds(1.0).await;

    cx.with(|game| game.round.is_boss_shielded = false);
    race(cx.until(|game| game.round.boss_health <= last_health), all(attack, sway(cx))).await;
    cx.with(|game| {
        game.round.is_boss_shielded = true;
        game.shatter_bullets(|_| true);
        game.announce("PHASE CLEAR", Tint::Cyan);
    });
    explode(cx, 600, 1.0);
    cx.scale_time(0.0).lasting(0.2).await;
}

async fn sway(cx: Ctx) {
    cx.forever((), async |cx, ()| {
        for offset in [vec2(130.0, -25.0), vec2(-130.0, 15.0), Vec2::ZERO] {
            cx.seconds(2.0).await;
            glide(cx, HOME + offset, 2.2).await.ok();
        }
    })
    .await;
}

async fn glide(cx: Ctx, to: Vec2, seconds: f32) -> Done {
    let boss = cx.with(|game| game.round.boss);
    cx.tween_to(boss, seconds, |body: &mut Body| &mut body.position, to)
        .ease(ease::sine_in_out)
        .await
}

/// Five rings, each turned a little further and a little faster; then a breath.
async fn petals(cx: Ctx) {
    cx.forever(0.035_f32, async |cx, turn| {
        for layer in [0.0, 1.0, 2.0, 3.0, 4.0] {
            bullets::fire_ring(cx, 26, *turn * layer, 115.0 + 7.0 * layer, Tint::Rose);
            cx.seconds(0.08).await;
        }
        cx.seconds(0.7).await;
        *turn = -*turn;
    })
    .await;
}

async fn spiral(cx: Ctx, arms: u16, turn: f32) {
    let tint = cx.with_owner(|tint: &Tint| *tint);
    cx.forever(0.0, async |cx, angle| {
        bullets::fire_ring(cx, arms, *angle, 135.0, tint);
        *angle += turn;
        cx.seconds(0.08).await;
    })
    .await;
}

async fn seekers(cx: Ctx) {
    cx.forever((), async |cx, ()| {
        for direction in ring(14, 0.0) {
            cx.start_on(bullets::launch(cx, direction * 190.0, Tint::Rose), bullets::seeker, ());
            cx.seconds(0.04).await;
        }
        cx.seconds(2.2).await;
    })
    .await;
}

async fn bombs(cx: Ctx) {
    cx.forever((), async |cx, ()| {
        for sideways in [-150.0, 150.0, 0.0] {
            cx.start_on(bullets::launch(cx, vec2(sideways, 130.0), Tint::Amber), bullets::bomb, ());
            cx.seconds(1.2).await;
        }
    })
    .await;
}

fn explode(cx: Ctx, count: u32, shake: f32) {
    let (position, tint) = cx.with_owner(|(body, tint): (&Body, &Tint)| (body.position, *tint));
    cx.with(|game| {
        game.burst(position, count, 420.0, tint);
        game.shake(shake);
    });
}
