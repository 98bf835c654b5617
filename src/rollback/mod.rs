//! Saves and checkpoints of a whole game: a scheduler, its world, and the state beside them. This
//! module needs the `durable` feature.
//!
//! One list of [`Components`] serves [`save_game`](crate::Scheduler::save_game),
//! [`load_game`](crate::Scheduler::load_game), [`checkpoint`](crate::Scheduler::checkpoint) and the
//! [checksum](Checkpoint::checksum).
//!
//! ```
//! use hecs::World;
//! use hecs_wait::{Scheduler, durable::Ctx, rollback::Components};
//!
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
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
//! let components = Components::new().with_saved::<Health>("health");
//! let hero = world.spawn((Health(100),));
//! scheduler.durable().register("poison", 1, poison);
//! scheduler.durable().queue_on(hero, poison, 3);
//! scheduler.tick(&mut world, 1.5);
//!
//! let checkpoint = scheduler.checkpoint(&mut world, &components)?;
//! world.despawn(hero)?;
//! scheduler.restore(&mut world, &checkpoint)?;
//!
//! let save = scheduler.save_game(&mut world, &components)?;
//! world.clear();
//! scheduler.load_game(&mut world, &components, &save)?;
//!
//! scheduler.tick(&mut world, 0.5);
//! assert_eq!(world.get::<&Health>(hero)?.0, 80);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The sequences must be [durable](crate::durable). [The manual](crate::manual::saving) says what
//! to do with sounds, sparks and whatever else is only for show.

// Each group imports only from those above it.
mod batch;

mod list;

// rustdoc lists the scheduler's methods in this order.
mod file;

mod copy;

pub use copy::Checkpoint;
pub use list::Components;

pub use crate::durable::error::{Error, ErrorKind};
