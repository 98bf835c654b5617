//! Enters and leaves the game's code: polls, destructors and wakers.

use std::{
    any::Any,
    cell::RefMut,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    task::Context,
    thread,
};

use super::{
    Core, Runtime, Scope, Simulation, defers, diagnostics, lifecycle, owners, tweens, watches,
};
use crate::{
    base::state::GameState,
    raw::Pooled,
    tables::{Action, Key, Polled, SequenceIndex, Target, WaitId},
};

/// A function that takes and returns this borrow releases it while the game's code runs.
pub(super) type Borrowed<'a> = RefMut<'a, Runtime>;

/// Lends the state for the length of `run`, then re-raises the first panic that was caught.
#[track_caller]
pub(crate) fn lend<S: GameState, R>(
    core: &Rc<Core>,
    state: &mut S,
    run: impl FnOnce(&Scope<'_>) -> R,
) -> R {
    refuse_nesting();
    let result = Scope::enter(core, Some(state), run);
    core.panics.raise_first();
    result
}

#[track_caller]
#[inline]
pub(crate) fn refuse_nesting() {
    assert!(
        Scope::with_current(|scope| scope.is_none()),
        "a scheduler cannot tick or start from inside a sequence: use `cx.start` or \
         `Commands::queue` there, and tick from the game loop"
    );
}

/// Runs a new sequence, and all that it starts or wakes, to their first waits.
pub(crate) fn start(scope: &Scope<'_>, key: Key) {
    let core: &Core = scope.core();
    if core.runtime.borrow().has_loaded_entities
        && let Ok(mut world) = scope.world()
    {
        owners::hook_loaded_entities(&mut core.runtime(), &mut world);
    }
    // Sequences that were cancelled earlier are dropped first. Whatever their drops wake waits for the
    // next tick.
    let mut rt = run_until_idle(scope, core, core.runtime());
    rt.sim.run.open();
    if rt.sim.sequences.is_live(key) {
        rt = resume(scope, core, rt, key.index, None);
    }
    run_until_idle(scope, core, rt).sim.run.close();
}

/// Drops every sequence, with no state to lend them.
pub(crate) fn close<S: GameState>(core: &Rc<Core>) {
    let mut rt = core.runtime();
    rt.is_closed = true;
    lifecycle::cancel_all(&mut rt);
    watches::stop_all(&mut rt);
    for waker in rt.sim.run.take_wakers_for_next_tick() {
        rt.sim.run.push_waker(waker);
    }
    Scope::enter::<S, _>(core, None, |scope| {
        drop(run_until_idle(scope, core, rt));
        core.catch_panic(|| core.handlers.clear());
        core.catch_panic(|| drop(core.panics.set_hook(None)));
    });
    core.inbox.close();
    if !thread::panicking() {
        core.panics.raise_first();
    }
}

/// Does all that comes before the next wait is taken. `core` is the scope's, and is passed along so
/// that it can stay in a register.
#[inline(always)]
pub(super) fn run_until_idle<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    rt: Borrowed<'a>,
) -> Borrowed<'a> {
    if rt.sim.run.has_actions() || core.has_endings() {
        drop(rt);
        return run_actions(scope, core);
    }
    rt
}

#[inline(never)]
fn run_actions<'a>(scope: &Scope<'_>, core: &'a Core) -> Borrowed<'a> {
    loop {
        defers::flush_between_sequences(scope);
        let mut rt = core.runtime();
        match rt.sim.run.next_action() {
            Some(Action::Drop(key)) => drop_future(scope, rt, key),
            Some(Action::Wake(waker)) => {
                drop(rt);
                core.catch_panic(|| waker.wake());
            }
            Some(Action::Resume(key)) if rt.sim.sequences.find(key).is_some() => {
                rt.sim.sequences.mark_dequeued(key.index);
                resume(scope, core, rt, key.index, None);
            }
            Some(Action::Resume(_)) => {}
            None => return rt,
        }
    }
}

/// Runs the clean-up that must come before any more of the game's code (E3), and nothing else.
pub(super) fn clean_up(scope: &Scope<'_>) {
    loop {
        defers::flush_between_sequences(scope);
        let mut rt = scope.core().runtime();
        let Some(key) = rt.sim.run.next_drop() else { return };
        drop_future(scope, rt, key);
    }
}

/// Polls a sequence, if it may run. `ended` is the wait whose turn it is, if any.
#[inline(always)]
pub(super) fn resume<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    borrowed: Borrowed<'a>,
    index: SequenceIndex,
    ended: Option<WaitId>,
) -> Borrowed<'a> {
    if borrowed.tweens.are_fields_behind()
        && let Some(owner) = tweens::owner_behind(&borrowed, index, ended)
    {
        return catch_up_and_resume(scope, core, borrowed, index, owner);
    }
    resume_as_is(scope, core, borrowed, index, ended)
}

/// Like [`resume`], when no tween is behind.
#[inline(always)]
pub(super) fn resume_as_is<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    mut borrowed: Borrowed<'a>,
    index: SequenceIndex,
    ended: Option<WaitId>,
) -> Borrowed<'a> {
    let rt = &mut *borrowed;
    let exists = |owner| scope.world().is_ok_and(|world| world.contains(owner));
    let Some(Polled { mut task, serial, cached_row }) =
        rt.sim.sequences.begin_poll(index, rt.sim.timeline.real_now(), exists)
    else {
        return resume_if_cleared(scope, core, borrowed, index);
    };
    add_to_checksum(&mut rt.sim, serial);
    let waker = scope.waker(index.number());
    rt.sim.run.set_running(index);
    core.staged.open(rt, cached_row, ended, &waker);
    drop(borrowed);

    let context = &mut Context::from_waker(&waker);
    match catch_unwind(AssertUnwindSafe(|| task.get().poll(context).is_ready())) {
        Ok(false) => {
            let mut rt = end_poll(core);
            rt.sim.sequences.put_task(index, task);
            rt
        }
        Ok(true) => finish(core, index, task),
        Err(payload) => fail(scope, index, task, payload, core),
    }
}

#[inline(always)]
pub(super) fn add_to_checksum(sim: &mut Simulation, serial: u64) {
    if let Some(checksum) = &mut sim.checksum {
        checksum.add_all([1, sim.numbering.number_of(serial), sim.timeline.moment().offset]);
    }
}

/// Brings the owner's tweens to this moment, and then polls the sequence (O6).
#[inline(never)]
fn catch_up_and_resume<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    rt: Borrowed<'a>,
    index: SequenceIndex,
    owner: hecs::Entity,
) -> Borrowed<'a> {
    let key = rt.sim.sequences.key(index);
    drop(rt);
    tweens::catch_up(core, owner, tweens::Occasion::Usual);
    clean_up(scope);
    // A write may have ended the sequence, or have stopped the wait whose turn it is.
    let rt = core.runtime();
    if rt.sim.sequences.is_live(key) { resume(scope, core, rt, index, None) } else { rt }
}

/// For a sequence that `may_run` has refused: attaches it if it is new, and ends it if its owner
/// is missing. Then polls it, if it may run after all.
#[inline(never)]
fn resume_if_cleared<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    mut rt: Borrowed<'a>,
    index: SequenceIndex,
) -> Borrowed<'a> {
    let is_live = rt.sim.sequences.get(index).is_some_and(|sequence| sequence.is_live());
    let (Ok(mut world), true) = (scope.world(), is_live) else { return rt };
    if rt.sim.sequences[index].is_unattached() {
        let key = rt.sim.sequences.key(index);
        owners::attach(&mut rt, &mut world, key);
        drop(world);
        return resume(scope, core, rt, index, None);
    }
    orphan_if_missing(&mut rt, &world, index);
    if rt.sim.sequences[index].is_suspended() {
        rt.sim.sequences.mark_missed(index);
    }
    rt
}

fn orphan_if_missing(rt: &mut Runtime, world: &hecs::World, index: SequenceIndex) {
    if let Some(owner) = rt.sim.sequences[index].owner().filter(|&owner| !world.contains(owner)) {
        owners::on_missing(rt, owner);
        lifecycle::orphan(rt, index);
    }
}

/// Does not use `Core::runtime`: the staged wait was made before any ending that the poll has posted, so
/// it must be written first.
#[inline(always)]
fn end_poll(core: &Core) -> Borrowed<'_> {
    let mut rt = core.runtime.borrow_mut();
    core.staged.close(&mut rt);
    rt.sim.run.set_running(SequenceIndex::NONE);
    rt
}

#[inline(never)]
fn finish(core: &Core, index: SequenceIndex, task: Pooled) -> Borrowed<'_> {
    let mut rt = end_poll(core);
    // End the sequence first. If it has despawned its owner, that ending would otherwise queue it to be
    // dropped.
    rt.sim.sequences.end(index);
    drop(rt);
    let unwanted = lifecycle::release(&mut core.runtime(), index, Some(task));
    core.catch_panic(|| drop(unwanted));
    core.runtime()
}

#[cold]
fn fail<'a>(
    scope: &Scope<'_>,
    index: SequenceIndex,
    task: Pooled,
    payload: Box<dyn Any + Send>,
    core: &'a Core,
) -> Borrowed<'a> {
    let mut rt = end_poll(core);
    rt.sim.sequences.put_task(index, task);
    rt.sim.sequences.mark_panicked(index);
    let (key, panic) =
        (rt.sim.sequences.key(index), diagnostics::describe_panic(&rt, index, payload));
    drop(rt);
    core.panics.report(panic);
    drop_future(scope, core.runtime(), key);
    core.runtime()
}

/// Drops an ended sequence's future, with that sequence as the running one.
fn drop_future<'a>(scope: &'a Scope<'_>, mut rt: Borrowed<'a>, key: Key) {
    if rt.sim.sequences.find(key).is_none_or(|sequence| sequence.is_dropped()) {
        return;
    }
    if let Ok(world) = scope.world() {
        orphan_if_missing(&mut rt, &world, key.index);
    }
    let (core, task) = (scope.core(), rt.sim.sequences.take_task(key.index));
    if rt.tweens.are_fields_behind()
        && let Some(owner) = tweens::owner_behind(&rt, key.index, None)
    {
        drop(rt);
        tweens::catch_up(core, owner, tweens::Occasion::Usual);
        rt = core.runtime();
    }
    rt.sim.run.set_running(key.index);
    drop(rt);
    core.catch_panic(|| drop(task));
    let rt = &mut *core.runtime();
    rt.sim.run.set_running(SequenceIndex::NONE);
    lifecycle::release(rt, key.index, None);
}

/// Wakes a combinator's waker for a due wait. The sequence behind the waker then runs at the wait's own
/// depth, as it would if it awaited the wait directly.
#[inline(never)]
pub(super) fn pass_turn<'a>(core: &'a Core, mut rt: Borrowed<'a>, target: Target) -> Borrowed<'a> {
    let Some(waker) = rt.sim.wakers.take(target) else { return rt };
    rt.sim.run.set_passing_turn(true);
    drop(rt);
    core.catch_panic(|| waker.wake());
    // Not `Core::runtime`: it would act on what the waker has ended while the flag is still set, and
    // the wakes that those endings cause must add depth.
    let mut rt = core.runtime.borrow_mut();
    rt.sim.run.set_passing_turn(false);
    rt.sim.run.set_running(SequenceIndex::NONE);
    rt
}
