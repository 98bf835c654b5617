use std::{error::Error, fmt};

use super::format::VERSION;

/// Why [`Scheduler::load`](crate::Scheduler::load) refused a save. `E` is the deserializer's error.
///
/// It is a type of its own because some formats discard the text of a serde error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError<E> {
    /// A later release of this library wrote the save, in this version of the format.
    NewerVersion(u32),
    /// The save holds a clock, timer or sequence that no game can have, or its sequences do not
    /// match their checksum. The text says which, and why.
    Invalid(String),
    /// The deserializer failed: the data is cut short or has the wrong shape, or the game's own
    /// `Deserialize` refused it.
    Unreadable(E),
    /// A durable sequence is not registered or does not replay, or this build lacks the `durable`
    /// feature. The text says which, and what to do.
    Sequence(String),
}

impl<E: fmt::Display> fmt::Display for LoadError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NewerVersion(version) => write!(
                f,
                "the save has format version {version}, and this build reads only up to {VERSION}"
            ),
            Self::Invalid(cause) => write!(f, "the save is damaged: {cause}"),
            Self::Sequence(cause) => f.write_str(cause),
            Self::Unreadable(error) => write!(f, "the save cannot be read: {error}"),
        }
    }
}

impl<E: Error> Error for LoadError<E> {}
