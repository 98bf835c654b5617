//! Reserving memory ahead, and giving it back.

use super::{Core, sequences::State, timeline::GAME};

impl Core {
    /// `_task_of` only names the type that is stored for a body.
    #[track_caller]
    pub fn reserve_sequences<Body, Task>(&self, additional: usize, _task_of: fn(Body) -> Task) {
        let engine = &mut *self.synced();
        let total = engine.sequences.reserve(additional);
        engine.list.reserve(GAME, additional);
        self.tickets.reserve(total);
        self.pool.reserve::<Task>(additional);
    }

    #[track_caller]
    pub fn reserve_timers(&self, additional: usize) {
        let engine = &mut *self.synced();
        let total = engine.list.reserve(GAME, additional);
        engine.links.reserve(total);
        self.tickets.reserve(total);
    }

    pub fn shrink_to_fit(&self) {
        let engine = &mut *self.synced();
        for index in 0..engine.sequences.slots.len() as u32 {
            if engine.sequences[index].state.contains(State::BURIED) {
                engine.release_home(index);
            }
        }
        engine.list.shrink_to_fit();
        engine.links.shrink_to(engine.list.len());
        engine.sweeper.shrink_to_fit();
        engine.agenda.shrink_to_fit();
        engine.timers.shrink_to_fit();
        engine.timeline.shrink_to_fit();
        engine.scales.shrink_to_fit();
        engine.sequences.shrink_to_fit();
        engine.ready.shrink_to_fit();
        engine.mail = Default::default();
        engine.owners.shrink_to_fit();
        engine.extras.shrink_to_fit();
        engine.foreign.shrink_to_fit();
        engine.notes.0.shrink_to_fit();
        self.tickets.shrink_to(engine.list.len().max(engine.sequences.slots.len()));
        self.deferred.borrow_mut().shrink_to_fit();
        self.shrink_extensions();
        self.inbox.shrink_to_fit();
        self.pool.shrink_to_fit();
    }
}
