//! Small containers and types that every layer may use.

pub(crate) mod by_id;
pub(crate) mod cancel;
pub(crate) mod channel;
pub(crate) mod entity;
pub(crate) mod gaps;
pub(crate) mod hash;
pub(crate) mod id;
pub(crate) mod ring;
pub(crate) mod shared_block;
pub(crate) mod sharing;
pub(crate) mod site;
pub(crate) mod state;
pub(crate) mod stopped;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose data stays valid through a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
