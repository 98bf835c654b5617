//! Turns keys into the game's actions.

use macroquad::prelude::{KeyCode::*, *};

use crate::{
    game::{Action, Game},
    view::Overlay,
};

pub const HELP: &str =
    "Arrows move  Space lance  B bullet time  P pause  R restart  Tab overlay  Q quit";

pub fn read(game: &mut Game, overlay: &mut Overlay) {
    let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
    game.steering = vec2(held([Right, D]) - held([Left, A]), held([Down, S]) - held([Up, W]));

    for (key, action) in [
        (Space, Action::Lance),
        (B, Action::BulletTime),
        (P, Action::TogglePause),
        (Escape, Action::TogglePause),
        (R, Action::Restart),
    ] {
        if is_key_pressed(key) {
            game.act(action);
        }
    }
    overlay.is_visible ^= is_key_pressed(Tab);
}
