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
    /// `left` and `is_spent` are those of its entry in the batch.
    Playing {
        batch_wait: WaitId,
        left: Nanos,
        is_spent: bool,
    },
    /// It writes no more, and has given up its target.
    Over(Result<(), Stopped>),
}

impl TweenState {
    pub fn batch_wait(&self) -> Option<WaitId> {
        if let Phase::Playing { batch_wait, .. } = self.phase { Some(batch_wait) } else { None }
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Over(_))
    }
}
