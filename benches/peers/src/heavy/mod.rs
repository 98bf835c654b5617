//! The peers that are slow to build.

pub mod bevy_defer;
pub mod bevy_tweening;
pub mod tokio;
