//! The same effects on boxed futures, with a timer allocated for each wait.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use hecs::Entity;

use super::game::{BOMB_DAMAGE, BURN_DAMAGE, BURN_PULSES, Effect, Game};
use super::stage::Engine;
use crate::support::contender::{Executor, Waiter};
use crate::support::naive::Naive;

#[derive(Default)]
pub struct WithNaiveTimers {
    game: Rc<RefCell<Game>>,
    executor: Naive,
}

impl WithNaiveTimers {
    /// Deals `damage` after each of `pulses` waits, then despawns `entity`.
    fn hurt(&mut self, entity: Entity, pulses: u32, interval: Duration, damage: usize) {
        let game = Rc::clone(&self.game);
        self.executor.spawn(move |mut waiter| async move {
            for _ in 0..pulses {
                waiter.wait(interval).await;
                let mut game = game.borrow_mut();
                // Nothing tells a future that its entity is gone, so it must look.
                if !game.world.contains(entity) {
                    return;
                }
                game.deal_damage(damage);
            }
            game.borrow_mut().remove(entity);
        });
    }

    fn remove_after(&mut self, entity: Entity, lifetime: Duration) {
        let game = Rc::clone(&self.game);
        self.executor.spawn(move |mut waiter| async move {
            waiter.wait(lifetime).await;
            game.borrow_mut().remove(entity);
        });
    }
}

impl Engine for WithNaiveTimers {
    fn spawn(&mut self, effect: Effect) -> Entity {
        let entity = self.game.borrow_mut().world.spawn((effect,));
        match effect {
            Effect::Bomb { fuse } => self.hurt(entity, 1, fuse, BOMB_DAMAGE),
            Effect::Spark { lifetime } => self.remove_after(entity, lifetime),
            Effect::Burn { interval } => self.hurt(entity, BURN_PULSES, interval, BURN_DAMAGE),
        }
        entity
    }

    fn tick(&mut self) {
        self.executor.run_frame();
    }

    fn with_game<R>(&mut self, action: impl FnOnce(&mut Game) -> R) -> R {
        action(&mut self.game.borrow_mut())
    }
}
