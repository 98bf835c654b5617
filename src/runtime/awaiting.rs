use std::panic::Location;

use super::{Core, Runtime, Scope};
use crate::{
    base::{id::Id, site::Caller},
    report::inspect::WaitKind,
    tables::{Key, Reason},
    time::Nanos,
};

/// The part of a wait with no row that tells the inspector about it.
pub(crate) struct Awaiting {
    kind: WaitKind,
    location: Caller,
    /// When it was first noted.
    since: Nanos,
    /// Its last note, or `NONE`, and the low bits of the number of the poll that made it.
    reason: Id<Reason>,
    poll: u32,
}

impl Awaiting {
    #[track_caller]
    pub fn here(kind: WaitKind) -> Self {
        Self { kind, location: Location::caller(), since: 0, reason: Id::NONE, poll: 0 }
    }

    pub fn location(&self) -> Caller {
        self.location
    }

    /// A copy that has never been noted.
    pub fn renewed(&self) -> Self {
        Self { reason: Id::NONE, ..*self }
    }

    /// Like [`note`](Self::note), for a sequence that has just been loaded.
    pub fn note_for(self, rt: &mut Runtime, sequence: Key) {
        let (kind, location, since) = (self.kind, self.location, rt.sim.timeline.real_now());
        rt.sim.sequences.add_reason(sequence.index, Reason { kind, location, since });
    }

    /// Call after each poll that returns `Pending`. Notes that the running sequence, if any, waits for this.
    pub fn note(&mut self) {
        Scope::with_current(|scope| {
            let Some(scope) = scope else { return };
            let rt = &mut *scope.core().runtime();
            let Some(running) = rt.sim.run.running().some() else { return };
            if self.reason == Id::NONE {
                self.since = rt.sim.timeline.real_now();
            }
            self.withdraw(scope.core(), rt);
            let Self { kind, location, since, .. } = *self;
            self.reason = rt.sim.sequences.add_reason(running, Reason { kind, location, since });
            self.poll = rt.sim.sequences.polls() as u32;
        });
    }

    /// Takes back a note from the running poll. An earlier one goes when its sequence resumes.
    fn withdraw(&self, core: &Core, rt: &mut Runtime) {
        if core.staged.is_polling() && self.poll == rt.sim.sequences.polls() as u32 {
            rt.sim.sequences.withdraw_reason(self.reason);
        }
    }

    #[inline(never)]
    fn withdraw_in_scope(&self) {
        Scope::with_current(|scope| {
            // Not `Core::runtime`: a destructor may run while that is borrowed.
            if let Some(core) = scope.map(|it| it.core())
                && let Ok(mut rt) = core.runtime.try_borrow_mut()
            {
                self.withdraw(core, &mut rt);
            }
        });
    }
}

/// The loser of a race was pending earlier in the same poll, but is no longer waited for.
impl Drop for Awaiting {
    #[inline]
    fn drop(&mut self) {
        if self.reason != Id::NONE {
            self.withdraw_in_scope();
        }
    }
}
