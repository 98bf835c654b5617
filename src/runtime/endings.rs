//! How destructors and tokens say that something has ended. During their own scheduler's run they
//! take no lock.

use std::{
    ptr,
    sync::Arc,
    task::{Wake, Waker},
};

use super::{Core, Inbox, Scope, inbox::Ending};
use crate::tables::Key;

/// Calls `run` with the inbox's scheduler, if that is what this thread is running.
#[inline]
pub(super) fn with_running_core(inbox: &Inbox, run: impl FnOnce(Option<&Core>)) {
    Scope::with_current(|scope| {
        run(scope.map(|scope| &**scope.core()).filter(|core| ptr::eq(&*core.inbox, inbox)));
    });
}

/// Posts an ending. It takes a closure so that the ending is built where it is stored, since a copy would
/// stall the CPU.
#[inline(always)]
pub(super) fn post(inbox: &Inbox, ending: impl FnOnce() -> Ending) {
    with_running_core(inbox, |core| match core {
        Some(core) => {
            core.local_endings.push(ending);
            core.staged.disturb();
        }
        None => inbox.post_ending(ending()),
    });
}

/// A waker that cancels a sequence.
pub(super) fn canceller(inbox: &Arc<Inbox>, key: Key) -> Waker {
    struct Canceller(Arc<Inbox>, Key);

    impl Wake for Canceller {
        fn wake(self: Arc<Self>) {
            post(&self.0, || Ending::Sequence(self.1));
        }
    }

    Arc::new(Canceller(Arc::clone(inbox), key)).into()
}
