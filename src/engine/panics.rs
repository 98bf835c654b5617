//! Where a panic in the game's code goes: to the hook, or out of the call that is running.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use super::{Core, Engine};
use crate::{Panic, raw::Scope};

/// Keeps a panic in the game's code from cutting the run short.
#[inline]
pub(super) fn contain(scope: &Scope<'_>, run: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(run)) {
        let engine = scope.core().engine();
        let panic = engine.describe_panic(engine.ready.running, payload);
        drop(engine);
        report(scope.core(), panic);
    }
}

#[cold]
pub(super) fn report(core: &Core, panic: Panic) {
    // The hook is taken out while it runs, so a panic that it causes is simply re-raised.
    let unhandled = match core.panic_hook.take() {
        Some(mut hook) => {
            let outcome = catch_unwind(AssertUnwindSafe(|| hook(panic)));
            core.panic_hook.replace(Some(hook));
            outcome.err()
        }
        None => Some(panic.payload),
    };
    core.first_panic.replace(core.first_panic.take().or(unhandled));
}

impl Core {
    #[inline]
    pub fn has_panic_to_raise(&self) -> bool {
        self.first_panic.borrow().is_some()
    }

    #[inline]
    pub fn raise_first_panic(&self) {
        if let Some(payload) = self.first_panic.take() {
            resume_unwind(payload);
        }
    }
}

impl Engine {
    pub(super) fn describe_panic(&self, index: u32, payload: Box<dyn Any + Send>) -> Panic {
        let sequence = self.sequences.get(index);
        Panic {
            payload,
            name: sequence.map(|_| self.name_of(index)),
            owner: sequence.and_then(|sequence| sequence.owner),
            started_at: sequence.map(|sequence| self.sites[sequence.site].location),
        }
    }
}
