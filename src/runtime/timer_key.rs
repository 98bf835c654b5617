use std::ptr;

use super::{Core, Inbox, endings, inbox::Ending};
use crate::{
    raw::{Ticket, Tickets},
    tables::{TimerGeneration, TimerId},
};

/// What a `Timer` holds: one word that names its scheduler, generation and row. Dropping it, on any
/// thread, frees the row.
pub(crate) struct TimerKey(Ticket<Inbox>);

impl TimerKey {
    #[inline]
    pub(super) fn new(keys: &Tickets<Inbox>, id: TimerId) -> Self {
        Self(keys.issue(id.number()))
    }

    pub fn is_of(&self, core: &Core) -> bool {
        self.is_for(&core.inbox)
    }

    pub(super) fn is_for(&self, inbox: &Inbox) -> bool {
        ptr::eq(self.0.shared(), inbox)
    }

    /// Its row, unless the key is of another generation.
    pub(super) fn id_in(&self, generation: TimerGeneration) -> Option<TimerId> {
        (self.0.generation() == generation.0).then(|| TimerId::new(self.0.number()))
    }
}

impl Drop for TimerKey {
    #[inline]
    fn drop(&mut self) {
        let (id, generation) =
            (TimerId::new(self.0.number()), TimerGeneration(self.0.generation()));
        endings::post(self.0.shared(), || Ending::Timer(id, generation));
    }
}
