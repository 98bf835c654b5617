//! The public calls: what a body does through its `Ctx`, and ordinary code through `Commands`.
//!
//! Each method of `Ctx` goes through the journal, as a `Read` if it returns at once and as a `Call`
//! if it lasts.

mod call;
mod child;
mod read;

// rustdoc shows methods in the order of these modules.
mod wait;

mod commands;
mod ctx;
mod loops;
mod start;

mod event;
mod listener;

mod guard;
mod tween;

pub use child::Child;
pub use commands::Commands;
pub use ctx::{Ctx, OwnerFn};
pub use event::Event;
pub use guard::{Defer, TimeGuard};
pub use listener::Listener;
pub use tween::{Tween, TweenFuture};
pub use wait::Wait;
