//! The events that a new sequence may yet listen to: those sent between its start and the end of its
//! first run (D8). Nobody knows which it will listen to, so all are kept until then.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::{
    base::hash::Hasher,
    durable::{
        data::{self, Bytes},
        journal::Address,
    },
    tables::Key,
};

#[derive(Clone)]
pub(in crate::durable) struct EarlyEvent {
    /// The number of the newest sequence when it was sent.
    pub last_number: u64,
    pub address: Address,
    pub value: Bytes,
}

#[derive(Clone, Copy)]
pub(in crate::durable) struct Started {
    pub key: Key,
    pub number: u64,
}

/// All that a checkpoint or a save needs. Both are oldest first.
#[derive(Default)]
pub(in crate::durable) struct EarlyEventsCopy {
    pub started: Vec<Started>,
    pub events: Vec<EarlyEvent>,
}

impl EarlyEventsCopy {
    pub fn hash(&self, hasher: &mut Hasher) {
        for EarlyEvent { last_number, address: (entity, event), value } in &self.events {
            [*last_number, entity.to_bits().get(), *event]
                .into_iter()
                .for_each(|it| hasher.add(it));
            data::hash(value, hasher);
        }
    }
}

struct Link {
    event: EarlyEvent,
    /// The position of the event before it with the same address.
    previous: Option<u64>,
}

struct Latest {
    position: u64,
    /// The last sequence to have read from this address in its first run.
    read_by: Option<Key>,
}

/// An event's *position* counts all the events that have ever been kept.
#[derive(Default)]
pub(in crate::durable) struct EarlyEvents {
    /// Every sequence that has yet to finish its first run, and some that have.
    started: VecDeque<Started>,
    /// The length at which all of `started` is next looked through.
    purge_at: usize,
    links: VecDeque<Link>,
    first_position: u64,
    latest: HashMap<Address, Latest>,
    size: usize,
}

impl EarlyEvents {
    /// Here and below, `is_new` says whether a sequence has yet to finish its first run.
    pub fn note_start(&mut self, started: Started, is_new: impl Fn(Key) -> bool) {
        if self.started.len() >= self.purge_at {
            self.started.retain(|it| is_new(it.key));
            self.purge_at = 2 * self.started.len() + 64;
            self.oldest_new(is_new);
        }
        self.started.push_back(started);
    }

    /// Forgets the events that nobody can get any more. Returns the oldest sequence that is new.
    pub fn oldest_new(&mut self, is_new: impl Fn(Key) -> bool) -> Option<Key> {
        while self.started.front().is_some_and(|it| !is_new(it.key)) {
            self.started.pop_front();
        }
        let oldest = self.started.front().copied();
        while let Some(Link { event, .. }) = self.links.front()
            && oldest.is_none_or(|oldest| event.last_number < oldest.number)
        {
            if self.latest[&event.address].position == self.first_position {
                self.latest.remove(&event.address);
            }
            self.size -= event.value.len() + 1;
            self.first_position += 1;
            self.links.pop_front();
        }
        Some(oldest?.key)
    }

    pub fn keep(&mut self, event: EarlyEvent) {
        let position = self.first_position + self.links.len() as u64;
        let previous = self.latest.get(&event.address).map(|it| it.position);
        self.latest.entry(event.address).or_insert(Latest { position, read_by: None }).position =
            position;
        self.size += event.value.len() + 1;
        self.links.push_back(Link { event, previous });
    }

    /// About the bytes that the events would take in a listener.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Keeps the sequence's later listeners from getting the same events again.
    pub fn note_read(&mut self, address: Address, sequence: Key) {
        self.latest.entry(address).and_modify(|it| it.read_by = Some(sequence));
    }

    /// Visits the values that a listener gets if `sequence` makes it in its first run, oldest first.
    pub fn for_listener(&self, address: Address, sequence: Started, visit: impl FnMut(&[u8])) {
        let link =
            |position: u64| self.links.get(position.checked_sub(self.first_position)? as usize);
        let latest = self.latest.get(&address).filter(|it| it.read_by != Some(sequence.key));
        let links =
            std::iter::successors(latest.and_then(|it| link(it.position)), |it| link(it.previous?));
        let events = links.map(|it| &it.event).take_while(|it| it.last_number >= sequence.number);
        let values = smallvec::SmallVec::<[_; 8]>::from_iter(events.map(|it| &it.value[..]));
        values.into_iter().rev().for_each(visit);
    }

    pub fn copy(&mut self, is_new: impl Fn(Key) -> bool) -> EarlyEventsCopy {
        self.started.retain(|it| is_new(it.key));
        self.oldest_new(is_new);
        let events = self.links.iter().map(|it| it.event.clone()).collect();
        EarlyEventsCopy { started: self.started.iter().copied().collect(), events }
    }

    pub fn restore(&mut self, copy: &EarlyEventsCopy) {
        self.oldest_new(|_| false);
        self.started.extend(&copy.started);
        copy.events.iter().for_each(|event| self.keep(event.clone()));
    }

    pub fn shrink_to_fit(&mut self, is_new: impl Fn(Key) -> bool) {
        self.oldest_new(is_new);
        self.started.shrink_to_fit();
        self.links.shrink_to_fit();
        self.latest.shrink_to_fit();
    }
}
