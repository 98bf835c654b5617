//! A timer's turn (T9).

use std::panic::{AssertUnwindSafe, catch_unwind};

use hecs::{Entity, World};

use super::{
    Core, Runtime, Scope, events, owners,
    poll::{self, Borrowed},
    prefetch, schedule, timers, tweens, watches,
};
use crate::{
    base::hash::Hasher,
    list::Order,
    tables::{KindId, RowKey, RowState, TimerCode, TimerId},
};

/// A timer that has been found due.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub id: TimerId,
    pub order: Order,
}

/// Takes a timer's turn, and those of the timers that follow it, until something else has to run.
#[inline(never)]
pub(super) fn take_turns<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    mut borrowed: Borrowed<'a>,
    mut turn: Turn,
) -> Borrowed<'a> {
    let Ok(mut world) = scope.world() else { return borrowed };
    loop {
        let id = turn.id;
        if let Some((kind, entity)) = expire(&mut borrowed, turn, &world) {
            let TimerCode { has_handlers, mut despawns } = borrowed.sim.timer_kinds.code(kind);
            drop(borrowed);
            if has_handlers {
                drop(world);
                run_handlers(scope, kind, entity);
                // After a `clear` or `spawn_at` in a handler, the handle may be another entity's.
                despawns &= !core.runtime().sim.timers.is_retired(id);
                let Ok(again) = scope.world() else { return core.runtime() };
                world = again;
            }
            if despawns
                && let Err(payload) = catch_unwind(AssertUnwindSafe(|| world.despawn(entity)))
            {
                drop(world);
                core.report_panic(payload);
                return core.runtime();
            }
            if !has_handlers {
                try_free_lifetime(core, kind, id);
            }
            borrowed = core.runtime();
        } else {
            repeat_those_that_follow(&mut borrowed, &world);
        }
        let rt = &mut *borrowed;
        let Some(next) = peek(rt).filter(|_| !rt.sim.run.has_actions()) else { return borrowed };
        turn = next;
        take_peeked(rt);
        rt.sim.run.set_depth(0);
    }
}

#[inline(always)]
fn peek(rt: &Runtime) -> Option<Turn> {
    let due = rt.sim.due.peek_swept()?;
    let RowKey::Timer(id) = RowKey::of(due) else { return None };
    Some(Turn { id, order: due.order() })
}

#[inline(always)]
fn take_peeked(rt: &mut Runtime) {
    rt.sim.due.take_swept();
    prefetch::next_turn_among_timers(rt);
}

/// Adds a timer to the expired ones, and begins its next period. Returns its kind and entity if it has
/// handlers or despawns the entity.
#[inline(always)]
fn expire(rt: &mut Runtime, Turn { id, order }: Turn, world: &World) -> Option<(KindId, Entity)> {
    let (entity, site) = rt.sim.timers.take_turn(id, order, &mut rt.sim.timeline)?;
    if !world.contains(entity) {
        stop(rt, id, entity);
        return None;
    }
    let (route, is_watched) = rt.sim.timers.expire(id, &rt.sim.timeline);
    schedule::route(rt, RowKey::Timer(id), route);
    add_to_checksum(&mut rt.sim.checksum, entity, order);
    if is_watched {
        watches::end_those_of_timer(rt, id, RowState::Done);
    }
    let kind = rt.sim.timer_kinds.of_site(site);
    rt.sim.timer_kinds.add_expired(kind, id, entity).then_some((kind, entity))
}

/// The timer has fallen due, but its entity is gone.
#[cold]
fn stop(rt: &mut Runtime, id: TimerId, entity: Entity) {
    rt.sim.timers.stop(id);
    watches::end_those_of_timer(rt, id, RowState::Stopped);
    owners::on_missing(rt, entity);
}

#[inline(never)]
fn run_handlers(scope: &Scope<'_>, kind: KindId, entity: Entity) {
    let core = scope.core();
    if tweens::is_behind(&core.runtime(), entity) {
        tweens::catch_up(core, entity, tweens::Occasion::Usual);
        poll::clean_up(scope);
    }
    for index in 0..core.handlers.count(kind) {
        if scope.world().is_ok_and(|world| world.contains(entity)) {
            let handler = core.handlers.get(kind, index);
            core.catch_panic(|| handler(entity));
            poll::clean_up(scope);
        }
    }
}

fn add_to_checksum(checksum: &mut Option<Hasher>, entity: Entity, order: Order) {
    if let Some(checksum) = checksum {
        checksum.add_all([2, entity.to_bits().get(), order.offset]);
    }
}

/// Takes the next turns while they are of timers that only repeat: each is listed as expired, and begins
/// its next period. No game code runs at those moments, so time need not move.
#[inline(never)]
fn repeat_those_that_follow(rt: &mut Runtime, world: &World) {
    if rt.sim.run.has_actions() {
        return;
    }
    while let Some(Turn { id, order }) = peek(rt)
        && let Some(entity) =
            rt.sim.timers.try_repeat(id, order, &rt.sim.timeline, |entity, site| {
                world.contains(entity) && rt.sim.timer_kinds.try_add_expired(site, id, entity)
            })
    {
        add_to_checksum(&mut rt.sim.checksum, entity, order);
        take_peeked(rt);
    }
}

/// If a lifetime's despawn has dropped that timer and ended nothing else, takes the timer off the expired
/// list. Its row is then free at once, and is still in the cache when the next timer gets it.
#[inline(always)]
fn try_free_lifetime(core: &Core, kind: KindId, id: TimerId) {
    // Not `Core::runtime`, which would keep the row until the next tick.
    let rt = &mut *core.runtime.borrow_mut();
    if rt.sim.timer_kinds.expired(kind).len() == 1 && events::claim_dropped_timer(core, rt, id) {
        rt.sim.timer_kinds.clear_expired_of(kind);
        rt.sim.timers.unmark_expired(id);
        timers::remove(rt, id);
    }
}
