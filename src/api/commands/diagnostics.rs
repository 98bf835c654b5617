use crate::{
    Commands, GameState, Problem, Span, Stats,
    report::inspect::Snapshot,
    runtime::{Checksum, diagnostics},
};

/// # Diagnostics
impl<S: GameState> Commands<S> {
    /// How much the scheduler holds and did. It takes constant time.
    pub fn stats(&self) -> Stats {
        diagnostics::stats(&self.core.runtime())
    }

    /// Describes every live sequence and timer. Print it to see why something is stuck.
    pub fn inspect(&self) -> Snapshot {
        let mut snapshot = diagnostics::snapshot(&self.core.runtime(), |key| self.core.id_of(key));
        self.core.extensions.describe(&self.core, &mut snapshot);
        snapshot
    }

    /// The problems that occurred since this was last called, each with its count.
    pub fn take_problems(&self) -> Vec<Problem> {
        self.core.runtime().problems.take()
    }

    /// Sets whether a timeout that runs out is reported as a [`Problem`], with its call site.
    pub fn set_report_timeouts(&self, report: bool) {
        self.core.runtime().watchdog.reports_timeouts = report;
    }

    /// Reports, once each, the waits that grow older than `limit` of real time. An infinite
    /// limit, the default, turns this off.
    ///
    /// The check reads every wait, four times per `limit` but at least once a second.
    #[track_caller]
    pub fn set_watchdog(&self, limit: impl Span) {
        if let Some(limit) = self.checked_limit(limit) {
            self.core.runtime().watchdog.set_limit(limit);
        }
    }

    /// Starts a new [`checksum`](Self::checksum), or stops keeping one.
    pub fn set_checksum(&self, enabled: bool) {
        self.core.runtime().checksum = enabled.then(Checksum::default);
    }

    /// A hash of every tick, resume and expiry since [`set_checksum`](Self::set_checksum), with
    /// their order and moments. Peers in lockstep that run the same release can compare it each
    /// frame. `None` while it is off.
    pub fn checksum(&self) -> Option<u64> {
        self.core.runtime().checksum.map(|checksum| checksum.0)
    }
}
