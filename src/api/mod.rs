//! The scheduler and its handles: typed, documented keys into the runtime.

pub(crate) mod commands;
pub(crate) mod component_tuple;
pub(crate) mod ctx;
pub(crate) mod defer;
pub(crate) mod handle;
pub(crate) mod launch;
pub(crate) mod scheduler;
pub(crate) mod time_guard;
pub(crate) mod timer;
pub(crate) mod wait;

// Last, so that rustdoc lists its methods after the scheduler's own.
#[cfg(feature = "serde")]
pub(crate) mod save;
