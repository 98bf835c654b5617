//! Saving and loading clocks and timers.
#![cfg(feature = "serde")]

mod allowance;
mod damage;
mod fixed_step;
mod fixture;
mod in_use;
mod layouts;
mod losses;
mod round_trip;
mod sequences;
mod support;
mod thread_exit;
mod uninterrupted;
