//! Combines the tables into a scheduler. Start with `tick`, which is one frame from top to bottom.
//!
//! Only the scheduler's thread touches a [`Runtime`]; other threads write to the [`Inbox`]. The runtime
//! is not borrowed while the game's code runs, except for `GameState::world`, the logger and a foreign
//! waker's `clone`. So a function that takes `&mut Runtime` only queues such work or returns it. `poll`,
//! `expiry`, `defers`, `conditions` and `tweens` do the work after the borrow has ended.

pub(crate) mod acting;
mod awaiting;
mod batches;
mod check;
pub(crate) mod conditions;

mod core;
pub(crate) mod cosmetics;
mod counting;
mod defer_queue;
pub(crate) mod defers;
pub(crate) mod diagnostics;
pub(crate) mod durable;
mod endings;
pub(crate) mod events;
mod expiry;

mod frame_turns;
mod handlers;
mod hook;
mod inbox;
pub(crate) mod lifecycle;
pub(crate) mod owners;
mod panics;
pub(crate) mod poll;
mod prefetch;
pub(crate) mod rates;
pub(crate) mod saving;
pub(crate) mod scales;
pub(crate) mod schedule;
mod staged;
mod state;
pub(crate) mod storage;
pub(crate) mod tick;
pub(crate) mod timer_controls;
mod timer_key;
pub(crate) mod timers;
pub(crate) mod turn_limit;
pub(crate) mod tweens;
pub(crate) mod wait_futures;
pub(crate) mod wait_rows;
pub(crate) mod watches;

pub(crate) use awaiting::Awaiting;
#[cfg(feature = "durable")]
pub(crate) use hook::DespawnHooks;
pub(crate) use inbox::Inbox;
pub(crate) use timer_key::TimerKey;

pub(crate) use self::core::{Core, Extension, Scope};
pub(crate) use state::{Runtime, Simulation};
