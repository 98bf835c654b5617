//! All that is known of one durable sequence, as plain data. Its future can be rebuilt from this.

use smallvec::SmallVec;

use super::{
    bodies::BodyId,
    held::Held,
    journal::{CallNumber, Journal},
};
use crate::{base::hash::Hasher, tables::Key};

/// A journal's place in its record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct JournalId(pub u32);

impl JournalId {
    /// The body's own. The others belong to its loops.
    pub const BODY: Self = Self(0);
}

/// Names one call of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct CallId {
    pub journal: JournalId,
    pub number: CallNumber,
}

#[derive(Clone, Default)]
struct Slot {
    /// A journal that is not in use keeps its buffers for the next loop.
    is_used: bool,
    journal: Journal,
}

#[derive(Default)]
pub(super) struct Record {
    pub body: BodyId,
    /// `None` until the runtime has it.
    pub key: Option<Key>,
    /// The sequence that started it, and the call there that holds its [`Held::Child`].
    pub starter: Option<(Key, CallId)>,
    pub has_run: bool,
    journals: SmallVec<[Slot; 2]>,
}

impl Record {
    /// Empties it for another sequence, and releases nothing.
    pub fn reset(&mut self, body: BodyId) {
        (self.body, self.key, self.starter, self.has_run) = (body, None, None, false);
        for slot in &mut self.journals {
            slot.is_used = false;
            slot.journal.clear();
        }
    }

    pub fn open_journal(&mut self) -> JournalId {
        let free = self.journals.iter().position(|slot| !slot.is_used).unwrap_or_else(|| {
            self.journals.push(Slot::default());
            self.journals.len() - 1
        });
        self.journals[free].is_used = true;
        JournalId(free as u32)
    }

    /// Fills the first journal that is not in use, which must be `id`.
    pub fn set_journal(&mut self, id: JournalId, journal: Journal) {
        let opened = self.open_journal();
        debug_assert_eq!(opened, id);
        self[opened] = journal;
    }

    pub fn close_journal(&mut self, id: JournalId) {
        debug_assert!(self[id].last_held().is_none(), "what a journal holds is released first");
        self.journals[id.0 as usize].is_used = false;
    }

    #[inline]
    pub fn held(&mut self, call: CallId) -> Option<&mut Held> {
        self.journals.get_mut(call.journal.0 as usize)?.journal.held(call.number)
    }

    fn journals(&self) -> impl Iterator<Item = (JournalId, &Journal)> {
        let slots = (0..).zip(&self.journals);
        slots.filter(|(_, slot)| slot.is_used).map(|(id, slot)| (JournalId(id), &slot.journal))
    }

    #[inline]
    pub fn for_each_held(&self, mut visit: impl FnMut(CallId, &Held)) {
        for (id, journal) in self.journals() {
            for (number, held) in journal.all_held() {
                visit(CallId { journal: id, number }, held);
            }
        }
    }

    /// How many rows of waits it holds, not counting its tweens'.
    pub fn rows(&self) -> usize {
        let mut rows = 0;
        self.for_each_held(|_, held| rows += usize::from(held.row().is_some()));
        rows
    }

    /// Whether the future of either will do for the other. They may differ in what they hold.
    pub fn has_same_future(&self, other: &Self) -> bool {
        (self.key, self.body, self.has_run) == (other.key, other.body, other.has_run)
            && self.has_same_journal(other, JournalId::BODY)
    }

    fn has_same_journal(&self, other: &Self, id: JournalId) -> bool {
        self[id].has_same_path(&other[id])
            && loops(&self[id]).eq(loops(&other[id]))
            && loops(&self[id]).all(|(_, inner)| self.has_same_journal(other, inner))
    }

    /// Adds all that is the same for every peer, whatever rows and journals it was given.
    pub fn hash(&self, id: JournalId, hasher: &mut Hasher) {
        let journal = &self[id];
        hasher.add_bytes(journal.state());
        hasher.add_bytes(journal.entries());
        hasher.add(u64::from(journal.path.calls) << 32 | u64::from(journal.path.kinds));
        for (number, held) in journal.all_held() {
            hasher.add(number.into());
            match held {
                Held::Loop(inner) => self.hash(*inner, hasher),
                Held::Child(child) => hasher.add_bytes(&child.result),
                Held::Listener(mailbox) => hasher.add_bytes(mailbox.unread()),
                _ => {}
            }
        }
    }
}

fn loops(journal: &Journal) -> impl Iterator<Item = (CallNumber, JournalId)> {
    journal.all_held().filter_map(|(number, held)| match held {
        Held::Loop(inner) => Some((number, *inner)),
        _ => None,
    })
}

impl Clone for Record {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// Keeps the buffers.
    fn clone_from(&mut self, source: &Self) {
        self.reset(source.body);
        (self.key, self.starter, self.has_run) = (source.key, source.starter, source.has_run);
        for (id, journal) in source.journals() {
            while self.journals.len() <= id.0 as usize {
                self.journals.push(Slot::default());
            }
            let slot = &mut self.journals[id.0 as usize];
            slot.is_used = true;
            slot.journal.clone_from(journal);
        }
    }
}

impl std::ops::Index<JournalId> for Record {
    type Output = Journal;

    #[inline]
    fn index(&self, id: JournalId) -> &Journal {
        &self.journals[id.0 as usize].journal
    }
}

impl std::ops::IndexMut<JournalId> for Record {
    #[inline]
    fn index_mut(&mut self, id: JournalId) -> &mut Journal {
        &mut self.journals[id.0 as usize].journal
    }
}
