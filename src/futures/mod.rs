//! Futures that work under any executor, and tell the inspector about themselves under ours.

pub(crate) mod combine;
pub(crate) mod signal;
pub(crate) mod token;
