//! Draws the game, and never changes it.

mod arena;
mod hud;
mod overlay;

use hecs_wait::Clock;
use macroquad::prelude::*;

use crate::{
    App,
    game::{ARENA, components::Tint},
};

pub use overlay::Overlay;

const WINDOW: Vec2 = vec2(1280.0, ARENA.y);

const NIGHT: Color = Color::from_hex(0x0b0a1a);
const PANEL: Color = Color::from_hex(0x14132a);
const TRACK: Color = Color::from_hex(0x2a2850);
const MUTED: Color = Color::from_hex(0x9693c0);
const ROSE: Color = Color::from_hex(0xff4f8b);
const AMBER: Color = Color::from_hex(0xffb347);
const LILAC: Color = Color::from_hex(0xa884ff);
const COBALT: Color = Color::from_hex(0x5570ff);
const CYAN: Color = Color::from_hex(0x52e5ff);

pub fn window() -> Conf {
    Conf {
        window_title: "hecs-wait demo".into(),
        window_width: WINDOW.x as i32,
        window_height: WINDOW.y as i32,
        window_resizable: false,
        ..Conf::default()
    }
}

pub fn draw(app: &App, overlay: &Overlay) {
    let stage = &app.effects.stage;
    let left = if overlay.is_visible { 0.0 } else { (WINDOW.x - ARENA.x) / 2.0 };
    let tremor = Vec2::from_angle(stage.commands.elapsed(Clock::Unscaled).as_secs_f32() * 90.0);
    clear_background(NIGHT);

    set_origin(vec2(left, 0.0) + tremor * stage.shake * 7.0);
    arena::draw(&app.fight.game, stage);

    set_origin(vec2(left, 0.0));
    hud::draw(app);
    // Covers what has flown out of the arena.
    draw_rectangle(-left, 0.0, left, WINDOW.y, PANEL);
    draw_rectangle(ARENA.x, 0.0, WINDOW.x, WINDOW.y, PANEL);

    if overlay.is_visible {
        set_origin(vec2(ARENA.x + 16.0, 0.0));
        overlay.draw();
    }
}

fn set_origin(origin: Vec2) {
    set_camera(&Camera2D {
        target: WINDOW / 2.0 - origin,
        zoom: 2.0 / WINDOW,
        ..Default::default()
    });
}

fn color(tint: Tint) -> Color {
    match tint {
        Tint::Rose => ROSE,
        Tint::Amber => AMBER,
        Tint::Violet => LILAC,
        Tint::Cyan => CYAN,
        Tint::Blue => COBALT,
    }
}
