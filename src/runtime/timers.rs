//! Makes and removes timers, and reads the lists of those that have expired.

use std::any::Any;

use foldhash::HashSet;
use hecs::{Entity, World};

use super::{Core, Runtime, TimerKey, scales, schedule, waits, watches};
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
    let span = waits::checked_span(rt, timer.span, timer.site.location);
    let (id, key) = allocate(core, rt);
    start(rt, id, entity, (span, timer.is_endless), site);
    key
}

/// A timer with no entity yet, which is to be started at once.
#[inline]
pub(crate) fn allocate(core: &Core, rt: &mut Runtime) -> (TimerId, TimerKey) {
    let id = rt.timers.allocate();
    (id, TimerKey::new(&core.timer_keys.borrow(), id))
}

/// `span` comes with whether the timer repeats without end.
#[inline]
pub(crate) fn start(
    rt: &mut Runtime,
    id: TimerId,
    entity: Entity,
    span: (Nanos, bool),
    site: SiteId,
) {
    rt.timers.link(id, entity);
    scales::follow_entity(rt, id, entity);
    let stamp = rt.stamps.next(TieBreak::CreationOrder);
    let placement = rt.timers.start(id, span, (stamp, site), &rt.timeline);
    schedule::place(rt, RowKey::Timer(id), placement);
}

#[inline]
pub(crate) fn register_site(rt: &mut Runtime, site: Site, kind: fn() -> TimerKind) -> SiteId {
    let site = rt.sites.id(site);
    rt.timer_kinds.register_site(site, kind);
    site
}

pub(crate) fn register_kind(rt: &mut Runtime, kind: TimerKind) -> KindId {
    rt.timer_kinds.register(kind)
}

/// `None` if a load has stopped the timer for good. The key must be this scheduler's.
#[inline]
pub(crate) fn read(rt: &Runtime, key: &TimerKey) -> Option<TimerState> {
    Some(rt.timers.read(key.id_in(rt.timers.generation())?, &rt.timeline))
}

/// Its `Timer` has been dropped.
#[inline(always)]
pub(super) fn remove(rt: &mut Runtime, id: TimerId) {
    if rt.timers.remove(id) {
        watches::end_those_of_timer(rt, id, RowState::Stopped);
    }
}

pub(super) fn forget_expired(rt: &mut Runtime) {
    rt.timer_kinds.clear_expired();
    rt.timers.free_retired();
}

/// The entity of the next live timer in a list of expired ones, from `position` on.
#[inline]
pub(crate) fn next_expired(rt: &Runtime, kind: KindId, position: &mut usize) -> Option<Entity> {
    loop {
        let &(id, entity) = rt.timer_kinds.expired(kind).get(*position)?;
        *position += 1;
        if !rt.timers.is_retired(id) {
            return Some(entity);
        }
    }
}

/// Reports the timers that have expired as components of entities that they were not made for. It
/// costs a look-up for each expiry, and a query if one was not on its own entity.
pub(super) fn report_misplaced(rt: &mut Runtime, world: &World) {
    let id_of = |key: &dyn Any| {
        let key = key.downcast_ref::<TimerKey>().filter(|key| key.is_for(&rt.inbox))?;
        key.id_in(rt.timers.generation())
    };
    for kind in rt.timer_kinds.ids() {
        let (visit, expired) = (rt.timer_kinds.get(kind).visit, rt.timer_kinds.expired(kind));
        let is_in_place = |&(id, entity): &(TimerId, Entity)| {
            let mut is_in_place = rt.timers.is_retired(id);
            visit(world, Some(entity), &mut |_, key| is_in_place |= id_of(key) == Some(id));
            is_in_place
        };
        if expired.iter().all(is_in_place) {
            continue;
        }
        let mut ids = None;
        visit(world, None, &mut |holder, key| {
            if let Some(id) = id_of(key).filter(|&id| rt.timers.entity(id) != holder)
                && ids
                    .get_or_insert_with(|| HashSet::from_iter(expired.iter().map(|it| it.0)))
                    .contains(&id)
            {
                let location = rt.sites[rt.timers.site(id)].location;
                let problem = Problem::at(ProblemKind::MisplacedTimer, location);
                rt.problems.report(Problem { entity: Some(holder), ..problem });
            }
        });
    }
}
