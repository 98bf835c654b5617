//! All that is known of one durable sequence, as data. Its future can be rebuilt from this.

use smallvec::SmallVec;

use super::{BodyId, CallId, CallNumber, Held, Journal, JournalId};
use crate::{
    base::hash::Hasher,
    durable::data::{self, Bytes},
    tables::Key,
};

#[derive(Clone, Default)]
struct Reusable {
    /// A journal that is not in use keeps its buffers for the next loop.
    is_used: bool,
    journal: Journal,
}

#[derive(Default)]
pub(in crate::durable) struct Record {
    pub body: BodyId,
    /// `None` until the sequence has been added to the runtime.
    pub key: Option<Key>,
    /// The sequence that started it, and the call there that holds its [`Held::Child`].
    pub starter: Option<(Key, CallId)>,
    pub has_run: bool,
    journals: SmallVec<[Reusable; 2]>,
    /// Every journal below this is in use or in `closed`, so a list of loops is not quadratic.
    searched: usize,
    closed: Vec<JournalId>,
}

impl Record {
    /// Empties the record for another sequence. What its calls hold is forgotten, not released.
    pub fn reset(&mut self, body: BodyId) {
        (self.body, self.key, self.starter, self.has_run) = (body, None, None, false);
        self.searched = 0;
        self.closed.clear();
        for it in &mut self.journals {
            if std::mem::take(&mut it.is_used) {
                it.journal.clear();
            }
        }
    }

    pub fn open_journal(&mut self) -> JournalId {
        let id = self.closed.pop().unwrap_or_else(|| {
            self.searched +=
                self.journals[self.searched..].iter().take_while(|it| it.is_used).count() + 1;
            if self.searched > self.journals.len() {
                self.journals.push(Reusable::default());
            }
            JournalId(self.searched as u32 - 1)
        });
        self.journals[id.0 as usize].is_used = true;
        id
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
        self[id].clear();
        if (id.0 as usize) < self.searched {
            self.closed.push(id);
        }
    }

    #[inline]
    pub fn held(&mut self, call: CallId) -> Option<&mut Held> {
        self.journals.get_mut(call.journal.0 as usize)?.journal.held(call.number)
    }

    pub fn journals(&self) -> impl Iterator<Item = (JournalId, &Journal)> {
        let all = (0..).zip(&self.journals);
        all.filter(|(_, it)| it.is_used).map(|(id, it)| (JournalId(id), &it.journal))
    }

    #[inline]
    pub fn for_each_held(&self, mut visit: impl FnMut(CallId, &Held)) {
        for (id, journal) in self.journals() {
            for (number, held) in journal.all_held() {
                visit(CallId { journal: id, number }, held);
            }
        }
    }

    /// Replaces each of the game's values with what `write` appends for it.
    pub fn rewrite_values(&mut self, write: impl Fn(&[u8], &mut Bytes)) {
        let used = self.journals.iter_mut().filter(|it| it.is_used);
        used.for_each(|it| it.journal.rewrite_values(&write));
    }

    /// The body's journal, and then those of the loops that each holds. All peers have this order.
    pub fn journals_in_order(&self) -> Vec<JournalId> {
        let (mut ids, mut done) = (vec![JournalId::BODY], 0);
        while let Some(&id) = ids.get(done) {
            ids.extend(loops(&self[id]).map(|(_, inner)| inner));
            done += 1;
        }
        ids
    }

    /// Roughly how much memory a copy takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.journals().map(|(_, journal)| journal.bytes()).sum::<usize>()
    }

    /// How many rows of waits it holds, not counting its tweens'.
    pub fn rows(&self) -> usize {
        let mut rows = 0;
        self.for_each_held(|_, held| rows += usize::from(held.row().is_some()));
        rows
    }

    /// Whether one future serves both records. Their calls may still hold different rows or values.
    pub fn has_same_future(&self, other: &Self) -> bool {
        (self.key, self.body, self.has_run) == (other.key, other.body, other.has_run)
            && self.has_same_journal(other, JournalId::BODY)
    }

    fn has_same_journal(&self, other: &Self, id: JournalId) -> bool {
        self[id].has_same_path(&other[id])
            && loops(&self[id]).eq(loops(&other[id]))
            && loops(&self[id]).all(|(_, inner)| self.has_same_journal(other, inner))
    }

    /// Hashes journal `id` and those of its loops. It leaves out row and journal ids, which differ
    /// between peers.
    pub fn hash(&self, id: JournalId, hasher: &mut Hasher) {
        let journal = &self[id];
        data::hash(journal.state(), hasher);
        for entry in journal.all_entries() {
            hasher.add(entry.call << 32 | entry.mark);
            data::hash(entry.value, hasher);
        }
        hasher.add(u64::from(journal.path.calls) << 32 | u64::from(journal.path.kinds));
        for (number, held) in journal.all_held() {
            hasher.add(number.into());
            held.values().for_each(|value| data::hash(value, hasher));
            if let Held::Loop(inner) = held {
                self.hash(*inner, hasher);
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
        let Self { body, key, starter, has_run, ref journals, searched: _, closed: _ } = *self;
        let mut copy = Self { body, key, starter, has_run, ..Self::default() };
        for it in &journals[..journals.iter().rposition(|it| it.is_used).map_or(0, |last| last + 1)]
        {
            copy.journals.push(if it.is_used { it.clone() } else { Reusable::default() });
        }
        copy
    }

    /// Keeps the buffers.
    fn clone_from(&mut self, source: &Self) {
        self.reset(source.body);
        (self.key, self.starter, self.has_run) = (source.key, source.starter, source.has_run);
        for (id, journal) in source.journals() {
            while self.journals.len() <= id.0 as usize {
                self.journals.push(Reusable::default());
            }
            let it = &mut self.journals[id.0 as usize];
            it.is_used = true;
            it.journal.clone_from(journal);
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
