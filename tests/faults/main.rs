//! Small inputs that could hang a tick, overflow the stack, take quadratic time or lose something.

mod call_sites;
mod growth;
mod large;
mod moved;
mod reads;
mod recursion;
mod reserved;
mod retries;
mod silent;
#[allow(dead_code, unused_imports, reason = "the tests of the rules use the rest")]
#[path = "../rules/support/mod.rs"]
mod support;
