//! Makes and removes timers, and reads the lists of those that have expired.

use std::any::Any;

use foldhash::HashSet;
use hecs::{Entity, World};

use super::{Core, Runtime, TimerKey, cosmetics, scales, schedule, wait_rows, watches};
use crate::{
    base::site::{Site, SiteId},
    report::problem::{Problem, ProblemKind},
    tables::{KindId, RowKey, RowState, TieBreak, TimerId, TimerKind, TimerState},
    time::{Length, Nanos},
};

/// What a call that makes a timer asks for.
#[derive(Clone, Copy)]
pub(crate) struct NewTimer {
    pub span: Length,
    pub is_endless: bool,
    pub site: Site,
    pub kind: fn() -> TimerKind,
}

pub(crate) fn create(core: &Core, entity: Entity, timer: &NewTimer) -> TimerKey {
    let rt = &mut *core.runtime();
    let site = register_site(rt, timer.site, timer.kind);
    let span = wait_rows::checked_span(rt, timer.span, timer.site.location);
    let (id, key) = allocate(core, rt);
    cosmetics::note_timer(rt, id);
    start(rt, id, entity, span, timer.is_endless, site);
    key
}

/// A timer with no entity yet, which is to be started at once.
#[inline]
pub(crate) fn allocate(core: &Core, rt: &mut Runtime) -> (TimerId, TimerKey) {
    let id = rt.sim.timers.allocate();
    (id, TimerKey::new(&core.timer_keys.borrow(), id))
}

#[inline]
pub(crate) fn start(
    rt: &mut Runtime,
    id: TimerId,
    entity: Entity,
    span: Nanos,
    is_endless: bool,
    site: SiteId,
) {
    rt.sim.timers.link(id, entity);
    scales::follow_entity(rt, id, entity);
    let stamp = rt.sim.stamps.next(TieBreak::CreationOrder);
    let route = rt.sim.timers.start(id, span, is_endless, stamp, site, &rt.sim.timeline);
    schedule::route(rt, RowKey::Timer(id), route);
}

#[inline]
pub(crate) fn register_site(rt: &mut Runtime, site: Site, kind: fn() -> TimerKind) -> SiteId {
    let site = rt.sites.id(site);
    rt.sim.timer_kinds.register_site(site, kind);
    site
}

pub(crate) fn register_kind(rt: &mut Runtime, kind: TimerKind) -> KindId {
    rt.sim.timer_kinds.register(kind)
}

/// `None` if a load or restore has stopped the timer for good. The key must be this scheduler's.
pub(crate) fn read(rt: &Runtime, key: &TimerKey) -> Option<TimerState> {
    Some(rt.sim.timers.read(key.id_in(rt.sim.timers.generation())?, &rt.sim.timeline))
}

/// Removes a timer whose `Timer` has been dropped, and stops the waits that watch it.
#[inline(always)]
pub(super) fn remove(rt: &mut Runtime, id: TimerId) {
    if rt.sim.timers.remove(id) {
        watches::end_those_of_timer(rt, id, RowState::Stopped);
    }
}

pub(super) fn forget_expired(rt: &mut Runtime) {
    rt.sim.timer_kinds.clear_expired();
    rt.sim.timers.free_retired();
}

/// The entity of the next live timer in a list of expired ones, from `position` on.
#[inline]
pub(crate) fn next_expired(rt: &Runtime, kind: KindId, position: &mut usize) -> Option<Entity> {
    loop {
        let &(id, entity) = rt.sim.timer_kinds.expired(kind).get(*position)?;
        *position += 1;
        if !rt.sim.timers.is_retired(id) {
            return Some(entity);
        }
    }
}

/// Reports the expired timers that sit on another entity than the one that they were made for. It costs a
/// look-up for each expiry, and a query if any timer is not on its own entity.
pub(super) fn report_misplaced(rt: &mut Runtime, world: &World) {
    let id_of = |key: &dyn Any| {
        let key = key.downcast_ref::<TimerKey>().filter(|key| key.is_for(&rt.inbox))?;
        key.id_in(rt.sim.timers.generation())
    };
    for kind in rt.sim.timer_kinds.ids() {
        let (visit, expired) =
            (rt.sim.timer_kinds.get(kind).visit, rt.sim.timer_kinds.expired(kind));
        let is_in_place = |&(id, entity): &(TimerId, Entity)| {
            let mut is_in_place = rt.sim.timers.is_retired(id);
            visit(world, Some(entity), &mut |_, key| is_in_place |= id_of(key) == Some(id));
            is_in_place
        };
        if expired.iter().all(is_in_place) {
            continue;
        }
        let mut ids = None;
        visit(world, None, &mut |holder, key| {
            if let Some(id) = id_of(key).filter(|&id| rt.sim.timers.entity(id) != holder)
                && ids
                    .get_or_insert_with(|| HashSet::from_iter(expired.iter().map(|it| it.0)))
                    .contains(&id)
            {
                let location = rt.sites[rt.sim.timers.site(id)].location;
                let problem = Problem::at(ProblemKind::MisplacedTimer, location);
                rt.problems.report(Problem { entity: Some(holder), ..problem });
            }
        });
    }
}
