//! Combines the tables into a scheduler. Start with `tick`, which is one frame from top to bottom.
//!
//! Only the main thread touches a [`Runtime`]; others write to the [`Inbox`]. It is never borrowed
//! while the game's code runs, but for `GameState::world` and the logger. So the functions that take
//! one only queue such work, or hand values back, and `poll` and `expiry` do it after the borrow
//! has ended.

pub(crate) mod acting;
mod check;
mod checksum;
mod core;
pub(crate) mod defers;
pub(crate) mod diagnostics;
#[cfg(feature = "durable")]
pub(crate) mod durable;
mod events;
mod expiry;
mod extensions;
mod handlers;
mod hook;
mod inbox;
pub(crate) mod lifecycle;
pub(crate) mod owners;
mod panics;
pub(crate) mod poll;
mod prefetch;
#[cfg(feature = "serde")]
pub(crate) mod saving;
pub(crate) mod scales;
pub(crate) mod schedule;
mod staged;
pub(crate) mod storage;
pub(crate) mod tick;
pub(crate) mod timer_controls;
mod timer_key;
pub(crate) mod timers;
pub(crate) mod waiting;
pub(crate) mod waits;
pub(crate) mod watches;

use std::sync::Arc;

pub(crate) use checksum::Checksum;
pub(crate) use extensions::Extension;
#[cfg(feature = "durable")]
pub(crate) use hook::DespawnHooks;
pub(crate) use inbox::Inbox;
pub(crate) use timer_key::TimerKey;
pub(crate) use waiting::Awaiting;

pub(crate) use self::core::{Core, Scope};
use crate::{
    base::site::Sites,
    list::Sweeper,
    tables::{
        DueQueue, Entities, Guards, Metadata, Problems, Retries, RunQueue, ScaleScan, Sequences,
        Stamps, TimerKinds, Timers, Waits, Wakers, Watchdog,
    },
    time::Timeline,
};

/// All the tables of one scheduler. It has no methods: each module here is a set of functions that
/// keep some of the tables in step. The public fields are settings and reports, which stand alone.
#[derive(Default)]
pub(crate) struct Runtime {
    pub timeline: Timeline,
    pub sweeper: Sweeper,
    pub problems: Problems,
    pub watchdog: Watchdog,
    pub checksum: Option<Checksum>,
    /// The scheduler has been dropped.
    pub is_closed: bool,
    #[cfg(feature = "durable")]
    pub durable: durable::Additions,
    waits: Waits,
    wakers: Wakers,
    timers: Timers,
    timer_kinds: TimerKinds,
    stamps: Stamps,
    due: DueQueue,
    sequences: Sequences,
    metadata: Metadata,
    run: RunQueue,
    retries: Retries,
    entities: Entities,
    guards: Guards,
    scale_scan: ScaleScan,
    sites: Sites,
    inbox: Arc<Inbox>,
    mail: inbox::Mail,
    usage: diagnostics::Usage,
    #[cfg(feature = "serde")]
    loading: saving::LoadingTimers,
}
