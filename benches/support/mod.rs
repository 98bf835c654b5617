//! Seeded workloads and the contenders that run them.
//!
//! The benchmarks, the `effects` example, the heap profile and the allocation tests all include
//! this module by path, so they measure the same code.

#![allow(dead_code, reason = "each program that includes this module uses a part")]

pub mod contender;
pub mod count_down;
pub mod every_frame;
pub mod heap;
pub mod naive;
pub mod poll_all;
pub mod sequences;
pub mod tasks;
pub mod timers;
pub mod workload;
