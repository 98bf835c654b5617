//! Writes the durable sequences into a save, and starts them again from one.

mod check;
mod format;
mod read;
mod write;

use std::rc::Rc;

use super::store::Store;
use crate::{
    GameState, LoadError,
    api::save::part::{DurableSequences, Part},
    runtime::{Core, Scope, poll, saving::LoadedTimer},
    tables::Key,
};

impl DurableSequences for Core {
    type Loaded = read::Loaded;

    fn is_saved(&self, sequence: Key) -> bool {
        Store::of(self).sequence(sequence).is_some()
    }

    fn write_part(&self) -> Result<Option<Part>, String> {
        let store = Store::of(self);
        if store.bodies().is_empty() {
            return Ok(None);
        }
        let payload = write::payload(&self.runtime(), &store);
        check::limits(&payload)?;
        let bytes = postcard::to_allocvec(&payload).map_err(|error| error.to_string())?;
        Part::new(payload.sequences.len() as u32, &bytes).map(Some)
    }

    fn read_part<S: GameState, E>(
        self: &Rc<Self>,
        version: u32,
        count: u32,
        payload: &[u8],
    ) -> Result<read::Loaded, LoadError<E>> {
        poll::refuse_nesting();
        let Ok((payload, [])) = postcard::take_from_bytes(payload) else {
            return Err(LoadError::Invalid("the sequences are malformed".into()));
        };
        check::payload(&payload, count, &self.runtime()).map_err(LoadError::Invalid)?;
        Scope::enter::<S, _>(self, None, |_| read::replay(self, payload, version))
            .map_err(LoadError::Sequence)
    }

    fn start_loaded(self: &Rc<Self>, loaded: read::Loaded, timers: &[LoadedTimer]) {
        read::start(self, loaded, timers);
    }
}
