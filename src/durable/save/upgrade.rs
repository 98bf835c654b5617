//! Replaces the sequences of retired versions in a payload with new ones that have yet to run.

use foldhash::HashSet;

use super::format::{Journal, Payload};
use crate::durable::{
    data::{self, Bytes},
    error::{Error, ErrorKind},
    store::Store,
};

/// Returns, for each of the payload's bodies, whether it was upgraded. The waits of the old sequences
/// stay in the payload, and belong to nothing.
pub(super) fn apply(
    store: &Store,
    payload: &mut Payload,
    version: u32,
) -> Result<Vec<bool>, Error> {
    let find = |(name, version): &(String, u32)| store.bodies().upgrade(name, *version);
    let upgrades = Vec::from_iter(payload.bodies.iter().map(find));
    let has_turn =
        HashSet::from_iter(payload.queued.iter().chain(&payload.cancelled).map(|it| it.0));

    for sequence in &mut payload.sequences {
        let Some(upgrade) = &upgrades[sequence.body as usize] else { continue };
        let (saved, mut old, mut new) = (&sequence.journals[0].state, Bytes::new(), Bytes::new());
        match version {
            2 => data::mark_as_postcard(saved, &mut old),
            _ => old.extend_from_slice(saved),
        }
        (upgrade.convert)(&old, &mut new).map_err(|cause| {
            let (name, version) = &payload.bodies[sequence.body as usize];
            let text = format!(
                "the durable sequence {name:?}, version {version}, cannot be upgraded: {cause}"
            );
            Error::new(ErrorKind::InvalidValue, text)
        })?;
        sequence.journals = vec![Journal { state: new.into_vec(), ..Journal::default() }];
        sequence.has_run = false;
        if !has_turn.contains(&sequence.number) {
            payload.queued.push((sequence.number, false));
        }
    }

    let upgraded = payload.sequences.iter().filter(|it| upgrades[it.body as usize].is_some());
    let upgraded = HashSet::from_iter(upgraded.map(|it| it.number));
    payload.deliveries.routes.retain(|route| !upgraded.contains(&route.sequence));

    for (body, upgrade) in payload.bodies.iter_mut().zip(&upgrades) {
        if let Some(upgrade) = upgrade {
            let bodies = store.bodies();
            let new = &bodies[bodies.newest(upgrade.new_body)];
            *body = (new.name.into(), new.version);
        }
    }
    Ok(upgrades.iter().map(Option::is_some).collect())
}
