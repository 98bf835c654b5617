//! What a future calls while it is polled: to make, poll and drop a wait.

use std::task::{Context, Poll, Waker};

use hecs::Entity;

use super::{Core, Scope, durable::body::refuse_durable, scales, wait_rows};
use crate::{
    base::site::Caller,
    report::problem::{Problem, ProblemKind},
    tables::{Request, Retried, Retries, Target, TieBreak, WaitId},
    time::{Base, Clock, Counter, FramePart, Length, Nanos},
};

#[inline]
fn stage(core: &Core, request: Request, at: Caller) -> Option<WaitId> {
    // A posted ending may be the owner's, whose clock the wait would go on. So the runtime must hear of
    // it first.
    if core.local_endings.has_any() { None } else { core.staged.make(request, at) }
}

#[inline]
pub(crate) fn timed(core: &Core, clock: Clock, span: Length, tie: TieBreak, at: Caller) -> WaitId {
    let staged = match (span, tie) {
        (Length::Finite(span), TieBreak::CreationOrder) => {
            stage(core, Request::timed(clock, span), at)
        }
        _ => None,
    };
    staged.unwrap_or_else(|| timed_unstaged(core, clock, span, tie, at))
}

#[inline]
pub(crate) fn counted(core: &Core, counter: Counter, follows: bool, n: u32, at: Caller) -> WaitId {
    let request = Request::counted(counter, follows, n);
    let staged = Counter::moves_in_tick(counter.lane()).then(|| stage(core, request, at));
    staged.flatten().unwrap_or_else(|| counted_unstaged(core, counter, follows, n, at))
}

// These are not inlined, so that each call site costs one call and they are compiled once.

#[inline(never)]
fn timed_unstaged(core: &Core, clock: Clock, span: Length, tie: TieBreak, at: Caller) -> WaitId {
    let rt = &mut *core.runtime();
    let span = wait_rows::checked_span(rt, span, at);
    make(core, rt, Request::timed(clock, span), tie, at)
}

#[inline(never)]
fn counted_unstaged(core: &Core, counter: Counter, follows: bool, n: u32, at: Caller) -> WaitId {
    let rt = &mut *core.runtime();
    rt.watchdog.expect(counter, at, &rt.sim.timeline);
    make(core, rt, Request::counted(counter, follows, n), TieBreak::CreationOrder, at)
}

/// A wait for `n` frames on `base` that lie wholly under a guard: one on `entity`, or with `None` a
/// global one.
pub(crate) fn whole_frames(
    core: &Core,
    base: Base,
    entity: Option<Entity>,
    n: u32,
    at: Caller,
) -> WaitId {
    let rt = &mut *core.runtime();
    let part = scales::part_for_guard(rt, entity);
    let n = n.saturating_add((part == FramePart::Allowance).into());
    let id = make(
        core,
        rt,
        Request::counted(Counter::Moving(base), false, n),
        TieBreak::CreationOrder,
        at,
    );
    if part == FramePart::Start {
        // The running frame is whole, so this wait counts it. Only a sweep can end it in this tick.
        let wait = rt.sim.due.made_before_count().pop().expect("it has just been made");
        rt.sim.waits.confirm(&wait, &rt.sim.timeline);
    }
    id
}

fn make(
    core: &Core,
    rt: &mut super::Runtime,
    request: Request,
    tie: TieBreak,
    at: Caller,
) -> WaitId {
    core.staged.write(rt);
    let site = core.staged.site(rt, at);
    let id = wait_rows::idle_row(rt);
    wait_rows::start(rt, id, request, site, tie, Target::NONE);
    id
}

/// Sets the time from which a new wait's age is counted.
#[inline]
pub(crate) fn set_made_at(core: &Core, id: WaitId, made_at: Nanos) {
    if !core.staged.set_made_at(id, made_at) {
        core.runtime().sim.waits.set_made_at(id, made_at);
    }
}

/// Polls a wait. It yields true if the wait ended normally, and false if it was stopped. The row is then
/// released. `NONE` is always ready.
#[inline(always)]
pub(crate) fn poll(core: &Core, id: WaitId, context: &Context<'_>) -> Poll<bool> {
    match core.staged.poll(id, context.waker()) {
        Some(polled) => polled.map(|()| true),
        None => poll_unstaged(core, id, context.waker()),
    }
}

#[inline(never)]
fn poll_unstaged(core: &Core, id: WaitId, waker: &Waker) -> Poll<bool> {
    refuse_durable(waker);
    if id == WaitId::NONE {
        return Poll::Ready(true);
    }
    let mut rt = core.runtime();
    core.staged.write(&mut rt);
    let (polled, _replaced_waker) = wait_rows::poll(&mut rt, id, foreign(core, waker));
    drop(rt);
    polled
}

#[inline(never)]
pub(crate) fn abandon(core: &Core, id: WaitId) {
    let mut rt = core.runtime();
    core.staged.write(&mut rt);
    let _waker = wait_rows::release(&mut rt, id);
    drop(rt);
}

/// The waker, unless it is the running sequence's own.
pub(crate) fn foreign<'a>(core: &Core, waker: &'a Waker) -> Option<&'a Waker> {
    (!core.staged.is_running_waker(waker)).then_some(waker)
}

/// Call before answering a wait that has never been pending. If the running sequence is looping on such
/// answers, this returns `Pending` and puts it off to the next tick, so that the loop cannot hang the
/// tick (T4).
pub(crate) fn limit_retries(core: &Core, about: Retried, at: Caller, waker: &Waker) -> Poll<()> {
    let rt = &mut *core.runtime();
    let (running, sequences) = (rt.sim.run.running(), &mut rt.sim.sequences);
    if running.some().is_none()
        || !rt.retries.count(
            sequences.polls(),
            about,
            sequences.last_serial(),
            rt.sim.run.max_depth(),
        )
    {
        return Poll::Ready(());
    }
    put_off(core, rt, at, waker);
    Poll::Pending
}

/// Has the next `tick` wake the running sequence through `waker`, and reports that (T4).
fn put_off(core: &Core, rt: &mut super::Runtime, at: Caller, waker: &Waker) {
    rt.problems.report(Problem::at(ProblemKind::TooDeep, at));
    if let Some(waker) = foreign(core, waker) {
        rt.sim.run.put_off_waker(waker.clone());
    } else if let Some(key) = rt.sim.sequences.mark_queued(rt.sim.run.running()) {
        rt.sim.run.put_off(key);
    }
}

/// How often one poll may get the same answer before it counts as a loop that never waits.
pub(crate) fn retry_limit(rt: &super::Runtime) -> u32 {
    Retries::limit(rt.sim.run.max_depth())
}

/// [`limit_retries`], for a future that has no scheduler and works under any executor.
pub(crate) fn limit_current_retries(about: Retried, at: Caller, waker: &Waker) -> Poll<()> {
    Scope::with_current(|scope| {
        scope.map_or(Poll::Ready(()), |scope| limit_retries(scope.core(), about, at, waker))
    })
}
