//! Turns keys into input.

use macroquad::prelude::{KeyCode::*, *};

use crate::{Action, Input};

pub const HELP: &str =
    "Arrows move  Space lance  B bullet time  Z rewind  F5 save  F9 load  P pause  R restart";

const ACTIONS: [(KeyCode, Action); 7] = [
    (Space, Action::Lance),
    (B, Action::BulletTime),
    (P, Action::TogglePause),
    (Escape, Action::TogglePause),
    (R, Action::Restart),
    (F5, Action::QuickSave),
    (F9, Action::QuickLoad),
];

pub fn read() -> Input {
    let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
    let pressed = ACTIONS.into_iter().filter(|&(key, _)| is_key_pressed(key));
    Input {
        steering: vec2(held([Right, D]) - held([Left, A]), held([Down, S]) - held([Up, W])),
        is_rewinding: is_key_down(Z),
        actions: pressed.map(|(_, action)| action).collect(),
    }
}
