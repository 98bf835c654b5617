//! The component that tells a scheduler of a despawn. The scheduler's tables say all about its
//! hooks, so only which entities have the component is kept.

use hecs::{Archetype, ColumnBatchBuilder, World};

use super::{
    column::{Column, Restoring, Row},
    entry::{Content, Entry, Saved, refuse_other_scheduler},
    locals,
};
use crate::{
    durable::{data::Bytes, error::Error},
    rollback::batch::{HAS_COLUMN, write_all},
    runtime::{Core, DespawnHooks, durable::copy, owners::hook_loaded_entities},
};

pub(super) fn entry(name: &'static str) -> Entry {
    let read = locals::read::<DespawnHooks>;
    let saved = Saved { name, content: Content::Nothing, write: |_, _| Ok(()), read };
    Entry { saved: Some(saved), ..Entry::new::<DespawnHooks>(|_| Ok(Box::new(Hooks))) }
}

/// Brings the world and its hooks up to date for a copy or a save. Fails if a second scheduler has a
/// hook in it.
pub(in crate::rollback) fn settle(core: &Core, world: &mut World) -> Result<(), Error> {
    let rt = &mut *core.runtime();
    world.flush();
    hook_loaded_entities(rt, world);
    copy::find_shared_entity(rt, world).map_or(Ok(()), |entity| Err(refuse_other_scheduler(entity)))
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
