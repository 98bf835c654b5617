//! Keeps track of what `save_game` may leave out. Without the `durable` feature it does nothing.

use hecs::Entity;

use super::Runtime;
use crate::{
    base::site::Caller,
    tables::{Key, PlainGuard, TimerId},
    time::FactorId,
};

const IS_ON: bool = cfg!(feature = "durable");

fn running(rt: &Runtime) -> Option<Key> {
    rt.sim.run.running().some().map(|index| rt.sim.sequences.key(index))
}

pub(super) fn note_start(rt: &mut Runtime, key: Key) {
    if IS_ON && let Some(starter) = running(rt) {
        rt.cosmetics.note_start(key, starter);
    }
}

/// A durable sequence is always saved, so what it starts is not cosmetic, whoever started it.
pub(crate) fn note_durable(rt: &mut Runtime, key: Key) {
    rt.cosmetics.forget_starter(key);
}

pub(super) fn note_timer(rt: &mut Runtime, id: TimerId) {
    if IS_ON {
        rt.cosmetics.note_timer(id, running(rt));
    }
}

pub(crate) fn add_guard(rt: &mut Runtime, id: FactorId, entity: Entity, location: Caller) {
    if IS_ON {
        rt.cosmetics.add_guard(id, PlainGuard { entity, location, maker: running(rt) });
    }
}

pub(crate) fn remove_guard(rt: &mut Runtime, id: FactorId) {
    if IS_ON {
        rt.cosmetics.remove_guard(id);
    }
}

/// Marks a sequence as cosmetic. It may have ended already, while sequences that it started still run.
pub(crate) fn mark(rt: &mut Runtime, key: Key) {
    let sequences = &rt.sim.sequences;
    if rt.cosmetics.marks() > 2 * sequences.size() {
        rt.cosmetics.keep_marks_of(sequences.indices().map(|index| sequences.key(index)));
    }
    rt.cosmetics.mark(key, sequences.find(key).is_some());
}

/// Whether `maker` is a cosmetic sequence that may still hold what it made.
pub(super) fn is_held_by_cosmetic(rt: &Runtime, maker: Option<Key>) -> bool {
    let is_there = |key| rt.sim.sequences.find(key).is_some_and(|it| !it.is_dropped());
    maker.is_some_and(|key| is_there(key) && rt.cosmetics.is_cosmetic(key))
}
