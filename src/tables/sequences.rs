//! The sequences, and every change of their state. For the runtime only.
//!
//! A slot is taken by `insert`. It is `ENDED` from the moment it may no longer run, `DROPPED` once
//! its future is gone, and free again once no handle holds it either.

#[cfg(feature = "durable")]
mod copy;
mod slot;

use std::{iter, mem, ops::Index};

use hecs::Entity;
use prefetch_index::prefetch_index;
use slab::Slab;

#[cfg(feature = "durable")]
pub(crate) use self::copy::SequencesCopy;
use self::slot::State;
pub(crate) use self::slot::{Reason, Sequence};
use super::{Target, WaitId};
use crate::{
    base::{
        id::{Id, check_limit},
        ring::{Neighbours, Ring, Walk},
        site::SiteId,
        stopped::Stopped,
    },
    raw::Pooled,
    time::Nanos,
};

/// A slot, which is reused.
pub(crate) type SequenceIndex = Id<Sequence>;

/// Names one sequence for ever: serials count up from 1 and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub serial: u64,
    pub index: SequenceIndex,
}

impl Key {
    /// Names no sequence, such as one that was refused a start.
    pub const INVALID: Self = Self { serial: 0, index: Id::NONE };
}

#[derive(Default)]
pub(crate) struct Sequences {
    slots: Vec<Sequence>,
    started_at: Vec<Nanos>,
    /// Each with the one that its sequence gave before it.
    reasons: Slab<(Reason, Id<Reason>)>,
    first_free: SequenceIndex,
    last_serial: u64,
    live: usize,
    peak: usize,
    polls: u64,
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
        let slot = &mut self.slots[index.index()];
        debug_assert!(slot.serial == 0 && slot.task.is_none());
        self.first_free = Id::new(slot.neighbours.next_free());
        (slot.serial, slot.state) = (self.last_serial, State::HELD);
        (slot.site, slot.polled_at) = (site, now);
        mem::forget(slot.task.replace(task));
        prefetch_index(&self.slots, self.first_free.index());
        Key { serial: self.last_serial, index }
    }

    #[cold]
    fn grow(&mut self) {
        check_limit(self.slots.len() + 1);
        self.started_at.push(0);
        self.slots.push(Sequence {
            task: None,
            serial: 0,
            owner: None,
            neighbours: Neighbours::UNLINKED,
            polled_at: 0,
            cached_row: Id::NONE,
            joiner: Target::NONE,
            last_reason: Id::NONE,
            site: SiteId::default(),
            state: State::DROPPED,
        });
        self.free(Id::new(self.slots.len() as u32 - 1));
    }

    #[inline]
    fn free(&mut self, index: SequenceIndex) {
        let slot = &mut self.slots[index.index()];
        debug_assert!(slot.is_dropped() && slot.task.is_none() && slot.owner.is_none());
        (slot.serial, slot.state) = (0, State::ENDED | State::DROPPED);
        slot.neighbours = Neighbours::free(self.first_free.number());
        self.first_free = index;
    }

    #[inline]
    fn slot(&mut self, index: SequenceIndex) -> &mut Sequence {
        &mut self.slots[index.index()]
    }

    /// `None` for `NONE`, and for a slot that has been given back.
    #[inline]
    pub fn get(&self, index: SequenceIndex) -> Option<&Sequence> {
        self.slots.get(index.index())
    }

    #[inline]
    pub fn find(&self, key: Key) -> Option<&Sequence> {
        self.get(key.index).filter(|slot| slot.serial == key.serial)
    }

    #[inline]
    pub fn is_live(&self, key: Key) -> bool {
        self.find(key).is_some_and(Sequence::is_live)
    }

    #[inline]
    pub fn key(&self, index: SequenceIndex) -> Key {
        Key { serial: self[index].serial, index }
    }

    /// Returns its key, unless it is queued already or has ended.
    pub fn mark_queued(&mut self, index: SequenceIndex) -> Option<Key> {
        let slot = self.slots.get_mut(index.index())?;
        (!slot.state.intersects(State::QUEUED | State::ENDED)).then(|| {
            slot.state.insert(State::QUEUED);
            Key { serial: slot.serial, index }
        })
    }

    pub fn mark_dequeued(&mut self, index: SequenceIndex) {
        self.slot(index).state.remove(State::QUEUED);
    }

    /// Takes the task for a poll, if the sequence may run, and returns it with the sequence.
    #[inline(always)]
    pub fn begin_poll(
        &mut self,
        index: SequenceIndex,
        now: Nanos,
        owner_exists: impl FnOnce(Entity) -> bool,
    ) -> Option<(Pooled, &Sequence)> {
        let slot = self.slots.get_mut(index.index()).filter(|slot| slot.may_run(owner_exists))?;
        if slot.state.contains(State::HAS_REASONS) {
            clear_reasons(slot, &mut self.reasons);
        }
        slot.state.insert(State::HAS_RUN);
        slot.polled_at = now;
        self.polls += 1;
        Some((slot.task.take()?, slot))
    }

    #[inline]
    pub fn put_task(&mut self, index: SequenceIndex, task: Pooled) {
        let replaced = self.slot(index).task.replace(task);
        debug_assert!(replaced.is_none());
        mem::forget(replaced);
    }

    /// Takes an ended sequence's task, to drop it.
    pub fn take_task(&mut self, index: SequenceIndex) -> Option<Pooled> {
        debug_assert!(!self[index].is_live());
        self.slot(index).task.take()
    }

    /// Returns whether it was live until now.
    #[inline]
    pub fn end(&mut self, index: SequenceIndex) -> bool {
        let slot = self.slot(index);
        let was_live = slot.is_live();
        slot.state.insert(State::ENDED);
        self.live -= usize::from(was_live);
        was_live
    }

    pub fn mark_orphaned(&mut self, index: SequenceIndex) {
        debug_assert!(!self[index].is_live());
        self.slot(index).state.insert(State::ORPHANED);
    }

    pub fn mark_panicked(&mut self, index: SequenceIndex) {
        self.end(index);
        self.slot(index).state.insert(State::PANICKED);
    }

    /// The future is gone, and the sequence has left its owner. Keeps `result` if a handle wants
    /// it, and otherwise frees the slot. Returns whom to wake, and a result that nobody wants.
    #[inline]
    pub fn release(
        &mut self,
        index: SequenceIndex,
        result: Option<Pooled>,
    ) -> (Target, Option<Pooled>) {
        let slot = &mut self.slots[index.index()];
        debug_assert!(!slot.is_live() && slot.task.is_none());
        if slot.state.contains(State::HAS_REASONS) {
            clear_reasons(slot, &mut self.reasons);
        }
        slot.state.insert(State::DROPPED);
        if slot.state.contains(State::HELD) {
            slot.task = result;
            return (mem::take(&mut slot.joiner), None);
        }
        self.free(index);
        (Target::NONE, result)
    }

    pub fn joiner_mut(&mut self, index: SequenceIndex) -> &mut Target {
        &mut self.slot(index).joiner
    }

    /// Does what `release_handle` would for a sequence that runs and is not awaited, or nothing.
    #[inline]
    pub fn try_detach(&mut self, index: SequenceIndex) -> bool {
        let slot = self.slot(index);
        let is_plain = slot.joiner == Target::NONE && !slot.is_dropped();
        if is_plain {
            slot.state.remove(State::HELD);
        }
        is_plain
    }

    /// Lets go of a handle's hold. Returns the result so far, and whom the end would have woken.
    pub fn release_handle(&mut self, index: SequenceIndex) -> (Result<Pooled, Stopped>, Target) {
        let slot = self.slot(index);
        debug_assert!(slot.state.contains(State::HELD));
        slot.state.remove(State::HELD);
        let (joiner, panicked) =
            (mem::take(&mut slot.joiner), slot.state.contains(State::PANICKED));
        let mut result = Err(if panicked { Stopped::Panicked } else { Stopped::Cancelled });
        if slot.is_dropped() {
            result = slot.task.take().map_or(result, Ok);
            self.free(index);
        }
        (result, joiner)
    }

    pub fn suspend(&mut self, index: SequenceIndex) {
        self.slot(index).state.insert(State::SUSPENDED);
    }

    pub fn mark_missed(&mut self, index: SequenceIndex) {
        debug_assert!(self[index].is_suspended());
        self.slot(index).state.insert(State::MISSED);
    }

    /// Returns whether it has missed a turn.
    pub fn unsuspend(&mut self, index: SequenceIndex) -> bool {
        let state = &mut self.slot(index).state;
        mem::replace(state, *state - State::SUSPENDED - State::MISSED).contains(State::MISSED)
    }

    pub fn offer_slot(&mut self, index: SequenceIndex) {
        self.slot(index).state.insert(State::OFFERS_SLOT);
    }

    pub fn mark_metadata(&mut self, index: SequenceIndex) {
        self.slot(index).state.insert(State::HAS_METADATA);
    }

    pub fn set_cached_row(&mut self, index: SequenceIndex, row: WaitId) {
        self.slot(index).cached_row = row;
    }

    /// Adds a new sequence to `ring`, which is that of `owner`'s id. It is not yet attached.
    #[inline]
    pub fn join_owner(&mut self, index: SequenceIndex, owner: Entity, ring: &mut Ring) {
        let slot = self.slot(index);
        debug_assert!(slot.owner.is_none());
        slot.owner = Some(owner);
        slot.state.insert(State::UNATTACHED);
        ring.push(&mut self.slots, index.number());
    }

    pub fn mark_attached(&mut self, index: SequenceIndex) {
        self.slot(index).state.remove(State::UNATTACHED);
    }

    #[inline]
    pub fn leave_owner(&mut self, index: SequenceIndex, ring: &mut Ring) {
        self.slot(index).owner = None;
        ring.remove(&mut self.slots, index.number());
    }

    #[inline]
    pub fn walk(&self, ring: Ring) -> Walk {
        ring.walk(&self.slots)
    }

    #[inline]
    pub fn next(&self, walk: &mut Walk) -> Option<SequenceIndex> {
        walk.next(&self.slots).map(Id::new)
    }

    /// Keeps a reason until the sequence next resumes.
    pub fn add_reason(&mut self, index: SequenceIndex, reason: Reason) {
        let slot = &mut self.slots[index.index()];
        slot.state.insert(State::HAS_REASONS);
        slot.last_reason = Id::new(self.reasons.insert((reason, slot.last_reason)) as u32);
    }

    pub fn reasons(&self, index: SequenceIndex) -> impl Iterator<Item = Reason> {
        let entry = |id: Id<Reason>| self.reasons.get(id.index());
        iter::successors(entry(self[index].last_reason), move |it| entry(it.1)).map(|it| it.0)
    }

    pub fn started_at(&self, index: SequenceIndex) -> Nanos {
        self.started_at[index.index()]
    }

    /// Every slot, free ones too.
    pub fn indices(&self) -> impl DoubleEndedIterator<Item = SequenceIndex> + use<> {
        (0..self.slots.len() as u32).map(Id::new)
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

    /// How many slots there are, free ones included.
    pub fn size(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn prefetch(&self, index: SequenceIndex) {
        prefetch_index(&self.slots, index.index());
    }

    /// Fetches the future of a sequence that has been fetched.
    #[inline]
    pub fn prefetch_task(&self, index: SequenceIndex) {
        if let Some(task) = self.get(index).and_then(|sequence| sequence.task.as_ref()) {
            task.prefetch(0);
        }
    }

    /// Makes room for `additional` more, and returns the number there is room for.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) -> usize {
        let total =
            self.slots.iter().filter(|it| it.serial != 0).count().saturating_add(additional);
        check_limit(total);
        let missing = total.saturating_sub(self.slots.len());
        self.slots.reserve_exact(missing);
        self.started_at.reserve_exact(missing);
        total
    }

    /// Free slots must have given up their cached rows.
    pub fn shrink_to_fit(&mut self) {
        while self.slots.pop_if(|slot| slot.serial == 0).is_some() {}
        self.slots.shrink_to_fit();
        self.started_at.truncate(self.slots.len());
        self.started_at.shrink_to_fit();
        self.reasons.shrink_to_fit();
        self.list_free_slots();
    }

    /// The lowest are then reused first.
    fn list_free_slots(&mut self) {
        self.first_free = Id::NONE;
        for index in self.indices().rev() {
            if self[index].serial == 0 {
                self.free(index);
            }
        }
    }

    pub fn check(&self) {
        let (mut used, mut live, mut reasons) = (0, 0, 0);
        for (index, slot) in self.indices().zip(&self.slots).filter(|it| it.1.serial != 0) {
            let needs_end = State::ORPHANED | State::PANICKED | State::DROPPED;
            assert!(!slot.is_live() || !slot.state.intersects(needs_end) && slot.task.is_some());
            assert!(!slot.is_dropped() || slot.state.contains(State::HELD), "{index:?} is lost");
            assert!(slot.is_suspended() || !slot.state.contains(State::MISSED));
            let owner_id = |slot: &Sequence| slot.owner.map(Entity::id);
            assert!(slot.owner.is_none() || Ring::is_linked(&self.slots, index.number(), owner_id));
            used += 1;
            live += usize::from(slot.is_live());
            reasons += self.reasons(index).count();
        }
        assert_eq!((live, reasons), (self.live, self.reasons.len()), "a count is off");
        let next_free = |&index: &SequenceIndex| Id::new(self[index].neighbours.next_free()).some();
        let free = iter::successors(self.first_free.some(), next_free).take(self.size() + 1);
        assert_eq!(used + free.count(), self.size(), "a slot is lost");
    }
}

#[inline(never)]
fn clear_reasons(slot: &mut Sequence, reasons: &mut Slab<(Reason, Id<Reason>)>) {
    slot.state.remove(State::HAS_REASONS);
    let mut next = mem::take(&mut slot.last_reason);
    while let Some((_, earlier)) = reasons.try_remove(next.index()) {
        next = earlier;
    }
}

impl Index<SequenceIndex> for Sequences {
    type Output = Sequence;

    #[inline]
    fn index(&self, index: SequenceIndex) -> &Sequence {
        &self.slots[index.index()]
    }
}
