//! Durable sequences and rollback: rules D1 to D6.
#![cfg(feature = "durable")]

mod allocations;
mod calls;
mod checkpoints;
mod damage;
mod fixture;
mod mistakes;
mod patches;
mod random;
mod saves;
mod support;
mod versions;
mod whole_game;
mod world;
