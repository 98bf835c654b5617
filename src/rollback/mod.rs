//! Checkpoints of a scheduler and its world, for rollback netcode and rewinding. This module needs
//! the `durable` feature.
//!
//! ```
//! use hecs::World;
//! use hecs_wait::{Scheduler, durable::Ctx, rollback::Components};
//!
//! #[derive(Clone)]
//! struct Health(u32);
//!
//! async fn poison(cx: Ctx, ticks: u32) {
//!     for _ in 0..ticks {
//!         cx.seconds(1.0).await;
//!         cx.with_owner(|health: &mut Health| health.0 -= 10);
//!     }
//! }
//!
//! let (mut world, mut scheduler) = (World::new(), Scheduler::new());
//! let components = Components::new().with::<Health>();
//! let hero = world.spawn((Health(100),));
//! scheduler.durable().register("poison", 1, poison);
//! scheduler.durable().queue_on(hero, poison, 3);
//! scheduler.tick(&mut world, 1.5);
//!
//! let checkpoint = scheduler.checkpoint(&mut world, &components)?;
//! world.despawn(hero)?;
//! scheduler.tick(&mut world, 5.0);
//!
//! scheduler.restore(&mut world, &checkpoint)?;
//! scheduler.tick(&mut world, 0.5);
//! assert_eq!(world.get::<&Health>(hero)?.0, 80);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every sequence must be [durable](crate::durable), and every component listed in [`Components`].
//! State outside the world is the game's to copy. Keep what must not be rolled back, such as sounds
//! and sparks, in a second world with a scheduler of its own.

mod columns;
mod components;
mod world;

use std::{fmt, sync::Arc};

pub use components::Components;
use world::WorldCopy;

use crate::{
    GameState, Scheduler,
    durable::snapshot::Snapshot,
    runtime::{Scope, owners::hook_loaded_entities, poll},
};

/// A copy of a scheduler and its world, made by [`Scheduler::checkpoint`]. Cloning it is cheap.
#[doc(alias("snapshot", "savestate"))]
#[derive(Clone)]
pub struct Checkpoint(Arc<(Snapshot, WorldCopy)>);

impl Checkpoint {
    /// Returns a hash of the scheduler's clocks, timers, guards and sequences. It leaves out the
    /// components, so hash those that matter yourself, and send both hashes to a peer.
    ///
    /// Equal games on the same release have equal checksums on any target. It makes no difference
    /// what was rolled back, or whether they began from a save. The call reads every wait, sequence
    /// and timer.
    ///
    /// ```
    /// # use hecs_wait::rollback::Components;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let start = scheduler.checkpoint(&mut world, &Components::new())?;
    /// scheduler.tick(&mut world, 1.0);
    /// let later = scheduler.checkpoint(&mut world, &Components::new())?;
    /// assert_ne!(start.checksum(), later.checksum());
    ///
    /// scheduler.restore(&mut world, &start)?;
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(scheduler.checkpoint(&mut world, &Components::new())?.checksum(), later.checksum());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "desync")]
    pub fn checksum(&self) -> u64 {
        self.0.0.checksum()
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").finish_non_exhaustive()
    }
}

/// Why a checkpoint could not be taken or restored. Its text names the cause and says what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// # Rollback
///
/// These need the `durable` feature. See [`rollback`](crate::rollback).
impl<S: GameState> Scheduler<S> {
    /// Copies this scheduler and its world. The game goes on as if this had not been called.
    ///
    /// It flushes the world's reserved entities.
    ///
    /// ```
    /// # use hecs_wait::rollback::Components;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// #[derive(Clone)]
    /// struct Health(u32);
    ///
    /// world.spawn((Health(100),));
    /// assert!(scheduler.checkpoint(&mut world, &Components::new()).is_err());
    /// assert!(scheduler.checkpoint(&mut world, &Components::new().with::<Health>()).is_ok());
    /// ```
    ///
    /// # Errors
    /// If there is something that cannot be rolled back: a plain sequence, `TimeGuard` or `Wait`, a
    /// `Timer` outside the world, a component that is not listed, or another scheduler's timer or
    /// entity.
    ///
    /// # Panics
    /// Inside a sequence.
    #[doc(alias("snapshot", "SaveGameState"))]
    #[track_caller]
    pub fn checkpoint(
        &mut self,
        state: &mut S,
        components: &Components,
    ) -> Result<Checkpoint, Error> {
        poll::refuse_nesting();
        let (core, world) = (&self.core, state.world());
        world.flush();
        hook_loaded_entities(&mut core.runtime(), world);
        let snapshot = Snapshot::take(core).map_err(Error)?;
        let world = WorldCopy::take(core, world, components).map_err(Error)?;
        Ok(Checkpoint(Arc::new((snapshot, world))))
    }

    /// Puts this scheduler and its world back as they were at `checkpoint`, which may be earlier or
    /// later. Entities have the same handles and query order, and later spawns get the same handles.
    ///
    /// Only the sequences that have moved on since are replayed. No defer runs for what is
    /// discarded. Bodies, expiry handlers, hooks, limits and problems are kept as they are.
    ///
    /// ```
    /// # use hecs_wait::rollback::Components;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let spark = scheduler.spawn_for(&mut world, (), 1.0);
    /// let checkpoint = scheduler.checkpoint(&mut world, &Components::new())?;
    /// scheduler.tick(&mut world, 1.0);
    /// assert!(!world.contains(spark));
    ///
    /// scheduler.restore(&mut world, &checkpoint)?;
    /// assert!(world.contains(spark));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a plain sequence, `TimeGuard` or `Wait` is alive, a body does not replay, or the checkpoint
    /// is another scheduler's. Nothing has then been changed.
    ///
    /// # Panics
    /// Inside a sequence.
    #[doc(alias("rewind", "undo", "LoadGameState"))]
    #[track_caller]
    pub fn restore(&mut self, state: &mut S, checkpoint: &Checkpoint) -> Result<(), Error> {
        poll::refuse_nesting();
        let (core, world, (snapshot, copy)) = (&self.core, state.world(), &*checkpoint.0);
        Scope::enter::<S, _>(core, None, |_| {
            let restore = snapshot.prepare(core).map_err(Error)?;
            let kept = copy.remove_differences(world);
            copy.fill(world, &kept, core, &restore.commit());
            Ok(())
        })
    }
}
