//! Bounds a tick, by limiting the turns of the waits and periods that began in it (T4).

use super::{Runtime, rates, schedule};
use crate::{
    report::problem::{Problem, ProblemKind},
    tables::{RowKey, Turn},
    time::{Base, duration},
};

pub(crate) fn set(rt: &mut Runtime, turns: u32) {
    rt.turns.limit = turns;
}

pub(super) fn begin_tick(rt: &mut Runtime) {
    (rt.turns.taken, rt.turns.stamps_before) = (0, rt.sim.stamps.clone());
}

/// Returns whether a row may have its turn. If not, it has been left for the next tick.
pub(super) fn admit(rt: &mut Runtime, turn: &Turn) -> bool {
    let is_cut_short = rt.sim.timeline.is_cut_short();
    // A timer keeps its stamp from period to period, so its stamp cannot show a new period. Every added
    // timer counts, even one that was only moved.
    let is_new = turn.is_added
        && (matches!(RowKey::of(&turn.due), RowKey::Timer(_))
            || rt.turns.stamps_before.is_earlier_than(&turn.due));
    if !is_new && !is_cut_short {
        return true;
    }
    // `row_of` gives `None` for a frame wait, which is not limited, and for a stale entry, whose turn
    // does nothing.
    let Some(row) = schedule::row_of(&rt.sim.waits, &rt.sim.timers, &turn.due) else { return true };
    if !is_cut_short {
        if rt.turns.taken < rt.turns.limit {
            rt.turns.taken += 1;
            return true;
        }
        cut_short(rt, RowKey::of(&turn.due));
    }
    match row.base {
        Base::Real if !is_new => return true,
        Base::Real => _ = schedule::put_off(rt, RowKey::of(&turn.due)),
        _ => rt.sim.due.set_aside(turn.due),
    }
    false
}

#[cold]
fn cut_short(rt: &mut Runtime, row: RowKey) {
    let time_lost = duration(rt.sim.timeline.cut_short());
    rt.sim.timeline.apply_settings();
    rates::order_by_clock(rt);
    let site = match row {
        RowKey::Wait(id) => rt.sim.waits.view(id).site,
        RowKey::Timer(id) => rt.sim.timers.site(id),
    };
    let problem = Problem::at(ProblemKind::TooManyTurns, rt.sites[site].location);
    rt.problems.report(Problem { time_lost, ..problem });
}
