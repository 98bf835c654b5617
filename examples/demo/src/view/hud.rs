//! Draws the gauges, popups and menus.

use std::f32::consts::TAU;

use macroquad::prelude::*;

use super::{AMBER, CYAN, MUTED, NIGHT, PANEL, ROSE, TRACK, color};
use crate::{
    App,
    effects::{Menu, Popup},
    game::{ARENA, Outcome, Round},
    keys,
};

const MIDDLE: f32 = ARENA.x / 2.0;

pub fn draw(app: &App) {
    let (game, stage) = (&app.fight.game, &app.effects.stage);
    gauges(&game.round);
    if let Some(Popup { text, tint, shown }) = stage.popup {
        // Near the top, where it hides no bullet that matters.
        draw_rectangle(0.0, 84.0 - 34.0 * shown, ARENA.x, 68.0 * shown, PANEL.with_alpha(0.7));
        centered(text, 84.0, 3.0 * shown, color(tint));
    }
    if let Some(outcome) = game.round.outcome {
        ending(outcome, game.round.outcome_shown);
    }
    if app.is_rewinding {
        rewinding(app.history.fullness());
    }
    if let Some(menu) = stage.menu {
        pause_menu(menu);
    }
}

fn gauges(round: &Round) {
    draw_rectangle(0.0, 0.0, ARENA.x, 34.0, NIGHT.with_alpha(0.85));
    draw_text(format!("PHASE {}/3", round.phase.max(1)), 16.0, 21.0, 16.0, WHITE);
    for third in [0.0, 1.0, 2.0] {
        let full = round.boss_health / Round::FULL_HEALTH * 3.0 - third;
        bar(vec2(96.0 + third * 204.0, 13.0), 200.0, full, ROSE);
    }

    let top = ARENA.y - 52.0;
    draw_rectangle(0.0, top, ARENA.x, 52.0, NIGHT.with_alpha(0.85));
    draw_text("LIVES", 16.0, top + 20.0, 16.0, WHITE);
    for life in 0..Round::LIVES {
        let color = if life < round.lives { CYAN } else { TRACK };
        draw_poly(72.0 + 20.0 * f32::from(life), top + 18.0, 3, 8.0, -90.0, color);
    }
    for (name, x, spent) in
        [("LANCE", 260.0, round.lance_spent), ("BULLET TIME", 544.0, round.bullet_time_spent)]
    {
        draw_text(name, x - 10.0 - 7.0 * name.len() as f32, top + 20.0, 16.0, WHITE);
        bar(vec2(x, top + 12.0), 160.0, 1.0 - spent, if spent > 0.0 { MUTED } else { CYAN });
    }
    centered(keys::HELP, top + 38.0, 1.0, MUTED);
}

fn rewinding(left: f32) {
    draw_rectangle(0.0, 0.0, ARENA.x, ARENA.y, AMBER.with_alpha(0.1));
    draw_rectangle(MIDDLE - 190.0, 44.0, 380.0, 84.0, PANEL);
    centered("<< REWIND", 76.0, 4.0, AMBER);
    bar(vec2(MIDDLE - 170.0, 108.0), 340.0, left, AMBER);
}

fn ending(outcome: Outcome, shown: f32) {
    let (title, color) = match outcome {
        Outcome::Won => ("YOU WIN", AMBER),
        Outcome::Lost => ("GAME OVER", ROSE),
    };
    draw_rectangle(0.0, 0.0, ARENA.x, ARENA.y, NIGHT.with_alpha(0.7 * shown));
    centered(title, 370.0 - 40.0 * shown, 5.0, color.with_alpha(shown));
    centered("R to play again, or hold Z to rewind", 400.0, 2.0, WHITE.with_alpha(shown));
}

fn pause_menu(Menu { opened, wave }: Menu) {
    let top = -260.0 + 490.0 * opened;
    draw_rectangle(0.0, 0.0, ARENA.x, ARENA.y, NIGHT.with_alpha(0.55 * opened));
    draw_rectangle(MIDDLE - 170.0, top, 340.0, 260.0, PANEL);
    draw_rectangle_lines(MIDDLE - 170.0, top, 340.0, 260.0, 4.0, CYAN);
    centered("PAUSED", top + 48.0, 4.0, WHITE);
    for dot in (-6..=6).map(|dot| dot as f32) {
        let height = (wave * TAU + dot * 0.6).sin();
        draw_circle(MIDDLE + dot * 18.0, top + 104.0 + height * 10.0, 4.0 + height, CYAN);
    }
    for (line, y) in [("P  resume ", 156.0), ("R  restart", 188.0), ("Q  quit   ", 220.0)] {
        centered(line, top + y, 2.0, MUTED);
    }
}

fn bar(corner: Vec2, width: f32, full: f32, color: Color) {
    draw_rectangle(corner.x, corner.y, width, 8.0, TRACK);
    draw_rectangle(corner.x, corner.y, width * full.clamp(0.0, 1.0), 8.0, color);
}

/// Scales one of two font sizes, because macroquad keeps glyphs for every size it is asked for.
fn centered(text: &str, y: f32, scale: f32, color: Color) {
    let (font_size, font_scale) = if scale > 1.0 { (64, scale / 4.0) } else { (16, scale) };
    let size = measure_text(text, None, font_size, font_scale);
    let params = TextParams { font_size, font_scale, color, ..Default::default() };
    draw_text_ex(text, (MIDDLE - size.width / 2.0).round(), (y + 4.0 * scale).round(), params);
}
