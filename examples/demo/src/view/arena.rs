//! Draws the entities.

use hecs_wait::{Clock, Lifetime, Timer};
use macroquad::prelude::*;

use super::{CYAN, NIGHT, color};
use crate::{
    effects::Stage,
    game::{ARENA, Game, Round, components::*},
};

type Life = Timer<Lifetime>;

pub fn draw(game: &Game, stage: &Stage) {
    let Game { world, round, commands, .. } = game;
    let life_left = |timer: &Life| 1.0 - commands.fraction(timer);

    if round.bullet_time_glow > 0.0 {
        draw_rectangle(0.0, 0.0, ARENA.x, ARENA.y, CYAN.with_alpha(0.14 * round.bullet_time_glow));
    }
    sparks(stage);
    for Body { position, .. } in &mut world.query::<&Body>().with::<&Shot>() {
        draw_rectangle(position.x - 1.0, position.y - 8.0, 2.0, 16.0, CYAN.with_alpha(0.7));
    }
    for (body, tint) in &mut world.query::<(&Body, &Tint)>().with::<&Bullet>() {
        disc(body.position, body.radius * 1.9, color(*tint).with_alpha(0.18));
        disc(body.position, body.radius * 1.15, color(*tint));
        disc(body.position, body.radius * 0.6, WHITE);
    }
    for (body, tint) in &mut world.query::<(&Body, &Tint)>().with::<&Boss>() {
        boss(body, color(*tint), round, commands.elapsed(Clock::Game).as_secs_f32());
    }
    for (body, timer) in &mut world.query::<(&Body, &Life)>().with::<&Beam>() {
        for (width, color) in
            [(1.4, CYAN.with_alpha(0.2)), (1.0, CYAN.with_alpha(0.5)), (0.4, WHITE)]
        {
            let (tip, radius) = (body.position, body.radius * width * life_left(timer));
            draw_rectangle(tip.x - radius, 0.0, radius * 2.0, tip.y - 50.0, color);
            let shoulder = |side: f32| tip + vec2(side * radius, -50.0);
            draw_triangle(tip, shoulder(-1.0), shoulder(1.0), color);
        }
    }
    for body in &mut world.query::<&Body>().with::<&Player>() {
        ship(body, round);
    }
}

fn sparks(Stage { world, commands, .. }: &Stage) {
    for (body, tint, timer) in &mut world.query::<(&Body, &Tint, Option<&Life>)>() {
        let (corner, size) = (body.position - body.radius, body.radius * 2.0);
        let alpha = timer.map_or(0.5, |timer| 1.0 - commands.fraction(timer)) * 0.85;
        draw_rectangle(corner.x, corner.y, size, size, color(*tint).with_alpha(alpha));
    }
}

fn boss(body: &Body, color: Color, round: &Round, time: f32) {
    let (Vec2 { x, y }, radius) = (body.position, body.radius);
    for halo in [1.9, 1.6, 1.3] {
        draw_poly(x, y, 40, radius * halo, 0.0, color.with_alpha(0.09));
    }
    for spike in ring(6, -time * 0.7) {
        let (base, side) = (body.position + spike * radius * 1.1, spike.perp() * 9.0);
        draw_triangle(base + spike * 20.0, base + side, base - side, color);
    }
    draw_poly(x, y, 6, radius, time * 30.0, NIGHT);
    draw_poly_lines(x, y, 6, radius - 3.0, time * 30.0, 4.0, color);
    draw_poly(x, y, 3, radius * 0.7, -time * 70.0, color);
    disc(body.position, 8.0 + 2.0 * (time * 6.0).sin(), WHITE);
    if round.is_boss_shielded {
        draw_poly_lines(x, y, 48, radius * 1.8, 0.0, 2.0, WHITE.with_alpha(0.7));
    }
}

fn ship(body: &Body, round: &Round) {
    let at = |x, y| body.position + vec2(x, y);
    let hull = CYAN.with_alpha(if round.is_player_hidden { 0.25 } else { 1.0 });
    disc(body.position, 22.0, CYAN.with_alpha(0.1 + 0.4 * round.wind_up));
    for side in [-13.0, 13.0] {
        draw_triangle(at(0.0, -18.0), at(side, 13.0), at(0.0, 7.0), hull);
    }
    // Only this dot can be hit.
    disc(body.position, body.radius + 2.0, NIGHT);
    disc(body.position, body.radius, WHITE);
    if round.wind_up > 0.0 {
        let (Vec2 { x, y }, radius) = (body.position, 20.0 + 70.0 * (1.0 - round.wind_up));
        draw_poly_lines(x, y, 40, radius, 0.0, 1.0 + 3.0 * round.wind_up, CYAN);
        draw_line(x, y, x, 0.0, 2.0, CYAN.with_alpha(round.wind_up));
    }
}

fn disc(center: Vec2, radius: f32, color: Color) {
    draw_poly(center.x, center.y, if radius < 12.0 { 10 } else { 24 }, radius, 0.0, color);
}
