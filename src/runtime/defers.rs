//! When the closures of dropped `Defer`s run.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    ptr,
    task::{Context, Waker},
    thread,
};

use super::{Core, Scope, panics::catch_panic};
use crate::raw::Pooled;

/// Those that were dropped while the game state could not be had.
#[derive(Default)]
pub(super) struct Defers {
    waiting: RefCell<VecDeque<Pooled>>,
    /// Each closure runs inside `with`, whose end must not start on the rest from there.
    is_flushing: Cell<bool>,
}

impl Defers {
    fn next(&self) -> Option<Pooled> {
        self.waiting.borrow_mut().pop_front()
    }

    pub fn shrink_to_fit(&self) {
        self.waiting.borrow_mut().shrink_to_fit();
    }
}

#[inline]
pub(crate) fn has_any(core: &Core) -> bool {
    !core.defers.waiting.borrow().is_empty()
}

/// Runs a `Defer`'s closure now if the state can be had, and otherwise as soon as it can.
pub(crate) fn defer(core: &Core, task: Pooled) {
    let mut rt = core.runtime();
    if rt.is_closed {
        drop(rt);
        return drop(task);
    }
    rt.run.expect_actions();
    drop(rt);
    core.defers.waiting.borrow_mut().push_back(task);
    Scope::with_current(|scope| {
        scope.filter(|it| ptr::eq(&**it.core(), core) && it.world().is_ok()).map(flush)
    });
}

/// Runs the waiting defers as part of the running sequence, so a panic in one is that sequence's.
#[inline]
pub(crate) fn flush(scope: &Scope<'_>) {
    if has_any(scope.core()) {
        flush_waiting(scope, !thread::panicking());
    }
}

/// Runs the waiting defers, and reports their panics as no sequence's.
#[inline]
pub(super) fn flush_between_sequences(scope: &Scope<'_>) {
    if has_any(scope.core()) {
        flush_waiting(scope, false);
    }
}

#[inline(never)]
fn flush_waiting(scope: &Scope<'_>, may_unwind: bool) {
    /// Runs those that are left when one panics, too.
    struct RunRest<'a, 'scope>(&'a Scope<'scope>);

    impl Drop for RunRest<'_, '_> {
        fn drop(&mut self) {
            let core = self.0.core();
            while let Some(task) = core.defers.next() {
                catch_panic(core, || run(self.0, task));
            }
            core.defers.is_flushing.set(false);
        }
    }

    let defers = &scope.core().defers;
    if !defers.is_flushing.replace(true) {
        let _rest = RunRest(scope);
        while may_unwind && let Some(task) = defers.next() {
            run(scope, task);
        }
    }
}

fn run(scope: &Scope<'_>, mut task: Pooled) {
    if scope.world().is_ok() {
        let _done = task.get().poll(&mut Context::from_waker(Waker::noop()));
    }
}
