//! The pages under `docs/`, so that their Rust blocks run as doctests.

#[doc = include_str!("../../docs/architecture.md")]
mod architecture {}

#[doc = include_str!("../../docs/determinism.md")]
mod determinism {}

#[cfg(feature = "durable")]
#[doc = include_str!("../../docs/durable.md")]
mod durable {}

#[doc = include_str!("../../docs/guide.md")]
mod guide {}

#[doc = include_str!("../../docs/performance.md")]
mod performance {}

#[doc = include_str!("../../docs/pitfalls.md")]
mod pitfalls {}

#[doc = include_str!("../../docs/porting.md")]
mod porting {}

#[doc = include_str!("../../docs/rules.md")]
mod rules {}

#[cfg(feature = "serde")]
#[doc = include_str!("../../docs/saving.md")]
mod saving {}
