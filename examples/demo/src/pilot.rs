//! Plays in place of a person, for the tests and the recording.

use macroquad::math::{Vec2, vec2};

use crate::{
    Action, Input,
    game::{
        ARENA, Game,
        components::*,
        player::{MARGIN, SPEED},
    },
};

/// Dodges, keeps below the boss, and uses the lance when it is lined up.
pub fn fly(game: &Game) -> Input {
    let (Some(ship), Some(boss)) = (game.body(game.round.player), game.body(game.round.boss))
    else {
        return Input::default();
    };
    let mut bullets = game.world.query::<&Body>().with::<&Bullet>();
    let near: Vec<_> =
        bullets.iter().filter(|bullet| bullet.position.distance(ship.position) < 130.0).collect();

    let post = vec2(boss.position.x, ARENA.y - 170.0);
    let cost = |steering: Vec2| {
        let ship_in =
            |time: f32| (ship.position + steering * SPEED * time).clamp(MARGIN, ARENA - MARGIN);
        let danger_in = |time: f32| {
            let gaps =
                near.iter().map(|it| ship_in(time).distance(it.position + it.velocity * time));
            (22.0 - gaps.fold(22.0, f32::min)).powi(2) / time
        };
        [0.02, 0.05, 0.1, 0.15, 0.2].map(danger_in).iter().sum::<f32>()
            + ship_in(0.05).distance(post) * 10.0
    };
    let choices = ring(8, 0.0).chain([Vec2::ZERO]).map(|steering| (cost(steering), steering));
    let (_, steering) = choices.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();

    let is_lined_up = (ship.position.x - boss.position.x).abs() < boss.radius;
    let lance = (is_lined_up && !game.round.is_boss_shielded).then_some(Action::Lance);
    Input { steering, is_rewinding: false, actions: lance.into_iter().collect() }
}
