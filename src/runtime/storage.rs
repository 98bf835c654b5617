//! Reserving memory ahead, and giving it back.

use super::{Core, Runtime, waits};
use crate::base::id::check_limit;

#[track_caller]
fn check_room(rt: &Runtime, additional: usize) {
    check_limit((rt.waits.iter().count() + rt.timers.iter().count()).saturating_add(additional));
}

/// `_task_of` only names the type that is stored for a body.
#[track_caller]
pub(crate) fn reserve_sequences<Body, Task>(
    core: &Core,
    additional: usize,
    _task_of: fn(Body) -> Task,
) {
    let rt = &mut *core.runtime();
    check_room(rt, additional);
    let total = rt.sequences.reserve(additional);
    rt.waits.reserve(additional);
    core.wakers.reserve(total);
    core.pool.reserve::<Task>(additional);
}

#[track_caller]
pub(crate) fn reserve_timers(core: &Core, additional: usize) {
    let rt = &mut *core.runtime();
    check_room(rt, additional);
    let total = rt.timers.reserve(additional);
    core.timer_keys.borrow().reserve(total);
}

pub(crate) fn shrink_to_fit(core: &Core) {
    core.extensions.shrink_to_fit();
    let rt = &mut *core.runtime();
    for index in rt.sequences.indices() {
        if rt.sequences[index].is_dropped() {
            waits::uncache(rt, index);
        }
    }
    rt.waits.shrink_to_fit();
    rt.wakers.shrink_to_fit();
    rt.timers.shrink_to_fit();
    rt.timer_kinds.shrink_to_fit();
    rt.due.shrink_to_fit();
    rt.sequences.shrink_to_fit();
    rt.metadata.shrink_to_fit();
    rt.run.shrink_to_fit();
    rt.entities.shrink_to_fit();
    rt.guards.shrink_to_fit();
    rt.scale_scan.shrink_to_fit();
    rt.timeline.shrink_to_fit();
    rt.sweeper.shrink_to_fit();
    rt.mail = Default::default();
    core.wakers.shrink_to(rt.sequences.size());
    core.timer_keys.borrow().shrink_to(rt.timers.size());
    core.defers.shrink_to_fit();
    core.local_endings.shrink_to_fit();
    core.inbox.shrink_to_fit();
    core.pool.shrink_to_fit();
}
