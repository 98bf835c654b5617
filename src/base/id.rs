//! Indices that carry the type of what they index.

use std::{
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
};

/// The most waits, the most timers and the most sequences that one scheduler holds.
const MAX_LIVE: usize = 1 << 30;

#[track_caller]
pub(crate) fn check_limit(count: usize) {
    assert!(
        count <= MAX_LIVE,
        "a scheduler holds at most {MAX_LIVE} waits and timers, and as many sequences"
    );
}

/// The index of a `T` in its table.
pub(crate) struct Id<T>(u32, PhantomData<fn() -> T>);

impl<T> Id<T> {
    /// Lies past the end of every table, so one bounds check also tests for it.
    pub const NONE: Self = Self::new(u32::MAX);

    pub const fn new(number: u32) -> Self {
        Self(number, PhantomData)
    }

    pub const fn number(self) -> u32 {
        self.0
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> Default for Id<T> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Id<T> {}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
