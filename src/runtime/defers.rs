//! When the closures of dropped `Defer`s run.

use std::{
    ptr,
    task::{Context, Waker},
    thread,
};

use super::{Core, Scope};
use crate::raw::Pooled;

#[inline]
pub(crate) fn has_any(core: &Core) -> bool {
    !core.defers.is_empty()
}

/// Runs a `Defer`'s closure now if the game state is free, and otherwise as soon as it is.
pub(crate) fn defer(core: &Core, task: Pooled) {
    let mut rt = core.runtime();
    if rt.is_closed {
        drop(rt);
        return drop(task);
    }
    rt.sim.run.expect_actions();
    drop(rt);
    core.defers.push(task);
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

/// Runs the waiting defers. A panic in one is caught and reported, and ends no sequence.
#[inline]
pub(super) fn flush_between_sequences(scope: &Scope<'_>) {
    if has_any(scope.core()) {
        flush_waiting(scope, false);
    }
}

#[inline(never)]
fn flush_waiting(scope: &Scope<'_>, may_unwind: bool) {
    /// Runs the remaining defers, even if one has panicked.
    struct RunRest<'a, 'scope>(&'a Scope<'scope>);

    impl Drop for RunRest<'_, '_> {
        fn drop(&mut self) {
            let core = self.0.core();
            while let Some(task) = core.defers.next() {
                core.catch_panic(|| run(self.0, task));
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
