//! Waits for an entity's despawn or a timer's expiry. Each is a row in the ring of what it watches.

use std::any::TypeId;

use hecs::{Entity, World};

use super::{Runtime, owners, waits};
use crate::{
    base::{
        entity::id_of,
        site::{Caller, SiteId},
    },
    tables::{RowState, TieBreak, TimerId, WaitId},
};

fn add(rt: &mut Runtime, state: RowState, site: SiteId) -> WaitId {
    rt.waits.add_watch(state, rt.stamps.next(TieBreak::CreationOrder), site, rt.timeline.real_now())
}

pub(crate) fn watch_despawn(
    rt: &mut Runtime,
    world: &mut World,
    entity: Entity,
    at: Caller,
) -> WaitId {
    let site = waits::site(rt, at);
    if owners::hook(rt, world, entity).is_err() {
        return add(rt, RowState::Done, site);
    }
    let id = add(rt, RowState::Watching, site);
    rt.waits.link_to_entity(id, id_of(entity), rt.entities.waits_mut(id_of(entity)));
    rt.entities.mark_watched(id_of(entity));
    id
}

/// Watches the newest of the entity's timers with this marker type.
pub(crate) fn watch_timer(rt: &mut Runtime, entity: Entity, marker: TypeId, at: Caller) -> WaitId {
    let (site, kind) = (waits::site(rt, at), rt.timer_kinds.find(marker));
    let mut walk = rt.timers.walk(id_of(entity));
    let newest = std::iter::from_fn(|| rt.timers.next(&mut walk)).find(|&timer| {
        rt.timers.entity(timer) == entity
            && Some(rt.timer_kinds.of_site(rt.timers.site(timer))) == kind
    });
    newest.into_iter().for_each(|timer| rt.timers.move_to_front(timer));
    match newest.map(|timer| (timer, rt.timers.state(timer))) {
        Some((timer, state)) if state.is_waiting() => {
            let id = add(rt, RowState::Watching, site);
            rt.waits.link_to_timer(id, timer);
            rt.timers.mark_watched(timer);
            id
        }
        ended => add(rt, ended.map_or(RowState::Stopped, |(_, state)| state), site),
    }
}

pub(crate) fn is_watching(rt: &Runtime, id: WaitId) -> bool {
    rt.waits.state(id) == RowState::Watching
}

pub(super) fn end(rt: &mut Runtime, id: WaitId, outcome: RowState) {
    waits::unlink(rt, id);
    waits::end(rt, id, outcome);
}

#[inline(never)]
pub(super) fn end_those_of_timer(rt: &mut Runtime, timer: TimerId, outcome: RowState) {
    while let Some(id) = rt.waits.first_watcher(timer) {
        end(rt, id, outcome);
    }
}

/// Oldest first.
pub(super) fn stop_all(rt: &mut Runtime) {
    let mut watches: Vec<_> = rt.waits.iter().filter(|it| it.state == RowState::Watching).collect();
    watches.sort_unstable_by_key(|watch| watch.stamp);
    watches.into_iter().for_each(|watch| end(rt, watch.id, RowState::Stopped));
}
