//! The `until_owner` tests that have failed, in the order in which they are to be tried again.
//!
//! Each clock has a ring of them. A *group* is a stretch of a ring that has no other frame wait inside
//! it in the order of O1. One frame wait stands for a whole group, and its first condition names that
//! wait. A test that fails again goes to the back of its ring, which only turns the ring.

use hecs::Entity;

use super::{Key, SequenceIndex, Stamp, WaitId};
use crate::{
    base::{
        id::Id,
        ring::{Neighbours, Node, Ring},
    },
    time::{Base, Clock},
};

pub(crate) type ConditionId = Id<Condition>;

/// How a condition's last test went.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    /// It is in its ring, to be tried again.
    Failed,
    /// It has left its ring untested, so its future is to test it.
    Skipped,
    Passed,
    Panicked,
}

/// Where a condition's closure is.
#[derive(Clone, Copy)]
pub(crate) struct TestPlace {
    pub batch: u16,
    pub key: u32,
}

pub(crate) struct Condition {
    pub owner: Entity,
    serial: u64,
    sequence: SequenceIndex,
    /// The wait that the condition's future holds. It ends when the condition leaves its ring. `NONE` in
    /// a free entry.
    pub wait: WaitId,
    /// The group's wait, if this condition is the first of its group, or else `NONE`.
    group: WaitId,
    key: u32,
    batch: u16,
    pub clock: Clock,
    pub verdict: Verdict,
    neighbours: Neighbours,
}

impl Condition {
    pub fn new(sequence: Key, owner: Entity, wait: WaitId, clock: Clock, test: TestPlace) -> Self {
        Self {
            owner,
            serial: sequence.serial,
            sequence: sequence.index,
            wait,
            group: WaitId::NONE,
            key: test.key,
            batch: test.batch,
            clock,
            verdict: Verdict::Failed,
            neighbours: Neighbours::UNLINKED,
        }
    }

    pub fn sequence(&self) -> Key {
        Key { serial: self.serial, index: self.sequence }
    }

    pub fn test(&self) -> TestPlace {
        TestPlace { batch: self.batch, key: self.key }
    }

    /// The one after it in its ring.
    pub fn next(&self) -> ConditionId {
        Id::new(self.neighbours.next())
    }

    pub fn begins_group(&self) -> bool {
        self.group != WaitId::NONE
    }
}

impl Node for Condition {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

/// The last group of a ring. It can take more conditions until another stamp is issued or a tick begins.
#[derive(Clone, Copy)]
pub(crate) struct LastGroup {
    pub wait: WaitId,
    /// A group has a stamp for each of its conditions, and this is the last of them.
    pub stamp: Stamp,
    pub tick: u64,
}

#[derive(Default)]
pub(crate) struct Conditions {
    /// Not a slab, whose look-ups would cost each test a tenth more.
    conditions: Vec<Condition>,
    free: Vec<ConditionId>,
    /// By shared clock. The first of a ring always begins a group.
    rings: [Ring; 3],
    last_groups: [Option<LastGroup>; 3],
}

impl Conditions {
    /// Adds a condition at the back of its ring, to the last group.
    pub fn push(&mut self, condition: Condition, group: LastGroup) -> ConditionId {
        let base = condition.clock.base();
        let number = self.free.pop().map_or(self.conditions.len() as u32, Id::number);
        match self.conditions.get_mut(number as usize) {
            Some(free) => *free = condition,
            None => self.conditions.push(condition),
        }
        self.rings[base as usize].push(&mut self.conditions, number);
        self.join_last_group(base, Id::new(number), group);
        Id::new(number)
    }

    /// Moves the conditions before `rest` to the back of their ring, to the last group. They must be
    /// of one group. Returns that group's wait, if none of it is left.
    pub fn turn(&mut self, base: Base, rest: ConditionId, group: LastGroup) -> Option<WaitId> {
        let first = self.first(base).expect("the ring has a group");
        let emptied = self.pass_group_on(first, rest);
        self.rings[base as usize].turn_to(rest.number());
        self.join_last_group(base, first, group);
        emptied
    }

    fn join_last_group(&mut self, base: Base, first: ConditionId, group: LastGroup) {
        if self.last_groups[base as usize].replace(group).is_none_or(|last| last.wait != group.wait)
        {
            self.conditions[first.index()].group = group.wait;
        }
    }

    /// `from` stops being the first of its group. If `to` is in that group, `to` becomes its first.
    /// Otherwise the group is empty, and this returns its wait.
    fn pass_group_on(&mut self, from: ConditionId, to: ConditionId) -> Option<WaitId> {
        let is_part = !self[to].begins_group();
        let group = std::mem::take(&mut self.conditions[from.index()].group).some()?;
        if is_part {
            self.conditions[to.index()].group = group;
            return None;
        }
        self.last_groups.iter_mut().for_each(|last| _ = last.take_if(|last| last.wait == group));
        Some(group)
    }

    /// Takes a condition out of its ring, if it is there. Returns the wait of a group that this empties.
    pub fn settle(&mut self, id: ConditionId, verdict: Verdict) -> Option<WaitId> {
        debug_assert!(verdict != Verdict::Failed);
        if std::mem::replace(&mut self.conditions[id.index()].verdict, verdict) != Verdict::Failed {
            return None;
        }
        let emptied = self.pass_group_on(id, self[id].next());
        self.rings[self[id].clock.base() as usize].remove(&mut self.conditions, id.number());
        emptied
    }

    /// Frees a condition that is in no ring.
    pub fn remove(&mut self, id: ConditionId) {
        debug_assert!(self[id].verdict != Verdict::Failed);
        self.conditions[id.index()].wait = WaitId::NONE;
        self.free.push(id);
    }

    pub fn set_awaiter(&mut self, id: ConditionId, sequence: Key, owner: Entity) {
        let it = &mut self.conditions[id.index()];
        (it.serial, it.sequence, it.owner) = (sequence.serial, sequence.index, owner);
    }

    pub fn get(&self, id: ConditionId) -> Option<&Condition> {
        self.conditions.get(id.index()).filter(|it| it.wait != WaitId::NONE)
    }

    /// Counts the conditions from `first` on, up to `limit`, while they are in the same group and batch
    /// as `first` and `accept` holds.
    #[inline(never)]
    pub fn count_alike(
        &self,
        first: ConditionId,
        limit: u32,
        accept: impl Fn(&Condition) -> bool,
    ) -> u32 {
        if !accept(&self[first]) {
            return 0;
        }
        let (batch, mut next, mut count) = (self[first].batch, self[first].next(), 1);
        // Neighbours in the ring are often neighbours in memory. A loop over those need not wait for
        // each link to load.
        while count < limit {
            let from = next.index();
            let end = self.conditions.len().min(from + (limit - count) as usize);
            for (index, condition) in self.conditions[from..end].iter().enumerate() {
                if condition.begins_group() || condition.batch != batch || !accept(condition) {
                    return count + index as u32;
                }
                next = condition.next();
                if next.index() != from + index + 1 || from + index + 1 == end {
                    count += index as u32 + 1;
                    break;
                }
            }
        }
        count
    }

    pub fn first(&self, base: Base) -> Option<ConditionId> {
        self.rings[base as usize].first().map(Id::new)
    }

    /// The wait of the ring's first group.
    pub fn first_group(&self, base: Base) -> Option<WaitId> {
        self.first(base).map(|first| self[first].group)
    }

    pub fn last_group(&self, base: Base) -> Option<LastGroup> {
        self.last_groups[base as usize]
    }

    pub fn shrink_to_fit(&mut self) {
        while self.conditions.pop_if(|it| it.wait == WaitId::NONE).is_some() {}
        self.conditions.shrink_to_fit();
        self.free.retain(|id| id.index() < self.conditions.len());
        self.free.shrink_to_fit();
    }
}

impl std::ops::Index<ConditionId> for Conditions {
    type Output = Condition;

    #[inline]
    fn index(&self, id: ConditionId) -> &Condition {
        &self.conditions[id.index()]
    }
}
