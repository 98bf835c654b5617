//! Saving and loading clocks and timers.
#![cfg(feature = "serde")]

mod damage;
mod fixture;
mod in_use;
mod layouts;
mod round_trip;
mod support;
mod uninterrupted;
