//! Code that exists only to be run by `cargo test --doc`.

mod compile_fail;
#[cfg(feature = "durable")]
mod durable;

#[doc = include_str!("../../README.md")]
mod readme {}
