//! Which plain sequences a save may leave out, and which sequence made each plain timer and guard.
//! For the runtime only.
//!
//! A handle can mark a sequence after that sequence has started others and made guards. So every sequence
//! knows its root, and the marks are only looked up when the game is saved. A late mark reaches the
//! earlier descendants only if the marked sequence was their root.

use foldhash::{HashMap, HashSet};
use hecs::Entity;

use super::{Key, TimerId};
use crate::{base::site::Caller, time::FactorId};

#[derive(Clone, Copy, Default)]
struct Descent {
    /// Tells the sequence from later ones in its entry.
    serial: u64,
    /// The serial of its nearest marked ancestor, itself included, or else of the ancestor that the game
    /// started.
    root: u64,
}

/// A plain guard on one entity's clock.
#[derive(Clone, Copy)]
pub(crate) struct PlainGuard {
    pub entity: Entity,
    pub location: Caller,
    pub maker: Option<Key>,
}

#[derive(Default)]
pub(crate) struct Cosmetics {
    /// By sequence index. A sequence that is not here is its own root.
    descents: Vec<Descent>,
    /// Serials.
    marked: HashSet<u64>,
    /// By timer id.
    timer_makers: Vec<Option<Key>>,
    guards: HashMap<u64, PlainGuard>,
}

impl Cosmetics {
    pub fn root(&self, key: Key) -> u64 {
        let descent = self.descents.get(key.index.index()).filter(|it| it.serial == key.serial);
        descent.map_or(key.serial, |it| it.root)
    }

    fn set_root(&mut self, key: Key, root: u64) {
        if key.index.index() >= self.descents.len() {
            self.descents.resize(key.index.index() + 1, Descent::default());
        }
        self.descents[key.index.index()] = Descent { serial: key.serial, root };
    }

    pub fn note_start(&mut self, key: Key, starter: Key) {
        self.set_root(key, self.root(starter));
    }

    /// Has a new sequence inherit no mark from its starter.
    pub fn forget_starter(&mut self, key: Key) {
        self.descents.get_mut(key.index.index()).into_iter().for_each(|it| it.root = it.serial);
    }

    /// `is_in_table` says whether the sequence still has its entry.
    pub fn mark(&mut self, key: Key, is_in_table: bool) {
        self.marked.insert(key.serial);
        if is_in_table {
            self.set_root(key, key.serial);
        }
    }

    pub fn is_cosmetic(&self, key: Key) -> bool {
        self.marked.contains(&self.root(key))
    }

    pub fn marks(&self) -> usize {
        self.marked.len()
    }

    /// Forgets the marks that none of `sequences` descends from.
    pub fn keep_marks_of(&mut self, sequences: impl Iterator<Item = Key>) {
        let roots = HashSet::from_iter(sequences.map(|key| self.root(key)));
        self.marked.retain(|serial| roots.contains(serial));
    }

    /// A restore gives serials out again, and leaves no plain sequence.
    pub fn forget_sequences(&mut self) {
        self.descents.clear();
        self.marked.clear();
        self.timer_makers.clear();
    }

    pub fn note_timer(&mut self, id: TimerId, maker: Option<Key>) {
        if maker.is_some() && id.index() >= self.timer_makers.len() {
            self.timer_makers.resize(id.index() + 1, None);
        }
        if let Some(entry) = self.timer_makers.get_mut(id.index()) {
            *entry = maker;
        }
    }

    pub fn timer_maker(&self, id: TimerId) -> Option<Key> {
        *self.timer_makers.get(id.index())?
    }

    pub fn add_guard(&mut self, id: FactorId, guard: PlainGuard) {
        self.guards.insert(id.0, guard);
    }

    pub fn remove_guard(&mut self, id: FactorId) {
        self.guards.remove(&id.0);
    }

    /// In no order.
    pub fn guards(&self) -> impl Iterator<Item = (FactorId, PlainGuard)> {
        self.guards.iter().map(|(&id, &guard)| (FactorId(id), guard))
    }

    pub fn shrink_to_fit(&mut self, sequences: usize, timers: usize) {
        self.descents.truncate(sequences);
        self.descents.shrink_to_fit();
        self.timer_makers.truncate(timers);
        self.timer_makers.shrink_to_fit();
        self.marked.shrink_to_fit();
        self.guards.shrink_to_fit();
    }
}
