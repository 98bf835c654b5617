//! Finds the listeners of an entity's event. Their mailboxes are in their sequences' records.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use slab::Slab;

use crate::{
    base::ring::{Neighbours, Node, Ring},
    durable::journal::{Address, CallId, Held, Mailbox, Record},
    tables::Key,
};

struct Link {
    neighbours: Neighbours,
    number: u64,
    sequence: Key,
    call: CallId,
}

impl Node for Link {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

#[derive(Default)]
pub(in crate::durable) struct Listeners {
    links: Slab<Link>,
    /// A ring is not in order of age, since a restore adds old listeners again.
    by_address: HashMap<Address, Ring>,
    by_number: HashMap<u64, u32>,
    /// Never rolled back, so that no two mailboxes have one number.
    last_number: u64,
    found: Vec<(u64, Key, CallId)>,
}

impl Listeners {
    pub fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    pub fn add(&mut self, mailbox: &Mailbox, sequence: Key, call: CallId) {
        let link =
            Link { neighbours: Neighbours::UNLINKED, number: mailbox.number, sequence, call };
        let key = self.links.insert(link) as u32;
        self.by_address.entry(mailbox.address).or_default().push(&mut self.links, key);
        let replaced = self.by_number.insert(mailbox.number, key);
        debug_assert!(replaced.is_none(), "a listener is added once");
    }

    pub fn remove(&mut self, mailbox: &Mailbox) {
        let Some(key) = self.by_number.remove(&mailbox.number) else { return };
        if let Entry::Occupied(mut ring) = self.by_address.entry(mailbox.address) {
            ring.get_mut().remove(&mut self.links, key);
            if ring.get().first().is_none() {
                ring.remove();
            }
        }
        self.links.remove(key as usize);
    }

    pub fn add_all(&mut self, record: &Record) {
        record.for_each_held(|call, held| {
            if let (Held::Listener(mailbox), Some(sequence)) = (held, record.key) {
                self.add(mailbox, sequence, call);
            }
        });
    }

    pub fn remove_all(&mut self, record: &Record) {
        record.for_each_held(|_, held| {
            if let Held::Listener(mailbox) = held {
                self.remove(mailbox);
            }
        });
    }

    /// The calls that listen to `address`, oldest first.
    pub fn at(&mut self, address: Address) -> impl Iterator<Item = (Key, CallId)> {
        let mut walk = self.by_address.get(&address).copied().unwrap_or_default().walk(&self.links);
        self.found.clear();
        while let Some(key) = walk.next(&self.links) {
            let Link { number, sequence, call, .. } = self.links[key as usize];
            self.found.push((number, sequence, call));
        }
        self.found.sort_unstable_by_key(|&(number, ..)| number);
        self.found.iter().map(|&(_, sequence, call)| (sequence, call))
    }

    pub fn shrink_to_fit(&mut self) {
        self.links.shrink_to_fit();
        self.by_address.shrink_to_fit();
        self.by_number.shrink_to_fit();
        self.found = Vec::new();
    }
}
