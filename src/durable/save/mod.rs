//! Writes the durable sequences into a save, and starts them again from one.

mod check;
mod deliveries;
mod format;
mod read;
mod upgrade;
mod write;

use std::rc::Rc;

pub(crate) use check::MAX_ENTITY_ID;
use format::Payload;

use super::{
    error::{Error, ErrorKind},
    store::Store,
    task::arms,
};
use crate::{
    GameState, LoadError,
    api::save::part::{DurableSequences, Part},
    runtime::{
        Core, Scope,
        durable::{copy, whole_game},
        poll,
        saving::LoadedTimer,
    },
    tables::{Key, PlainGuard, TimerId},
};

/// Fails if a plain sequence or a plain guard on an entity would be lost, and is not cosmetic.
pub(crate) fn refuse_plain(core: &Core) -> Result<(), Error> {
    let (store, rt) = (Store::of(core), core.runtime());
    let is_lost = |key| store.sequence(key).is_none() && !whole_game::is_cosmetic(&rt, key);
    let text = if let Some((name, at)) = copy::find_sequence(&rt, is_lost) {
        format!(
            "the plain sequence or tween {name:?}, started at {at}, is alive or has yet to clean up, \
             and cannot be saved: make it durable, or call `mark_cosmetic` to leave it out"
        )
    } else if let Some(PlainGuard { entity, location, .. }) = whole_game::find_plain_guard(&rt) {
        format!(
            "the plain `TimeGuard` on entity {entity:?}, made at {location}, cannot be saved: make \
             and hold it in a durable or cosmetic sequence, or use a `TimeScale`"
        )
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::NotDurable, text))
}

/// Fails if one of the timers that a save has left out is not cosmetic.
pub(crate) fn refuse_timers(core: &Core, left_out: &[TimerId]) -> Result<(), Error> {
    let Some((entity, at)) = whole_game::find_plain_timer(&core.runtime(), left_out) else {
        return Ok(());
    };
    let text = format!(
        "the `Timer` for entity {entity:?}, made at {at}, is kept outside the world or inside another \
         component, and cannot be saved: insert it on its entity, or drop it"
    );
    Err(Error::new(ErrorKind::NotDurable, text))
}

/// The payload, in the newest format.
pub(crate) fn write(core: &Core) -> Result<Vec<u8>, Error> {
    let payload = write::payload(core, &Store::of(core));
    check::limits(&payload).map_err(|text| Error::new(ErrorKind::TooLarge, text))?;
    Ok(postcard::to_allocvec(&(payload.ticks, &payload, &payload.deliveries))
        .expect("it holds nothing that can fail"))
}

/// Checks a payload, and replays its sequences. It changes nothing.
pub(crate) fn read<S: GameState>(
    core: &Rc<Core>,
    version: u32,
    bytes: &[u8],
) -> Result<read::Loaded, Error> {
    let Some(payload) = Payload::from_bytes(bytes, version) else {
        return Err(Error::damaged("the sequences are malformed"));
    };
    check::payload(&payload, &core.runtime()).map_err(Error::damaged)?;
    Scope::enter::<S, _>(core, None, |_| read::replay(core, payload, version))
}

impl DurableSequences for Core {
    type Loaded = read::Loaded;

    fn is_saved(&self, sequence: Key) -> bool {
        Store::of(self).sequence(sequence).is_some()
    }

    fn saved_wakers(&self) -> usize {
        arms::queued_wakes(self).len()
    }

    fn write_part(&self) -> Result<Option<Part>, String> {
        let store = Store::of(self);
        if store.bodies().is_empty() {
            return Ok(None);
        }
        let (bytes, count) = (write(self).map_err(Error::into_cause)?, store.sequences().count());
        Part::new(count as u32, &bytes).map(Some)
    }

    fn read_part<S: GameState, E>(
        self: &Rc<Self>,
        version: u32,
        _count: u32,
        payload: &[u8],
    ) -> Result<read::Loaded, LoadError<E>> {
        poll::refuse_nesting();
        read::<S>(self, version, payload).map_err(|error| match error.kind() {
            ErrorKind::Damaged => LoadError::Invalid(error.into_cause()),
            _ => LoadError::Sequence(error.into_cause()),
        })
    }

    fn start_loaded(self: &Rc<Self>, loaded: read::Loaded, timers: &[LoadedTimer]) {
        read::start(self, loaded, timers);
    }
}
