//! The naive counterpart of `Timer` components: an `Rc` for each wait, all counted down every
//! frame. It needs no future, which makes it faster than the naive executor.

use std::cell::Cell;
use std::rc::Rc;

use hecs::Entity;

use crate::support::contender::{FRAME, nanos};

/// The nanoseconds left, shared by the list and by the entity that waits.
pub struct NaiveTimer(Rc<Cell<i64>>);

// SAFETY: hecs asks this of every component, but each world here is made, used and dropped on one
// thread, along with its list. An `Arc` would slow the baseline down.
unsafe impl Send for NaiveTimer {}
// SAFETY: as above.
unsafe impl Sync for NaiveTimer {}

impl NaiveTimer {
    pub fn new(nanos: i64) -> Self {
        Self(Rc::new(Cell::new(nanos)))
    }

    /// Zero or less once it has expired.
    pub fn remaining(&self) -> i64 {
        self.0.get()
    }

    pub fn share(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

#[derive(Default)]
pub struct NaiveTimers(Vec<(Entity, NaiveTimer)>);

impl NaiveTimers {
    pub fn add(&mut self, entity: Entity, timer: NaiveTimer) {
        self.0.push((entity, timer));
    }

    /// Counts every timer down by a frame, and moves the entities that are due to `expired`.
    pub fn tick(&mut self, expired: &mut Vec<Entity>) {
        self.0.retain(|(entity, NaiveTimer(timer))| {
            let remaining = timer.get() - nanos(FRAME);
            timer.set(remaining);
            // If the list alone holds a timer, its entity has been despawned.
            if remaining <= 0 && Rc::strong_count(timer) > 1 {
                expired.push(*entity);
            }
            remaining > 0
        });
    }
}
