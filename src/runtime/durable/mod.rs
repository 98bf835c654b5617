//! All that durable sequences and rollback need of the runtime, beyond what the public API uses.
//!
//! - This file: waits that are known by their rows, since a journal holds no futures.
//! - `copy`: the tables of a checkpoint.
//! - `transfer`: sequences and waits as plain values, for a save and a load.
//!
//! The rest of the runtime calls only [`hook_loaded_entities`], before it first uses the world, and
//! the methods of [`Additions`].

pub(crate) mod copy;
pub(crate) mod transfer;

use std::{
    rc::Rc,
    task::{Context, Poll},
};

pub(crate) use transfer::hook_loaded_entities;

use super::{Core, Scope, waiting};
use crate::tables::{Key, SequenceIndex, Target, WaitId};

/// What the runtime keeps only with this feature.
#[derive(Clone, Copy, Default)]
pub(crate) struct Additions {
    /// What a load has added to the saved serials, so that no earlier id names a loaded sequence.
    serial_offset: u64,
    /// What the saved game's count of ticks was ahead of ours.
    tick_offset: u64,
    /// A load has hooked entities in their table, and has yet to see their world.
    has_loaded_entities: bool,
    /// How many plain `TimeGuard`s there are.
    pub plain_guards: usize,
}

impl Additions {
    /// The number by which saves and checksums know a sequence. It is the same for every peer.
    #[inline]
    pub fn number_of(&self, serial: u64) -> u64 {
        serial.wrapping_sub(self.serial_offset)
    }

    /// Likewise for a tick, so that all peers look for a taken entity in the same one.
    pub fn number_of_tick(&self, ticks: u64) -> u64 {
        ticks.wrapping_add(self.tick_offset)
    }
}

/// Calls `run` with the scheduler that is running, if one is.
#[inline]
pub(crate) fn with_core(run: impl FnOnce(&Rc<Core>)) {
    Scope::with_current(|scope| scope.map(|scope| run(scope.core())));
}

/// Calls `poll` with the waker of the running sequence, whose body is polled with another.
#[inline]
pub(crate) fn with_context<R>(
    sequence: Key,
    poll: impl FnOnce(&Rc<Core>, &mut Context<'_>) -> R,
) -> R {
    Scope::with_current(|scope| {
        let scope = scope.expect("a durable wait was polled outside its sequence: await it there");
        let (core, waker) = (scope.core(), scope.waker(sequence.index.number()));
        core.staged.adopt_waker(&waker);
        poll(core, &mut Context::from_waker(&waker))
    })
}

/// Yields whether what the running sequence waited for came. The row is then released.
#[inline]
pub(crate) fn poll_row(sequence: Key, row: WaitId) -> Poll<bool> {
    with_context(sequence, |core, context| waiting::poll(core, row, context))
}

/// Fetches the future of a sequence that will probably be resumed soon, and returns its index. That
/// may be of none.
#[inline]
pub(crate) fn prefetch_upcoming() -> Option<usize> {
    Scope::with_current(|scope| {
        // Not `Core::runtime`, which would write the staged wait.
        let rt = scope?.core().runtime.try_borrow().ok()?;
        let index = SequenceIndex::new(rt.due.upcoming().get(3)?.hint);
        rt.sequences.prefetch_rest_of_task(index);
        Some(index.index())
    })
}

/// Has a wait that a sequence polled wake nobody.
pub(crate) fn stop_awaiting(core: &Core, row: WaitId) {
    *core.runtime().waits.target_mut(row) = Target::NONE;
}

/// Whether a scheduler is running, and no closure has its game state.
pub(crate) fn is_state_free() -> bool {
    Scope::with_current(|scope| scope.is_some_and(|scope| scope.world().is_ok()))
}
