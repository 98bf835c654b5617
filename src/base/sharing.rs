//! Finds out whether a clone of the game's data shares a signal, promise or token with the original.

use std::cell::Cell;

thread_local!(static CLONES: Cell<u32> = const { Cell::new(0) });

/// One of those has been cloned on this thread.
pub(crate) fn note_clone() {
    if cfg!(feature = "durable") {
        CLONES.set(CLONES.get().wrapping_add(1));
    }
}

/// Returns what `clone` made, unless it cloned one of those.
pub(crate) fn unless_shared<T>(clone: impl FnOnce() -> T) -> Option<T> {
    let before = CLONES.get();
    Some(clone()).filter(|_| CLONES.get() == before)
}
