//! Recounts the tables, and checks them against each other. Debug builds do so after a tick.

use super::{Runtime, scales};
use crate::{
    base::entity::id_of,
    tables::{RowKey, RowState, Subject},
};

/// A scheduler of up to this many rows and sequences is checked after every tick. One that is n times as
/// large is checked every nth tick, so that a game's debug build stays playable.
const ENTRIES_A_TICK: usize = 128;

pub(super) fn now_and_then(rt: &Runtime) {
    let size = rt.sim.waits.size() + rt.sim.timers.size() + rt.sim.sequences.size();
    if rt.sim.timeline.ticks().is_multiple_of(size.div_ceil(ENTRIES_A_TICK).max(1) as u64) {
        check(rt);
    }
}

fn check(rt: &Runtime) {
    rt.sim.sequences.check();
    rt.sim.timers.check(&rt.sim.timeline);
    let (cached, unarmed) = rt.sim.waits.check(&rt.sim.timeline);

    let is_pending = |due: &&_| match RowKey::of(due) {
        RowKey::Wait(id) => rt.sim.waits.is_pending_as(id, due),
        RowKey::Timer(_) => false,
    };
    assert!(unarmed <= rt.sim.due.next_tick().iter().filter(is_pending).count(), "a wait is lost");

    let mut caching = 0;
    for sequence in rt.sim.sequences.indices().map(|index| &rt.sim.sequences[index]) {
        let owner = sequence.owner();
        let hooked = owner.filter(|&owner| rt.sim.entities.is_hooked(owner));
        assert!(owner == hooked || sequence.is_unattached(), "{owner:?} has lost its hook");
        assert!(owner.is_none_or(|it| rt.sim.entities.sequences(id_of(it)).first().is_some()));
        if let Some(row) = sequence.cached_row().some() {
            caching += 1;
            let clock = rt.sim.waits.own_clock(row);
            assert!(clock.is_none() || clock == hooked.and_then(|it| scales::clock_of(rt, it)));
        }
    }
    assert_eq!(cached, caching, "a cached row has no sequence");

    for wait in rt.sim.waits.iter() {
        match rt.sim.waits.subject(wait.id) {
            Some(Subject::Entity(id)) => {
                assert!(
                    rt.sim.entities.hooked(id).is_some()
                        && rt.sim.entities.waits(id).first().is_some()
                );
                assert!(
                    rt.sim
                        .waits
                        .own_clock(wait.id)
                        .is_none_or(|it| Some(it) == rt.sim.entities.clock(id))
                );
            }
            Some(Subject::Timer(id)) => {
                assert!(wait.state == RowState::Watching && rt.sim.timers.state(id).is_waiting());
            }
            None => {}
        }
    }
    for id in rt.sim.timers.iter() {
        let (clock, entity) = (rt.sim.timers.own_clock(id), rt.sim.timers.entity(id));
        assert!(clock.is_none() || clock == scales::clock_of(rt, entity));
    }
    for (id, clock) in rt.sim.timeline.clocks.iter().take(ENTRIES_A_TICK) {
        assert_eq!(rt.sim.entities.clock(id_of(clock.entity)), Some(id), "a clock has no entity");
    }
}
