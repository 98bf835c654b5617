//! Components of which only the presence is saved and rolled back.

use std::{iter, marker::PhantomData, mem};

use hecs::{Archetype, ColumnBatchBuilder, Component, Entity};

use super::{
    column::{Column, Restoring, Row, SetAside},
    entry::{Content, Entry, Saved},
};
use crate::{
    durable::data::Bytes,
    rollback::batch::{HAS_COLUMN, write_all},
};

pub(super) fn entry<C: Component + Default>(name: &'static str) -> Entry {
    let saved = Saved { name, content: Content::Nothing, write: |_, _| Ok(()), read: read::<C> };
    let entry = Entry::new::<C>(|_| Ok(Box::new(Locals::<C>(PhantomData))));
    Entry { saved: Some(saved), set_aside: Some(set_aside::<C>), ..entry }
}

pub(super) fn read<C: Component + Default>(
    _: &[u8],
    count: usize,
    batch: &ColumnBatchBuilder,
) -> Result<(), String> {
    write_all(batch, iter::repeat_with(C::default).take(count));
    Ok(())
}

fn set_aside<C: Component + Default>(archetype: &Archetype, entities: &[Entity], to: &SetAside) {
    let mut values = archetype.get::<&mut C>().expect(HAS_COLUMN);
    let last_values = values.iter_mut().rev().map(mem::take);
    to.of::<C>().extend(entities.iter().rev().copied().zip(last_values));
}

struct Locals<C>(PhantomData<fn() -> C>);

impl<C: Component + Default> Column for Locals<C> {
    fn overwrite(&self, _: &Archetype, _: Restoring<'_>) {}

    fn write(&self, batch: &ColumnBatchBuilder, first: usize, restoring: Restoring<'_>) {
        let mut values = restoring.set_aside.of::<C>();
        let value_of = |entity| values.remove(entity).unwrap_or_default();
        write_all(batch, restoring.entities[first..].iter().map(value_of));
    }

    fn row<'a>(&self, _: usize, _: &'a mut Bytes) -> Row<'a> {
        Row::Local
    }
}
