//! Reads clocks and timers out for a save, and replaces them with those of a load.

use std::sync::Arc;

use super::{
    Core, Inbox, Runtime, Scope, Simulation, TimerKey, diagnostics, lifecycle, owners, poll,
    scales, timers, watches,
};
use crate::{
    base::{entity::id_of, site::Site},
    raw::Tickets,
    report::problem::{Problem, ProblemKind},
    tables::{Key, RowState, Stamp, TieBreak, TimerId, TimerKind, TimerState, Timers},
    time::{Base, EntityClock, LastFrame, Moved, Nanos},
};

/// The clocks and time settings that a save holds.
pub(crate) struct Clocks {
    /// By `Base`.
    pub frames: [LastFrame; 3],
    pub scale: f32,
    pub is_paused: bool,
    pub max_delta: Nanos,
    /// By entity id.
    pub entities: Vec<(EntityClock, Option<Moved>)>,
}

pub(crate) fn clocks(rt: &Runtime) -> Clocks {
    let (timeline, settings) = (&rt.sim.timeline, &rt.sim.timeline.settings);
    let mut entities: Vec<_> =
        timeline.clocks.iter().map(|(id, clock)| (*clock, timeline.clocks.moved(id))).collect();
    entities.sort_unstable_by_key(|(clock, _)| clock.entity.id());
    let frames = Base::ALL.map(|base| timeline.frame(base).last());
    let (scale, is_paused, max_delta) = (settings.scale, settings.paused, settings.max_delta);
    Clocks { frames, scale, is_paused, max_delta, entities }
}

/// The stamps of all timers, ascending.
pub(crate) fn timer_stamps(rt: &Runtime) -> Vec<Stamp> {
    let mut stamps: Vec<_> = rt.sim.timers.iter().map(|id| rt.sim.timers.stamp(id)).collect();
    stamps.sort_unstable();
    stamps
}

/// The timers that a save has not written. `stamps` is from [`timer_stamps`], and `is_written` has a flag
/// for each.
pub(crate) fn timers_left_out(rt: &Runtime, stamps: &[Stamp], is_written: &[bool]) -> Vec<TimerId> {
    if !is_written.contains(&false) {
        return Vec::new();
    }
    let place_of = |id| stamps.binary_search(&rt.sim.timers.stamp(id));
    rt.sim.timers.iter().filter(|&id| place_of(id).is_ok_and(|place| !is_written[place])).collect()
}

/// Reports those of `left_out` that would have despawned their entities.
pub(crate) fn report_unsaved_lifetimes(rt: &mut Runtime, left_out: &[TimerId]) {
    let Simulation { timers, timer_kinds, .. } = &rt.sim;
    for &id in left_out.iter().filter(|&&id| timers.state(id).is_waiting()) {
        if timer_kinds.get(timer_kinds.of_site(timers.site(id))).despawns {
            let location = rt.sites[timers.site(id)].location;
            rt.problems.report(Problem::at(ProblemKind::UnsavedLifetime, location));
        }
    }
}

/// A pending timer's deadline on its own clock, and that clock's reading.
pub(crate) fn deadline_and_now(rt: &Runtime, key: &TimerKey) -> Option<(Nanos, Nanos)> {
    let id = key
        .id_in(rt.sim.timers.generation())
        .filter(|&id| rt.sim.timers.state(id) == RowState::Pending)?;
    Some(rt.sim.timers.deadline_and_now(id, &rt.sim.timeline))
}

/// Reports the sequences that have been woken and have yet to run, unless the save holds them.
pub(crate) fn report_unsaved_wakes(
    rt: &mut Runtime,
    is_saved: impl Fn(Key) -> bool,
    saved_wakers: usize,
) {
    let is_woken =
        |&key: &_| rt.sim.sequences.find(key).is_some_and(|it| it.is_live() && it.has_run());
    for key in
        rt.sim.run.waiting().filter(is_woken).filter(|&key| !is_saved(key)).collect::<Vec<_>>()
    {
        diagnostics::report_sequence(rt, ProblemKind::UnsavedWake, key.index);
    }
    if rt.sim.run.wakers().count() > saved_wakers {
        rt.problems.report(Problem::new(ProblemKind::UnsavedWake));
    }
}

/// Issues the keys of the timers that a load reads. They name nothing until it is committed, so a
/// load that fails has nothing to undo.
pub(crate) struct NextGeneration(Tickets<Inbox>);

impl NextGeneration {
    pub fn new(rt: &mut Runtime) -> Self {
        rt.loading.begin();
        Self(Tickets::new(Arc::clone(&rt.inbox), rt.loading.generation().0))
    }

    pub(super) fn into_keys(self) -> Tickets<Inbox> {
        self.0
    }

    /// The key of the timer that will be at `index` in the list given to `commit_load`.
    pub fn key(&self, index: usize) -> TimerKey {
        TimerKey::new(&self.0, TimerId::new(index as u32))
    }
}

pub(crate) struct LoadedTimer {
    /// Its site and stamp are yet to be given.
    pub state: TimerState,
    /// If the timer is pending, its exact deadline, which overrides `state.left`.
    pub deadline: Option<Nanos>,
    /// Its place in ties.
    pub order: u32,
    pub site: Site,
    pub kind: fn() -> TimerKind,
}

/// Ends the game that `scope` lends, and begins the loaded one, which must have been checked.
pub(crate) fn commit_load(
    scope: &Scope<'_>,
    clocks: Clocks,
    keys: NextGeneration,
    timers: &[LoadedTimer],
) {
    let core: &Core = scope.core();
    // Repeated, since a destructor may start another sequence.
    let mut rt = core.runtime();
    loop {
        lifecycle::cancel_all(&mut rt);
        rt = poll::run_until_idle(scope, core, rt);
        if rt.sim.sequences.live() == 0 {
            break;
        }
    }
    forget_entities(&mut rt);
    set_clocks(&mut rt, clocks);
    start_timers(&mut rt, timers);
    rt.has_loaded_entities = true;
    core.timer_keys.replace(keys.0);
}

/// The loaded entities reuse the old ones' handles, and must inherit nothing through them.
fn forget_entities(rt: &mut Runtime) {
    watches::stop_all(rt);
    let Simulation {
        timers,
        timer_kinds,
        guards,
        scale_scan: _,
        entities: _,
        // `set_clocks` replaces it.
        timeline: _,
        // The old sequences have ended. Waits and handles that the game holds outlive a load.
        sequences: _,
        metadata: _,
        run: _,
        waits: _,
        wakers: _,
        due: _,
        stamps: _,
        // The game restarts the checksum, or `load_game` sets it. `transfer::begin_load` sets the
        // numbering.
        checksum: _,
        numbering: _,
    } = &mut rt.sim;
    timer_kinds.clear_expired();
    guards.clear();
    *timers = Timers::of_generation(rt.loading.generation());
    for entity in rt.sim.entities.all_hooked() {
        owners::on_missing(rt, entity);
    }
    for entity in rt.sim.timeline.clocks.iter().map(|(_, it)| it.entity).collect::<Vec<_>>() {
        scales::remove_clock(rt, id_of(entity));
    }
    while rt.sim.entities.next_unhooked().is_some() {}
    rt.sim.scale_scan = Default::default();
}

fn set_clocks(rt: &mut Runtime, clocks: Clocks) {
    // Only waits that are held outside any sequence are left.
    rt.sim.waits.carry_over(&mut rt.sim.timeline, |timeline| timeline.jump_to(clocks.frames));
    let settings = &mut rt.sim.timeline.settings;
    (settings.scale, settings.paused) = (clocks.scale, clocks.is_paused);
    settings.max_delta = clocks.max_delta;
    rt.watchdog.forget_time();
    for (clock, moved) in clocks.entities {
        let id = scales::add_clock(rt, clock);
        moved.inspect(|&moved| rt.sim.timeline.clocks.set_moved(id, moved));
        // The saved rate may include guards, so the next tick has to work it out again.
        rt.sim.scale_scan.mark_stale(clock.entity);
    }
}

/// Nothing falls due between ticks, so every deadline goes to the sweep.
fn start_timers(rt: &mut Runtime, loaded: &[LoadedTimer]) {
    let mut in_order: Vec<_> =
        loaded.iter().map(|timer| (rt.sim.timers.allocate(), timer)).collect();
    in_order.sort_by_key(|(_, timer)| timer.order);
    for (id, timer) in in_order {
        let site = timers::register_site(rt, timer.site, timer.kind);
        let state =
            TimerState { site, stamp: rt.sim.stamps.next(TieBreak::CreationOrder), ..timer.state };
        rt.sim.timers.link(id, state.entity);
        scales::follow_entity(rt, id, state.entity);
        let _swept = rt.sim.timers.write(id, &state, &rt.sim.timeline);
        if let Some(deadline) = timer.deadline {
            let _swept = rt.sim.timers.set_deadline(id, deadline, &rt.sim.timeline);
        }
    }
    rt.loading.take_dropped().into_iter().for_each(|id| timers::remove(rt, id));
}
