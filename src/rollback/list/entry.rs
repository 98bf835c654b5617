//! What the list knows of one type of component.

use std::any::type_name;

use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, Component, Entity};

use super::column::{Column, SetAside};
use crate::{
    durable::{
        data::Bytes,
        error::{Error, ErrorKind},
    },
    runtime::Core,
};

/// An archetype of the running game.
#[derive(Clone, Copy)]
pub(in crate::rollback) struct Source<'a> {
    pub core: &'a Core,
    pub archetype: &'a Archetype,
    pub entities: &'a [Entity],
}

#[derive(Clone, Copy)]
pub(in crate::rollback) struct Entry {
    pub type_name: &'static str,
    pub declare: fn(&mut ColumnBatchType),
    pub copy: fn(Source<'_>) -> Result<Box<dyn Column>, Error>,
    /// Of a local component: moves the values of `entities`, the archetype's last ones, out of it.
    pub set_aside: Option<fn(&Archetype, &[Entity], &SetAside)>,
    /// `None` if it is only for checkpoints.
    pub saved: Option<Saved>,
}

#[derive(Clone, Copy)]
pub(in crate::rollback) struct Saved {
    pub name: &'static str,
    pub content: Content,
    pub write: fn(Source<'_>, &mut Bytes) -> Result<(), Error>,
    /// Reads the given number of components into the batch, or says why the bytes do not hold them.
    pub read: fn(&[u8], usize, &ColumnBatchBuilder) -> Result<(), String>,
}

/// What a column's bytes hold in a save. The order of these variants is part of the format.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::rollback) enum Content {
    Nothing,
    Values,
    Timers,
}

impl Entry {
    pub(super) fn new<C: Component>(
        copy: fn(Source<'_>) -> Result<Box<dyn Column>, Error>,
    ) -> Self {
        let declare = |types: &mut ColumnBatchType| _ = types.add::<C>();
        Self { type_name: type_name::<C>(), declare, copy, set_aside: None, saved: None }
    }

    pub fn name(&self) -> Option<&'static str> {
        self.saved.map(|saved| saved.name)
    }

    /// Its name, or else its type's.
    pub fn label(&self) -> &'static str {
        self.name().unwrap_or(self.type_name)
    }
}

pub(super) fn refuse_other_scheduler(entity: Entity) -> Error {
    let text = format!(
        "entity {entity:?} has a sequence, a watcher or a `Timer` of a second scheduler, which cannot \
         be saved or rolled back with this one: give that scheduler a world of its own"
    );
    Error::new(ErrorKind::OtherScheduler, text)
}
