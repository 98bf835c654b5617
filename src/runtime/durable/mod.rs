//! The parts of the runtime that exist only for durable sequences and rollback.
//!
//! - This file: waits that are known by their rows, since a journal holds no futures.
//! - `body`: what plain futures know of a durable body that polls them.
//! - `wakers`: the wakers of the arms of lists.
//! - `copy`: the tables of a checkpoint.
//! - `transfer`: sequences and waits as values, for a save and a load.
//! - `whole_game`: what `save_game` refuses, and what `load_game` adds to a load.

pub(crate) mod body;
pub(crate) mod copy;
pub(crate) mod transfer;
pub(crate) mod wakers;
pub(crate) mod whole_game;

use std::{
    rc::Rc,
    task::{Context, Poll},
};

use super::{Core, Scope, wait_futures};
use crate::tables::{Key, SequenceIndex, Target, WaitId};

/// Calls `run` with the scheduler that is running, if one is.
pub(crate) fn with_core(run: impl FnOnce(&Rc<Core>)) {
    Scope::with_current(|scope| scope.map(|scope| run(scope.core())));
}

/// Calls `poll` with the running sequence's real waker. A durable body is polled with the probe's waker.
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
    with_context(sequence, |core, context| wait_futures::poll(core, row, context))
}

/// Fetches the future of a sequence that will probably be resumed soon, and returns its index. The index
/// is only a hint, and may name no sequence.
pub(crate) fn prefetch_upcoming() -> Option<usize> {
    Scope::with_current(|scope| {
        // Not `Core::runtime`, which would write the staged wait.
        let rt = scope?.core().runtime.try_borrow().ok()?;
        let index = SequenceIndex::new(rt.sim.due.upcoming().get(3)?.hint);
        rt.sim.sequences.prefetch_rest_of_task(index);
        Some(index.index())
    })
}

/// Clears a wait's target, so that its end wakes nobody.
pub(crate) fn stop_awaiting(core: &Core, row: WaitId) {
    let sim = &mut core.runtime().sim;
    sim.wakers.take(std::mem::replace(sim.waits.target_mut(row), Target::NONE));
}

/// Whether a scheduler is running, and no closure has its game state.
pub(crate) fn is_state_free() -> bool {
    Scope::with_current(|scope| scope.is_some_and(|scope| scope.world().is_ok()))
}
