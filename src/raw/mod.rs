//! All of the crate's `unsafe`. Each file is sound whatever the rest of the crate does with it.

#![allow(unsafe_code)]

pub(crate) mod block;
mod pool;
mod scope;
mod task;
mod ticket;

pub(crate) use pool::{Pool, Pooled};
pub(crate) use scope::{Current, Host, Scope, TypedScope, Unavailable};
pub(crate) use task::{Stage, Task};
pub(crate) use ticket::{Ticket, Tickets, Wakeable};
