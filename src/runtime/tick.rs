//! One tick of any kind, from top to bottom.

use hecs::World;

use super::{
    Core, Runtime, Scope, Simulation, check, counting, diagnostics,
    expiry::{self, Turn},
    frame_turns, owners,
    poll::{self, Borrowed},
    prefetch, scales, timers, turn_limit, tweens,
};
use crate::{
    base::site::Caller,
    list::Due,
    report::problem::{Problem, ProblemKind},
    tables::RowKey,
    time::{AFTER_TIMED, Base, Counter, Length, Nanos},
};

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
        owners::hook_loaded_entities(&mut rt, &mut world);
        begin(&mut rt, &mut world, phase);
    }

    #[cfg(feature = "profiling")]
    profiling::scope!("hecs_wait::resume");
    rt.sim.run.admit(matches!(phase, Phase::Update(..)));
    rt.sim.run.open();
    prefetch::first_turns(&rt);
    let mut rt = take_turns(scope, core, rt);
    if let Phase::Update(..) = phase {
        counting::count_tick(&mut rt);
        rt = tweens::write_all(core, rt);
        prefetch::first_turns(&rt);
        rt = take_turns(scope, core, rt);
    }
    rt.sim.run.close();

    if let Ok(mut world) = scope.world() {
        end(&mut rt, &mut world, phase);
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
            turn_limit::begin_tick(rt);
            advance(rt, dt);
            rt.tweens.set_time_moved(true);
        }
        Phase::Physics(dt, at) => {
            let dt = checked_dt(rt, dt, at);
            rt.sim.timeline.begin_physics(dt);
            owners::read_scales(rt, world);
            let runs = Base::ALL.map(|base| !rt.sim.timeline.settings.rate(base).is_zero());
            counting::count_phase(rt, Counter::Physics(Base::Real), runs);
        }
        Phase::Late => counting::count_phase(rt, Counter::LateTicks, [true]),
    }
}

fn checked_dt(rt: &mut Runtime, dt: Length, at: Caller) -> Nanos {
    dt.as_step().unwrap_or_else(|| {
        rt.problems.report(Problem::at(ProblemKind::InvalidDelta, at));
        0
    })
}

fn advance(rt: &mut Runtime, dt: Nanos) {
    let Simulation { timeline, checksum, due, waits, timers, .. } = &mut rt.sim;
    timeline.advance(dt);
    timeline.increment(Counter::Ticks.lane());

    if let Some(checksum) = checksum {
        checksum.add_all([0, dt, 0]);
    }
    let horizons =
        Base::ALL.map(|base| Some(timeline.reach(base)).filter(|_| timeline.frame(base).has_run()));
    let lists = [waits.list(), timers.list()];
    rt.sweeper.sweep(lists, Base::Real.lane(), horizons, timeline.frames(), due.begin());
}

/// Gives each due row its turn, at its moment. Whatever a turn cancels, wakes or starts comes
/// before the next (O1).
#[inline(never)]
fn take_turns<'a>(scope: &Scope<'_>, core: &'a Core, mut borrowed: Borrowed<'a>) -> Borrowed<'a> {
    let mut spare = Due::default();
    loop {
        borrowed = poll::run_until_idle(scope, core, borrowed);
        let rt = &mut *borrowed;
        rt.sim.run.set_depth(0);
        let due = if let Some(&due) = rt.sim.due.peek_swept() {
            rt.sim.due.take_swept();
            due
        } else if !prefetch_and_pop(scope, rt, &mut spare) {
            return borrowed;
        } else if spare.offset == AFTER_TIMED {
            borrowed = frame_turns::take(scope, core, borrowed, spare);
            continue;
        } else {
            spare
        };
        prefetch::next_turn(rt);
        borrowed = match RowKey::of(&due) {
            RowKey::Timer(id) => {
                expiry::take_turns(scope, core, borrowed, Turn { id, order: due.order() })
            }
            RowKey::Wait(id) => {
                let Some(target) = rt.sim.waits.take_turn(id, due.order(), &mut rt.sim.timeline)
                else {
                    if due.row == Due::PLACEHOLDER {
                        admit_later_rows(rt);
                    }
                    continue;
                };
                match target.sequence() {
                    Some(sequence) => poll::resume(scope, core, borrowed, sequence, Some(id)),
                    None => poll::pass_turn(core, borrowed, target),
                }
            }
        };
    }
}

#[inline(never)]
fn prefetch_and_pop(scope: &Scope<'_>, rt: &mut Runtime, next: &mut Due) -> bool {
    if rt.sim.due.begin_window() {
        prefetch::lifetimes(scope, rt);
    }
    while let Some(turn) = rt.sim.due.pop(&rt.sim.timeline) {
        if turn_limit::admit(rt, &turn) {
            rt.sim.run.set_depth(turn.depth);
            *next = turn.due;
            return true;
        }
    }
    false
}

/// A parallel sweep leaves the rows of the later part of the frame to be sorted during the first turns.
#[cold]
fn admit_later_rows(rt: &mut Runtime) {
    rt.sim.due.fill_placeholder(|swept| rt.sweeper.take_later(swept));
    prefetch::first_turns(rt);
}

/// Leaves time at the start of the next frame, and reports what the tick has shown.
fn end(rt: &mut Runtime, world: &mut World, phase: Phase) {
    rt.sim.timeline.rest();
    if rt.sim.due.is_by_clock() {
        scales::unqueue_clocks(rt);
    }
    let Simulation { timeline, due, waits, timers, .. } = &mut rt.sim;
    due.end(|unused| match RowKey::of(&unused) {
        RowKey::Wait(id) => waits.rearm(id, timeline),
        RowKey::Timer(id) => timers.rearm(id, timeline),
    });
    owners::hook_guarded(rt, world);
    owners::report_moved_components(rt, world);
    if let Phase::Update(..) = phase {
        diagnostics::end_tick(rt);
        if cfg!(debug_assertions) {
            timers::report_misplaced(rt, world);
            check::now_and_then(rt);
        }
    }
}
