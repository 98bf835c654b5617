//! Keeps entities' clocks, and the rows on them, in step with `TimeScale` components and guards.

use hecs::{Entity, World};

use super::{Runtime, schedule};
use crate::{
    base::entity::{EntityId, id_of},
    report::problem::{Problem, ProblemKind},
    tables::{RowKey, RowState, SequenceIndex, TimerId, WaitId},
    time::{Clock, ClockId, EntityClock, FactorId, Nanos, Rate, Source, TimeScale},
};

#[inline]
pub(super) fn clock_of(rt: &Runtime, entity: Entity) -> Option<ClockId> {
    rt.sim
        .entities
        .clock(id_of(entity))
        .filter(|&clock| rt.sim.timeline.entity_clock(clock).entity == entity)
}

fn own_clock(rt: &Runtime, clock: Clock, owner: Option<Entity>) -> Option<ClockId> {
    clock_of(rt, owner.filter(|_| clock == Clock::Owner)?)
}

/// What a clock reads at the current moment.
pub(crate) fn reading(rt: &Runtime, clock: Clock, owner: Option<Entity>) -> Nanos {
    rt.sim
        .timeline
        .now(own_clock(rt, clock, owner).map_or(Source::shared(clock.base()), Source::entity))
}

pub(crate) fn last_step(rt: &Runtime, clock: Clock, owner: Option<Entity>) -> Nanos {
    rt.sim.timeline.last_step(clock.base(), own_clock(rt, clock, owner))
}

/// A guard on an entity's clock, or else on game time.
pub(crate) fn add_guard(rt: &mut Runtime, entity: Option<Entity>, factor: f32) -> FactorId {
    let id = rt.sim.guards.next_id();
    match entity {
        Some(entity) => {
            rt.sim.guards.add(entity, id, factor);
            rt.sim.scale_scan.mark_stale(entity);
        }
        None => rt.sim.timeline.settings.factors.add(id, factor),
    }
    id
}

pub(crate) fn remove_guard(rt: &mut Runtime, entity: Option<Entity>, id: FactorId) {
    match entity {
        Some(entity) if rt.sim.guards.remove(entity, id) => rt.sim.scale_scan.mark_stale(entity),
        Some(_) => {}
        None => rt.sim.timeline.settings.factors.remove(id),
    }
}

/// Guards and the clock end with their entity, or they would slow whichever is given its handle next.
#[inline]
pub(super) fn forget(rt: &mut Runtime, entity: Entity) {
    if clock_of(rt, entity).is_some() {
        remove_clock(rt, id_of(entity));
        // The scan would miss a successor with the same handle and the same component.
        rt.sim.scale_scan.mark_stale(entity);
    }
    if rt.sim.guards.remove_all(entity) {
        rt.sim.scale_scan.mark_stale(entity);
    }
    rt.sim.scale_scan.note_unhooked(id_of(entity));
}

/// Reads one entity's scale between scans, for its first sequence or its lifetime.
pub(crate) fn read_early(rt: &mut Runtime, world: &mut World, entity: Entity) {
    if read(rt, world, entity) {
        // The component may change back before the next scan, which would then see nothing.
        rt.sim.scale_scan.mark_stale(entity);
    }
}

/// Brings the entity's clock up to date. Returns whether its rate changed.
pub(super) fn read(rt: &mut Runtime, world: &mut World, entity: Entity) -> bool {
    let rate = match world.query_one_mut::<Option<&TimeScale>>(entity) {
        Ok(None) if rt.sim.guards.on(entity).is_none() => Rate::ONE,
        Ok(component) => wanted_rate(rt, entity, component.map_or(1.0, |scale| scale.0)),
        Err(_) => Rate::ONE,
    };
    let current = clock_of(rt, entity).map(|clock| rt.sim.timeline.entity_clock(clock).rate);
    // An owner keeps its clock, so that what its sequences read there never jumps.
    if rate == Rate::ONE && current.is_some() && !rt.sim.entities.is_hooked(entity) {
        remove_clock(rt, id_of(entity));
    } else if rate != current.unwrap_or(Rate::ONE) {
        set_rate(rt, entity, rate);
        return true;
    }
    false
}

fn wanted_rate(rt: &mut Runtime, entity: Entity, mut scale: f32) -> Rate {
    if !Rate::is_valid(scale) {
        let problem = Problem::new(ProblemKind::InvalidScaleComponent);
        rt.problems.report(Problem { entity: Some(entity), ..problem });
        scale = 1.0;
    }
    Rate::new(rt.sim.guards.on(entity).map_or(scale.into(), |factors| factors.times(scale)))
}

fn set_rate(rt: &mut Runtime, entity: Entity, rate: Rate) {
    let clock = clock_of(rt, entity).unwrap_or_else(|| {
        remove_clock(rt, id_of(entity));
        add_clock(rt, EntityClock::new(entity, rt.sim.timeline.game_now()))
    });
    rt.sim.timeline.set_entity_rate(clock, rate);
    for_each_row(rt, entity, |rt, row| {
        let retimed = match row {
            RowKey::Wait(id) => rt.sim.waits.follow(id, clock, &rt.sim.timeline),
            RowKey::Timer(id) => rt.sim.timers.follow(id, clock, &rt.sim.timeline),
        };
        schedule::reroute(rt, row, retimed);
    });
}

/// No entity with that id may have a clock.
pub(super) fn add_clock(rt: &mut Runtime, clock: EntityClock) -> ClockId {
    debug_assert!(rt.sim.entities.clock(id_of(clock.entity)).is_none());
    let id = rt.sim.timeline.add_entity_clock(clock);
    rt.sim.entities.set_clock(id_of(clock.entity), Some(id));
    id
}

/// The rows that were on it spend what they have left on game time.
pub(super) fn remove_clock(rt: &mut Runtime, id: EntityId) {
    let Some(clock) = rt.sim.entities.clock(id) else { return };
    for_each_row(rt, rt.sim.timeline.entity_clock(clock).entity, |rt, row| {
        let retimed = match row {
            RowKey::Wait(id) => rt.sim.waits.leave_clock(id, &rt.sim.timeline),
            RowKey::Timer(id) => rt.sim.timers.leave_clock(id, &rt.sim.timeline),
        };
        schedule::reroute(rt, row, retimed);
    });
    rt.sim.entities.set_clock(id, None);
    rt.sim.timeline.remove_entity_clock(clock);
}

/// Visits the rows that can be on an entity's clock.
fn for_each_row(rt: &mut Runtime, entity: Entity, mut visit: impl FnMut(&mut Runtime, RowKey)) {
    let mut walk = rt.sim.timers.walk(id_of(entity));
    while let Some(id) = rt.sim.timers.next(&mut walk) {
        if rt.sim.timers.entity(id) == entity {
            visit(rt, RowKey::Timer(id));
        }
    }
    if !rt.sim.entities.is_hooked(entity) {
        return;
    }
    let mut walk = rt.sim.sequences.walk(rt.sim.entities.sequences(id_of(entity)));
    while let Some(index) = rt.sim.sequences.next(&mut walk) {
        let sequence = &rt.sim.sequences[index];
        if let Some(id) = sequence.cached_row().some().filter(|_| sequence.owner() == Some(entity))
        {
            visit(rt, RowKey::Wait(id));
        }
    }
    let mut walk = rt.sim.waits.walk(rt.sim.entities.waits(id_of(entity)));
    while let Some(id) = rt.sim.waits.next(&mut walk) {
        if rt.sim.waits.state(id) != RowState::Watching {
            visit(rt, RowKey::Wait(id));
        }
    }
}

/// Tells an idle row of the clock of its sequence's owner, if there is one.
pub(super) fn follow_owner(rt: &mut Runtime, id: WaitId, sequence: SequenceIndex) {
    if let Some(owner) = rt.sim.sequences[sequence].owner()
        && let Some(clock) = clock_of(rt, owner)
        && rt.sim.entities.is_hooked(owner)
    {
        let _has_no_deadline = rt.sim.waits.follow(id, clock, &rt.sim.timeline);
    }
}

/// Tells an idle timer of its entity's clock, if there is one.
#[inline]
pub(super) fn follow_entity(rt: &mut Runtime, id: TimerId, entity: Entity) {
    if let Some(clock) = clock_of(rt, entity) {
        let _has_no_deadline = rt.sim.timers.follow(id, clock, &rt.sim.timeline);
    }
}

#[inline]
pub(super) fn leave_clock(rt: &mut Runtime, id: WaitId) {
    let retimed = rt.sim.waits.leave_clock(id, &rt.sim.timeline);
    schedule::reroute(rt, RowKey::Wait(id), retimed);
}
