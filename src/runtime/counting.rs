//! Counts a tick for the frame waits, and finds those that it ends (T6).

use super::{Runtime, Simulation, scales};
use crate::{
    list::Lane,
    time::{Base, ClockId, Counter},
};

/// Begins a `physics_tick` or `late_tick`: adds one to each counter that moves, from `first` on.
pub(super) fn count_phase<const N: usize>(rt: &mut Runtime, first: Counter, moves: [bool; N]) {
    let Simulation { timeline, due, waits, .. } = &mut rt.sim;
    let lane = |index: usize| Lane(first.lane().0 + index as u8);
    let horizons = std::array::from_fn::<_, N, _>(|index| {
        moves[index].then(|| timeline.increment(lane(index)))
    });
    rt.sweeper.sweep([waits.list()], first.lane(), horizons, timeline.frames(), due.begin());
}

/// Begins step 3 of a tick. Only now is it known which clocks have moved in the frame.
pub(super) fn count_tick(rt: &mut Runtime) {
    rt.sim.timeline.begin_count();
    // A frame wait on an entity's clock counts while that clock runs. If its rate has changed, what
    // matters for this tick is whether it has moved at all.
    set_counting(rt, |rt, clock| rt.sim.timeline.entity_moves(clock));

    let Simulation { timeline, due, waits, .. } = &mut rt.sim;
    let [real, unscaled, game] = Base::ALL.map(|base| {
        timeline.frame(base).moves().then(|| timeline.increment(Counter::Moving(base).lane()))
    });
    let first = Counter::Ticks.lane();
    let horizons = [Some(timeline.count(first)), real, unscaled, game];
    for wait in due.made_before_count().drain(..) {
        waits.skip_count(&wait, |lane| horizons[lane.index() - first.index()].is_some());
    }
    if horizons.contains(&None) {
        due.retain_next_tick(|wait| waits.confirm(wait, timeline));
    }
    due.admit_frame_waits(|found| {
        rt.sweeper.sweep([waits.list()], first, horizons, timeline.frames(), found)
    });

    set_counting(rt, |rt, clock| !rt.sim.timeline.clocks.get(clock).rate.is_zero());
}

/// Holds or releases the frame waits of entities whose rates changed in this frame. It skips a clock
/// whose waits are already right: one that is not queued, and either runs and has moved, or is stopped
/// and has not.
fn set_counting(rt: &mut Runtime, is_counting: impl Fn(&Runtime, ClockId) -> bool) {
    let mut cursor = 0;
    while let Some(clock) = rt.sim.timeline.clocks.next_changed(&mut cursor) {
        let (timeline, clocks) = (&rt.sim.timeline, &rt.sim.timeline.clocks);
        let (entity, is_stopped) = (clocks.get(clock).entity, clocks.get(clock).rate.is_zero());
        if clocks.is_queued(clock) || timeline.entity_moves(clock) == is_stopped {
            let is_counting = is_counting(rt, clock);
            scales::for_each_wait(rt, entity, |rt, id| {
                rt.sim.waits.set_counting(id, is_counting, &rt.sim.timeline)
            });
        }
    }
}
