use std::{error::Error, fmt};

/// Why a wait ended without the value it waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// The order of the variants is part of the save format.
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Stopped {
    /// It was cancelled, or the entity that it depended on is gone.
    Cancelled,
    /// Its [`timeout`](crate::Ctx::timeout) ran out.
    TimedOut,
    /// Nothing is left that could provide the value.
    Closed,
    /// The sequence or job that it waited for panicked.
    Panicked,
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cancelled => "the awaited work was cancelled",
            Self::TimedOut => "the wait timed out",
            Self::Closed => "nothing is left that could end the wait",
            Self::Panicked => "the awaited work panicked",
        })
    }
}

impl Error for Stopped {}
