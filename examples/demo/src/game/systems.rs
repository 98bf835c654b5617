//! Work on every entity in every frame stays in ordinary systems.

use hecs::Entity;
use hecs_wait::Clock;

use super::{Game, components::*, player::HIT};

impl Game {
    pub(super) fn run_systems(&mut self) {
        // Game time, so that hit-stop and bullet time apply here too.
        let dt = self.commands.dt(Clock::Game);
        if dt > 0.0 {
            for body in self.world.query_mut::<&mut Body>() {
                body.position += body.velocity * dt;
            }
            self.hit_player();
            self.hit_boss();
        }
    }

    fn hit_player(&mut self) {
        let Some(player) = self.body(self.round.player) else { return };
        let bullets = self.world.query_mut::<&Body>().with::<hecs::Or<&Bullet, &Boss>>();
        if bullets.into_iter().any(|bullet| bullet.touches(&player)) {
            self.commands.durable().emit(self.round.player, HIT, ());
        }
    }

    fn hit_boss(&mut self) {
        let Some(boss) = self.body(self.round.boss) else { return };
        let shots = self.world.query_mut::<(Entity, &Body)>().with::<&Shot>();
        let hits: Vec<_> = (shots.into_iter())
            .filter(|(_, body)| body.touches(&boss))
            .map(|(shot, body)| (shot, body.position))
            .collect();
        for (shot, position) in hits {
            self.world.despawn(shot).ok();
            self.burst(position, 3, 120.0, Tint::Cyan);
            self.round.damage_boss(1.0);
        }
    }
}
