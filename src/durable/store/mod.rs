//! What the durable layer keeps for one scheduler.

pub(super) mod bodies;
pub(super) mod copies;
pub(super) mod early_events;
mod listeners;
mod probe;
mod sequences;
pub(super) mod tweens;

use std::{
    cell::{Ref, RefCell, RefMut},
    rc::Rc,
};

use self::{
    bodies::Bodies, early_events::EarlyEvents, listeners::Listeners, probe::Probe,
    sequences::Sequences, tweens::Tweens,
};
use super::{
    data::Bytes,
    journal::{BodyId, ChildState, Held, Mailbox, Record},
    sequence::{Mode, Sequence},
};
use crate::{
    runtime::{Core, Extension},
    tables::Key,
};

/// What has been used and given back, so that warm loops allocate nothing.
#[derive(Default)]
#[expect(clippy::vec_box, reason = "the boxes are what is reused")]
pub(super) struct Spares {
    pub sequences: Vec<Rc<Sequence>>,
    pub children: Vec<Box<ChildState>>,
    pub mailboxes: Vec<Box<Mailbox>>,
    pub bytes: Bytes,
}

impl Spares {
    /// Drops a spare box for each box in `record`. A restore or load has allocated those anew, and they
    /// become spares when their calls end. So the spares would otherwise grow with every restore.
    pub fn make_room_for(&mut self, record: &Record) {
        record.for_each_held(|_, held| match held {
            Held::Child(_) => drop(self.children.pop()),
            Held::Listener(_) => drop(self.mailboxes.pop()),
            _ => {}
        });
    }
}

/// Do not hold a borrow of any part while a body or a closure runs, since that may make a call.
#[derive(Default)]
pub(crate) struct Store {
    bodies: RefCell<Bodies>,
    sequences: RefCell<Sequences>,
    listeners: RefCell<Listeners>,
    early_events: RefCell<EarlyEvents>,
    tweens: RefCell<Tweens>,
    spares: RefCell<Spares>,
    pub(super) probe: Probe,
}

impl Store {
    pub fn of(core: &Core) -> Rc<Self> {
        core.extensions.get(Self::default)
    }

    pub(super) fn bodies(&self) -> Ref<'_, Bodies> {
        self.bodies.borrow()
    }

    pub(super) fn bodies_mut(&self) -> RefMut<'_, Bodies> {
        self.bodies.borrow_mut()
    }

    #[inline]
    pub(super) fn sequences(&self) -> RefMut<'_, Sequences> {
        self.sequences.borrow_mut()
    }

    pub(super) fn listeners(&self) -> RefMut<'_, Listeners> {
        self.listeners.borrow_mut()
    }

    pub(super) fn early_events(&self) -> RefMut<'_, EarlyEvents> {
        self.early_events.borrow_mut()
    }

    /// Whether the sequence is there, and has yet to finish its first run.
    pub(super) fn is_new(&self, key: Key) -> bool {
        self.sequences().get(key).is_some_and(|sequence| {
            let state = sequence.state();
            !state.record.has_run || state.is_first_run
        })
    }

    pub(super) fn tweens(&self) -> RefMut<'_, Tweens> {
        self.tweens.borrow_mut()
    }

    pub(super) fn spares(&self) -> RefMut<'_, Spares> {
        self.spares.borrow_mut()
    }

    pub(super) fn sequence(&self, key: Key) -> Option<Rc<Sequence>> {
        self.sequences().get(key).cloned()
    }

    /// Returns a sequence with an empty record, in [`Mode::Discarded`].
    pub(super) fn new_sequence(&self, body: BodyId) -> Rc<Sequence> {
        let sequence = self.spares().sequences.pop().unwrap_or_default();
        debug_assert!(sequence.mode.get() == Mode::Discarded);
        sequence.state().reset(body);
        sequence
    }
}

impl Extension for Store {
    fn shrink_to_fit(&self) {
        self.spares.take();
        self.sequences().shrink_to_fit();
        self.listeners().shrink_to_fit();
        self.early_events().shrink_to_fit(|key| self.is_new(key));
        self.tweens().shrink_to_fit();
    }

    fn is_cache(&self) -> bool {
        false
    }
}
