//! Saves and loads the early events, and which arm of a list each wait, child and reader wakes.
//!
//! A route that names something which is not there is ignored, so these need no check.

use std::rc::Rc;

use foldhash::HashMap;

use super::format::{self, Deliveries, Payload, Route, Source};
use crate::{
    durable::{
        data::Bytes,
        journal::{Arm, CallId, Held, JournalId, Record},
        sequence::Sequence,
        store::{
            Store,
            early_events::{EarlyEvent, EarlyEventsCopy, Started},
        },
        task::arms::{self, ArmWakers},
    },
    runtime::{Core, durable::wakers},
    tables::{Key, WaitId},
};

/// `sequences` and `rows` are in the payload's order.
pub(super) fn write(
    core: &Core,
    store: &Store,
    sequences: &[Rc<Sequence>],
    rows: &[WaitId],
) -> Deliveries {
    let mut routes = Routes { core, store, places: HashMap::default(), routes: Vec::new() };
    sequences.iter().for_each(|sequence| routes.add_calls(sequence));
    let identify = ArmWakers::of(core).identifier();
    for (place, &row) in (0..).zip(rows) {
        let waker = wakers::of_wait(&core.runtime(), row).and_then(&identify);
        waker
            .into_iter()
            .for_each(|it| routes.add(it.sequence, it.arm, |_| Some(Source::Wait(place))));
    }
    for arms::QueuedWake { waker, needs_tick } in arms::queued_wakes(core) {
        routes.add(waker.sequence, waker.arm, |_| Some(Source::Queued { needs_tick }));
    }
    let events = store.early_events().copy(|key| store.is_new(key)).events.into_iter();
    let early_events = events.map(|EarlyEvent { last_number, address: (entity, event), value }| {
        format::EarlyEvent { last_number, entity, event, value: value.into_vec() }
    });
    Deliveries { early_events: early_events.collect(), routes: routes.routes }
}

/// The place of each of a record's journals in the save.
struct JournalPlaces(HashMap<JournalId, u32>);

impl JournalPlaces {
    fn call(&self, call: CallId) -> Option<format::Call> {
        Some(format::Call { journal: *self.0.get(&call.journal)?, number: call.number })
    }
}

struct Routes<'a> {
    core: &'a Core,
    store: &'a Store,
    /// By serial, for the sequences that have routes.
    places: HashMap<u64, JournalPlaces>,
    routes: Vec<Route>,
}

impl Routes<'_> {
    fn add_calls(&mut self, sequence: &Sequence) {
        let key = sequence.key();
        let journals = sequence.state().record.journals_in_order();
        for journal in journals {
            let mut found = Vec::new();
            for (number, held) in sequence.state().record[journal].all_held() {
                if matches!(held, Held::Child(_) | Held::List(_))
                    || matches!(held, Held::Listener(it) if !it.arm_readers.is_empty())
                {
                    found.push((CallId { journal, number }, held.clone()));
                }
            }
            for (call, held) in found {
                match held {
                    Held::Child(child) => child
                        .arm
                        .into_iter()
                        .for_each(|arm| self.add(key, arm, |it| it.call(call).map(Source::Child))),
                    Held::List(list) => list
                        .parent
                        .into_iter()
                        .for_each(|arm| self.add(key, arm, |it| it.call(call).map(Source::List))),
                    Held::Listener(mailbox) => {
                        for reader in mailbox.arm_readers {
                            let held = sequence.state().record.held(reader).cloned();
                            let Some(Held::Reader(Some(arm))) = held else { continue };
                            self.add(key, arm, |it| {
                                Some(Source::Reader {
                                    listener: it.call(call)?,
                                    reader: it.call(reader)?,
                                })
                            });
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    fn add(&mut self, key: Key, arm: Arm, source: impl Fn(&JournalPlaces) -> Option<Source>) {
        let Some(sequence) = self.store.sequence(key) else { return };
        let places = self.places.entry(key.serial).or_insert_with(|| {
            JournalPlaces(
                sequence.state().record.journals_in_order().into_iter().zip(0..).collect(),
            )
        });
        if let (Some(list), Some(source)) = (places.call(arm.list), source(places)) {
            let sequence = self.core.runtime().sim.numbering.number_of(key.serial);
            self.routes.push(Route {
                sequence,
                source,
                arm: format::Arm { list, index: arm.index },
            });
        }
    }
}

/// Call when all else has been loaded. `sequences` and `rows` are in the payload's order.
pub(super) fn load(
    core: &Core,
    store: &Store,
    payload: &Payload,
    sequences: &[Rc<Sequence>],
    rows: &[WaitId],
) {
    let numbered = sequences.iter().zip(&payload.sequences);
    let started = numbered.map(|(it, saved)| Started { key: it.key(), number: saved.number });
    let events = payload.deliveries.early_events.iter().map(|it| EarlyEvent {
        last_number: it.last_number,
        address: (it.entity, it.event),
        value: Bytes::from_slice(&it.value),
    });
    let started = started.filter(|it| store.is_new(it.key)).collect();
    store.early_events().restore(&EarlyEventsCopy { started, events: events.collect() });

    let arms = ArmWakers::of(core);
    for &Route { sequence, source, arm } in &payload.deliveries.routes {
        let Some(sequence) = payload.place_of(sequence).map(|place| &sequences[place]) else {
            continue;
        };
        let (key, arm) = (sequence.key(), Arm { list: id_of(arm.list), index: arm.index });
        match source {
            Source::Wait(place) => {
                rows.get(place as usize).and_then(|row| row.some()).into_iter().for_each(|row| {
                    wakers::set_for_wait(&mut core.runtime(), row, key, arms.waker(key, arm));
                })
            }
            Source::Queued { needs_tick } => {
                wakers::queue(&mut core.runtime(), arms.waker(key, arm), needs_tick)
            }
            _ => route_call(&mut sequence.state().record, source, arm),
        }
    }
}

fn route_call(record: &mut Record, source: Source, arm: Arm) {
    let (Source::Child(call) | Source::List(call) | Source::Reader { reader: call, .. }) = source
    else {
        return;
    };
    match record.held(id_of(call)) {
        Some(Held::Child(child)) => child.arm = Some(arm),
        Some(Held::List(list)) => list.parent = Some(arm),
        Some(Held::Reader(reader)) => *reader = Some(arm),
        _ => return,
    }
    if let Source::Reader { listener, .. } = source
        && let Some(Held::Listener(mailbox)) = record.held(id_of(listener))
    {
        mailbox.arm_readers.push_back(id_of(call));
    }
}

/// A loaded journal's id is its place in the save.
fn id_of(format::Call { journal, number }: format::Call) -> CallId {
    CallId { journal: JournalId(journal), number }
}
