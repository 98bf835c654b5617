//! A checkpoint's copy of one archetype's components of one type.

use std::{
    any::{Any, TypeId},
    cell::{RefCell, RefMut},
};

use foldhash::HashMap;
use hecs::{Archetype, ColumnBatchBuilder, Entity, TypeIdMap};

use crate::{
    durable::data,
    runtime::{Core, durable::copy::TimerKeys},
    tables::TimerId,
};

pub(in crate::rollback) trait Column: Send + Sync {
    /// Sets the components that the archetype has, which are those of the first entities.
    fn overwrite(&self, archetype: &Archetype, restoring: Restoring<'_>);

    /// Writes the components of the entities from `first` on.
    fn write(&self, batch: &ColumnBatchBuilder, first: usize, restoring: Restoring<'_>);

    /// What the checksum and the dump see of the component at `index`. It may use `buffer`.
    fn row<'a>(&self, index: usize, buffer: &'a mut data::Bytes) -> Row<'a>;

    /// How many of the scheduler's timers it holds.
    fn timers(&self) -> usize {
        0
    }
}

pub(in crate::rollback) enum Row<'a> {
    Value(Result<&'a [u8], data::Error>),
    /// `None` if it has stopped for good.
    Timer(Option<TimerId>),
    Local,
    Unsaved,
    /// The library's own, of which the game knows nothing.
    Hidden,
}

/// What a column needs to make its components again.
#[derive(Clone, Copy)]
pub(in crate::rollback) struct Restoring<'a> {
    pub core: &'a Core,
    pub timer_keys: &'a TimerKeys,
    pub set_aside: &'a SetAside,
    /// All those of the archetype.
    pub entities: &'a [Entity],
}

/// The local components of the entities that a restore despawns, in case it spawns them again.
#[derive(Default)]
pub(in crate::rollback) struct SetAside(RefCell<TypeIdMap<Box<dyn Any>>>);

impl SetAside {
    pub(super) fn of<C: 'static>(&self) -> RefMut<'_, HashMap<Entity, C>> {
        RefMut::map(self.0.borrow_mut(), |by_type| {
            let new = || Box::new(HashMap::<Entity, C>::default()) as _;
            let values = by_type.entry(TypeId::of::<C>()).or_insert_with(new);
            values.downcast_mut().expect("it is kept under its type")
        })
    }
}
