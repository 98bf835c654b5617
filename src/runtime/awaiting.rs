use std::panic::Location;

use super::{Runtime, Scope};
use crate::{
    base::site::Caller,
    report::inspect::WaitKind,
    tables::{Key, Reason},
};

/// The part of a wait with no row that tells the inspector about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Awaiting(Reason);

impl Awaiting {
    #[track_caller]
    pub fn here(kind: WaitKind) -> Self {
        Self(Reason { kind, location: Location::caller(), since: None })
    }

    pub fn location(&self) -> Caller {
        self.0.location
    }

    /// Like [`note`](Self::note), for a sequence that has just been loaded.
    pub fn note_for(mut self, rt: &mut Runtime, sequence: Key) {
        self.0.since = Some(rt.sim.timeline.real_now());
        rt.sim.sequences.add_reason(sequence.index, self.0);
    }

    /// Call after each poll that returns `Pending`. Notes that the running sequence, if any, waits for this.
    pub fn note(&mut self) {
        Scope::with_current(|scope| {
            let Some(scope) = scope else { return };
            let rt = &mut *scope.core().runtime();
            if let Some(running) = rt.sim.run.running().some() {
                self.0.since.get_or_insert(rt.sim.timeline.real_now());
                rt.sim.sequences.add_reason(running, self.0);
            }
        });
    }
}
