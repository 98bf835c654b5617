//! The closures of the `Defer`s that were dropped while the game state was borrowed, or not lent.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
};

use crate::raw::Pooled;

#[derive(Default)]
pub(super) struct DeferQueue {
    waiting: RefCell<VecDeque<Pooled>>,
    /// Set while the closures run. Each runs inside `with`, whose end would otherwise run the rest.
    /// Whether `waiting` holds any. Every `with` asks, and this needs no borrow.
    has_any: Cell<bool>,
    pub is_flushing: Cell<bool>,
}

impl DeferQueue {
    pub fn push(&self, task: Pooled) {
        self.waiting.borrow_mut().push_back(task);
        self.has_any.set(true);
    }

    pub fn next(&self) -> Option<Pooled> {
        let waiting = &mut *self.waiting.borrow_mut();
        self.has_any.set(waiting.len() > 1);
        waiting.pop_front()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_any.get()
    }

    pub fn shrink_to_fit(&self) {
        self.waiting.borrow_mut().shrink_to_fit();
    }
}
