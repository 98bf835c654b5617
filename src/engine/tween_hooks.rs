//! More that code needs which does a waiting sequence's work for it.

use super::{Engine, Key, defers, run::reap, sequences::State};
use crate::{Clock, list::NONE, raw::Scope, time::Nanos};

/// Ends an act, and runs the clean-up that must come before the next.
pub(crate) fn end_act(scope: &Scope<'_>) {
    scope.core().engine().ready.running = NONE;
    loop {
        defers::flush_between_sequences(scope);
        let mut engine = scope.core().synced();
        let Some(key) = engine.ready.doomed.pop_front() else { return };
        reap(scope, engine, key);
    }
}

impl Engine {
    #[inline]
    pub fn has_pending_drops(&self) -> bool {
        !self.ready.doomed.is_empty()
    }

    pub fn is_running_orphaned(&self) -> bool {
        self.sequences.get(self.ready.running).is_some_and(|it| it.state.contains(State::ORPHANED))
    }

    /// Lets any newcomer replace the sequence in its slot.
    pub fn offer_slot(&mut self, key: Key) {
        self.sequences[key.index].state.insert(State::OFFERS_SLOT);
    }

    #[inline]
    pub fn reading_for(&self, key: Key, clock: Clock) -> Nanos {
        self.timeline.reading(clock, self.sequences[key.index].owner)
    }

    pub fn reading_at_frame_end_for(&mut self, key: Key, clock: Clock) -> Nanos {
        let moment = std::mem::replace(&mut self.timeline.moment, self.timeline.frame_end);
        let reading = self.reading_for(key, clock);
        self.timeline.moment = moment;
        reading
    }
}
