//! The game's code that runs when a timer of some kind falls due.

use std::{cell::RefCell, rc::Rc};

use hecs::Entity;

use super::Runtime;
use crate::tables::KindId;

type Handler = Rc<dyn Fn(Entity)>;

/// By kind, in the order that they were added.
#[derive(Default)]
pub(crate) struct Handlers(RefCell<Vec<Vec<Handler>>>);

impl Handlers {
    pub fn add(&self, rt: &mut Runtime, kind: KindId, handler: Handler) {
        let mut by_kind = self.0.borrow_mut();
        if kind.index() >= by_kind.len() {
            by_kind.resize_with(kind.index() + 1, Vec::new);
        }
        by_kind[kind.index()].push(handler);
        rt.sim.timer_kinds.note_handler(kind);
    }

    pub(super) fn count(&self, kind: KindId) -> usize {
        self.0.borrow().get(kind.index()).map_or(0, Vec::len)
    }

    pub(super) fn get(&self, kind: KindId, index: usize) -> Handler {
        Rc::clone(&self.0.borrow()[kind.index()][index])
    }

    /// Drops the handlers. A handler may hold `Commands`, which would keep its own scheduler's core
    /// alive.
    pub(super) fn clear(&self) {
        drop(self.0.take());
    }
}
