//! Reserving memory ahead, and giving it back.

use super::{Core, Runtime, conditions, tweens, wait_rows};
use crate::base::id::check_limit;

#[track_caller]
fn check_room(rt: &Runtime, additional: usize) {
    check_limit(
        (rt.sim.waits.iter().count() + rt.sim.timers.iter().count()).saturating_add(additional),
    );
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
    let total = rt.sim.sequences.reserve(additional);
    rt.sim.waits.reserve(additional);
    core.wakers.reserve(total);
    core.pool.reserve::<Task>(additional);
}

#[track_caller]
pub(crate) fn reserve_timers(core: &Core, additional: usize) {
    let rt = &mut *core.runtime();
    check_room(rt, additional);
    let total = rt.sim.timers.reserve(additional);
    core.timer_keys.borrow().reserve(total);
}

pub(crate) fn shrink_to_fit(core: &Core) {
    core.extensions.shrink_to_fit();
    tweens::shrink_to_fit(core);
    conditions::shrink_to_fit(core);
    let rt = &mut *core.runtime();
    for index in rt.sim.sequences.indices() {
        if rt.sim.sequences[index].is_dropped() {
            wait_rows::uncache(rt, index);
        }
    }
    rt.sim.waits.shrink_to_fit();
    rt.sim.wakers.shrink_to_fit();
    rt.sim.timers.shrink_to_fit();
    rt.sim.timer_kinds.shrink_to_fit();
    rt.sim.due.shrink_to_fit();
    rt.sim.sequences.shrink_to_fit();
    rt.sim.metadata.shrink_to_fit();
    rt.sim.run.shrink_to_fit();
    rt.sim.entities.shrink_to_fit();
    rt.sim.guards.shrink_to_fit();
    rt.sim.scale_scan.shrink_to_fit();

    rt.cosmetics.shrink_to_fit(rt.sim.sequences.size(), rt.sim.timers.size());
    rt.sim.timeline.clocks.shrink_to_fit();
    rt.sweeper.shrink_to_fit();
    rt.mail = Default::default();
    rt.guarded.shrink_to_fit();
    core.wakers.shrink_to(rt.sim.sequences.size());
    core.timer_keys.borrow().shrink_to(rt.sim.timers.size());
    core.defers.shrink_to_fit();
    core.local_endings.shrink_to_fit();
    core.inbox.shrink_to_fit();
    core.pool.shrink_to_fit();
}
