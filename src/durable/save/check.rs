//! Refuses a payload that no game could have written. The checksum catches accidental damage, and
//! these checks keep a forged payload from breaking the runtime. The replay checks the journals.

use std::mem;

use hecs::Entity;

use super::format::{Held, Payload, Sequence, TweenPhase, Until, WaitPlace};
use crate::{
    durable::{data, journal::Entry},
    runtime::{Runtime, durable::transfer},
    time::Rate,
};

/// Our table of entities is as long as the highest id, like hecs's.
pub(crate) const MAX_ENTITY_ID: u32 = 1 << 24;

type Verdict = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Checks the limits that a real game can exceed. `save` calls this too.
pub(super) fn limits(payload: &Payload) -> Result<(), String> {
    let owners = payload.sequences.iter().filter_map(|it| it.owner);
    let owners = owners.filter(|&owner| owner != Entity::DANGLING);
    match owners.chain(payload.entities.iter().map(|it| it.0)).find(|it| it.id() >= MAX_ENTITY_ID) {
        Some(entity) => Err(format!(
            "entity {entity:?} has a durable sequence or a watcher, and a save holds only ids below \
             {MAX_ENTITY_ID}"
        )),
        None => Ok(()),
    }
}

pub(super) fn payload(payload: &Payload, rt: &Runtime) -> Result<(), String> {
    limits(payload)?;
    let mut checker = Checker {
        payload,
        is_wait_held: vec![false; payload.waits.len()],
        has_starter: vec![false; payload.sequences.len()],
    };
    checker.top_level(rt)?;
    for sequence in &payload.sequences {
        checker
            .sequence(sequence)
            .map_err(|cause| format!("sequence {} {cause}", sequence.number))?;
    }
    Ok(require(!checker.is_wait_held.contains(&false), "a wait belongs to no sequence")?)
}

struct Checker<'a> {
    payload: &'a Payload,
    is_wait_held: Vec<bool>,
    has_starter: Vec<bool>,
}

impl Checker<'_> {
    fn top_level(&self, rt: &Runtime) -> Verdict {
        let Payload { last_number, entities, sequences, waits, queued, cancelled, .. } =
            self.payload;
        let numbers = [0].into_iter().chain(sequences.iter().map(|it| it.number));
        require(
            transfer::has_serials_for(rt, *last_number),
            "too many sequences have been started",
        )?;
        require(
            numbers.chain([last_number + 1]).is_sorted_by(|a, b| a < b),
            "the sequences are out of order",
        )?;
        require(
            entities.is_sorted_by(|a, b| a.0.id() < b.0.id()),
            "the entities are out of order",
        )?;
        require(waits.is_sorted_by_key(|it| it.timers_before), "the waits are out of order")?;
        for wait in waits {
            match wait.until {
                Until::Frames { left, .. } => require(left > 0, "a wait has no frames left")?,
                Until::Despawn(it) => {
                    require(self.is_hooked(it), "a watched entity is not listed")?
                }
                _ => {}
            }
        }
        let is_there = |&(number, _): &_| self.payload.place_of(number).is_some();
        require(queued.iter().chain(cancelled).all(is_there), "a queued sequence is missing")
    }

    fn is_hooked(&self, entity: Entity) -> bool {
        let entities = &self.payload.entities;
        entities
            .binary_search_by_key(&entity.id(), |it| it.0.id())
            .is_ok_and(|at| entities[at].0 == entity)
    }

    fn sequence(&mut self, sequence: &Sequence) -> Verdict {
        let Sequence { body, owner, is_attached, has_run, ref journals, .. } = *sequence;
        require((body as usize) < self.payload.bodies.len(), "has no body")?;
        require(
            !is_attached || owner.is_some_and(|it| self.is_hooked(it)),
            "has an unlisted owner",
        )?;
        require(is_attached || owner.is_none() || !has_run, "has run without its owner")?;
        let mut wanted = 1;
        for (place, journal) in journals.iter().enumerate() {
            require(place < wanted, "has a journal of no loop")?;
            require(
                has_run || (journal.calls, journal.kinds, journal.entries.len()) == (0, 0, 0),
                "has calls, but has not run",
            )?;
            let mut entries = &journal.entries[..];
            while !entries.is_empty() {
                Entry::take(&mut entries).ok_or("has an entry that is cut short")?;
            }
            require(journal.held.is_sorted_by(|a, b| a.0 < b.0), "has calls out of order")?;
            for (_, held) in &journal.held {
                wanted += usize::from(matches!(held, Held::Loop));
                self.held(held)?;
            }
        }
        require(journals.len() == wanted, "lacks a journal")
    }

    fn held(&mut self, held: &Held) -> Verdict {
        use Until::*;
        let is_despawn = |until| matches!(until, Despawn(_) | Ended(_));
        match *held {
            Held::Wait(place) => self.take_wait(Some(place), |until| !matches!(until, TweenBatch)),
            Held::Scale { factor: Some((_, factor)), .. } => {
                require(Rate::is_valid(factor), "has a guard that is negative or not finite")
            }
            Held::RunningChild { number, .. } => {
                let place =
                    self.payload.place_of(number).ok_or("has started a missing sequence")?;
                require(!mem::replace(&mut self.has_starter[place], true), "has another's child")
            }
            Held::Listener { despawn, ref unread, .. } => {
                let mut rest = &unread[..];
                while !rest.is_empty() {
                    data::take_sized(&mut rest).ok_or("has an event that is cut short")?;
                }
                self.take_wait(despawn, is_despawn)
            }
            Held::Tween { phase, waits: [delay, end, despawn], .. } => {
                if let TweenPhase::Playing { batch, .. } = phase {
                    let until = self.payload.waits.get(batch as usize).map(|it| it.until);
                    require(matches!(until, Some(TweenBatch)), "has a lost tween")?;
                    self.is_wait_held[batch as usize] = true;
                }
                let plays = !matches!(phase, TweenPhase::Waiting | TweenPhase::Over(_));
                require(!plays || end.is_some(), "has a lost tween")?;
                let is_over = matches!(phase, TweenPhase::Over(_));
                let is_timed = |until| matches!(until, Time { .. } | Ended(_));
                self.take_wait(delay, is_timed)?;
                self.take_wait(end, |it| is_timed(it) || is_over && matches!(it, Frames { .. }))?;
                self.take_wait(despawn, is_despawn)
            }
            _ => Ok(()),
        }
    }

    fn take_wait(&mut self, place: Option<WaitPlace>, suits: impl Fn(Until) -> bool) -> Verdict {
        let Some(place) = place.map(|place| place as usize) else { return Ok(()) };
        require(self.payload.waits.get(place).is_some_and(|it| suits(it.until)), "lacks a wait")?;
        require(!mem::replace(&mut self.is_wait_held[place], true), "has another's wait")
    }
}
