//! How a sequence is named.

use crate::base::id::Id;

pub(crate) enum InSequences {}

/// A sequence's entry in `Sequences`. Entries are reused.
pub(crate) type SequenceIndex = Id<InSequences>;

/// Names one sequence for ever: serials count up from 1 and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub serial: u64,
    pub index: SequenceIndex,
}

impl Key {
    /// Names no sequence, such as one that was refused a start.
    pub const INVALID: Self = Self { serial: 0, index: Id::NONE };
}
