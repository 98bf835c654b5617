//! The table of sequences without its futures, for a checkpoint; and what a load has to set.

use std::mem;

use hecs::Entity;
use slab::Slab;

use super::{Key, Reason, Sequence, SequenceIndex, Sequences, State};
use crate::{
    base::{hash::Hasher, id::Id, ring::Neighbours, site::SiteId},
    raw::Pooled,
    tables::{Target, WaitId},
    time::Nanos,
};

/// Only a live plain sequence has a joiner, and a checkpoint has none of those.
#[derive(Clone, Copy)]
struct SlotCopy {
    serial: u64,
    owner: Option<Entity>,
    neighbours: Neighbours,
    polled_at: Nanos,
    cached_row: WaitId,
    last_reason: Id<Reason>,
    site: SiteId,
    state: State,
}

pub(crate) struct SequencesCopy {
    slots: Vec<SlotCopy>,
    started_at: Vec<Nanos>,
    reasons: Slab<(Reason, Id<Reason>)>,
    first_free: SequenceIndex,
    last_serial: u64,
    live: usize,
}

impl SequencesCopy {
    #[inline]
    pub fn serial(&self, index: SequenceIndex) -> u64 {
        self.slots[index.index()].serial
    }

    pub fn is_live(&self, key: Key) -> bool {
        let slot = self.slots.get(key.index.index());
        slot.is_some_and(|it| it.serial == key.serial && !it.state.contains(State::ENDED))
    }

    pub fn hash(&self, hasher: &mut Hasher, number_of: impl Fn(u64) -> u64) {
        hasher.add(number_of(self.last_serial));
        let undropped = self.slots.iter().filter(|slot| !slot.state.contains(State::DROPPED));
        hasher.add_unordered(undropped, |hasher, slot| {
            // The queues say the rest.
            let state = slot.state & (State::SUSPENDED | State::MISSED | State::ORPHANED);
            hasher.add(number_of(slot.serial) << 16 | u64::from(state.bits()));
            hasher.add(slot.owner.map_or(0, |owner| owner.to_bits().get()));
        });
    }
}

impl Sequences {
    pub fn copy(&self) -> SequencesCopy {
        let copy = |slot: &Sequence| {
            debug_assert!(slot.joiner == Target::NONE);
            let Sequence { serial, owner, neighbours, polled_at, cached_row, .. } = *slot;
            let Sequence { last_reason, site, state, .. } = *slot;
            SlotCopy { serial, owner, neighbours, polled_at, cached_row, last_reason, site, state }
        };
        SequencesCopy {
            slots: self.slots.iter().map(copy).collect(),
            started_at: self.started_at.clone(),
            reasons: self.reasons.clone(),
            first_free: self.first_free,
            last_serial: self.last_serial,
            live: self.live,
        }
    }

    /// Tasks stay in their slots. Handles are not rolled back, so the slots that hold their results
    /// are those that do now, and the copy must have no sequence in those.
    pub fn restore(&mut self, copy: &SequencesCopy) {
        while self.slots.len() < copy.slots.len() {
            self.grow();
        }
        let mut is_free_list_right = true;
        for (slot, copy) in self.slots.iter_mut().zip(&copy.slots) {
            slot.cached_row = copy.cached_row;
            if slot.holds_result() {
                debug_assert!(copy.state.contains(State::DROPPED));
                is_free_list_right = false;
                continue;
            }
            (slot.serial, slot.owner, slot.neighbours) = (copy.serial, copy.owner, copy.neighbours);
            (slot.polled_at, slot.last_reason) = (copy.polled_at, copy.last_reason);
            (slot.site, slot.state) = (copy.site, copy.state);
            if slot.holds_result() {
                (slot.serial, is_free_list_right) = (0, false);
            }
        }
        for slot in &mut self.slots[copy.slots.len()..] {
            slot.cached_row = WaitId::NONE;
            if slot.holds_result() {
                is_free_list_right = false;
            } else {
                (slot.serial, slot.owner, slot.last_reason) = (0, None, Id::NONE);
                slot.state = State::DROPPED;
            }
        }
        self.started_at[..copy.slots.len()].copy_from_slice(&copy.started_at);
        self.reasons.clone_from(&copy.reasons);
        (self.first_free, self.last_serial, self.live) =
            (copy.first_free, copy.last_serial, copy.live);
        if is_free_list_right {
            self.slots.truncate(copy.slots.len());
            self.started_at.truncate(copy.slots.len());
        } else {
            self.list_free_slots();
        }
    }

    /// What `prefetch_task` leaves of a durable sequence's future, which is larger.
    #[inline]
    pub fn prefetch_rest_of_task(&self, index: SequenceIndex) {
        if let Some(Sequence { task: Some(task), .. }) = self.get(index) {
            [64, 192].into_iter().for_each(|offset| task.prefetch(offset));
        }
    }

    pub fn swap_task(&mut self, index: SequenceIndex, task: Option<Pooled>) -> Option<Pooled> {
        mem::replace(&mut self.slot(index).task, task)
    }

    /// Has the next sequence follow this serial, which no earlier one is past.
    pub fn skip_to_serial(&mut self, serial: u64) {
        debug_assert!(serial >= self.last_serial);
        self.last_serial = serial;
    }

    pub fn mark_has_run(&mut self, index: SequenceIndex) {
        self.slot(index).state.insert(State::HAS_RUN);
    }
}
