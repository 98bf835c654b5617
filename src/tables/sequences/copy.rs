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
struct EntryCopy {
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
    entries: Vec<EntryCopy>,
    started_at: Vec<Nanos>,
    reasons: Slab<(Reason, Id<Reason>)>,
    first_free: SequenceIndex,
    last_serial: u64,
    live: usize,
}

impl SequencesCopy {
    pub fn serial(&self, index: SequenceIndex) -> u64 {
        self.entries[index.index()].serial
    }

    pub fn owner(&self, index: SequenceIndex) -> Option<Entity> {
        self.entries[index.index()].owner
    }

    pub fn is_suspended(&self, index: SequenceIndex) -> bool {
        self.entries[index.index()].state.contains(State::SUSPENDED)
    }

    pub fn is_live(&self, key: Key) -> bool {
        let entry = self.entries.get(key.index.index());
        entry.is_some_and(|it| it.serial == key.serial && !it.state.contains(State::ENDED))
    }

    pub fn hash(&self, hasher: &mut Hasher, number_of: impl Fn(u64) -> u64) {
        hasher.add(number_of(self.last_serial));
        let undropped = self.entries.iter().filter(|entry| !entry.state.contains(State::DROPPED));
        hasher.add_unordered(undropped, |hasher, entry| {
            // The queues say the rest.
            let state = entry.state & (State::SUSPENDED | State::MISSED | State::ORPHANED);
            hasher.add(number_of(entry.serial) << 16 | u64::from(state.bits()));
            hasher.add(entry.owner.map_or(0, |owner| owner.to_bits().get()));
        });
    }
}

impl Sequences {
    pub fn copy(&self) -> SequencesCopy {
        let copy = |entry: &Sequence| {
            let Sequence {
                task: _,
                serial,
                owner,
                neighbours,
                polled_at,
                cached_row,
                joiner,
                last_reason,
                site,
                state,
            } = *entry;
            debug_assert!(joiner == Target::NONE);
            EntryCopy { serial, owner, neighbours, polled_at, cached_row, last_reason, site, state }
        };
        let Self {
            ref entries,
            ref started_at,
            ref reasons,
            first_free,
            last_serial,
            live,
            peak: _,
            polls: _,
        } = *self;
        let (entries, started_at) = (entries.iter().map(copy).collect(), started_at.clone());
        SequencesCopy {
            entries,
            started_at,
            reasons: reasons.clone(),
            first_free,
            last_serial,
            live,
        }
    }

    /// Tasks stay in their entries. Handles are not rolled back, so an entry that holds a result for a
    /// handle keeps it. The copy must have no sequence in such an entry.
    pub fn restore(&mut self, copy: &SequencesCopy) {
        while self.entries.len() < copy.entries.len() {
            self.grow();
        }
        let mut is_free_list_right = true;
        for (entry, copy) in self.entries.iter_mut().zip(&copy.entries) {
            entry.cached_row = copy.cached_row;
            if entry.holds_result() {
                debug_assert!(copy.state.contains(State::DROPPED));
                is_free_list_right = false;
                continue;
            }
            (entry.serial, entry.owner, entry.neighbours) =
                (copy.serial, copy.owner, copy.neighbours);
            (entry.polled_at, entry.last_reason) = (copy.polled_at, copy.last_reason);
            (entry.site, entry.state) = (copy.site, copy.state);
            if entry.holds_result() {
                (entry.serial, is_free_list_right) = (0, false);
            }
        }
        for entry in &mut self.entries[copy.entries.len()..] {
            entry.cached_row = WaitId::NONE;
            if entry.holds_result() {
                is_free_list_right = false;
            } else {
                (entry.serial, entry.owner, entry.last_reason) = (0, None, Id::NONE);
                entry.state = State::DROPPED;
            }
        }
        self.started_at[..copy.entries.len()].copy_from_slice(&copy.started_at);
        self.reasons.clone_from(&copy.reasons);
        (self.first_free, self.last_serial, self.live) =
            (copy.first_free, copy.last_serial, copy.live);
        if is_free_list_right {
            self.entries.truncate(copy.entries.len());
            self.started_at.truncate(copy.entries.len());
        } else {
            self.link_free_entries();
        }
    }

    /// What `prefetch_task` leaves of a durable sequence's future, which is larger.
    pub fn prefetch_rest_of_task(&self, index: SequenceIndex) {
        if let Some(Sequence { task: Some(task), .. }) = self.get(index) {
            [64, 192].into_iter().for_each(|offset| task.prefetch(offset));
        }
    }

    pub fn swap_task(&mut self, index: SequenceIndex, task: Option<Pooled>) -> Option<Pooled> {
        mem::replace(&mut self.entry(index).task, task)
    }

    /// Has the next sequence follow this serial, which no earlier one is past.
    pub fn skip_to_serial(&mut self, serial: u64) {
        debug_assert!(serial >= self.last_serial);
        self.last_serial = serial;
    }

    pub fn mark_has_run(&mut self, index: SequenceIndex) {
        self.entry(index).state.insert(State::HAS_RUN);
    }
}
