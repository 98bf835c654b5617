//! Waits for an entity's despawn or a timer's expiry. Each is a row in the ring of what it watches.

use std::any::TypeId;

use hecs::Entity;

use super::{Runtime, wait_rows};
use crate::{
    base::{
        entity::id_of,
        site::{Caller, SiteId},
    },
    tables::{RowState, TieBreak, TimerId, WaitId},
};

fn add(rt: &mut Runtime, state: RowState, site: SiteId) -> WaitId {
    rt.sim.waits.add_watch(
        state,
        rt.sim.stamps.next(TieBreak::CreationOrder),
        site,
        rt.sim.timeline.real_now(),
    )
}

/// `hooked` is the entity, or `None` if it does not exist.
pub(super) fn add_for_despawn(rt: &mut Runtime, hooked: Option<Entity>, at: Caller) -> WaitId {
    let site = wait_rows::site(rt, at);
    let Some(entity) = hooked else { return add(rt, RowState::Done, site) };
    let id = add(rt, RowState::Watching, site);
    rt.sim.waits.link_to_entity(id, id_of(entity), rt.sim.entities.waits_mut(id_of(entity)));
    rt.sim.entities.mark_watched(id_of(entity));
    id
}

/// Watches the newest of the entity's timers with this marker type.
pub(crate) fn watch_timer(rt: &mut Runtime, entity: Entity, marker: TypeId, at: Caller) -> WaitId {
    let (site, kind) = (wait_rows::site(rt, at), rt.sim.timer_kinds.find(marker));
    let mut walk = rt.sim.timers.walk(id_of(entity));
    let newest = std::iter::from_fn(|| rt.sim.timers.next(&mut walk)).find(|&timer| {
        rt.sim.timers.entity(timer) == entity
            && Some(rt.sim.timer_kinds.of_site(rt.sim.timers.site(timer))) == kind
    });
    newest.into_iter().for_each(|timer| rt.sim.timers.move_to_front(timer));
    match newest.map(|timer| (timer, rt.sim.timers.state(timer))) {
        Some((timer, state)) if state.is_waiting() => {
            let id = add(rt, RowState::Watching, site);
            rt.sim.waits.link_to_timer(id, timer);
            rt.sim.timers.mark_watched(timer);
            id
        }
        ended => add(rt, ended.map_or(RowState::Stopped, |(_, state)| state), site),
    }
}

pub(crate) fn is_watching(rt: &Runtime, id: WaitId) -> bool {
    rt.sim.waits.state(id) == RowState::Watching
}

pub(super) fn end(rt: &mut Runtime, id: WaitId, outcome: RowState) {
    wait_rows::unlink(rt, id);
    wait_rows::end(rt, id, outcome);
}

#[inline(never)]
pub(super) fn end_those_of_timer(rt: &mut Runtime, timer: TimerId, outcome: RowState) {
    while let Some(id) = rt.sim.waits.first_watcher(timer) {
        end(rt, id, outcome);
    }
}

/// Oldest first.
pub(super) fn stop_all(rt: &mut Runtime) {
    let mut watches: Vec<_> =
        rt.sim.waits.iter().filter(|it| it.state == RowState::Watching).collect();
    watches.sort_unstable_by_key(|watch| watch.stamp);
    watches.into_iter().for_each(|watch| end(rt, watch.id, RowState::Stopped));
}
