use std::fmt;

/// Names one sequence, and never another. Unlike a [`Handle`](crate::Handle) it can live in a component.
///
/// An id whose sequence has ended, or that comes from another scheduler, is simply ignored.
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
