//! Fetches the memory of turns to come. In a large world, cache misses are most of a turn's time.

use std::hint::black_box;

use hecs::Entity;

use super::{Runtime, Scope};
use crate::tables::{RowKey, SequenceIndex, WINDOW};

/// With no more due than this, the rows are still cached from the sweep, and the world is small.
const FEW_DUE: usize = 256;

/// Rows and sequences are fetched two windows ahead, and what they point to one window ahead.
#[inline]
pub(super) fn next_windows(scope: &Scope<'_>, rt: &Runtime) {
    let (near, far) = rt.due.windows_ahead();
    let sequence = |hint| SequenceIndex::new(hint);
    if rt.due.swept() <= FEW_DUE {
        if rt.sequences.live() > 0 {
            far.iter().for_each(|due| rt.sequences.prefetch(sequence(due.hint)));
            near.iter().for_each(|due| _ = rt.sequences.prefetch_task(sequence(due.hint)));
        }
        return;
    }
    for due in far {
        match RowKey::of(due) {
            RowKey::Timer(id) => rt.timers.prefetch(id),
            RowKey::Wait(id) => {
                rt.waits.prefetch(id);
                rt.sequences.prefetch(sequence(due.hint));
            }
        }
    }
    let (mut entities, mut count) = ([Entity::DANGLING; WINDOW], 0);
    for due in near {
        let entity = match RowKey::of(due) {
            RowKey::Timer(id) => rt.timers.prefetch_rest(id, &rt.timeline),
            RowKey::Wait(id) => {
                rt.waits.prefetch_clock(id, &rt.timeline);
                rt.sequences.prefetch_task(sequence(due.hint))
            }
        };
        if let Some(entity) = entity {
            entities[count % WINDOW] = entity;
            count += 1;
        }
    }
    // hecs cannot fetch an entity ahead, but in a loop this tight the cache misses overlap.
    if count > 0
        && let Ok(world) = scope.world()
    {
        entities[..count].iter().for_each(|&entity| _ = black_box(world.contains(entity)));
    }
}
