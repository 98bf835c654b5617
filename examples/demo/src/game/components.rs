//! What entities are made of.

use std::f32::consts::TAU;

use hecs_wait::rollback::Components;
use macroquad::math::Vec2;
use serde::{Deserialize, Serialize};

use super::{ARENA, Ctx, Game};

/// All that is rewound and saved.
pub fn list() -> Components {
    Components::new()
        .with_saved::<Body>("body")
        .with_saved::<Tint>("tint")
        .with_saved::<Boss>("boss")
        .with_saved::<Player>("player")
        .with_saved::<Bullet>("bullet")
        .with_saved::<Shot>("shot")
        .with_saved::<Beam>("beam")
        .with_resource("round", |game: &mut Game| &mut game.round)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub position: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
}

impl Body {
    pub fn at_rest(position: Vec2, radius: f32) -> Self {
        Self { position, velocity: Vec2::ZERO, radius }
    }

    pub fn touches(&self, other: &Self) -> bool {
        self.position.distance(other.position) < self.radius + other.radius
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Tint {
    Rose,
    Amber,
    Violet,
    Cyan,
    Blue,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Boss;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Player;

/// Hurts the player.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Bullet;

/// Hurts the boss.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shot;

/// The lance, from its body's position to the top of the arena.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Beam;

/// Where the running sequence's owner is.
pub fn here(cx: Ctx) -> Vec2 {
    cx.with_owner(|body: &Body| body.position)
}

/// `count` evenly spaced directions, the first at `angle`.
pub fn ring(count: u16, angle: f32) -> impl Iterator<Item = Vec2> {
    (0..count).map(move |n| Vec2::from_angle(angle + TAU * f32::from(n) / f32::from(count)))
}

impl Game {
    /// The direction of the player, or of the arena's middle once there is none.
    pub(super) fn aim_from(&self, origin: Vec2) -> Vec2 {
        let target = self.body(self.round.player).map_or(ARENA / 2.0, |body| body.position);
        (target - origin).try_normalize().unwrap_or(Vec2::Y)
    }

    pub fn body(&self, entity: hecs::Entity) -> Option<Body> {
        self.world.get::<&Body>(entity).ok().map(|body| *body)
    }
}
