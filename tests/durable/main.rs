//! Durable sequences and rollback: rules D1 to D9.
#![cfg(feature = "durable")]

mod allocations;
mod calls;
mod checkpoints;
mod damage;
mod events;
mod fixture;
mod growth;
mod kept;
mod lists;
mod loops;
mod memory;
mod mistakes;
mod patches;
mod random;
mod saves;
mod support;
mod versions;
mod whole_game;
mod world;
