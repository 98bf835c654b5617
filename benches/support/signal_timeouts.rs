//! Sequences whose long timeouts always lose to a signal.
//!
//! A scheduler that leaves a cancelled wait in its queue until the deadline grows without bound
//! here: it would hold 36,000 frames of them.

use hecs_wait::Signal;

use super::contender::{Executor, count_resume};
use super::sequences::Sequences;

pub struct SignalTimeouts {
    sequences: Sequences,
    signal: Signal<()>,
}

impl SignalTimeouts {
    pub fn new(count: usize) -> Self {
        let mut sequences = Sequences::default();
        let signal = Signal::new();
        for _ in 0..count {
            let signal = signal.clone();
            sequences.spawn(async move |cx| {
                while let Ok(Ok(())) = cx.timeout(600.0, signal.wait()).await {
                    count_resume();
                }
            });
        }
        Self { sequences, signal }
    }

    pub fn pending_waits(&self) -> usize {
        self.sequences.scheduler.stats().waits
    }

    /// Each frame resumes every sequence once.
    pub fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.signal.emit(());
            self.sequences.run_frame();
        }
    }
}
