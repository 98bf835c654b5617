//! How a sequence is named.

use crate::base::id::Id;

pub(crate) enum InSequences {}

/// A sequence's entry in `Sequences`. Entries are reused.
pub(crate) type SequenceIndex = Id<InSequences>;

/// Names one sequence. Serials count up from 1, so a stale key matches no later sequence in its entry.
/// Only a restore turns the count back, and issues the serials of discarded frames again (D3).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub serial: u64,
    pub index: SequenceIndex,
}

impl Key {
    /// Names no sequence, such as one that was refused a start.
    pub const INVALID: Self = Self { serial: 0, index: Id::NONE };
}
