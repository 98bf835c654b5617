//! The timers of a load that is being read. Their keys exist before their rows do.

use std::mem;

use super::{TimerGeneration, TimerId};

#[derive(Default)]
pub(crate) struct LoadingTimers {
    generation: TimerGeneration,
    /// The timers that the game dropped before the load was committed.
    dropped: Vec<TimerId>,
}

impl LoadingTimers {
    pub fn begin(&mut self) {
        let generation = TimerGeneration(self.generation.0.wrapping_add(1));
        *self = Self { generation, dropped: Vec::new() };
    }

    pub fn generation(&self) -> TimerGeneration {
        self.generation
    }

    pub fn note_dropped(&mut self, id: TimerId, generation: TimerGeneration) {
        if generation == self.generation {
            self.dropped.push(id);
        }
    }

    pub fn take_dropped(&mut self) -> Vec<TimerId> {
        mem::take(&mut self.dropped)
    }
}
