//! Checkpoints.

mod game;
mod world;

use std::{fmt, sync::Arc};

use game::GameCopy;
use world::WorldCopy;

use super::list::{Components, settle};
use crate::{
    GameState, Scheduler,
    durable::{error::Error, snapshot::Snapshot},
    runtime::{Scope, poll},
};

/// A copy of a scheduler, its world and its resources, made by [`Scheduler::checkpoint`]. Cloning it
/// is cheap.
#[doc(alias("snapshot", "savestate"))]
#[derive(Clone)]
pub struct Checkpoint(Arc<GameCopy>);

impl Checkpoint {
    /// Returns a hash to send to a peer. It covers the clocks, timers, guards and sequences, and all
    /// that the [`Components`] list by name. If they list anything by name, it also covers the
    /// entities' query order and the handles that later spawns will get.
    ///
    /// Equal games on the same release have equal checksums on any target. It makes no difference
    /// what was rolled back, whether they began from a save, or in what order a `HashMap` or
    /// `HashSet` holds its items. The call serializes every saved component, so it costs several
    /// times as much as the checkpoint did.
    ///
    /// ```
    /// # use hecs_wait::rollback::Components;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let components = Components::new().with_saved::<u32>("score");
    /// let player = world.spawn((7_u32,));
    /// let start = scheduler.checkpoint(&mut world, &components)?;
    ///
    /// *world.get::<&mut u32>(player).unwrap() += 1;
    /// assert_ne!(scheduler.checkpoint(&mut world, &components)?.checksum(), start.checksum());
    ///
    /// scheduler.restore(&mut world, &start)?;
    /// assert_eq!(scheduler.checkpoint(&mut world, &components)?.checksum(), start.checksum());
    /// # Ok::<(), hecs_wait::rollback::Error>(())
    /// ```
    #[doc(alias = "desync")]
    pub fn checksum(&self) -> u64 {
        self.0.checksum()
    }

    /// Returns a line of text for each resource, component, timer and sequence, in a fixed order.
    /// When two peers' checksums differ, `diff` their dumps to see where they parted.
    ///
    /// The text is for people, and may change between releases.
    ///
    /// ```
    /// # use hecs_wait::rollback::Components;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// world.spawn(([3, 4_i32],));
    /// let components = Components::new().with_saved::<[i32; 2]>("position");
    /// let dump = scheduler.checkpoint(&mut world, &components)?.dump();
    /// assert_eq!(dump.lines().next(), Some(r#"entity 0v1 "position": [3, 4]"#));
    /// # Ok::<(), hecs_wait::rollback::Error>(())
    /// ```
    pub fn dump(&self) -> String {
        self.0.dump()
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").finish_non_exhaustive()
    }
}

/// # Rollback
///
/// These need the `durable` feature. See [`rollback`](crate::rollback).
impl<S: GameState> Scheduler<S> {
    /// Copies this scheduler, its world and the listed resources. The game goes on as if this had
    /// not been called.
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
    /// If there is something that cannot be rolled back: a plain sequence, even a cosmetic one; a
    /// plain `TimeGuard` or `Wait`; a `Timer` outside the world; a component that is not listed, or
    /// that holds a `Signal`, `Promise` or `Token`; or another scheduler's timer or entity.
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
        settle(core, world)?;
        let scheduler = Snapshot::take(core)?;
        let world = WorldCopy::take(core, world, components, scheduler.timers)?;
        let values = components.resources().map(|it| it.find(state)?.copy());
        let values = values.collect::<Result<_, _>>()?;
        Ok(Checkpoint(Arc::new(GameCopy { scheduler, world, values })))
    }

    /// Puts this scheduler, its world and the listed resources back as they were at `checkpoint`,
    /// which may be earlier or later. Entities have the same handles and query order, and later
    /// spawns get the same handles.
    ///
    /// Only the sequences that have moved on since are replayed. No defer runs for what is
    /// discarded. The time scale, the pause and `max_delta` are put back too. Bodies, expiry
    /// handlers, hooks, the depth limit, the watchdog and problems are kept as they are.
    ///
    /// A `Timer` that is not in the world stops for good, and a control on it is then reported.
    ///
    /// Throw away whatever you derived from `World::archetypes`, even if `archetypes_generation` is
    /// the same. That number counts the archetypes, and a restore must forget those that were made
    /// since, so it can come back for other ones. hecs's `PreparedQuery` is not affected.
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
        let (core, copy) = (&self.core, &*checkpoint.0);
        Scope::enter::<S, _>(core, None, |_| {
            let restore = copy.scheduler.prepare(core)?;
            for (resource, value) in copy.resources() {
                resource.find(state).expect("it was copied from this state").assign(value);
            }
            let world = state.world();
            let remains = copy.world.remove_differences(core, world);
            copy.world.fill(world, &remains, core, &restore.commit());
            Ok(())
        })
    }
}
