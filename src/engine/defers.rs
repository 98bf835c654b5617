//! When the closures of dropped `Defer`s run.

use std::{
    ptr,
    rc::Rc,
    task::{Context, Waker},
    thread,
};

use super::{Core, panics::contain};
use crate::raw::{Pooled, Scope};

impl Core {
    #[inline]
    pub fn has_deferred(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }
}

/// Runs a `Defer`'s closure now if the state can be had, and otherwise as soon as it can.
pub(crate) fn defer(core: &Rc<Core>, task: Pooled) {
    if core.engine().closed {
        return drop(task);
    }
    core.deferred.borrow_mut().push_back(task);
    Scope::with_current(|scope| {
        if let Some(scope) = scope.filter(|it| ptr::eq(&**it.core(), &**core) && it.world().is_ok())
        {
            flush(scope);
        }
    });
}

/// Runs the waiting defers as part of the running sequence, so a panic in one is that sequence's.
#[inline]
pub(crate) fn flush(scope: &Scope<'_>) {
    if scope.core().has_deferred() {
        flush_waiting(scope);
    }
}

#[inline(never)]
fn flush_waiting(scope: &Scope<'_>) {
    while let Some(task) = next_deferred(scope.core()) {
        // So that `settle` sees to the rest if this one panics.
        scope.core().engine().ready.has_chores = true;
        if thread::panicking() {
            contain(scope, || run_deferred(scope, task));
        } else {
            run_deferred(scope, task);
        }
    }
}

#[inline]
pub(super) fn flush_between_sequences(scope: &Scope<'_>) {
    while let Some(task) = next_deferred(scope.core()) {
        contain(scope, || run_deferred(scope, task));
    }
}

#[inline]
fn next_deferred(core: &Core) -> Option<Pooled> {
    core.deferred.borrow_mut().pop_front()
}

fn run_deferred(scope: &Scope<'_>, mut task: Pooled) {
    if scope.world().is_ok() {
        let _done = task.get().poll(&mut Context::from_waker(Waker::noop()));
    }
}
