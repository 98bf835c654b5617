//! One tick of any kind, from top to bottom.

use hecs::{Entity, World};

use super::{
    Core, Runtime, Scope, check, diagnostics, owners,
    panics::catch_panic,
    poll::{self, Borrowed},
    timers,
};
use crate::{
    base::site::Caller,
    list::{Due, Lane},
    report::problem::{Problem, ProblemKind},
    tables::{KindId, RowKey, SequenceIndex, TimerId},
    time::{Base, Counter, Length, Nanos},
};

/// How many turns ahead a row and its sequence are fetched. The sequence's future, which is found
/// through it, follows at half the distance.
const LOOKAHEAD: usize = 16;

/// Which of the scheduler's three ticks is called, with its `dt`.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Update(Length, Caller),
    Physics(Length, Caller),
    Late,
}

pub(crate) fn tick(scope: &Scope<'_>, phase: Phase) {
    let core: &Core = scope.core();
    let mut rt = core.runtime();
    if let Ok(mut world) = scope.world() {
        begin(&mut rt, &mut world, phase);
    }

    #[cfg(feature = "profiling")]
    profiling::scope!("hecs_wait::resume");
    rt.run.admit(matches!(phase, Phase::Update(..)));
    rt.run.open();
    let mut rt = take_turns(scope, core, rt);
    rt.run.close();

    if let Ok(world) = scope.world() {
        end(&mut rt, &world, phase);
    }
}

/// Moves the clocks or counters, and fills the `DueQueue` with what that makes due.
fn begin(rt: &mut Runtime, world: &mut World, phase: Phase) {
    match phase {
        Phase::Update(dt, at) => {
            let dt = checked_dt(rt, dt, at);
            owners::find_taken(rt, world);
            diagnostics::begin_tick(rt);
            timers::forget_expired(rt);
            owners::read_scales(rt, world);
            advance(rt, dt);
        }
        Phase::Physics(dt, at) => {
            let dt = checked_dt(rt, dt, at);
            rt.timeline.begin_physics(dt);
            owners::read_scales(rt, world);
            let runs = |base| !rt.timeline.settings.rate(base).is_zero();
            let counters = Base::ALL.map(|base| runs(base).then_some(Counter::Physics(base)));
            count(rt, counters);
        }
        Phase::Late => count(rt, [Some(Counter::LateTicks)]),
    }
}

fn checked_dt(rt: &mut Runtime, dt: Length, at: Caller) -> Nanos {
    dt.as_step().unwrap_or_else(|| {
        rt.problems.report(Problem::at(ProblemKind::InvalidDelta, at));
        0
    })
}

fn advance(rt: &mut Runtime, dt: Nanos) {
    rt.timeline.advance(dt);
    if let Some(checksum) = &mut rt.checksum {
        checksum.add([0, dt, 0]);
    }
    let moving = Base::ALL.map(|base| rt.timeline.frame(base).moves().then_some(base));
    let horizons = moving.iter().flatten().map(|&base| (base.lane(), rt.timeline.horizon(base)));
    let lists = [rt.waits.list(), rt.timers.list()];
    rt.sweeper.sweep(lists, horizons, rt.timeline.frames(), rt.due.swept_mut());

    let [real, unscaled, game] = moving.map(|base| base.map(Counter::Moving));
    count(rt, [Some(Counter::Ticks), real, unscaled, game]);
    if moving.contains(&None) {
        rt.due.retain_next_tick(|due| rt.waits.confirm(due, &rt.timeline));
    }
    rt.due.admit_next_tick();
}

/// Adds one to each counter, and sweeps for the frame waits that this ends.
fn count<const N: usize>(rt: &mut Runtime, counters: [Option<Counter>; N]) {
    let horizons: [Option<(Lane, u64)>; N] = counters.map(|it| Some(rt.timeline.increment(it?)));
    let horizons = horizons.iter().flatten().copied();
    rt.sweeper.sweep([rt.waits.list()], horizons, rt.timeline.frames(), rt.due.swept_mut());
}

/// Gives each due row its turn, at its moment. Whatever a turn cancels, wakes or starts comes
/// before the next (O1).
#[inline(never)]
fn take_turns<'a>(scope: &Scope<'_>, core: &'a Core, mut rt: Borrowed<'a>) -> Borrowed<'a> {
    loop {
        rt = poll::run_until_idle(scope, core, rt);
        let tables = &mut *rt;
        prefetch(tables);
        let Some((due, depth)) = tables.due.pop() else { return rt };
        tables.run.set_depth(depth);
        rt = match RowKey::of(&due) {
            RowKey::Timer(id) => expire_timers(scope, core, rt, id, due),
            RowKey::Wait(id) => {
                let Some((moment, target)) = tables.waits.take_turn(id, &due, &tables.timeline)
                else {
                    continue;
                };
                tables.timeline.set_moment(moment);
                match target.sequence() {
                    Some(sequence) => poll::resume(scope, core, rt, sequence, Some(id)),
                    None => poll::pass_turn(core, rt, target),
                }
            }
        };
    }
}

#[inline(always)]
fn prefetch(rt: &Runtime) {
    let Some(ahead) = rt.due.ahead::<{ LOOKAHEAD + 1 }>() else { return };
    match RowKey::of(&ahead[LOOKAHEAD]) {
        RowKey::Timer(id) => rt.timers.prefetch(id),
        RowKey::Wait(id) => {
            rt.waits.prefetch(id);
            rt.sequences.prefetch(SequenceIndex::new(ahead[LOOKAHEAD].hint));
        }
    }
    rt.sequences.prefetch_task(SequenceIndex::new(ahead[LOOKAHEAD / 2].hint));
}

/// Expires a timer, and those that follow it for as long as none of the game's code has to run.
#[inline(never)]
fn expire_timers<'a>(
    scope: &Scope<'_>,
    core: &'a Core,
    mut borrowed: Borrowed<'a>,
    mut id: TimerId,
    mut due: Due,
) -> Borrowed<'a> {
    let Ok(world) = scope.world() else { return borrowed };
    let rt = &mut *borrowed;
    let (kind, entity) = loop {
        if let Some(expiry) = timers::expire(rt, id, &due, &world) {
            break expiry;
        }
        let next = if rt.run.has_actions() { None } else { rt.due.pop_timer() };
        let Some(next) = next else { return borrowed };
        (id, due) = next;
        rt.run.set_depth(0);
        prefetch(rt);
    };
    let mut despawns = rt.timer_kinds.get(kind).despawns;
    drop((borrowed, world));
    if core.handlers.count(kind) > 0 {
        run_handlers(scope, kind, entity);
        // After a `clear` or `spawn_at` in a handler, the handle may be another entity's.
        despawns = despawns && !core.runtime().timers.is_retired(id);
    }
    if despawns && let Ok(mut world) = scope.world() {
        catch_panic(core, move || world.despawn(entity).unwrap_or_default());
    }
    core.runtime()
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

/// Leaves time at the start of the next frame, and reports what the tick has shown.
fn end(rt: &mut Runtime, world: &World, phase: Phase) {
    rt.due.clear();
    rt.timeline.rest();
    owners::report_moved_components(rt, world);
    if let Phase::Update(..) = phase {
        diagnostics::end_tick(rt);
        if cfg!(debug_assertions) {
            timers::report_misplaced(rt, world);
            check::now_and_then(rt);
        }
    }
}
