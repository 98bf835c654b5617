//! The effects, written with hecs-wait.

use std::time::Duration;

use hecs::Entity;
use hecs_wait::{Ctx, Scheduler, Sweep};

use super::game::{BOMB_DAMAGE, BURN_DAMAGE, BURN_PULSES, Effect, Game};
use super::stage::Engine;
use crate::support::contender::FRAME;

async fn bomb(cx: Ctx<Game>, fuse: Duration) {
    cx.seconds(fuse).await;
    cx.with(|game| game.deal_damage(BOMB_DAMAGE));
    cx.despawn_owner();
}

async fn burn(cx: Ctx<Game>, interval: Duration) {
    for _ in 0..BURN_PULSES {
        cx.seconds(interval).await;
        cx.with(|game| game.deal_damage(BURN_DAMAGE));
    }
    cx.despawn_owner();
}

pub struct WithScheduler {
    game: Game,
    scheduler: Scheduler<Game>,
}

impl WithScheduler {
    pub fn new(sweep: Sweep) -> Self {
        let scheduler = Scheduler::new();
        scheduler.set_sweep(sweep);
        Self { game: Game::default(), scheduler }
    }
}

impl Engine for WithScheduler {
    // Each entity owns its wait, so despawning it early is all it takes to stop the effect.
    fn spawn(&mut self, effect: Effect) -> Entity {
        let Self { game, scheduler } = self;
        match effect {
            Effect::Bomb { fuse } => scheduler.spawn(game, (effect,), move |cx| bomb(cx, fuse)),
            Effect::Spark { lifetime } => scheduler.spawn_for(&mut game.world, (effect,), lifetime),
            Effect::Burn { interval } => {
                scheduler.spawn(game, (effect,), move |cx| burn(cx, interval))
            }
        }
    }

    fn tick(&mut self) {
        self.scheduler.tick(&mut self.game, FRAME);
    }

    fn with_game<R>(&mut self, action: impl FnOnce(&mut Game) -> R) -> R {
        action(&mut self.game)
    }
}
