//! Components that are cloned for a checkpoint, and serialized for a save.

use std::any::type_name;

use hecs::{Archetype, ColumnBatchBuilder, Component};

use super::{
    column::{Column, Restoring, Row},
    entry::{Content, Entry, Saved, Source},
};
use crate::{
    base::sharing,
    durable::{
        data::{self, Bytes, Data},
        error::{Error, ErrorKind},
    },
    rollback::batch::{HAS_COLUMN, write_all},
};

type Encode<C> = fn(&C, &mut Bytes) -> Result<(), data::Error>;

pub(super) fn unsaved_entry<C: Component + Clone>() -> Entry {
    Entry::new::<C>(|source| copy::<C>(source, None))
}

pub(super) fn saved_entry<C: Component + Clone + Data>(name: &'static str) -> Entry {
    let saved = Saved { name, content: Content::Values, write: write::<C>, read: read::<C> };
    Entry { saved: Some(saved), ..Entry::new::<C>(|it| copy::<C>(it, Some(data::try_encode))) }
}

/// Calls `clone`, and fails if that shares a signal, promise or token with the `T` that it copies.
pub(super) fn clone_unshared<T, Copied>(clone: impl FnOnce() -> Copied) -> Result<Copied, Error> {
    sharing::unless_shared(clone).ok_or_else(|| {
        let text = format!(
            "a `{}` holds a `Signal`, `Promise` or `Token`, which a checkpoint would share and could \
             not roll back: use a durable `Event` or a field of your own, or list the component with \
             `with_local`",
            type_name::<T>()
        );
        Error::new(ErrorKind::SharedState, text)
    })
}

/// Appends a value for a save. It is also read back, so that a value which cannot be loaded fails now,
/// while the game still has it.
pub(super) fn encode<T: Data>(value: &T, bytes: &mut Bytes) -> Result<(), Error> {
    let start = bytes.len();
    let written =
        data::try_encode(value, bytes).and_then(|()| data::decode::<T>(&bytes[start..]).map(drop));
    written.map_err(|cause| {
        let text = format!("a `{}` cannot be written and read back: {cause}", type_name::<T>());
        Error::new(ErrorKind::InvalidValue, text)
    })
}

fn write<C: Component + Data>(source: Source<'_>, bytes: &mut Bytes) -> Result<(), Error> {
    let mut written = Ok(());
    for value in source.archetype.get::<&C>().expect(HAS_COLUMN).iter() {
        data::push_sized(bytes, |bytes| written = encode(value, bytes));
        if written.is_err() {
            break;
        }
    }
    written
}

fn read<C: Component + Data>(
    mut bytes: &[u8],
    count: usize,
    batch: &ColumnBatchBuilder,
) -> Result<(), String> {
    let mut writer = batch.writer::<C>().expect(HAS_COLUMN);
    for _ in 0..count {
        let value = data::take_sized(&mut bytes).ok_or("it is cut short")?;
        drop(writer.push(data::decode(value).map_err(|cause| cause.to_string())?));
    }
    Ok(())
}

struct Clones<C> {
    values: Vec<C>,
    encode: Option<Encode<C>>,
}

fn copy<C: Component + Clone>(
    source: Source<'_>,
    encode: Option<Encode<C>>,
) -> Result<Box<dyn Column>, Error> {
    let values = source.archetype.get::<&C>().expect(HAS_COLUMN);
    Ok(Box::new(Clones { values: clone_unshared::<C, _>(|| values.to_vec())?, encode }))
}

impl<C: Component + Clone> Column for Clones<C> {
    fn overwrite(&self, archetype: &Archetype, _: Restoring<'_>) {
        let mut components = archetype.get::<&mut C>().expect(HAS_COLUMN);
        components.clone_from_slice(&self.values[..archetype.len() as usize]);
    }

    fn write(&self, batch: &ColumnBatchBuilder, first: usize, _: Restoring<'_>) {
        write_all(batch, self.values[first..].iter().cloned());
    }

    fn row<'a>(&self, index: usize, buffer: &'a mut Bytes) -> Row<'a> {
        let Some(encode) = self.encode else { return Row::Unsaved };
        buffer.clear();
        Row::Value(encode(&self.values[index], buffer).map(|()| &buffer[..]))
    }
}
