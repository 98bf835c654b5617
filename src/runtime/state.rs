//! The tables and settings of one scheduler. `Runtime` has no methods: the other modules here are sets of
//! functions that keep the tables in step.

use std::sync::Arc;

use hecs::Entity;

use super::inbox::{Inbox, Mail};
use crate::{
    base::{hash::Hasher, site::Sites},
    list::Sweeper,
    tables::{
        Cosmetics, DueQueue, Entities, Guards, LoadingTimers, Metadata, Numbering, Problems,
        Retries, RunQueue, ScaleScan, Sequences, Stamps, TimerKinds, Timers, Tweens, Waits, Wakers,
        Watchdog,
    },
    time::Timeline,
};

/// A field that decides what happens in the game belongs in `sim`. The other fields are settings,
/// reports and scratch space, and are never rolled back or saved.
#[derive(Default)]
pub(crate) struct Runtime {
    pub sim: Simulation,
    pub sweeper: Sweeper,
    pub problems: Problems,
    pub watchdog: Watchdog,
    /// The scheduler has been dropped.
    pub is_closed: bool,
    /// How many plain `TimeGuard`s there are.
    pub plain_guards: usize,
    pub(super) cosmetics: Cosmetics,
    /// A load has yet to see the world that its entities are in.
    pub(super) has_loaded_entities: bool,
    pub(super) loading: LoadingTimers,
    /// Rebuilt from the tweens' futures by a restore or a load.
    pub(super) tweens: Tweens,
    pub(super) retries: Retries,
    pub(super) turns: Turns,
    /// The entities that have had a guard in this tick and have no hook yet.
    pub(super) guarded: Vec<Entity>,
    pub(super) sites: Sites,
    pub(super) inbox: Arc<Inbox>,
    pub(super) mail: Mail,
    pub(super) usage: Usage,
}

/// The scheduler's part of the game's state. A checkpoint, a restore and a load each destructure all of
/// it, and the checksum destructures the checkpoint's copy. So a new field does not compile until they
/// deal with it.
#[derive(Default)]
pub(crate) struct Simulation {
    pub timeline: Timeline,
    /// A running hash of what has happened, if the game keeps one.
    pub checksum: Option<Hasher>,
    pub numbering: Numbering,
    pub(super) waits: Waits,
    pub(super) wakers: Wakers,
    pub(super) timers: Timers,
    pub(super) timer_kinds: TimerKinds,
    pub(super) stamps: Stamps,
    pub(super) due: DueQueue,
    pub(super) sequences: Sequences,
    pub(super) metadata: Metadata,
    pub(super) run: RunQueue,
    pub(super) entities: Entities,
    pub(super) guards: Guards,
    pub(super) scale_scan: ScaleScan,
}

/// The counts that are taken as a tick begins and ends.
#[derive(Default)]
pub(super) struct Usage {
    pub polls_before_tick: u64,
    pub resumed: usize,
    pub peak_resumed: usize,
    pub peak_waits: usize,
}

/// The turns of the waits and periods that began in the running tick.
pub(super) struct Turns {
    pub taken: u32,
    pub limit: u32,
    pub stamps_before: Stamps,
}

impl Default for Turns {
    fn default() -> Self {
        Self { taken: 0, limit: 3_000_000, stamps_before: Stamps::default() }
    }
}
