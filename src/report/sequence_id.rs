use std::fmt;

/// Identifies one sequence, and is never reused for another. Unlike a [`Handle`](crate::Handle), it
/// can be kept in a component.
///
/// Get it from [`Handle::id`](crate::Handle::id), and pass it to methods such as
/// [`Commands::cancel`](crate::Commands::cancel). They ignore an id whose sequence has ended, or
/// that comes from another scheduler.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SequenceId {
    pub(crate) scheduler: u32,
    pub(crate) serial: u64,
    pub(crate) index: u32,
}

impl fmt::Debug for SequenceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SequenceId({})", self.serial)
    }
}
