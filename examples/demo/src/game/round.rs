//! One round, from the boss's entrance to a win or a loss.

use hecs::Entity;
use hecs_wait::{Either, ease, race};
use macroquad::math::vec2;
use serde::{Deserialize, Serialize};

use super::{ARENA, Ctx, boss, components::*, player};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Won,
    Lost,
}

/// All of the fight that is outside the world, so a snapshot and a save each hold a copy. Each
/// `f32` but the health runs from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub boss: Entity,
    pub player: Entity,
    pub phase: u8,
    pub boss_health: f32,
    pub is_boss_shielded: bool,
    pub lives: u8,
    pub is_player_hidden: bool,
    pub wind_up: f32,
    pub lance_spent: f32,
    pub bullet_time_spent: f32,
    pub bullet_time_glow: f32,
    pub outcome: Option<Outcome>,
    pub outcome_shown: f32,
}

impl Round {
    pub const FULL_HEALTH: f32 = 900.0;
    pub const LIVES: u8 = 5;

    pub(super) fn new() -> Self {
        Self {
            boss: Entity::DANGLING,
            player: Entity::DANGLING,
            phase: 0,
            boss_health: 0.0,
            is_boss_shielded: true,
            lives: Self::LIVES,
            is_player_hidden: false,
            wind_up: 0.0,
            lance_spent: 0.0,
            bullet_time_spent: 0.0,
            bullet_time_glow: 0.0,
            outcome: None,
            outcome_shown: 0.0,
        }
    }

    pub fn damage_boss(&mut self, damage: f32) {
        if !self.is_boss_shielded {
            self.boss_health = (self.boss_health - damage).max(0.0);
        }
    }
}

pub(super) async fn play(cx: Ctx, (): ()) {
    let above_arena = Body::at_rest(vec2(ARENA.x / 2.0, -60.0), 40.0);
    let near_bottom = Body::at_rest(vec2(ARENA.x / 2.0, ARENA.y - 110.0), 3.0);
    let boss = cx.with(|game| game.world.spawn((Boss, above_arena, Tint::Rose)));
    let player = cx.with(|game| game.world.spawn((Player, near_bottom)));
    cx.with(|game| (game.round.boss, game.round.player) = (boss, player));
    cx.start_on(boss, boss::fight, ());
    cx.start_on(player, player::live, player);

    let outcome = match race(cx.despawned(boss), cx.despawned(player)).await {
        Either::Left(()) => Outcome::Won,
        Either::Right(()) => Outcome::Lost,
    };
    cx.scale_time(0.2).lasting(1.0).await;
    cx.with(|game| game.round.outcome = Some(outcome));
    cx.tween(0.6, |game, shown| game.round.outcome_shown = shown).ease(ease::cubic_out).await;
}
