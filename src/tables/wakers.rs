//! Whom a wait or a handle wakes. Usually that is just a sequence. A `Waker` is kept, in this table, only
//! for a poll with some other waker than the running sequence's: under `race_list`, `all_list`, or
//! another crate's combinator or executor. For the runtime only.

use std::task::Waker;

use slab::Slab;

use super::SequenceIndex;

/// Nobody, a sequence, a group of conditions, or a key into [`Wakers`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target(u32);

/// Set in a `Target` that is a key. Sequence indices stay below it. `NONE` and `CONDITIONS` have it set
/// too.
const KEY_BIT: u32 = 1 << 31;

impl Target {
    pub const NONE: Self = Self::of(SequenceIndex::NONE);
    /// The wait stands for a group of conditions.
    pub const CONDITIONS: Self = Self(u32::MAX - 1);

    pub const fn of(sequence: SequenceIndex) -> Self {
        Self(sequence.number())
    }

    pub fn sequence(self) -> Option<SequenceIndex> {
        (self.0 & KEY_BIT == 0).then(|| SequenceIndex::new(self.0))
    }

    /// The index of the sequence to prefetch. For any other target it lies past the end of `Sequences`.
    pub fn hint(self) -> u32 {
        self.0
    }

    fn key(self) -> Option<usize> {
        (self.sequence().is_none() && self.0 < Self::CONDITIONS.0)
            .then_some((self.0 & !KEY_BIT) as usize)
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::NONE
    }
}

/// Each waker with the sequence that was running when it was given, for the inspector.
///
/// A waker that is taken out must be dropped outside the runtime's borrow.
#[derive(Clone, Default)]
pub(crate) struct Wakers(Slab<(Waker, SequenceIndex)>);

impl Wakers {
    pub fn add(&mut self, waker: Waker, sequence: SequenceIndex) -> Target {
        Target(self.0.insert((waker, sequence)) as u32 | KEY_BIT)
    }

    pub fn get(&self, target: Target) -> Option<&Waker> {
        target.key().map(|key| &self.0[key].0)
    }

    pub fn take(&mut self, target: Target) -> Option<Waker> {
        target.key().map(|key| self.0.remove(key).0)
    }

    /// Points `target` at `waker` if there is one, or else at the `running` sequence. Returns the
    /// waker that it no longer needs.
    pub fn retarget(
        &mut self,
        target: &mut Target,
        waker: Option<&Waker>,
        running: SequenceIndex,
    ) -> Option<Waker> {
        let mut replaced = self.take(*target);
        *target = waker.map_or(Target::of(running), |waker| {
            let same = replaced.take_if(|old| old.will_wake(waker));
            self.add(same.unwrap_or_else(|| waker.clone()), running)
        });
        replaced
    }

    pub fn sequence_behind(&self, target: Target) -> Option<SequenceIndex> {
        target.key().map_or(target.sequence(), |key| self.0[key].1.some())
    }

    pub fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }
}
