//! The component that tells a scheduler of a despawn. The scheduler's tables say all about its
//! hooks, so only which entities have the component is kept.

use hecs::{Archetype, ColumnBatchBuilder};

use super::{
    column::{Column, Restoring, Row},
    entry::{Content, Entry, Saved, Source, refuse_other_scheduler},
    locals,
};
use crate::{
    durable::{data::Bytes, error::Error},
    rollback::batch::{HAS_COLUMN, write_all},
    runtime::{DespawnHooks, durable::copy},
};

pub(super) fn entry(name: &'static str) -> Entry {
    let write = |source: Source<'_>, _: &mut Bytes| refuse_shared(source);
    let saved =
        Saved { name, content: Content::Nothing, write, read: locals::read::<DespawnHooks> };
    let copy = |source: Source<'_>| refuse_shared(source).map(|()| Box::new(Hooks) as _);
    Entry { saved: Some(saved), ..Entry::new::<DespawnHooks>(copy) }
}

fn refuse_shared(Source { core, archetype, entities }: Source<'_>) -> Result<(), Error> {
    let (rt, hooks) = (core.runtime(), archetype.get::<&DespawnHooks>().expect(HAS_COLUMN));
    match hooks.iter().position(|hooks| copy::is_shared(&rt, hooks)) {
        Some(index) => Err(refuse_other_scheduler(entities[index])),
        None => Ok(()),
    }
}

struct Hooks;

impl Column for Hooks {
    fn overwrite(&self, archetype: &Archetype, Restoring { core, entities, .. }: Restoring<'_>) {
        let rt = &mut *core.runtime();
        let mut hooks = archetype.get::<&mut DespawnHooks>().expect(HAS_COLUMN);
        hooks.iter_mut().zip(entities).for_each(|(hooks, &at)| copy::hook_again(rt, at, hooks));
    }

    fn write(&self, batch: &ColumnBatchBuilder, first: usize, restoring: Restoring<'_>) {
        let rt = &mut *restoring.core.runtime();
        let hooks_of = |&entity| {
            let mut hooks = DespawnHooks::default();
            copy::hook_again(rt, entity, &mut hooks);
            hooks
        };
        write_all(batch, restoring.entities[first..].iter().map(hooks_of));
    }

    fn row<'a>(&self, _: usize, _: &'a mut Bytes) -> Row<'a> {
        Row::Hidden
    }
}
