//! Features that are built from sequences, waits and wakers.

// rustdoc lists methods in the order of these modules.
pub(crate) mod tween;

pub(crate) mod budget;
pub(crate) mod fixed_step;
pub(crate) mod job;
pub(crate) mod queue;
