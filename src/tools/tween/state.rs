//! Where an awaited tween stands, as plain data, for durable sequences to copy and save.

use crate::{Stopped, tables::WaitId, time::Nanos};

/// All of an awaited tween that changes, but for its start value.
#[derive(Clone, Copy)]
pub(crate) struct TweenState {
    pub has_been_polled: bool,
    pub phase: Phase,
    /// For its delay, its end and its target's despawn.
    pub waits: [Option<WaitId>; 3],
}

#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Waiting,
    /// All but `place` are those of its row in the batch.
    Playing {
        /// Tweens are resumed in this order.
        place: u64,
        left: Nanos,
        is_spent: bool,
        has_panicked: bool,
    },
    /// It writes no more, and has given up its target.
    Over(Result<(), Stopped>),
}

impl TweenState {
    /// Its place among all tweens, while it plays.
    pub fn place(&self) -> Option<u64> {
        if let Phase::Playing { place, .. } = self.phase { Some(place) } else { None }
    }
}
