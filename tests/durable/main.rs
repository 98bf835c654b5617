//! Durable sequences and rollback: rules D1 to D6.
#![cfg(feature = "durable")]

mod random;
