//! Keeps entities' clocks, and the rows on them, in step with `TimeScale` components and guards.

use std::iter;

use hecs::{Entity, World};

use super::{Runtime, rates, schedule};
use crate::{
    base::entity::{EntityId, generation_of, id_of},
    report::problem::{Problem, ProblemKind},
    tables::{RowKey, RowState, SequenceIndex, TimerId, WaitId},
    time::{
        Base, Clock, ClockId, END_OF_TIME, EntityClock, FactorId, FramePart, Nanos, Rate, Source,
        TimeScale,
    },
};

/// Up to this many changes of an entity's rate in one tick each move all its rows. After that its clock
/// is queued. Otherwise many guards on an entity with many waits would take quadratic time.
const FEW_CHANGES: u32 = 2;

#[inline]
pub(super) fn clock_of(rt: &Runtime, entity: Entity) -> Option<ClockId> {
    rt.sim
        .entities
        .clock(id_of(entity))
        .filter(|&clock| rt.sim.timeline.clocks.get(clock).entity == entity)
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

pub(super) fn is_stopped(rt: &Runtime, clock: Clock, owner: Option<Entity>) -> bool {
    rt.sim.timeline.is_stopped(clock.base(), own_clock(rt, clock, owner))
}

pub(crate) fn last_step(rt: &Runtime, clock: Clock, owner: Option<Entity>) -> Nanos {
    rt.sim.timeline.last_step(clock.base(), own_clock(rt, clock, owner))
}

/// Whether the entity's clock moves at all in this frame, given that game time does.
pub(super) fn has_moved(rt: &Runtime, entity: Entity) -> bool {
    clock_of(rt, entity).is_none_or(|clock| rt.sim.timeline.entity_moves(clock))
}

/// Adds a guard on an entity's clock, or with `None` on game time.
pub(crate) fn add_guard(rt: &mut Runtime, entity: Option<Entity>, factor: f32) -> FactorId {
    let id = rt.sim.guards.next_id();
    match entity {
        Some(entity) => {
            rt.sim.guards.add(entity, id, factor);
            apply_guards(rt, entity);
        }
        None => rates::change(rt, |settings| settings.factors.add(id, factor)),
    }
    id
}

pub(crate) fn remove_guard(rt: &mut Runtime, entity: Option<Entity>, id: FactorId) {
    match entity {
        Some(entity) if rt.sim.guards.remove(entity, id) => apply_guards(rt, entity),
        Some(_) => {}
        None => rates::change(rt, |settings| settings.factors.remove(id)),
    }
}

/// Acts on a change of the entity's guards: at once in a tick, and otherwise as the next one begins.
fn apply_guards(rt: &mut Runtime, entity: Entity) {
    let is_hooked = rt.sim.entities.is_hooked(entity);
    if !rt.sim.timeline.is_in_tick() || !is_hooked && !may_have_clock(rt, entity) {
        return rt.sim.scale_scan.mark_stale(entity);
    }
    if !is_hooked && rt.guarded.last() != Some(&entity) {
        rt.guarded.push(entity);
    }
    let scale = clock_of(rt, entity).map_or(1.0, |clock| rt.sim.timeline.clocks.scale(clock));
    set_scale(rt, entity, scale);
}

/// Whether an entity that has no hook may take the clock of its id. A guard cannot look at the world, and
/// a guard on a stale handle must not take the clock from the live entity with that id.
fn may_have_clock(rt: &Runtime, entity: Entity) -> bool {
    let id = id_of(entity);
    let holder = rt.sim.entities.clock(id).map(|clock| rt.sim.timeline.clocks.get(clock).entity);
    let is_gone = |holder| {
        let mut walk = rt.sim.timers.walk(id);
        let mut timers = iter::from_fn(|| rt.sim.timers.next(&mut walk));
        generation_of(holder) < generation_of(entity)
            && timers.all(|timer| rt.sim.timers.entity(timer) != holder)
    };
    rt.sim.entities.hooked(id).is_none() && holder.is_none_or(|it| it == entity || is_gone(it))
}

/// Where in the frame a guard made now would take effect. `None` stands for a global guard.
pub(super) fn part_for_guard(rt: &Runtime, entity: Option<Entity>) -> FramePart {
    match entity {
        Some(entity) => rt.sim.timeline.part_for_entity_change(clock_of(rt, entity)),
        None => rt.sim.timeline.part_for_shared_change(),
    }
}

/// Removes an ended entity's guards and clock. They would otherwise slow the next entity that gets its
/// handle.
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

/// Brings the entity's clock up to date. Returns whether its scale or rate changed.
pub(super) fn read(rt: &mut Runtime, world: &mut World, entity: Entity) -> bool {
    let mut scale = world.query_one_mut::<&TimeScale>(entity).map_or(1.0, |scale| scale.0);
    if !Rate::is_valid(scale) {
        let problem = Problem::new(ProblemKind::InvalidScaleComponent);
        rt.problems.report(Problem { entity: Some(entity), ..problem });
        scale = 1.0;
    }
    // An owner keeps its clock, so that what its sequences read there never jumps.
    if scale != 1.0 || rt.sim.entities.is_hooked(entity) || rt.sim.guards.on(entity).is_some() {
        return set_scale(rt, entity, scale);
    }
    if clock_of(rt, entity).is_some() {
        remove_clock(rt, id_of(entity));
    }
    false
}

/// Gives the entity the rate of this scale and its guards. Returns whether its scale or rate changed.
fn set_scale(rt: &mut Runtime, entity: Entity, scale: f32) -> bool {
    let rate =
        Rate::new(rt.sim.guards.on(entity).map_or(scale.into(), |factors| factors.times(scale)));
    let (clock, clocks) = (clock_of(rt, entity), &rt.sim.timeline.clocks);
    let current = clock.map(|clock| (clocks.scale(clock), clocks.get(clock).rate));
    if current.unwrap_or((1.0, Rate::ONE)) == (scale, rate) {
        return false;
    }
    let clock = clock.unwrap_or_else(|| replace_clock(rt, entity));
    rt.sim.timeline.clocks.set_scale(clock, scale);
    if current.is_none_or(|(_, current)| current != rate) {
        set_rate(rt, entity, clock, rate);
    }
    true
}

/// Gives the entity a clock that has agreed with game time so far.
fn replace_clock(rt: &mut Runtime, entity: Entity) -> ClockId {
    if let Some(earlier) = rt.sim.entities.clock(id_of(entity)) {
        rt.sim.scale_scan.mark_stale(rt.sim.timeline.clocks.get(earlier).entity);
        remove_clock(rt, id_of(entity));
    }
    add_clock(rt, EntityClock::new(entity, rt.sim.timeline.frame(Base::Game).start().reading()))
}

fn set_rate(rt: &mut Runtime, entity: Entity, clock: ClockId, rate: Rate) {
    let changes = rt.sim.timeline.set_entity_rate(clock, rate);
    if rt.sim.timeline.clocks.get(clock).start.reading() == END_OF_TIME {
        let problem = Problem::new(ProblemKind::EndOfTime);
        rt.problems.report(Problem { entity: Some(entity), ..problem });
    }
    rt.tweens.mark_changed(id_of(entity));
    if rt.sim.timeline.is_in_tick() {
        rt.sim.due.note_change();
        if rt.sim.timeline.clocks.is_queued(clock) {
            return rt.sim.due.note_queued_change(clock, &rt.sim.timeline);
        }
        if changes > FEW_CHANGES {
            rates::order_by_clock(rt);
            rt.sim.timeline.clocks.set_queued(clock, true);
        }
    }
    retime_rows(rt, entity, clock);
}

fn retime_rows(rt: &mut Runtime, entity: Entity, clock: ClockId) {
    let mut has_frame_wait = false;
    for_each_row(rt, entity, |rt, row| {
        let retimed = match row {
            RowKey::Wait(id) => {
                has_frame_wait |= rt.sim.waits.counts_frames(id);
                rt.sim.waits.follow(id, clock, &rt.sim.timeline)
            }
            RowKey::Timer(id) => rt.sim.timers.follow(id, clock, &rt.sim.timeline),
        };
        schedule::reroute_for_rate(rt, row, retimed);
    });
    rt.sim.timeline.clocks.note_frame_waits(clock, has_frame_wait);
}

/// After a tick, gives the rows on queued clocks their deadlines in game time again.
pub(super) fn unqueue_clocks(rt: &mut Runtime) {
    let mut cursor = 0;
    while let Some(clock) = rt.sim.timeline.clocks.next_changed(&mut cursor) {
        if rt.sim.timeline.clocks.is_queued(clock) {
            rt.sim.timeline.clocks.set_queued(clock, false);
            retime_rows(rt, rt.sim.timeline.clocks.get(clock).entity, clock);
        }
    }
}

/// No entity with that id may have a clock.
pub(super) fn add_clock(rt: &mut Runtime, clock: EntityClock) -> ClockId {
    debug_assert!(rt.sim.entities.clock(id_of(clock.entity)).is_none());
    let id = rt.sim.timeline.add_entity_clock(clock);
    rt.sim.entities.set_clock(id_of(clock.entity), Some(id));
    id
}

/// Removes the clock of this entity id, if any. Its rows spend their remaining time on game time.
pub(super) fn remove_clock(rt: &mut Runtime, id: EntityId) {
    let Some(clock) = rt.sim.entities.clock(id) else { return };
    for_each_row(rt, rt.sim.timeline.clocks.get(clock).entity, |rt, row| {
        let retimed = match row {
            RowKey::Wait(id) => rt.sim.waits.leave_clock(id, &rt.sim.timeline),
            RowKey::Timer(id) => rt.sim.timers.leave_clock(id, &rt.sim.timeline),
        };
        schedule::reroute(rt, row, retimed);
    });
    if rt.sim.timeline.clocks.is_queued(clock) {
        rt.sim.due.forget_queued(clock, &rt.sim.timeline);
    }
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
    for_each_wait(rt, entity, |rt, id| visit(rt, RowKey::Wait(id)));
}

/// Visits the waits that can be on an entity's clock.
pub(super) fn for_each_wait(
    rt: &mut Runtime,
    entity: Entity,
    mut visit: impl FnMut(&mut Runtime, WaitId),
) {
    if !rt.sim.entities.is_hooked(entity) {
        return;
    }
    let mut walk = rt.sim.sequences.walk(rt.sim.entities.sequences(id_of(entity)));
    while let Some(index) = rt.sim.sequences.next(&mut walk) {
        let sequence = &rt.sim.sequences[index];
        if let Some(id) = sequence.cached_row().some().filter(|_| sequence.owner() == Some(entity))
        {
            visit(rt, id);
        }
    }
    let mut walk = rt.sim.waits.walk(rt.sim.entities.waits(id_of(entity)));
    while let Some(id) = rt.sim.waits.next(&mut walk) {
        if rt.sim.waits.state(id) != RowState::Watching {
            visit(rt, id);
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
