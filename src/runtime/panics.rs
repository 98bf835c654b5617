//! Where a panic in the game's code goes: to the hook, or out of the call that is running.

use std::{
    any::Any,
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use crate::report::panic::Panic;

type Hook = Box<dyn FnMut(Panic)>;

#[derive(Default)]
pub(crate) struct Panics {
    hook: RefCell<Option<Hook>>,
    first: RefCell<Option<Box<dyn Any + Send>>>,
}

impl Panics {
    /// Returns the previous hook.
    pub fn set_hook(&self, hook: Option<Hook>) -> Option<Hook> {
        self.hook.replace(hook)
    }

    #[cold]
    pub(super) fn report(&self, panic: Panic) {
        // The hook is taken out while it runs, so a panic that it causes is simply re-raised.
        let unhandled = match self.hook.take() {
            Some(mut hook) => {
                let outcome = catch_unwind(AssertUnwindSafe(|| hook(panic)));
                self.hook.replace(Some(hook));
                outcome.err()
            }
            None => Some(panic.payload),
        };
        self.first.replace(self.first.take().or(unhandled));
    }

    #[inline]
    pub fn has_any(&self) -> bool {
        self.first.borrow().is_some()
    }

    pub fn raise_first(&self) {
        if let Some(payload) = self.first.take() {
            resume_unwind(payload);
        }
    }
}
