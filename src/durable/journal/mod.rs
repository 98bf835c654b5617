//! What one body, or one pass of a loop, has done so far.
//!
//! A journal is data: it knows nothing of futures or the runtime. Its bytes are the state that the body
//! or pass began with, and then one entry for each result, in the order that they came:
//!
//! ```text
//! call number, 2 * pending polls before it + whether it begins a resume, length, value
//! ```

mod held;
mod ids;
mod record;

use std::cmp::Ordering;

pub(super) use held::{Address, ChildState, Held, ListState, Mailbox};
pub(super) use ids::{Arm, BodyId, CallId, CallKind, CallNumber, JournalId};
pub(super) use record::Record;
use smallvec::SmallVec;

use super::data::{self, Bytes};
use crate::base::site::Caller;

/// The size in bytes at which a journal, or a listener's unread events, are reported.
pub(super) const LARGE: usize = 512 << 10;

/// A summary of the calls so far. A replay must arrive at the same one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Path {
    pub calls: CallNumber,
    /// A hash of their kinds.
    pub kinds: u32,
    /// A hash of their call sites, and those of the effects. A patch moves call sites, so this is
    /// not saved.
    pub sites: u32,
    /// How many resumes have left an entry.
    pub resumes: u32,
    /// The most arms that any of its lists has had. Each arm may take a few resumes, which `is_long`
    /// allows for.
    pub most_arms: u32,
}

#[inline]
fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x0100_0193)
}

/// How far the poll of a journal's future has come.
///
/// A replay has to hand each result to the same poll of the same call as the first run did.
/// Otherwise the arms of a race could run, and so number their calls, in another order.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    /// How many polls of calls have returned `Pending` since the last entry, or the start of this poll.
    pub pending: u32,
    /// The future has been polled before, and this poll has not written or read an entry yet.
    pub is_resume: bool,
    /// In a replay, how many bytes of the entries have been read.
    pub position: usize,
}

impl Cursor {
    #[inline]
    fn mark(&self) -> u64 {
        u64::from(self.pending) << 1 | u64::from(self.is_resume)
    }
}

/// One result in a journal.
pub(super) struct Entry<'a> {
    pub call: u64,
    /// Where in the poll it came. See [`Cursor`].
    pub mark: u64,
    pub value: &'a [u8],
}

impl<'a> Entry<'a> {
    /// `None` if `entries` are empty or malformed.
    pub fn take(entries: &mut &'a [u8]) -> Option<Self> {
        let (call, mark) = (data::take_number(entries)?, data::take_number(entries)?);
        Some(Self { call, mark, value: data::take_sized(entries)? })
    }
}

/// Appends what [`Entry::take`] reads.
#[inline]
fn push_entry(bytes: &mut Bytes, call: u64, mark: u64, value: impl FnOnce(&mut Bytes)) {
    data::push_number(bytes, call);
    data::push_number(bytes, mark);
    data::push_sized(bytes, value);
}

/// An entry that a load adds to a journal in an older format, once the replay is over.
pub(super) struct MissingEntry {
    pub call: CallId,
    /// How many entries come before it.
    pub index: usize,
    /// See [`Cursor`]. It never begins a resume.
    pub pending: u32,
    pub value: Bytes,
}

#[derive(Default)]
pub(super) struct Journal {
    bytes: Bytes,
    state_len: usize,
    pub path: Path,
    /// By ascending call number. The last is never `Held::Nothing`.
    held: SmallVec<[(CallNumber, Held); 1]>,
}

impl Journal {
    pub fn from_parts(state: &[u8], entries: &[u8], path: Path) -> Self {
        let mut bytes = Bytes::from_slice(state);
        bytes.extend_from_slice(entries);
        Self { bytes, state_len: state.len(), path, held: SmallVec::new() }
    }

    /// Empties the journal, and begins again from the state that `write` appends.
    #[inline]
    pub fn restart(&mut self, write: impl FnOnce(&mut Bytes)) {
        debug_assert!(self.held.is_empty(), "what a journal holds is released first");
        self.bytes.clear();
        (self.state_len, self.path) = (0, Path::default());
        write(&mut self.bytes);
        self.state_len = self.bytes.len();
    }

    pub fn state(&self) -> &[u8] {
        &self.bytes[..self.state_len]
    }

    pub fn entries(&self) -> &[u8] {
        &self.bytes[self.state_len..]
    }

    /// Roughly how much memory it takes.
    pub fn bytes(&self) -> usize {
        let held = self.held.iter().map(|it| size_of_val(it) + it.1.bytes());
        size_of::<Self>() + self.bytes.len() + held.sum::<usize>()
    }

    pub fn all_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let mut rest = self.entries();
        std::iter::from_fn(move || Entry::take(&mut rest))
    }

    /// Replaces each of the game's values with what `write` appends for it.
    pub fn rewrite_values(&mut self, write: &impl Fn(&[u8], &mut Bytes)) {
        let mut bytes = Bytes::new();
        write(self.state(), &mut bytes);
        let state_len = bytes.len();
        for Entry { call, mark, value } in self.all_entries() {
            push_entry(&mut bytes, call, mark, |bytes| write(value, bytes));
        }
        (self.bytes, self.state_len) = (bytes, state_len);
        self.held.iter_mut().for_each(|(_, held)| held.rewrite_values(write));
    }

    /// How many entries the cursor has passed.
    pub fn entries_before(&self, cursor: &Cursor) -> usize {
        let mut passed = &self.entries()[..cursor.position];
        std::iter::from_fn(|| Entry::take(&mut passed)).count()
    }

    /// Insert the last one first, so that the indices of the others still hold.
    pub fn insert(&mut self, missing: &MissingEntry) {
        let mut entries = Vec::from_iter(self.all_entries());
        let (call, mark) = (missing.call.number.into(), u64::from(missing.pending) << 1);
        // An entry from the same poll now counts its pending polls from the new one.
        if let Some(next) = entries.get_mut(missing.index).filter(|next| next.mark & 1 == 0) {
            next.mark = next.mark.saturating_sub(mark);
        }
        entries.insert(missing.index, Entry { call, mark, value: &missing.value });
        let mut bytes = Bytes::from_slice(self.state());
        for Entry { call, mark, value } in entries {
            push_entry(&mut bytes, call, mark, |bytes| bytes.extend_from_slice(value));
        }
        self.bytes = bytes;
    }

    #[inline]
    pub fn add_effect(&mut self, at: Caller) {
        self.path.sites = mix(self.path.sites, at.line() << 10 ^ at.column());
    }

    #[inline]
    pub fn add_call(&mut self, kind: CallKind, at: Caller) -> CallNumber {
        self.add_effect(at);
        self.path.kinds = mix(self.path.kinds, kind as u32);
        self.path.calls += 1;
        self.path.calls
    }

    #[inline]
    pub fn write(&mut self, cursor: &mut Cursor, call: CallNumber, value: impl FnOnce(&mut Bytes)) {
        push_entry(&mut self.bytes, call.into(), cursor.mark(), value);
        self.pass_entry(cursor);
    }

    /// The value of the next entry, if `call` wrote it at this point of the poll.
    pub fn read(&mut self, cursor: &mut Cursor, call: CallNumber) -> Option<&[u8]> {
        let mut rest = &self.entries()[cursor.position..];
        if data::take_number(&mut rest)? != u64::from(call)
            || data::take_number(&mut rest)? != cursor.mark()
        {
            return None;
        }
        let length = data::take_sized(&mut rest)?.len();
        cursor.position = self.entries().len() - rest.len();
        self.pass_entry(cursor);
        Some(&self.entries()[cursor.position - length..cursor.position])
    }

    #[inline]
    fn pass_entry(&mut self, cursor: &mut Cursor) {
        self.path.resumes += u32::from(cursor.is_resume);
        (cursor.pending, cursor.is_resume) = (0, false);
    }

    /// Cuts the entries back to `length` bytes, and sets the count of resumes back to `resumes`.
    pub fn truncate(&mut self, length: usize, resumes: u32) {
        self.bytes.truncate(self.state_len + length);
        self.path.resumes = resumes;
    }

    /// Whether it has had so many resumes that its body is likely to loop in it for ever.
    pub fn is_long(&self) -> bool {
        self.path.resumes >> 10 >= self.path.most_arms.max(1)
    }

    #[inline]
    pub fn is_large(&self) -> bool {
        self.bytes.len() > LARGE
    }

    /// Whether it is long or large.
    #[inline]
    pub fn has_grown(&self) -> bool {
        self.bytes.spilled() && (self.is_long() || self.is_large())
    }

    /// Whether its only call is of this kind.
    pub fn is_only(&self, kind: CallKind) -> bool {
        (self.path.calls, self.path.kinds) == (1, mix(0, kind as u32))
    }

    /// Whether replays of the two journals would build the same future.
    pub fn has_same_path(&self, other: &Self) -> bool {
        self.path == other.path && self.state_len == other.state_len && self.bytes == other.bytes
    }

    #[inline(never)]
    fn find(&self, call: CallNumber) -> Result<usize, usize> {
        self.held.binary_search_by_key(&call, |(call, _)| *call)
    }

    #[inline]
    pub fn held(&mut self, call: CallNumber) -> Option<&mut Held> {
        let index = match self.last_held()?.cmp(&call) {
            Ordering::Less => return None,
            Ordering::Equal => self.held.len() - 1,
            Ordering::Greater => self.find(call).ok()?,
        };
        Some(&mut self.held[index].1).filter(|held| !held.is_nothing())
    }

    pub fn all_held(&self) -> impl Iterator<Item = (CallNumber, &Held)> {
        self.held.iter().filter(|(_, held)| !held.is_nothing()).map(|(call, held)| (*call, held))
    }

    #[inline]
    pub fn hold(&mut self, call: CallNumber, held: Held) {
        debug_assert!(!held.is_nothing() && self.held(call).is_none());
        if self.last_held() < Some(call) {
            return self.held.push((call, held));
        }
        match self.find(call) {
            Ok(index) => self.held[index].1 = held,
            Err(index) => self.held.insert(index, (call, held)),
        }
    }

    /// Leaves `Held::Nothing` behind, so that releasing calls in any order shifts no elements.
    #[inline]
    pub fn take_held(&mut self, call: CallNumber) -> Held {
        if self.held.len() == 1 && self.last_held() == Some(call) {
            return self.held.pop().map_or(Held::Nothing, |(_, held)| held);
        }
        let Ok(index) = self.find(call) else { return Held::Nothing };
        let held = std::mem::take(&mut self.held[index].1);
        while self.held.last().is_some_and(|(_, held)| held.is_nothing()) {
            self.held.pop();
        }
        held
    }

    #[inline]
    pub fn last_held(&self) -> Option<CallNumber> {
        self.held.last().map(|(call, _)| *call)
    }

    /// Empties the journal. What its calls hold is forgotten, not released.
    pub fn clear(&mut self) {
        self.held.clear();
        self.restart(|_| ());
    }
}

impl Clone for Journal {
    fn clone(&self) -> Self {
        let mut held = SmallVec::new();
        self.all_held().for_each(|(call, it)| held.push((call, it.clone())));
        Self {
            bytes: Bytes::from_slice(&self.bytes),
            state_len: self.state_len,
            path: self.path,
            held,
        }
    }

    /// Keeps the buffers.
    fn clone_from(&mut self, source: &Self) {
        self.bytes.clear();
        self.bytes.extend_from_slice(&source.bytes);
        (self.state_len, self.path) = (source.state_len, source.path);
        self.held.clear();
        for (call, held) in source.all_held() {
            self.held.push((call, held.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_read_only_at_the_point_where_it_was_written() {
        let mut journal = Journal::default();
        let written_at = Cursor { pending: 2, is_resume: true, position: 0 };
        journal.write(&mut { written_at }, 5, |bytes| bytes.push(9));

        assert_eq!(journal.read(&mut { written_at }, 4), None);
        assert_eq!(journal.read(&mut Cursor { pending: 1, ..written_at }, 5), None);
        assert_eq!(journal.read(&mut Cursor { is_resume: false, ..written_at }, 5), None);
        assert_eq!(journal.read(&mut { written_at }, 5), Some(&[9][..]));
    }

    #[test]
    fn calls_hold_and_release_in_any_order() {
        let mut journal = Journal::default();
        [3, 1, 2].into_iter().for_each(|call| journal.hold(call, Held::Tween));
        assert!(!journal.take_held(2).is_nothing());
        assert!(journal.take_held(2).is_nothing());
        assert!(journal.all_held().map(|(call, _)| call).eq([1, 3]));
        journal.take_held(3);
        assert_eq!(journal.last_held(), Some(1));
    }
}
