//! The sequences, and every change of their state. For the runtime only.
//!
//! An entry is taken by `insert`. It is `ENDED` from the moment it may no longer run, `DROPPED` once
//! its future is gone, and free again once no handle holds it either.

mod copy;
mod entries;
mod entry;

use std::{iter, mem, ops::Index};

use hecs::Entity;
use prefetch_index::prefetch_index;
use slab::Slab;

pub(crate) use self::copy::SequencesCopy;
pub(crate) use self::entry::{Reason, Sequence};
use self::{entries::Entries, entry::State};
use super::{Key, SequenceIndex, Target, WaitId};
use crate::{
    base::{
        gaps::Gaps,
        id::{Id, check_limit},
        ring::{Neighbours, Ring, Walk},
        site::SiteId,
        stopped::Stopped,
    },
    raw::Pooled,
    time::Nanos,
};

#[derive(Default)]
pub(crate) struct Sequences {
    entries: Entries,
    /// The entries in the gaps are free, have no cached row, and are in no free list.
    gaps: Gaps,
    started_at: Vec<Nanos>,
    reasons: Reasons,
    first_free: SequenceIndex,
    last_serial: u64,
    live: usize,
    peak: usize,
    polls: u64,
}

/// Each reason, unless it has been withdrawn, with the id of its sequence's previous one.
type Reasons = Slab<(Option<Reason>, Id<Reason>)>;

/// What a poll needs of its sequence.
pub(crate) struct Polled {
    pub task: Pooled,
    pub serial: u64,
    pub cached_row: WaitId,
}

impl Sequences {
    /// Adds a sequence that a handle holds, and that is not yet queued.
    #[inline]
    pub fn insert(&mut self, task: Pooled, site: SiteId, now: Nanos) -> Key {
        if self.first_free == Id::NONE {
            self.grow();
        }
        let index = self.first_free;
        self.last_serial += 1;
        self.live += 1;
        self.peak = self.peak.max(self.live);
        self.started_at[index.index()] = now;
        let entry = &mut self.entries[index.index()];
        debug_assert!(entry.serial == 0 && entry.task.is_none());
        self.first_free = Id::new(entry.neighbours.next_free());
        (entry.serial, entry.state) = (self.last_serial, State::HELD);
        (entry.site, entry.polled_at) = (site, now);
        mem::forget(entry.task.replace(task));

        Key { serial: self.last_serial, index }
    }

    #[cold]
    fn grow(&mut self) {
        if let Some(block) = self.gaps.take_block() {
            return block.rev().for_each(|index| self.free(Id::new(index as u32)));
        }
        check_limit(self.entries.len() + 1);
        self.started_at.push(0);
        self.entries.push(Sequence::blank());
        self.free(Id::new(self.entries.len() as u32 - 1));
    }

    #[inline]
    fn free(&mut self, index: SequenceIndex) {
        let entry = &mut self.entries[index.index()];
        debug_assert!(entry.is_dropped() && entry.task.is_none() && entry.owner.is_none());
        (entry.serial, entry.state) = (0, State::ENDED | State::DROPPED);
        entry.neighbours = Neighbours::free(self.first_free.number());
        self.first_free = index;
    }

    fn entry(&mut self, index: SequenceIndex) -> &mut Sequence {
        &mut self.entries[index.index()]
    }

    /// `None` for `NONE`, and for an entry that has been given back.
    pub fn get(&self, index: SequenceIndex) -> Option<&Sequence> {
        self.entries.get(index.index())
    }

    #[inline]
    pub fn find(&self, key: Key) -> Option<&Sequence> {
        self.get(key.index).filter(|entry| entry.serial == key.serial)
    }

    /// Gives a test of whether a sequence may run if its owner exists, for use in a tight loop.
    pub fn may_run(&self) -> impl Fn(Key) -> bool {
        let entries = &*self.entries;
        move |key| {
            let entry = entries.get(key.index.index());
            entry.is_some_and(|it| it.serial == key.serial && it.may_run(|_| true))
        }
    }

    pub fn is_live(&self, key: Key) -> bool {
        self.find(key).is_some_and(Sequence::is_live)
    }

    pub fn key(&self, index: SequenceIndex) -> Key {
        Key { serial: self[index].serial, index }
    }

    /// Returns its key, unless it is queued already or has ended.
    pub fn mark_queued(&mut self, index: SequenceIndex) -> Option<Key> {
        let entry = self.entries.get_mut(index.index())?;
        (!entry.state.intersects(State::QUEUED | State::ENDED)).then(|| {
            entry.state.insert(State::QUEUED);
            Key { serial: entry.serial, index }
        })
    }

    pub fn mark_dequeued(&mut self, index: SequenceIndex) {
        self.entry(index).state.remove(State::QUEUED);
    }

    /// Takes the task for a poll, if the sequence may run.
    #[inline(always)]
    pub fn begin_poll(
        &mut self,
        index: SequenceIndex,
        now: Nanos,
        owner_exists: impl FnOnce(Entity) -> bool,
    ) -> Option<Polled> {
        let mut entry = self.entries.untouched().get_mut(index.index())?;
        if entry.needs_no_flag_changed() {
            entry.owner.is_none_or(owner_exists).then_some(())?;
        } else {
            entry.may_run(owner_exists).then_some(())?;
            entry = &mut self.entries[index.index()];
            if entry.state.contains(State::HAS_REASONS) {
                clear_reasons(entry, &mut self.reasons);
            }
            entry.state.insert(State::HAS_RUN);
        }
        entry.polled_at = now;
        self.polls += 1;
        Some(Polled {
            task: entry.task.take()?,
            serial: entry.serial,
            cached_row: entry.cached_row,
        })
    }

    #[inline]
    pub fn put_task(&mut self, index: SequenceIndex, task: Pooled) {
        let replaced = self.entries.untouched()[index.index()].task.replace(task);
        debug_assert!(replaced.is_none());
        mem::forget(replaced);
    }

    /// Takes an ended sequence's task, to drop it.
    pub fn take_task(&mut self, index: SequenceIndex) -> Option<Pooled> {
        debug_assert!(!self[index].is_live());
        self.entry(index).task.take()
    }

    /// Returns whether it was live until now.
    #[inline]
    pub fn end(&mut self, index: SequenceIndex) -> bool {
        let entry = self.entry(index);
        let was_live = entry.is_live();
        entry.state.insert(State::ENDED);
        self.live -= usize::from(was_live);
        was_live
    }

    pub fn mark_orphaned(&mut self, index: SequenceIndex) {
        debug_assert!(!self[index].is_live());
        self.entry(index).state.insert(State::ORPHANED);
    }

    pub fn mark_panicked(&mut self, index: SequenceIndex) {
        self.end(index);
        self.entry(index).state.insert(State::PANICKED);
    }

    /// The future is gone, and the sequence has left its owner. Keeps `result` if a handle wants
    /// it, and otherwise frees the entry. Returns whom to wake, and a result that nobody wants.
    #[inline]
    pub fn release(
        &mut self,
        index: SequenceIndex,
        result: Option<Pooled>,
    ) -> (Target, Option<Pooled>) {
        let entry = &mut self.entries[index.index()];
        debug_assert!(!entry.is_live() && entry.task.is_none());
        if entry.state.contains(State::HAS_REASONS) {
            clear_reasons(entry, &mut self.reasons);
        }
        entry.state.insert(State::DROPPED);
        if entry.state.contains(State::HELD) {
            entry.task = result;
            return (mem::take(&mut entry.joiner), None);
        }
        self.free(index);
        (Target::NONE, result)
    }

    pub fn joiner_mut(&mut self, index: SequenceIndex) -> &mut Target {
        &mut self.entry(index).joiner
    }

    /// A short cut for `release_handle`, if the sequence still has its future and is not awaited. Returns
    /// whether it applied.
    #[inline]
    pub fn try_detach(&mut self, index: SequenceIndex) -> bool {
        let entry = self.entry(index);
        let is_unawaited = entry.joiner == Target::NONE && !entry.is_dropped();
        if is_unawaited {
            entry.state.remove(State::HELD);
        }
        is_unawaited
    }

    /// Lets go of a handle's hold. Returns the result so far, and whom the end would have woken.
    pub fn release_handle(&mut self, index: SequenceIndex) -> (Result<Pooled, Stopped>, Target) {
        let entry = self.entry(index);
        debug_assert!(entry.state.contains(State::HELD));
        entry.state.remove(State::HELD);
        let (joiner, panicked) =
            (mem::take(&mut entry.joiner), entry.state.contains(State::PANICKED));
        let mut result = Err(if panicked { Stopped::Panicked } else { Stopped::Cancelled });
        if entry.is_dropped() {
            result = entry.task.take().map_or(result, Ok);
            self.free(index);
        }
        (result, joiner)
    }

    pub fn suspend(&mut self, index: SequenceIndex) {
        self.entry(index).state.insert(State::SUSPENDED);
    }

    pub fn mark_missed(&mut self, index: SequenceIndex) {
        debug_assert!(self[index].is_suspended());
        self.entry(index).state.insert(State::MISSED);
    }

    /// Returns whether it has missed a turn.
    pub fn unsuspend(&mut self, index: SequenceIndex) -> bool {
        let state = &mut self.entry(index).state;
        mem::replace(state, *state - State::SUSPENDED - State::MISSED).contains(State::MISSED)
    }

    pub fn offer_slot(&mut self, index: SequenceIndex) {
        self.entry(index).state.insert(State::OFFERS_SLOT);
    }

    pub fn mark_replaced(&mut self, index: SequenceIndex) {
        debug_assert!(!self[index].is_live());
        self.entry(index).state.insert(State::REPLACED);
    }

    pub fn mark_tween(&mut self, index: SequenceIndex) {
        self.entry(index).state.insert(State::IS_TWEEN);
    }

    pub fn mark_metadata(&mut self, index: SequenceIndex) {
        self.entry(index).state.insert(State::HAS_METADATA);
    }

    pub fn set_cached_row(&mut self, index: SequenceIndex, row: WaitId) {
        self.entry(index).cached_row = row;
    }

    /// Adds a new sequence to `ring`, which is that of `owner`'s id. It is not yet attached.
    #[inline]
    pub fn join_owner(&mut self, index: SequenceIndex, owner: Entity, ring: &mut Ring) {
        let entry = self.entry(index);
        debug_assert!(entry.owner.is_none());
        entry.owner = Some(owner);
        entry.state.insert(State::UNATTACHED);
        ring.push(&mut self.entries, index.number());
    }

    pub fn mark_attached(&mut self, index: SequenceIndex) {
        self.entry(index).state.remove(State::UNATTACHED);
    }

    #[inline]
    pub fn leave_owner(&mut self, index: SequenceIndex, ring: &mut Ring) {
        self.entry(index).owner = None;
        ring.remove(&mut self.entries, index.number());
    }

    pub fn walk(&self, ring: Ring) -> Walk {
        ring.walk(&self.entries)
    }

    pub fn next(&self, walk: &mut Walk) -> Option<SequenceIndex> {
        walk.next(&self.entries).map(Id::new)
    }

    /// Keeps a reason until the sequence next resumes.
    pub fn add_reason(&mut self, index: SequenceIndex, reason: Reason) -> Id<Reason> {
        let entry = &mut self.entries[index.index()];
        entry.state.insert(State::HAS_REASONS);
        entry.last_reason = Id::new(self.reasons.insert((Some(reason), entry.last_reason)) as u32);
        entry.last_reason
    }

    /// Does nothing for `NONE`.
    pub fn withdraw_reason(&mut self, id: Id<Reason>) {
        if let Some((reason, _)) = self.reasons.get_mut(id.index()) {
            *reason = None;
        }
    }

    pub fn reasons(&self, index: SequenceIndex) -> impl Iterator<Item = Reason> {
        self.reasons_and_withdrawn(index).flatten()
    }

    fn reasons_and_withdrawn(&self, index: SequenceIndex) -> impl Iterator<Item = Option<Reason>> {
        let entry = |id: Id<Reason>| self.reasons.get(id.index());
        iter::successors(entry(self[index].last_reason), move |it| entry(it.1)).map(|it| it.0)
    }

    pub fn started_at(&self, index: SequenceIndex) -> Nanos {
        self.started_at[index.index()]
    }

    /// Every entry, free ones too.
    pub fn indices(&self) -> impl DoubleEndedIterator<Item = SequenceIndex> + use<> {
        (0..self.entries.len() as u32).map(Id::new)
    }

    /// Every entry that is in use, and some free ones.
    pub fn outside_gaps(&self) -> impl DoubleEndedIterator<Item = SequenceIndex> + use<> {
        let spans = Vec::from_iter(self.gaps.spans(self.entries.len()));
        spans.into_iter().flatten().map(|index| Id::new(index as u32))
    }

    /// The live sequences, oldest first.
    pub fn live_keys(&self) -> Vec<Key> {
        let live = self.indices().filter(|&index| self[index].is_live());
        let mut keys: Vec<_> = live.map(|index| self.key(index)).collect();
        keys.sort_unstable_by_key(|key| key.serial);
        keys
    }

    pub fn live(&self) -> usize {
        self.live
    }

    pub fn peak(&self) -> usize {
        self.peak
    }

    /// How many polls there have been in all.
    pub fn polls(&self) -> u64 {
        self.polls
    }

    pub fn last_serial(&self) -> u64 {
        self.last_serial
    }

    /// How many entries there are, free ones included.
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn prefetch(&self, index: SequenceIndex) {
        prefetch_index(&*self.entries, index.index());
    }

    /// Fetches the future of a sequence that has been fetched.
    pub fn prefetch_task(&self, index: SequenceIndex) {
        if let Some(task) = self.get(index).and_then(|sequence| sequence.task.as_ref()) {
            task.prefetch(0);
        }
    }

    /// Makes room for `additional` more, and returns the number there is room for.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) -> usize {
        let total =
            self.entries.iter().filter(|it| it.serial != 0).count().saturating_add(additional);
        check_limit(total);
        let missing = total.saturating_sub(self.entries.len());
        self.entries.reserve_exact(missing);
        self.started_at.reserve_exact(missing);
        total
    }

    /// Free entries must have given up their cached rows.
    pub fn shrink_to_fit(&mut self) {
        self.gaps = Gaps::default();
        self.entries
            .truncate(self.entries.iter().rposition(|it| it.serial != 0).map_or(0, |it| it + 1));
        self.entries.shrink_to_fit();
        self.started_at.truncate(self.entries.len());
        self.started_at.shrink_to_fit();
        self.reasons.shrink_to_fit();
        self.link_free_entries();
    }

    /// Rebuilds the free list, so that the lowest entries are reused first.
    fn link_free_entries(&mut self) {
        self.first_free = Id::NONE;
        for index in self.outside_gaps().rev() {
            if self[index].serial == 0 {
                self.free(index);
            }
        }
    }

    pub fn check(&self) {
        let (mut used, mut live, mut reasons) = (0, 0, 0);
        for (index, entry) in self.indices().zip(self.entries.iter()).filter(|it| it.1.serial != 0)
        {
            let needs_end = State::ORPHANED | State::PANICKED | State::DROPPED;
            assert!(!entry.is_live() || !entry.state.intersects(needs_end) && entry.task.is_some());
            assert!(!entry.is_dropped() || entry.state.contains(State::HELD), "{index:?} is lost");
            assert!(entry.is_suspended() || !entry.state.contains(State::MISSED));
            let owner_id = |entry: &Sequence| entry.owner.map(Entity::id);
            assert!(
                entry.owner.is_none() || Ring::is_linked(&self.entries, index.number(), owner_id)
            );
            used += 1;
            live += usize::from(entry.is_live());
            reasons += self.reasons_and_withdrawn(index).count();
        }
        assert_eq!((live, reasons), (self.live, self.reasons.len()), "a count is off");
        let next_free = |&index: &SequenceIndex| Id::new(self[index].neighbours.next_free()).some();
        let free = iter::successors(self.first_free.some(), next_free).take(self.size() + 1);
        assert_eq!(used + free.count() + self.gaps.len(), self.size(), "an entry is lost");
    }
}

#[inline(never)]
fn clear_reasons(entry: &mut Sequence, reasons: &mut Reasons) {
    entry.state.remove(State::HAS_REASONS);
    let mut next = mem::take(&mut entry.last_reason);
    while let Some((_, earlier)) = reasons.try_remove(next.index()) {
        next = earlier;
    }
}

impl Index<SequenceIndex> for Sequences {
    type Output = Sequence;

    fn index(&self, index: SequenceIndex) -> &Sequence {
        &self.entries[index.index()]
    }
}
