//! O3, O4, E2 and E6: how sequences are started, woken, suspended and ended.

use std::{
    mem,
    rc::Rc,
    sync::Arc,
    task::{Wake, Waker},
};

use hecs::Entity;
use hecs_wait::{IfRunning, Stopped};

use super::{
    channel::Channel,
    state::{State, state},
};
use crate::{
    backend::{Task, Value, Via},
    program::Ownership,
};

#[derive(Default)]
pub struct Sequence {
    pub task: Option<Task>,
    pub waker: Option<Waker>,
    /// Present once it has ended.
    pub result: Option<Result<Value, Stopped>>,
    pub is_dropped: bool,
    pub joiner: Option<Waker>,
    pub owner: Option<Entity>,
    pub is_owner_unchecked: bool,
    pub is_orphan: bool,
    pub slot: Option<&'static str>,
    pub tokens: Vec<Rc<Channel>>,
    pub is_queued: bool,
    pub is_suspended: bool,
    pub missed_a_turn: bool,
}

struct SequenceWaker(usize);

impl Wake for SequenceWaker {
    fn wake(self: Arc<Self>) {
        state(|state| state.wake(self.0));
    }
}

impl State {
    pub fn is_live(&self, sequence: usize) -> bool {
        self.sequences[sequence].result.is_none()
    }

    pub fn owner(&self) -> Option<Entity> {
        self.sequences[self.running?].owner
    }

    /// Oldest first.
    pub fn owned_by(&self, entity: Entity) -> Vec<usize> {
        (0..self.sequences.len()).filter(|&it| self.sequences[it].owner == Some(entity)).collect()
    }

    pub fn add_sequence(&mut self, via: Via, ownership: Ownership<Entity>, task: Task) -> usize {
        let new = self.sequences.len();
        let waker = Some(Arc::new(SequenceWaker(new)).into());
        self.sequences.push(Sequence { task: Some(task), waker, ..Sequence::default() });
        let starter = self.running.filter(|_| via == Via::Ctx);
        match (ownership, starter) {
            (Ownership::Detached, _) | (Ownership::Inherited, None) => return new,
            (Ownership::Inherited, Some(it)) if self.sequences[it].is_orphan => self.orphan(new),
            (Ownership::Inherited, Some(_)) => self.sequences[new].owner = self.owner(),
            (Ownership::On(owner) | Ownership::InSlot(owner, ..), _) => {
                self.sequences[new].owner = Some(owner);
                self.sequences[new].is_owner_unchecked = true;
            }
        }
        for token in starter.map_or(Vec::new(), |it| self.sequences[it].tokens.clone()) {
            self.cancel_with(new, token);
        }
        if let Ownership::InSlot(owner, slot, rule) = ownership
            && self.is_live(new)
        {
            let is_rival = |&it: &usize| self.is_live(it) && self.sequences[it].slot == Some(slot);
            if let Some(rival) = self.owned_by(owner).into_iter().find(is_rival) {
                self.cancel(if rule == IfRunning::Replace { rival } else { new });
            }
            self.sequences[new].slot = Some(slot);
        }
        new
    }

    /// Looks for a new sequence's owner, as soon as the world can be had.
    pub fn check_owner(&mut self, sequence: usize) {
        let is_unchecked = mem::take(&mut self.sequences[sequence].is_owner_unchecked);
        let Some(owner) = self.sequences[sequence].owner.filter(|_| is_unchecked) else { return };
        if !self.world.contains(owner) {
            self.orphan(sequence);
        } else if !self.past_owners.contains(&owner) {
            self.get_to_know(owner);
            self.past_owners.push(owner);
            self.read_scale(owner);
        }
    }

    pub fn wake(&mut self, sequence: usize) {
        if !self.is_live(sequence) || mem::replace(&mut self.sequences[sequence].is_queued, true) {
            return;
        }
        let depth = self.depth + u32::from(!self.is_passing_on_a_turn);
        if self.is_running_sequences && depth <= self.max_depth {
            self.to_run.push_back((sequence, depth));
        } else {
            self.to_run_later.push((sequence, self.is_running_sequences));
        }
    }

    pub fn sequence_behind(&self, waker: &Waker) -> Option<usize> {
        self.sequences.iter().position(|it| it.waker.as_ref().unwrap().data() == waker.data())
    }

    /// F1: wakes whoever awaits a handle, an expiry or a despawn.
    pub fn notify(&mut self, waker: Option<Waker>) {
        let Some(waker) = waker else { return };
        match self.sequence_behind(&waker) {
            Some(sequence) => self.wake(sequence),
            None => self.to_relay.push_back(waker),
        }
    }

    pub fn cancel(&mut self, sequence: usize) {
        if self.is_live(sequence) {
            self.sequences[sequence].result = Some(Err(Stopped::Cancelled));
            self.to_drop.push_back(sequence);
        }
    }

    pub fn cancel_all(&mut self) {
        (0..self.sequences.len()).for_each(|sequence| self.cancel(sequence));
    }

    pub fn cancel_with(&mut self, sequence: usize, token: Rc<Channel>) {
        if token.kept.get().is_some() {
            self.cancel(sequence);
        }
        token.members.borrow_mut().push(sequence);
        self.sequences[sequence].tokens.push(token);
    }

    pub fn orphan(&mut self, sequence: usize) {
        self.cancel(sequence);
        (self.sequences[sequence].owner, self.sequences[sequence].is_orphan) = (None, true);
    }

    pub fn suspend(&mut self, sequence: usize) {
        self.sequences[sequence].is_suspended = true;
    }

    pub fn resume(&mut self, sequence: usize) {
        self.sequences[sequence].is_suspended = false;
        if mem::take(&mut self.sequences[sequence].missed_a_turn) {
            self.wake(sequence);
        }
    }

    pub fn note_dropped(&mut self, sequence: usize) {
        let sequence = &mut self.sequences[sequence];
        (sequence.is_dropped, sequence.owner) = (true, None);
        let joiner = sequence.joiner.take();
        self.notify(joiner);
    }
}
