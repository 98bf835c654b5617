//! A timer's turn (T9).

use std::panic::{AssertUnwindSafe, catch_unwind};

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
        let id = turn.0;
        if let Some((kind, entity)) = list(&mut borrowed, turn, &world) {
            let TimerCode { has_handlers, mut despawns } = borrowed.timer_kinds.code(kind);
            drop(borrowed);
            if has_handlers {
                drop(world);
                run_handlers(scope, kind, entity);
                // After a `clear` or `spawn_at` in a handler, the handle may be another entity's.
                despawns &= !core.runtime().timers.is_retired(id);
                let Ok(again) = scope.world() else { return core.runtime() };
                world = again;
            }
            if despawns
                && let Err(payload) = catch_unwind(AssertUnwindSafe(|| world.despawn(entity)))
            {
                drop(world);
                panics::report_caught(core, payload);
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

/// If a lifetime's despawn has done nothing but drop that timer, takes it off the list again. Its row
/// is then free at once, and is still in the cache when the next timer gets it.
#[inline(always)]
fn try_free_lifetime(core: &Core, kind: KindId, id: TimerId) {
    // Not `Core::runtime`, which would keep the row until the next tick.
    let rt = &mut *core.runtime.borrow_mut();
    if rt.timer_kinds.expired(kind).len() == 1 && events::claim_dropped_timer(core, rt, id) {
        rt.timer_kinds.clear_expired_of(kind);
        rt.timers.mark_unlisted(id);
        timers::remove(rt, id);
    }
}
