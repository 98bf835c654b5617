//! `Timer` components. A timer is only a key to a row of the scheduler's, so a checkpoint keeps the
//! row's id and a restore issues a new key.

use std::marker::PhantomData;

use hecs::{Archetype, ColumnBatchBuilder};

use super::{
    column::{Column, Restoring, Row},
    entry::{Content, Entry, Saved, Source, refuse_other_scheduler},
};
use crate::{
    Timer,
    durable::{
        data::Bytes,
        error::{Error, ErrorKind},
    },
    rollback::batch::{HAS_COLUMN, write_all},
    runtime::durable::copy,
    tables::TimerId,
};

pub(super) fn entry<K: 'static>(name: Option<&'static str>) -> Entry {
    let saved = |name| Saved { name, content: Content::Timers, write: write::<K>, read: read::<K> };
    let copy = |source: Source<'_>| Ok(Box::new(Timers::<K>::of(source)?) as _);
    Entry { saved: name.map(saved), ..Entry::new::<Timer<K>>(copy) }
}

fn write<K: 'static>(source: Source<'_>, bytes: &mut Bytes) -> Result<(), Error> {
    // postcard discards the text of an error, so look first for a stopped timer or another scheduler's.
    if let Some(index) = Timers::<K>::of(source)?.ids.iter().position(|&id| id == TimerId::NONE) {
        let text = format!(
            "entity {:?} has a `Timer<{}>` from before a load or restore, which has stopped for good: \
             remove or replace it",
            source.entities[index],
            std::any::type_name::<K>()
        );
        return Err(Error::new(ErrorKind::NotDurable, text));
    }
    let mut written = Vec::new();
    for timer in source.archetype.get::<&Timer<K>>().expect(HAS_COLUMN).iter() {
        written = postcard::to_extend(timer, written).expect("the timer is this scheduler's");
    }
    bytes.extend_from_slice(&written);
    Ok(())
}

fn read<K: 'static>(
    mut bytes: &[u8],
    count: usize,
    batch: &ColumnBatchBuilder,
) -> Result<(), String> {
    let mut writer = batch.writer::<Timer<K>>().expect(HAS_COLUMN);
    for _ in 0..count {
        let (timer, rest) = postcard::take_from_bytes(bytes).map_err(|cause| cause.to_string())?;
        drop(writer.push(timer));
        bytes = rest;
    }
    Ok(())
}

struct Timers<K> {
    /// `NONE` for one that has stopped for good.
    ids: Vec<TimerId>,
    marker: PhantomData<fn() -> K>,
}

impl<K: 'static> Timers<K> {
    fn of(Source { core, archetype, entities }: Source<'_>) -> Result<Self, Error> {
        let (rt, timers) = (core.runtime(), archetype.get::<&Timer<K>>().expect(HAS_COLUMN));
        let mut ids = Vec::with_capacity(timers.len());
        for (timer, &entity) in timers.iter().zip(entities) {
            let key = timer.try_key_in(core).ok_or_else(|| refuse_other_scheduler(entity))?;
            ids.push(copy::timer_id(&rt, key).unwrap_or(TimerId::NONE));
        }
        Ok(Self { ids, marker: PhantomData })
    }

    fn issue(&self, first: usize, restoring: Restoring<'_>) -> impl Iterator<Item = Timer<K>> {
        let Restoring { core, timer_keys, .. } = restoring;
        self.ids[first..].iter().map(move |id| Timer::from_key(timer_keys.issue(core, id.some())))
    }
}

impl<K: 'static> Column for Timers<K> {
    fn overwrite(&self, archetype: &Archetype, restoring: Restoring<'_>) {
        let mut timers = archetype.get::<&mut Timer<K>>().expect(HAS_COLUMN);
        timers.iter_mut().zip(self.issue(0, restoring)).for_each(|(old, new)| *old = new);
    }

    fn write(&self, batch: &ColumnBatchBuilder, first: usize, restoring: Restoring<'_>) {
        write_all(batch, self.issue(first, restoring));
    }

    fn row<'a>(&self, index: usize, _: &'a mut Bytes) -> Row<'a> {
        Row::Timer(self.ids[index].some())
    }

    fn timers(&self) -> usize {
        self.ids.iter().filter(|&&id| id != TimerId::NONE).count()
    }
}
