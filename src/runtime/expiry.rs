//! A timer's turn (T9). `expire` is the whole of it. The two usual cases, a lifetime and a timer that
//! only repeats, each have a short cut with the same outcome.

use std::{
    cell::RefMut,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use hecs::{Entity, World};

use super::{
    Core, Runtime, Scope, events, owners,
    panics::{self, catch_panic},
    poll::{self, Borrowed},
    prefetch, schedule, timers, watches,
};
use crate::{
    list::Order,
    tables::{KindId, RowKey, RowState, TimerCode, TimerId},
};

type Turn = (TimerId, Order);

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
        if let Some(entity) = try_begin_lifetime(&mut borrowed, turn) {
            drop(borrowed);
            let despawned = despawn(&mut world, entity);
            // Not `Core::runtime`, which would hear of the timer's drop the long way.
            borrowed = core.runtime.borrow_mut();
            if !matches!(despawned, Ok(true))
                || !events::claim_dropped_timer(core, &borrowed, turn.0)
            {
                drop(world);
                return end_unusual_lifetime(core, borrowed, (turn.0, entity), despawned);
            }
            borrowed.timers.mark_unlisted(turn.0);
            timers::remove(&mut borrowed, turn.0);
        } else {
            match expire(scope, core, (borrowed, world), turn) {
                (rt, Some(again)) => (borrowed, world) = (rt, again),
                (rt, None) => return rt,
            }
        }
        let rt = &mut *borrowed;
        let Some(next) = peek(rt).filter(|_| !rt.run.has_actions()) else { return borrowed };
        turn = next;
        take_peeked(rt);
        rt.run.set_depth(0);
    }
}

#[inline(always)]
fn peek(rt: &Runtime) -> Option<Turn> {
    let due = rt.due.peek_plain()?;
    let RowKey::Timer(id) = RowKey::of(due) else { return None };
    Some((id, due.order()))
}

#[inline(always)]
fn take_peeked(rt: &mut Runtime) {
    rt.due.take_plain();
    prefetch::next_turn_among_timers(rt);
}

/// Returns the world too, unless a panic has been reported or it cannot be had.
#[inline(never)]
fn expire<'a, 'w>(
    scope: &'w Scope<'_>,
    core: &'a Core,
    (mut rt, mut world): (Borrowed<'a>, RefMut<'w, World>),
    turn: Turn,
) -> (Borrowed<'a>, Option<RefMut<'w, World>>) {
    let Some((kind, entity)) = list(&mut rt, turn, &world) else {
        repeat_those_that_follow(&mut rt, &world);
        return (rt, Some(world));
    };
    let TimerCode { has_handlers, mut despawns } = rt.timer_kinds.code(kind);
    drop(rt);
    if has_handlers {
        drop(world);
        run_handlers(scope, kind, entity);
        // After a `clear` or `spawn_at` in a handler, the handle may be another entity's.
        despawns &= !core.runtime().timers.is_retired(turn.0);
        let Ok(again) = scope.world() else { return (core.runtime(), None) };
        world = again;
    }
    if despawns && let Err(payload) = despawn(&mut world, entity) {
        drop(world);
        panics::report_caught(core, payload);
        return (core.runtime(), None);
    }
    (core.runtime(), Some(world))
}

/// Lists a timer, and begins its next period. Returns its kind and entity if the game's code is to
/// run for it.
#[inline(always)]
fn list(rt: &mut Runtime, (id, order): Turn, world: &World) -> Option<(KindId, Entity)> {
    let (entity, site) = rt.timers.take_turn(id, order, &mut rt.timeline)?;
    if !world.contains(entity) {
        stop(rt, id, entity);
        return None;
    }
    let (placement, is_watched) = rt.timers.expire(id, &rt.timeline);
    schedule::place(rt, RowKey::Timer(id), placement);
    if let Some(checksum) = &mut rt.checksum {
        checksum.add([2, entity.to_bits().get(), rt.timeline.moment().offset]);
    }
    if is_watched {
        watches::end_those_of_timer(rt, id, RowState::Done);
    }
    let kind = rt.timer_kinds.of_site(site);
    rt.timer_kinds.list(kind, id, entity).then_some((kind, entity))
}

/// The timer has fallen due, but its entity is gone.
#[cold]
fn stop(rt: &mut Runtime, id: TimerId, entity: Entity) {
    rt.timers.stop(id);
    watches::end_those_of_timer(rt, id, RowState::Stopped);
    owners::on_missing(rt, entity);
}

#[inline(never)]
fn run_handlers(scope: &Scope<'_>, kind: KindId, entity: Entity) {
    let core = scope.core();
    for place in 0..core.handlers.count(kind) {
        if scope.world().is_ok_and(|world| world.contains(entity)) {
            let handler = core.handlers.get(kind, place);
            catch_panic(core, || handler(scope, entity));
            poll::clean_up(scope);
        }
    }
}

/// Yields whether the entity was there, unless one of its destructors panics.
#[inline(always)]
fn despawn(world: &mut World, entity: Entity) -> thread::Result<bool> {
    catch_unwind(AssertUnwindSafe(|| world.despawn(entity).is_ok()))
}

/// Takes the next turns, for as long as each only lists a timer and begins its next period. None of
/// the game's code runs at their moments, so time need not move.
#[inline(never)]
fn repeat_those_that_follow(rt: &mut Runtime, world: &World) {
    if rt.checksum.is_some() || rt.run.has_actions() {
        return;
    }
    while let Some(turn) = peek(rt)
        && rt.timers.try_repeat(turn, &rt.timeline, |entity, site| {
            world.contains(entity) && rt.timer_kinds.try_list(site, turn.0, entity)
        })
    {
        take_peeked(rt);
    }
}

/// Takes the turn of a timer that does nothing but despawn its entity, and returns that. The timer is
/// not listed, since it is about to be dropped.
#[inline(always)]
fn try_begin_lifetime(rt: &mut Runtime, turn: Turn) -> Option<Entity> {
    let only_despawns = |site| rt.checksum.is_none() && rt.timer_kinds.only_despawns(site);
    rt.timers.try_take_only_turn(turn, &mut rt.timeline, only_despawns)
}

/// For a despawn that has done more or less than drop the timer: leaves all as `expire` would have.
#[inline(never)]
fn end_unusual_lifetime<'a>(
    core: &'a Core,
    mut rt: Borrowed<'a>,
    (id, entity): (TimerId, Entity),
    despawned: thread::Result<bool>,
) -> Borrowed<'a> {
    if let Ok(false) = despawned {
        stop(&mut rt, id, entity);
    } else {
        let kind = rt.timer_kinds.of_site(rt.timers.site(id));
        rt.timer_kinds.list(kind, id, entity);
    }
    drop(rt);
    if let Err(payload) = despawned {
        panics::report_caught(core, payload);
    }
    core.runtime()
}
