//! Features that are built from sequences, waits and wakers.

pub(crate) mod budget;
pub(crate) mod fixed_step;
pub(crate) mod job;
pub(crate) mod queue;
pub(crate) mod tween;
