//! Copies of one archetype's components of one type: the game's, timers, and despawn hooks.

use std::marker::PhantomData;

use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, Component, Entity};

use crate::{
    Timer,
    runtime::{
        Core, DespawnHooks,
        durable::copy::{self, TimerKeys},
    },
    tables::TimerId,
};

/// What a column needs to make its components again.
#[derive(Clone, Copy)]
pub(super) struct Restoring<'a> {
    pub core: &'a Core,
    pub timer_keys: &'a TimerKeys,
    /// All those of the archetype.
    pub entities: &'a [Entity],
}

pub(super) trait Column: Send + Sync {
    fn declare(&self, types: &mut ColumnBatchType);

    /// Sets the components that the archetype has, which are those of the first entities.
    fn overwrite(&self, archetype: &Archetype, restoring: Restoring<'_>);

    /// Writes the components of the entities from `first` on.
    fn write(&self, batch: &ColumnBatchBuilder, first: usize, restoring: Restoring<'_>);

    /// How many of the scheduler's timers it holds.
    fn timers(&self) -> usize {
        0
    }
}

/// Fails with the place of an entity whose component is another scheduler's.
pub(super) type Copier = fn(&Archetype, &Core) -> Result<Box<dyn Column>, usize>;

const HAS_COLUMN: &str = "the archetype has this component";

fn write_all<C: Component>(batch: &ColumnBatchBuilder, components: impl Iterator<Item = C>) {
    let mut writer = batch.writer::<C>().expect(HAS_COLUMN);
    components.for_each(|component| drop(writer.push(component)));
}

struct Clones<C>(Vec<C>);

pub(super) fn copy_clones<C: Component + Clone>(
    archetype: &Archetype,
    _: &Core,
) -> Result<Box<dyn Column>, usize> {
    Ok(Box::new(Clones(archetype.get::<&C>().expect(HAS_COLUMN).to_vec())))
}

impl<C: Component + Clone> Column for Clones<C> {
    fn declare(&self, types: &mut ColumnBatchType) {
        types.add::<C>();
    }

    fn overwrite(&self, archetype: &Archetype, _: Restoring<'_>) {
        let mut components = archetype.get::<&mut C>().expect(HAS_COLUMN);
        components.clone_from_slice(&self.0[..archetype.len() as usize]);
    }

    fn write(&self, batch: &ColumnBatchBuilder, first: usize, _: Restoring<'_>) {
        write_all(batch, self.0[first..].iter().cloned());
    }
}

/// A timer is only a key, and a restore issues new ones. `NONE` for one that has stopped for good.
struct Timers<K>(Vec<TimerId>, PhantomData<fn() -> K>);

pub(super) fn copy_timers<K: 'static>(
    archetype: &Archetype,
    core: &Core,
) -> Result<Box<dyn Column>, usize> {
    let (rt, timers) = (core.runtime(), archetype.get::<&Timer<K>>().expect(HAS_COLUMN));
    let mut ids = Vec::with_capacity(timers.len());
    for timer in timers.iter() {
        let key = timer.try_key_in(core).ok_or(ids.len())?;
        ids.push(copy::timer_id(&rt, key).unwrap_or(TimerId::NONE));
    }
    Ok(Box::new(Timers::<K>(ids, PhantomData)))
}

impl<K> Timers<K> {
    fn issue(&self, first: usize, restoring: Restoring<'_>) -> impl Iterator<Item = Timer<K>> {
        let Restoring { core, timer_keys, .. } = restoring;
        self.0[first..].iter().map(move |id| Timer::from_key(timer_keys.issue(core, id.some())))
    }
}

impl<K: 'static> Column for Timers<K> {
    fn declare(&self, types: &mut ColumnBatchType) {
        types.add::<Timer<K>>();
    }

    fn overwrite(&self, archetype: &Archetype, restoring: Restoring<'_>) {
        let mut timers = archetype.get::<&mut Timer<K>>().expect(HAS_COLUMN);
        timers.iter_mut().zip(self.issue(0, restoring)).for_each(|(old, new)| *old = new);
    }

    fn write(&self, batch: &ColumnBatchBuilder, first: usize, restoring: Restoring<'_>) {
        write_all(batch, self.issue(first, restoring));
    }

    fn timers(&self) -> usize {
        self.0.iter().filter_map(|id| id.some()).count()
    }
}

/// The scheduler's tables say all about its hooks, so there is nothing to keep.
struct Hooks;

pub(super) fn copy_hooks(archetype: &Archetype, core: &Core) -> Result<Box<dyn Column>, usize> {
    let (rt, hooks) = (core.runtime(), archetype.get::<&DespawnHooks>().expect(HAS_COLUMN));
    match hooks.iter().position(|hooks| copy::is_shared(&rt, hooks)) {
        Some(place) => Err(place),
        None => Ok(Box::new(Hooks)),
    }
}

impl Column for Hooks {
    fn declare(&self, types: &mut ColumnBatchType) {
        types.add::<DespawnHooks>();
    }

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
}
