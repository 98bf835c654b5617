//! What the durable layer keeps for one scheduler.

use std::{
    cell::{Ref, RefCell, RefMut},
    rc::Rc,
};

use super::{
    bodies::{Bodies, BodyId},
    data::Bytes,
    held::{ChildState, Mailbox},
    listeners::Listeners,
    probe::Probe,
    sequence::{Mode, Sequence},
    sequences::Sequences,
    tweens::Tweens,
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

/// None of its parts is borrowed while a body or a closure runs.
#[derive(Default)]
pub(crate) struct Store {
    bodies: RefCell<Bodies>,
    sequences: RefCell<Sequences>,
    listeners: RefCell<Listeners>,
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

    pub(super) fn tweens(&self) -> RefMut<'_, Tweens> {
        self.tweens.borrow_mut()
    }

    pub(super) fn spares(&self) -> RefMut<'_, Spares> {
        self.spares.borrow_mut()
    }

    pub(super) fn sequence(&self, key: Key) -> Option<Rc<Sequence>> {
        self.sequences().get(key).cloned()
    }

    /// A sequence with no journal, whose calls do nothing.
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
        self.tweens().shrink_to_fit();
    }

    fn is_cache(&self) -> bool {
        false
    }
}
