//! Fetches the memory of turns to come. Even in a small world, cache misses are much of a turn's time.
//!
//! Each turn asks for a few cache lines. A CPU can wait for only so many at a time, so asking for many
//! turns' memory at once gains far less.

use std::hint::black_box;

use smallvec::SmallVec;

use super::{Runtime, Scope};
use crate::{
    list::Due,
    tables::{RowKey, SequenceIndex, WINDOW, WaitId},
};

/// How many turns ahead rows and sequences are fetched.
const FAR: usize = 16;

/// How many turns ahead a sequence's future and a row's clock are fetched.
const NEAR: usize = 8;

/// Call after the sweep, for the turns that `next_turn` will not reach.
pub(super) fn first_turns(rt: &Runtime) {
    let turns = rt.sim.due.upcoming();
    if rt.sim.due.has_many() {
        turns.iter().take(FAR).for_each(|due| fetch_row(rt, due));
    }
    if rt.sim.sequences.live() > 0 {
        turns.iter().take(FAR).for_each(|due| rt.sim.sequences.prefetch(sequence_of(due)));
        turns.iter().take(NEAR).for_each(|due| rt.sim.sequences.prefetch_task(sequence_of(due)));
    }
}

/// Call after taking an entry.
#[inline(always)]
pub(super) fn next_turn(rt: &Runtime) {
    let turns = rt.sim.due.upcoming();
    let Some(near) = turns.get(NEAR - 1) else { return };
    rt.sim.sequences.prefetch_task(sequence_of(near));
    let Some(far) = turns.get(FAR - 1) else { return };
    rt.sim.sequences.prefetch(sequence_of(far));
    if rt.sim.due.has_many() {
        fetch_row(rt, far);
        match RowKey::of(near) {
            RowKey::Timer(id) => rt.sim.timers.prefetch_rest(id, &rt.sim.timeline),
            RowKey::Wait(id) => rt.sim.waits.prefetch_clock(id, &rt.sim.timeline),
        }
    }
}

/// Like [`next_turn`], for frame waits, which read no clock and arm no cell.
#[inline(always)]
pub(super) fn next_frame_turn(rt: &Runtime) {
    if let Some(turns) = rt.sim.due.upcoming().first_chunk::<FAR>() {
        rt.sim.sequences.prefetch_task(sequence_of(&turns[NEAR - 1]));
        rt.sim.sequences.prefetch(sequence_of(&turns[FAR - 1]));
        rt.sim.waits.prefetch_row(WaitId::new(turns[FAR - 1].row));
    }
}

/// Calls [`next_turn`], unless there are no sequences and few timers are due. Their rows are then still
/// cached from the sweep.
#[inline(always)]
pub(super) fn next_turn_among_timers(rt: &Runtime) {
    if rt.sim.due.has_many() || rt.sim.sequences.live() > 0 {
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
        RowKey::Timer(id) => rt.sim.timers.prefetch(id),
        RowKey::Wait(id) => rt.sim.waits.prefetch(id),
    }
}

/// Fetches the timers that the despawns of the next `WINDOW` turns will drop. hecs cannot fetch an
/// entity ahead, but in loops this tight the cache misses overlap.
pub(super) fn lifetimes(scope: &Scope<'_>, rt: &Runtime) {
    let lifetime_of = |due| {
        let RowKey::Timer(id) = RowKey::of(due) else { return None };
        let (entity, site) = rt.sim.timers.entity_and_site(id)?;
        Some((entity, rt.sim.timer_kinds.despawning(site)?))
    };
    let turns = rt.sim.due.upcoming().iter().take(WINDOW);
    let lifetimes: SmallVec<[_; WINDOW]> = turns.filter_map(lifetime_of).collect();
    if !lifetimes.is_empty()
        && let Ok(mut world) = scope.world()
    {
        lifetimes.iter().for_each(|&(entity, _)| _ = black_box(world.contains(entity)));
        lifetimes.iter().for_each(|&(entity, kind)| (kind.prefetch)(&mut world, entity));
    }
}
