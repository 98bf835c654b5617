//! The table of sequences without its futures, for a checkpoint; and what a load has to set.

use std::{mem, sync::Arc};

use hecs::Entity;
use slab::Slab;

use super::{Key, Reasons, Sequence, SequenceIndex, Sequences, State, entry::EntryCopy};
use crate::{
    base::{
        gaps::{BLOCK, Gaps},
        hash::Hasher,
        id::Id,
    },
    raw::Pooled,
    tables::Target,
    time::Nanos,
};

pub(crate) struct SequencesCopy {
    /// The blocks outside the gaps, each with its number, lowest first.
    blocks: Vec<(usize, Arc<[EntryCopy]>)>,
    gaps: Gaps,
    len: usize,
    reasons: Reasons,
    first_free: SequenceIndex,
    last_serial: u64,
    live: usize,
}

impl SequencesCopy {
    fn block(&self, number: usize) -> Option<&Arc<[EntryCopy]>> {
        // Without gaps, each block is at its own number.
        let found = self.blocks.get(number).filter(|it| it.0 == number);
        let search = || self.blocks.binary_search_by_key(&number, |it| it.0).ok();
        found.or_else(|| search().map(|found| &self.blocks[found])).map(|it| &it.1)
    }

    fn get(&self, index: SequenceIndex) -> Option<&EntryCopy> {
        self.block(index.index() / BLOCK)?.get(index.index() % BLOCK)
    }

    pub fn serial(&self, index: SequenceIndex) -> u64 {
        self.get(index).map_or(0, |it| it.serial)
    }

    pub fn owner(&self, index: SequenceIndex) -> Option<Entity> {
        self.get(index)?.owner
    }

    pub fn is_suspended(&self, index: SequenceIndex) -> bool {
        self.get(index).is_some_and(|it| it.state.contains(State::SUSPENDED))
    }

    pub fn is_live(&self, key: Key) -> bool {
        self.get(key.index)
            .is_some_and(|it| it.serial == key.serial && !it.state.contains(State::ENDED))
    }

    pub fn hash(&self, hasher: &mut Hasher, number_of: impl Fn(u64) -> u64) {
        hasher.add(number_of(self.last_serial));
        let entries = self.blocks.iter().flat_map(|(_, entries)| entries.iter());
        hasher.add_unordered(
            entries.filter(|it| !it.state.contains(State::DROPPED)),
            |hasher, entry| {
                // The queues say the rest.
                let state = entry.state & (State::SUSPENDED | State::MISSED | State::ORPHANED);
                hasher.add(number_of(entry.serial) << 16 | u64::from(state.bits()));
                hasher.add(entry.owner.map_or(0, |owner| owner.to_bits().get()));
            },
        );
    }
}

fn copy_entry(entry: &Sequence, started_at: Nanos) -> EntryCopy {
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
    EntryCopy {
        serial,
        owner,
        neighbours,
        started_at,
        polled_at,
        cached_row,
        last_reason,
        site,
        state,
    }
}

/// Restores all of an entry but its task. Handles are not rolled back, so an entry that holds a result
/// keeps it, and an entry whose result has since been taken becomes free. Returns false in those two
/// cases.
fn restore_entry(entry: &mut Sequence, copy: &EntryCopy) -> bool {
    let EntryCopy {
        serial,
        owner,
        neighbours,
        started_at: _,
        polled_at,
        cached_row,
        last_reason,
        site,
        state,
    } = *copy;
    entry.cached_row = cached_row;
    if entry.holds_result() {
        debug_assert!(state.contains(State::DROPPED));
        return false;
    }
    (entry.serial, entry.owner, entry.neighbours) = (serial, owner, neighbours);
    (entry.polled_at, entry.last_reason, entry.site, entry.state) =
        (polled_at, last_reason, site, state);
    let held_result = entry.holds_result();
    if held_result {
        entry.serial = 0;
    }
    !held_result
}

fn blocks_outside(gaps: &Gaps, len: usize) -> impl Iterator<Item = usize> {
    gaps.spans(len).flat_map(|span| span.start / BLOCK..span.end.div_ceil(BLOCK))
}

impl Sequences {
    /// Whether most entries outside the gaps are free, given how many are in use.
    pub fn is_sparse(&self, used: usize) -> bool {
        self.gaps.are_due(self.size(), used)
    }

    /// Free entries must have given up their cached rows.
    pub fn widen_gaps(&mut self, used: usize) {
        self.gaps.widen(self.entries.len(), used, |index| self.entries[index].serial == 0);
        self.link_free_entries();
        // A slab cannot shrink below its highest key, so the reasons move to a new slab.
        let mut reasons = Slab::new();
        for index in self.outside_gaps() {
            let own = Vec::from_iter(self.reasons(index));
            let add = |earlier, reason| Id::new(reasons.insert((Some(reason), earlier)) as u32);
            self.entry(index).last_reason = own.into_iter().rfold(Id::NONE, add);
        }
        self.reasons = reasons;
    }

    pub fn copy(&mut self) -> SequencesCopy {
        let Self {
            entries,
            gaps,
            started_at,
            reasons,
            first_free,
            last_serial,
            live,
            peak: _,
            polls: _,
        } = self;
        let len = entries.len();
        let copy_block = |number| {
            let (last, entries) = entries.block(number);
            let pairs = entries.iter().zip(&started_at[number * BLOCK..]);
            let copy =
                last.copy(|| Some(pairs.map(|(entry, &at)| copy_entry(entry, at)).collect()));
            (number, copy.expect("only a gap has no copy"))
        };
        SequencesCopy {
            blocks: blocks_outside(gaps, len).map(copy_block).collect(),
            gaps: gaps.clone(),
            len,
            reasons: reasons.clone(),
            first_free: *first_free,
            last_serial: *last_serial,
            live: *live,
        }
    }

    /// Tasks stay in their entries. The copy must have no sequence in an entry that holds a result.
    pub fn restore(&mut self, copy: &SequencesCopy) {
        let Self {
            entries,
            gaps,
            started_at,
            reasons,
            first_free,
            last_serial,
            live,
            peak: _,
            polls: _,
        } = self;
        let (blank, mut is_exact) = (copy_entry(&Sequence::blank(), 0), true);
        for number in blocks_outside(gaps, entries.len()) {
            let copied = number * BLOCK + copy.block(number).map_or(0, |it| it.len());
            for index in copied..entries.len().min((number + 1) * BLOCK) {
                is_exact &= restore_entry(&mut entries[index], &blank);
            }
        }
        (entries.len()..copy.len).for_each(|_| entries.push(Sequence::blank()));
        if is_exact {
            entries.truncate(copy.len);
        }
        started_at.resize(entries.len(), 0);

        for (number, copies) in &copy.blocks {
            let (last, entries) = entries.block(*number);
            if last.restore(Some(copies)) {
                let starts = &mut started_at[number * BLOCK..];
                for ((entry, started_at), copy) in entries.iter_mut().zip(starts).zip(copies.iter())
                {
                    *started_at = copy.started_at;
                    is_exact &= restore_entry(entry, copy);
                }
            }
        }
        gaps.clone_from(&copy.gaps);
        reasons.clone_from(&copy.reasons);
        (*first_free, *last_serial, *live) = (copy.first_free, copy.last_serial, copy.live);
        if !is_exact {
            *gaps = Gaps::default();
            entries.forget_copies();
            self.link_free_entries();
        }
    }

    /// Fetches more of a future than `prefetch_task` does, since a durable sequence's is larger.
    pub fn prefetch_rest_of_task(&self, index: SequenceIndex) {
        if let Some(Sequence { task: Some(task), .. }) = self.get(index) {
            [64, 192].into_iter().for_each(|offset| task.prefetch(offset));
        }
    }

    pub fn swap_task(&mut self, index: SequenceIndex, task: Option<Pooled>) -> Option<Pooled> {
        mem::replace(&mut self.entries.untouched()[index.index()].task, task)
    }

    /// Has the next sequence get the serial after `serial`, which must not be below the last one issued.
    pub fn skip_to_serial(&mut self, serial: u64) {
        debug_assert!(serial >= self.last_serial);
        self.last_serial = serial;
    }

    pub fn mark_has_run(&mut self, index: SequenceIndex) {
        self.entry(index).state.insert(State::HAS_RUN);
    }
}
