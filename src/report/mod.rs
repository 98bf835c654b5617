//! The plain data that tells a game what happened. Nothing here reaches a scheduler.

pub mod inspect;
pub(crate) mod panic;
pub(crate) mod problem;
pub(crate) mod sequence_id;
pub(crate) mod stats;
