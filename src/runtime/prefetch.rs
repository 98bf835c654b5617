//! Fetches the memory of turns to come. Even in a small world, cache misses are much of a turn's time.
//!
//! Each turn asks for a few cache lines. A CPU can wait for only so many at a time, so asking for many
//! turns' memory at once gains far less.

use std::hint::black_box;

use hecs::Entity;

use super::{Runtime, Scope};
use crate::{
    list::Due,
    tables::{RowKey, SequenceIndex, WINDOW},
};

/// How many turns ahead rows and sequences are fetched.
const FAR: usize = 16;

/// How many turns ahead what they point to is fetched.
const NEAR: usize = 8;

/// Call after the sweep, for the turns that `next_turn` will not reach.
pub(super) fn first_turns(rt: &Runtime) {
    let turns = rt.due.upcoming();
    if rt.due.has_many() {
        turns.iter().take(FAR).for_each(|due| fetch_row(rt, due));
    }
    if rt.sequences.live() > 0 {
        turns.iter().take(FAR).for_each(|due| rt.sequences.prefetch(sequence_of(due)));
        turns.iter().take(NEAR).for_each(|due| rt.sequences.prefetch_task(sequence_of(due)));
    }
}

/// Call after taking an entry.
#[inline(always)]
pub(super) fn next_turn(rt: &Runtime) {
    let turns = rt.due.upcoming();
    let Some(near) = turns.get(NEAR - 1) else { return };
    rt.sequences.prefetch_task(sequence_of(near));
    let Some(far) = turns.get(FAR - 1) else { return };
    rt.sequences.prefetch(sequence_of(far));
    if rt.due.has_many() {
        fetch_row(rt, far);
        match RowKey::of(near) {
            RowKey::Timer(id) => rt.timers.prefetch_rest(id, &rt.timeline),
            RowKey::Wait(id) => rt.waits.prefetch_clock(id, &rt.timeline),
        }
    }
}

/// The same, unless only a few timers are due. Their rows are still cached from the sweep.
#[inline(always)]
pub(super) fn next_turn_among_timers(rt: &Runtime) {
    if rt.due.has_many() || rt.sequences.live() > 0 {
        next_turn(rt);
    }
}

#[inline(always)]
fn sequence_of(due: &Due) -> SequenceIndex {
    SequenceIndex::new(due.hint)
}

#[inline(always)]
fn fetch_row(rt: &Runtime, due: &Due) {
    match RowKey::of(due) {
        RowKey::Timer(id) => rt.timers.prefetch(id),
        RowKey::Wait(id) => rt.waits.prefetch(id),
    }
}

/// Looks up the entities of a window's turns. hecs cannot fetch one ahead, but in a loop this tight
/// the cache misses overlap. Then fetches the timers that their despawns will drop.
pub(super) fn entities(scope: &Scope<'_>, rt: &Runtime) {
    let (mut entities, mut count) = ([(Entity::DANGLING, None); WINDOW], 0);
    for due in rt.due.upcoming().iter().take(WINDOW) {
        let entity = match RowKey::of(due) {
            RowKey::Timer(id) => (rt.timers.entity_and_site(id))
                .map(|(entity, site)| (entity, rt.timer_kinds.despawning(site))),
            RowKey::Wait(_) => (rt.sequences.get(sequence_of(due)))
                .and_then(|sequence| Some((sequence.owner()?, None))),
        };
        if let Some(entity) = entity {
            entities[count % WINDOW] = entity;
            count += 1;
        }
    }
    if count > 0
        && let Ok(mut world) = scope.world()
    {
        entities[..count].iter().for_each(|&(entity, _)| _ = black_box(world.contains(entity)));
        for &(entity, despawning) in &entities[..count] {
            despawning.inspect(|kind| (kind.prefetch)(&mut world, entity));
        }
    }
}
