//! Tries `until_owner` tests again without resuming their sequences, each where its
//! `game_frames(1)` would have had its turn (T6, O1).
//!
//! Only the usual case is handled here. If a sequence may not run, or has no owner, its condition is
//! skipped: its wait has an ordinary turn, and its future does the rest.

use std::{
    any::Any,
    iter,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
};

use hecs::Entity;

pub(crate) use super::batches::{Cursor, Tests};
use super::{
    Core, Runtime, Scope, defers, lifecycle,
    poll::{self, Borrowed},
    scales,
    staged::Actors,
    wait_rows,
};
use crate::{
    base::site::{Caller, SiteId},
    tables::{
        Condition, ConditionId, Conditions, Key, LastGroup, Request, RowState, Stamp, Target,
        TestPlace, TieBreak, Verdict, WaitId,
    },
    time::{Base, Clock, Counter, Nanos},
};

/// How many conditions `count_usual` checks before their tests run, at first and at most. The number
/// doubles while all tests fail, so little checking is wasted when a test passes.
const FIRST_CHUNK: u32 = 16;
const LAST_CHUNK: u32 = 1024;

/// The scheduler's one batch of this type. If there is none yet, `make` is given its number.
pub(crate) fn batch<B: Tests<Core> + 'static>(core: &Core, make: impl FnOnce(u16) -> B) -> Rc<B> {
    core.conditions.tests.of_type(make, |batch| batch)
}

/// Adds a test that has just failed in the running sequence. `since` is when it first failed. Returns the
/// condition, and the wait that ends when the condition has a verdict.
pub(crate) fn add(
    core: &Core,
    test: TestPlace,
    clock: Clock,
    at: Caller,
    since: Nanos,
) -> (ConditionId, WaitId) {
    let (rt, table) = (&mut *core.runtime(), &mut *core.conditions.table.borrow_mut());
    core.staged.write(rt);
    let (site, wait) = (core.staged.site(rt, at), wait_rows::idle_row(rt));
    let request = Request::counted(Counter::Moving(clock.base()), clock == Clock::Owner, 1);
    rt.sim.waits.park(wait, request, site, since);
    let group = extend_last_group(rt, table, clock.base(), 1);
    (table.push(Condition::new(Key::INVALID, Entity::DANGLING, wait, clock, test), group), wait)
}

/// Call whenever the condition's future is polled and stays pending.
pub(crate) fn note_polled(core: &Core, id: ConditionId) {
    let rt = &mut *core.runtime();
    let awaiter = lifecycle::running(rt).zip(lifecycle::running_owner(rt));
    let (sequence, owner) = awaiter.unwrap_or((Key::INVALID, Entity::DANGLING));
    if let Ok(mut table) = core.conditions.table.try_borrow_mut() {
        table.set_awaiter(id, sequence, owner);
    }
}

/// Removes a condition. Returns its verdict, where its closure is, and the panic of its last test.
/// From inside a test, it is removed once that test has returned, and its closure is dropped then.
pub(crate) fn remove(core: &Core, id: ConditionId) -> Option<Removed> {
    let rt = &mut *core.runtime();
    let Ok(mut table) = core.conditions.table.try_borrow_mut() else {
        core.conditions.abandoned.borrow_mut().push(id);
        return None;
    };
    let Condition { verdict, .. } = table[id];
    free_group(rt, table.settle(id, Verdict::Skipped));
    let panic = (verdict == Verdict::Panicked)
        .then(|| core.conditions.panics.borrow_mut().remove(&id.number()));
    let test = table[id].test();
    table.remove(id);
    Some(Removed { has_passed: verdict == Verdict::Passed, test, panic: panic.flatten() })
}

pub(crate) struct Removed {
    pub has_passed: bool,
    pub test: TestPlace,
    pub panic: Option<Box<dyn Any + Send>>,
}

pub(super) fn shrink_to_fit(core: &Core) {
    if let Ok(mut table) = core.conditions.table.try_borrow_mut() {
        table.shrink_to_fit();
        core.conditions.tests.iter().for_each(|(_, tests)| tests.shrink_to_fit());
    }
}

/// Issues the stamps of `count` more conditions for the next frame. They join the ring's last group if
/// no other wait has come in between, and otherwise get a new one.
fn extend_last_group(rt: &mut Runtime, table: &Conditions, base: Base, count: u32) -> LastGroup {
    let (tick, last_stamp) = (rt.sim.timeline.ticks(), rt.sim.stamps.last());
    let wait = match table.last_group(base) {
        Some(last) if (last.tick, last.stamp) == (tick, last_stamp) => last.wait,
        _ => {
            let (id, request) =
                (rt.sim.waits.allocate(), Request::counted(Counter::Moving(base), false, 1));
            wait_rows::start(
                rt,
                id,
                request,
                SiteId::default(),
                TieBreak::CreationOrder,
                Target::CONDITIONS,
            );
            id
        }
    };
    LastGroup { wait, stamp: rt.sim.stamps.skip_to(last_stamp.after(count)), tick }
}

fn free_group(rt: &mut Runtime, emptied: Option<WaitId>) {
    if let Some(wait) = emptied {
        rt.sim.waits.release(wait);
    }
}

/// Takes the turn of a group's wait. It runs the group's tests until something else has to run. The rest
/// of the group gets another turn right afterwards.
#[inline(never)]
pub(super) fn take_turn<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    mut rt: Borrowed<'a>,
    group: WaitId,
) -> Borrowed<'a> {
    let view = rt.sim.waits.view(group);
    let Some(Counter::Moving(base)) = Counter::of(view.lane) else {
        unreachable!("it is a group's")
    };
    let table = &core.conditions.table;
    // An emptied group's row is free or belongs to a new wait, so its state is no longer `Done`.
    let goes_on = |rt: &Runtime| {
        table.borrow().first_group(base) == Some(group)
            && rt.sim.waits.state(group) == RowState::Done
    };
    let (mut stamp, mut chunk) = (view.stamp, FIRST_CHUNK);
    let settled = loop {
        let first = table.borrow().first(base).expect("the ring has this group");
        let mut cursor =
            Cursor { at: first, left: count_usual(&rt, &table.borrow(), first, chunk) };
        let (count, mut verdict) = (cursor.left, Verdict::Skipped);
        if count > 0 {
            drop(rt);
            verdict = test(scope, &mut cursor);
            rt = core.runtime();
        }
        let (table, failed) = (&mut *table.borrow_mut(), count - cursor.left);
        if failed > 0 {
            add_to_checksum(&mut rt, table, first, failed);
            let last = extend_last_group(&mut rt, table, base, failed);
            free_group(&mut rt, table.turn(base, cursor.at, last));
        }
        (stamp, chunk) = (stamp.after(failed), LAST_CHUNK.min(2 * failed).max(FIRST_CHUNK));
        if verdict != Verdict::Failed {
            free_group(&mut rt, table.settle(cursor.at, verdict));
            break Some(cursor.at);
        }
        let is_disturbed = rt.sim.run.running().some().is_some();
        if is_disturbed
            || table.first_group(base) != Some(group)
            || rt.sim.waits.state(group) != RowState::Done
        {
            break None;
        }
    };
    rt = end_tests(scope, core, rt);
    if goes_on(&rt) {
        let rest = stamp.after(settled.is_some().into());
        let due = rt.sim.waits.renew_turn(group, rest, Target::CONDITIONS);
        rt.sim.due.put_back(due);
    }
    match settled {
        Some(id) => end_wait(scope, core, rt, id, stamp),
        None => rt,
    }
}

/// A failed test counts as one resume. A durable `until_owner` does resume for each test, and must have
/// the same checksum (D1).
fn add_to_checksum(rt: &mut Runtime, table: &Conditions, first: ConditionId, count: u32) {
    if rt.sim.checksum.is_some() {
        let ids = iter::successors(Some(first), |&id| Some(table[id].next())).take(count as usize);
        ids.for_each(|id| poll::add_to_checksum(&mut rt.sim, table[id].sequence().serial));
    }
}

/// How many conditions from `first` on can be tested in one go.
fn count_usual(rt: &Runtime, table: &Conditions, first: ConditionId, limit: u32) -> u32 {
    let may_run = rt.sim.sequences.may_run();
    let may_run = move |it: &Condition| may_run(it.sequence());
    if !rt.sim.timeline.clocks.is_empty() {
        let has_moved =
            |it: &Condition| it.clock != Clock::Owner || scales::has_moved(rt, it.owner);
        table.count_alike(first, limit, |it| may_run(it) && has_moved(it))
    } else {
        table.count_alike(first, limit, may_run)
    }
}

/// Runs tests from the cursor on, and moves the cursor past those that fail. Returns the verdict on the
/// condition at the cursor, or `Failed` if every test failed.
fn test(scope: &Scope<'_>, cursor: &mut Cursor) -> Verdict {
    let core: &Core = scope.core();
    let table = core.conditions.table.borrow();
    let tests = core.conditions.tests.get(table[cursor.at].test().batch);
    let verdict = catch_unwind(AssertUnwindSafe(|| {
        let Ok(world) = scope.world() else { return Verdict::Skipped };
        core.staged.actor.set(table[cursor.at].sequence().index.number());
        core.staged.begin_acting(Actors::Sequences);
        tests.run(core, &world, &table, cursor)
    }));
    core.staged.end_acting_if_undisturbed();
    verdict.unwrap_or_else(|panic| {
        core.conditions.panics.borrow_mut().insert(cursor.at.number(), panic);
        Verdict::Panicked
    })
}

/// Cleans up after the last test: removes the conditions whose futures it dropped, and runs its defers.
fn end_tests<'a>(scope: &Scope<'_>, core: &'a Core, rt: Borrowed<'a>) -> Borrowed<'a> {
    if rt.sim.run.running().some().is_none() {
        return rt;
    }
    drop(rt);
    let next = || core.conditions.abandoned.borrow_mut().pop();
    while let Some(Removed { test, panic, .. }) = next().and_then(|id| remove(core, id)) {
        panic.into_iter().for_each(|panic| core.report_panic(panic));
        core.catch_panic(|| core.conditions.tests.get(test.batch).forget(test.key));
    }
    defers::flush_between_sequences(scope);
    let mut rt = core.runtime();
    rt.sim.run.set_running(Key::INVALID.index);
    rt
}

/// Ends the wait of a condition that has left its ring, and resumes or wakes its awaiter. If the
/// condition was skipped because its owner's clock stood still, the wait becomes an ordinary frame wait
/// with `stamp`.
fn end_wait<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    mut rt: Borrowed<'a>,
    id: ConditionId,
    stamp: Stamp,
) -> Borrowed<'a> {
    let table = core.conditions.table.borrow();
    let Some(condition) = table.get(id).filter(|it| it.verdict != Verdict::Failed) else {
        return rt;
    };
    let (wait, sim) = (condition.wait, &mut rt.sim);
    let has_stood_still = |clock| !sim.timeline.entity_moves(clock);
    if condition.verdict == Verdict::Skipped
        && sim.waits.own_clock(wait).is_some_and(has_stood_still)
    {
        sim.waits.unpark(wait, stamp, &sim.timeline);
        return rt;
    }
    drop(table);
    let target = sim.waits.end(wait, RowState::Done);
    let rt = match target.sequence() {
        Some(sequence) => poll::resume_as_is(scope, core, rt, sequence, Some(wait)),
        None => poll::run_until_idle(scope, core, poll::pass_turn(core, rt, target)),
    };
    // If the future has not been polled by now, the result may be stale when it is. So that poll tests
    // again (T6).
    let table = &mut *core.conditions.table.borrow_mut();
    if table.get(id).is_some_and(|it| it.verdict == Verdict::Passed) {
        table.settle(id, Verdict::Skipped);
    }
    rt
}
