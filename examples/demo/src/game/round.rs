//! One round, from the boss's entrance to a win or a loss.

use hecs_wait::{Clock, Either, ease, race};
use macroquad::math::vec2;

use super::{ARENA, Ctx, Game, boss, components::*, player};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Won,
    Lost,
}

/// Everything that a restart resets. Each `f32` but the health runs from 0 to 1.
#[derive(Default)]
pub struct Round {
    pub phase: u8,
    pub boss_health: f32,
    pub is_boss_shielded: bool,
    pub lives: u8,
    pub is_player_hidden: bool,
    pub wind_up: f32,
    pub lance_spent: f32,
    pub bullet_time_spent: f32,
    pub bullet_time_glow: f32,
    pub shake: f32,
    pub outcome: Option<Outcome>,
    pub outcome_shown: f32,
}

impl Round {
    pub const FULL_HEALTH: f32 = 900.0;
    pub const LIVES: u8 = 5;

    pub(super) fn damage_boss(&mut self, damage: f32) {
        if !self.is_boss_shielded {
            self.boss_health = (self.boss_health - damage).max(0.0);
        }
    }
}

pub(super) async fn play(cx: Ctx) {
    let above_arena = Body::at_rest(vec2(ARENA.x / 2.0, -60.0), 40.0);
    let near_bottom = Body::at_rest(vec2(ARENA.x / 2.0, ARENA.y - 110.0), 3.0);
    let boss = cx.spawn((Boss, above_arena, Tint::Rose), boss::fight);
    let player = cx.spawn((Player, near_bottom), player::live);
    cx.with(|game| (game.boss, game.player) = (boss, player));

    let outcome = match race(cx.despawned(boss), cx.despawned(player)).await {
        Either::Left(()) => Outcome::Won,
        Either::Right(()) => Outcome::Lost,
    };
    cx.scale_time(0.2).lasting(1.0).await;
    cx.with(|game| game.round.outcome = Some(outcome));
    cx.tween(0.6, |game, shown| game.round.outcome_shown = shown).ease(ease::cubic_out).await;
}

impl Game {
    /// Runs unscaled, so that the screen shakes during a hit-stop.
    pub(super) fn shake(&self, strength: f32) {
        let settle = self.commands.tween(0.4, move |game, settled| {
            game.round.shake = strength * (1.0 - settled);
        });
        settle.on(Clock::Unscaled).start();
    }
}
