//! Turns the running sequences into a payload.

use foldhash::HashMap;

use super::deliveries;
use super::format::{self, Order, Payload, SavedCounter, TweenPhase, Until, WaitPlace};
use crate::{
    api::time_guard::Effect,
    durable::{
        journal::{BodyId, CallId, Held, Record},
        store::{Store, tweens::TweenCopy},
    },
    runtime::{
        Core, Runtime,
        durable::transfer::{self, WaitInfo, WaitState},
        saving,
    },
    tables::{Key, Stamp, TieBreak, WaitId},
    tools::tween::Phase,
};

pub(super) fn payload(core: &Core, store: &Store) -> Payload {
    let mut sequences = Vec::from_iter(store.sequences().iter().cloned());
    sequences.sort_by_cached_key(|sequence| sequence.key().serial);
    let tweens = store.tweens().copy();
    let mut found = Found::default();
    sequences.iter().for_each(|it| found.add_record(&core.runtime(), &it.state().record));
    tweens.iter().for_each(|tween| found.add_tween(tween));
    let (waits, rows) = found.sorted_waits(&core.runtime());
    let deliveries = deliveries::write(core, store, &sequences, &rows);
    let (rt, wait_places) = (&*core.runtime(), rows.into_iter().zip(0..).collect());
    found.sort();

    let tweens = tweens.iter().map(|it| ((it.sequence.serial, it.call), it)).collect();
    let mut writer = Writer { rt, found, wait_places, tweens, bodies: HashMap::default() };
    let sequences =
        sequences.iter().map(|it| writer.sequence(it.key(), &it.state().record)).collect();
    let mut bodies = Vec::from_iter(writer.bodies);
    bodies.sort_unstable_by_key(|&(_, place)| place);

    let name = |(id, _)| (store.bodies()[id].name.to_owned(), store.bodies()[id].version);
    let if_durable = |(key, flag): (Key, bool)| {
        store.sequence(key).map(|_| (rt.sim.numbering.number_of(key.serial), flag))
    };
    Payload {
        ticks: rt.sim.numbering.number_of_tick(rt.sim.timeline.ticks()),
        last_frame: None,
        last_number: transfer::last_number(rt),
        bodies: bodies.into_iter().map(name).collect(),
        entities: transfer::hooked_entities(rt).collect(),
        sequences,
        waits,
        queued: transfer::queued(rt).filter_map(if_durable).collect(),
        cancelled: transfer::cancelled(rt).filter_map(if_durable).collect(),
        deliveries,
    }
}

/// The waits, guards, listeners and tweens of all sequences. Their numbers differ between peers, so
/// a save holds each one's place in order of age.
#[derive(Default)]
struct Found {
    waits: Vec<WaitId>,
    guards: Vec<u64>,
    listeners: Vec<u64>,
    tweens: Vec<u64>,
}

impl Found {
    fn add_record(&mut self, rt: &Runtime, record: &Record) {
        record.for_each_held(|_, held| {
            self.waits.extend(held.row());
            match held {
                &Held::Guard(Effect::Scale(entity, Some(id))) => {
                    self.guards.extend(transfer::guard_factor(rt, entity, id).map(|_| id.0));
                }
                Held::Listener(mailbox) => self.listeners.push(mailbox.number),
                _ => {}
            }
        });
    }

    fn add_tween(&mut self, tween: &TweenCopy) {
        self.waits.extend(tween.state.waits.iter().flatten());
        self.tweens.extend(tween.state.place());
    }

    fn sort(&mut self) {
        for numbers in [&mut self.guards, &mut self.listeners, &mut self.tweens] {
            numbers.sort_unstable();
        }
    }

    fn sorted_waits(&self, rt: &Runtime) -> (Vec<format::Wait>, Vec<WaitId>) {
        let timers = saving::timer_stamps(rt);
        let mut waits =
            Vec::from_iter(self.waits.iter().map(|&row| (row, transfer::wait(rt, row))));
        waits.sort_unstable_by_key(|(_, wait)| wait.stamp);
        let rows = waits.iter().map(|&(row, _)| row).collect();
        (waits.into_iter().map(|(_, it)| wait(it, &timers)).collect(), rows)
    }
}

fn place_in<T: Ord>(sorted: &[T], item: T) -> Order {
    sorted.partition_point(|other| *other < item) as Order
}

fn wait(wait: WaitInfo, timers: &[Stamp]) -> format::Wait {
    let until = match wait.state {
        WaitState::Time { clock, deadline, tie } => {
            Until::Time { clock: clock.into(), deadline, is_limit: tie == TieBreak::Last }
        }
        WaitState::Count { counter, follows_owner, left } => {
            Until::Frames { counter: SavedCounter::new(counter, follows_owner), left }
        }
        WaitState::Despawn(entity) => Until::Despawn(entity),
        WaitState::Expiry(timer) => Until::Expiry(place_in(timers, timer)),
        WaitState::Ended(came) => Until::Ended(came),
    };
    format::Wait { timers_before: place_in(timers, wait.stamp), is_awaited: wait.is_awaited, until }
}

struct Writer<'a> {
    rt: &'a Runtime,
    found: Found,
    wait_places: HashMap<WaitId, WaitPlace>,
    /// By serial and call.
    tweens: HashMap<(u64, CallId), &'a TweenCopy>,
    bodies: HashMap<BodyId, u32>,
}

impl Writer<'_> {
    fn sequence(&mut self, key: Key, record: &Record) -> format::Sequence {
        let mut journals = Vec::new();
        for id in record.journals_in_order() {
            let (journal, mut held) = (&record[id], Vec::new());
            for (number, it) in journal.all_held() {
                held.push((number, self.held(key, CallId { journal: id, number }, it)));
            }
            let (state, entries) = (journal.state().into(), journal.entries().into());
            let (calls, kinds) = (journal.path.calls, journal.path.kinds);
            journals.push(format::Journal { state, entries, calls, kinds, held });
        }
        let (state, next_body) = (transfer::sequence(self.rt, key), self.bodies.len() as u32);
        format::Sequence {
            number: state.number,
            body: *self.bodies.entry(record.body).or_insert(next_body),
            owner: state.owner,
            is_attached: state.is_attached,
            slot: state.slot.map(Into::into),
            has_run: state.has_run,
            is_suspended: state.is_suspended,
            has_missed_turn: state.has_missed_turn,
            journals,
        }
    }

    fn held(&self, sequence: Key, call: CallId, held: &Held) -> format::Held {
        let place = |row| self.wait_places[&row];
        match *held {
            Held::Wait(Some(row)) => format::Held::Wait(place(row)),
            Held::Nothing | Held::Wait(None) => unreachable!("a live call holds something"),
            Held::Settled(came) => format::Held::Settled(came),
            Held::Guard(Effect::Pause) => format::Held::Pause,
            Held::Guard(Effect::Scale(entity, id)) => {
                let factor = id.and_then(|id| {
                    let factor = transfer::guard_factor(self.rt, entity, id)?;
                    Some((place_in(&self.found.guards, id.0), factor))
                });
                format::Held::Scale { entity, factor }
            }
            Held::Loop(_) => format::Held::Loop,
            Held::Child(ref child) => match child.key {
                Some(key) => format::Held::RunningChild {
                    number: self.rt.sim.numbering.number_of(key.serial),
                    is_awaited: child.is_awaited,
                },
                None => format::Held::EndedChild {
                    has_run: child.has_run,
                    outcome: child.stopped.map_or_else(|| Ok(child.result.to_vec()), Err),
                },
            },
            Held::Listener(ref mailbox) => format::Held::Listener {
                entity: mailbox.address.0,
                event: mailbox.address.1,
                order: place_in(&self.found.listeners, mailbox.number),
                despawn: mailbox.despawn.map(place),
                readers: mailbox.readers,
                unread: mailbox.unread().into(),
            },
            Held::Reader(_) => format::Held::Reader,
            Held::List(ref list) => {
                format::Held::List { woken: list.woken.clone(), is_awaited: list.is_awaited }
            }
            Held::Tween => self.tween(self.tweens[&(sequence.serial, call)]),
        }
    }

    fn tween(&self, TweenCopy { state, .. }: &TweenCopy) -> format::Held {
        let place = |row| self.wait_places[&row];
        let phase = match state.phase {
            Phase::Waiting => TweenPhase::Waiting,
            Phase::Playing { place, has_panicked: true, .. } => {
                TweenPhase::Panicked { order: place_in(&self.found.tweens, place) }
            }
            Phase::Playing { place, left, is_spent, has_panicked: false } => {
                TweenPhase::Writing { order: place_in(&self.found.tweens, place), left, is_spent }
            }
            Phase::Over(outcome) => TweenPhase::Over(outcome),
        };
        let waits = state.waits.map(|row| row.map(place));
        format::Held::Tween { has_been_polled: state.has_been_polled, phase, waits }
    }
}
