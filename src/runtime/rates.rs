//! Changes the rates of the shared clocks. Inside a tick that moves what is due later in the frame.

use super::{Runtime, Simulation, schedule};
use crate::{
    list::{Due, Lane, Timing},
    time::{Base, Settings},
};

/// Changes the pause, the time scale or the global guards, at the current moment.
pub(crate) fn change(rt: &mut Runtime, edit: impl FnOnce(&mut Settings)) {
    edit(&mut rt.sim.timeline.settings);
    if rt.sim.timeline.is_in_tick() && rt.sim.timeline.apply_settings() {
        rt.sim.due.note_change();
        order_by_clock(rt);
    }
}

/// Has the `DueQueue` work out moments as it goes, and gives it every row that may now be due.
pub(super) fn order_by_clock(rt: &mut Runtime) {
    let Simulation { timeline, due, waits, timers, .. } = &mut rt.sim;
    if !due.is_by_clock() {
        due.fill_placeholder(|swept| rt.sweeper.take_later(swept));
        due.order_by_clock(timeline, |entry| schedule::row_of(waits, timers, entry));
    }
    let reach = Base::ALL.map(|base| timeline.extend_reach(base));
    if reach != [None; 3] {
        due.with_scratch(|due, found| {
            let lists = [waits.list(), timers.list()];
            rt.sweeper.sweep(lists, Base::Real.lane(), reach, &Unordered, found);
            debug_assert!(found.last().is_none_or(|last| last.row != Due::PLACEHOLDER));
            due.add_swept(found, timeline, |entry| schedule::row_of(waits, timers, entry));
        });
    }
}

/// For a sweep whose rows have no moments yet.
struct Unordered;

impl Timing for Unordered {
    fn offset(&self, _: Lane, _: u64) -> u64 {
        u64::MAX
    }

    fn real_time_start(&self, _: Lane) -> Option<u64> {
        None
    }
}
