//! What few sequences have: a name, a named slot on their owner, and tokens that end them. For the
//! runtime only.

use std::borrow::Cow;

use foldhash::HashMap;
use hecs::Entity;
use smallvec::SmallVec;

use super::{Key, SequenceIndex};
use crate::base::cancel::{CancelGroup, Membership};

pub(crate) type Name = Cow<'static, str>;

/// A name on an entity, which holds one sequence at a time.
pub(crate) type Slot = (Entity, Name);

#[derive(Default)]
struct Entry {
    name: Option<Name>,
    slot: Option<Slot>,
    tokens: SmallVec<[Membership; 1]>,
}

#[derive(Clone, Default)]
pub(crate) struct Metadata {
    entries: HashMap<SequenceIndex, Entry>,
    /// The last sequence to have taken each slot, until its future is dropped.
    slots: HashMap<Slot, Key>,
}

impl Metadata {
    pub fn set_name(&mut self, index: SequenceIndex, name: Name) {
        self.entries.entry(index).or_default().name = Some(name);
    }

    /// The name it was given, or its slot's.
    pub fn name(&self, index: SequenceIndex) -> Option<&Name> {
        let entry = self.entries.get(&index)?;
        entry.name.as_ref().or(entry.slot.as_ref().map(|(_, name)| name))
    }

    /// The slot's last sequence, which may have ended.
    pub fn occupant(&self, slot: &Slot) -> Option<Key> {
        self.slots.get(slot).copied()
    }

    pub fn occupy(&mut self, key: Key, slot: Slot) {
        self.slots.insert(slot.clone(), key);
        self.entries.entry(key.index).or_default().slot = Some(slot);
    }

    /// Keeps what `join` returns, unless the sequence is in that group already. Forgets the tokens
    /// that nobody can cancel any more.
    pub fn add_token(
        &mut self,
        index: SequenceIndex,
        group: CancelGroup,
        join: impl FnOnce(CancelGroup) -> Membership,
    ) {
        let tokens = &mut self.entries.entry(index).or_default().tokens;
        tokens.retain(|token| token.group.can_cancel());
        if !tokens.iter().any(|token| token.group.is(&group)) {
            tokens.push(join(group));
        }
    }

    /// Puts a new sequence in the groups of `starter`. Returns whether there are any.
    pub fn inherit_tokens(
        &mut self,
        index: SequenceIndex,
        starter: SequenceIndex,
        join: impl FnMut(CancelGroup) -> Membership,
    ) -> bool {
        let groups = self.entries.get(&starter).into_iter().flat_map(|entry| &entry.tokens);
        let groups = groups.map(|token| &token.group).filter(|group| group.can_cancel());
        let tokens: SmallVec<_> = groups.cloned().map(join).collect();
        let has_tokens = !tokens.is_empty();
        if has_tokens {
            self.entries.entry(index).or_default().tokens = tokens;
        }
        has_tokens
    }

    pub fn remove(&mut self, key: Key) {
        if let Some(Entry { slot: Some(slot), .. }) = self.entries.remove(&key.index)
            && self.occupant(&slot) == Some(key)
        {
            self.slots.remove(&slot);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
        self.slots.shrink_to_fit();
    }

    /// The name of the slot that the sequence took.
    pub fn slot(&self, index: SequenceIndex) -> Option<&Name> {
        Some(&self.entries.get(&index)?.slot.as_ref()?.1)
    }

    /// Each slot's name, with its last sequence.
    pub fn occupants(&self) -> impl Iterator<Item = (&Name, Key)> {
        self.slots.iter().map(|((_, name), &key)| (name, key))
    }
}

/// For a checkpoint, which has only durable sequences. Those have no tokens.
impl Clone for Entry {
    fn clone(&self) -> Self {
        debug_assert!(self.tokens.is_empty());
        Self { name: self.name.clone(), slot: self.slot.clone(), tokens: SmallVec::new() }
    }
}
