//! Small inputs that could hang a tick, overflow the stack, take quadratic time or lose something.

mod large;
