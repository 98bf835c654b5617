//! Hooks entities, so that we hear of their end, and ends what depends on them when it comes.

use hecs::{DynamicBundle, Entity, NoSuchEntity, World};
use smallvec::SmallVec;

use super::{
    Runtime,
    hook::{DespawnHooks, Hook},
    lifecycle, scales, wait_rows, watches,
};
use crate::{
    base::{
        entity::{EntityId, id_of},
        site::Caller,
    },
    report::problem::{Problem, ProblemKind},
    tables::{HookNumber, Key, RowState, WaitId},
    time::TimeScale,
};

/// Hooks a new sequence's owner, or ends the sequence if there is no such entity.
pub(crate) fn attach(rt: &mut Runtime, world: &mut World, key: Key) {
    let sequence = rt.sim.sequences.find(key).filter(|sequence| sequence.is_unattached());
    let Some(owner) = sequence.and_then(|sequence| sequence.owner()) else { return };
    if hook(rt, world, owner).is_err() {
        return lifecycle::orphan(rt, key.index);
    }
    // The scale is read only for the first sequence. A later read could fall between a stun's end and its
    // refresh.
    if rt.sim.entities.note_sequence(id_of(owner)) {
        scales::read_early(rt, world, owner);
    }
    lifecycle::mark_attached(rt, key.index);
}

/// Gives a new sequence an owner that has just been spawned. If the bundle [`is_ordinary`], and nothing
/// else is unusual, it also does what `attach` would, without the look-ups.
pub(crate) fn give_spawned(
    rt: &mut Runtime,
    world: &mut World,
    key: Key,
    owner: Entity,
    is_ordinary: bool,
) {
    if is_ordinary
        && !rt.sim.run.has_actions()
        && rt.sim.guards.on(owner).is_none()
        && let Some((hook, ring)) = rt.sim.entities.hook_for_first_sequence(owner)
    {
        rt.sim.sequences.join_owner(key.index, owner, ring);
        rt.sim.sequences.mark_attached(key.index);
        let hooks = DespawnHooks::new(Hook::new(&rt.inbox, id_of(owner), hook));
        world.insert_one(owner, hooks).expect("it has just been spawned");
    } else {
        lifecycle::join_owner(rt, key.index, owner);
    }
}

/// Whether an entity made from this has neither a hook nor a `TimeScale`.
pub(crate) fn is_ordinary(bundle: &impl DynamicBundle) -> bool {
    !bundle.has::<DespawnHooks>() && !bundle.has::<TimeScale>()
}

/// Makes sure that we hear of the entity's end.
pub(super) fn hook(
    rt: &mut Runtime,
    world: &mut World,
    entity: Entity,
) -> Result<(), NoSuchEntity> {
    report_moved_components(rt, world);
    // Unlike a look-up, `contains` knows reserved entities. The insert below makes such an entity real.
    if !world.contains(entity) {
        return Err(NoSuchEntity);
    }
    let (id, hooks) = (id_of(entity), world.query_one_mut::<&mut DespawnHooks>(entity).ok());
    if hooks.as_deref().is_some_and(|hooks| is_current(rt, hooks, entity)) {
        return Ok(());
    }
    // If the id is still hooked, its earlier entity left through `World::take`. The sequences that are
    // yet to be attached may belong to the new entity, so they are spared.
    if let Some(earlier) = rt.sim.entities.hooked(id) {
        release(rt, earlier, true);
    }
    let hook = Hook::new(&rt.inbox, id, rt.sim.entities.hook(entity));
    match hooks {
        Some(hooks) => hooks.set(hook),
        None => world.insert_one(entity, DespawnHooks::new(hook))?,
    }
    Ok(())
}

fn is_current(rt: &Runtime, hooks: &DespawnHooks, entity: Entity) -> bool {
    hooks
        .of(&rt.inbox)
        .is_some_and(|(id, number)| rt.sim.entities.hooked_by(id, number) == Some(entity))
}

pub(crate) fn watch_despawn(
    rt: &mut Runtime,
    world: &mut World,
    entity: Entity,
    at: Caller,
) -> WaitId {
    let hooked = hook(rt, world, entity).is_ok().then_some(entity);
    watches::add_for_despawn(rt, hooked, at)
}

pub(super) fn on_hook_dropped(rt: &mut Runtime, id: EntityId, hook: HookNumber) {
    if let Some(entity) = rt.sim.entities.hooked_by(id, hook) {
        rt.sim.entities.note_unhooked(entity);
        release(rt, entity, false);
    }
}

/// Ends what depends on an entity that left the world without being dropped.
#[cold]
pub(super) fn on_missing(rt: &mut Runtime, entity: Entity) {
    if rt.sim.entities.is_hooked(entity) {
        release(rt, entity, false);
    }
}

/// Ends a hooked entity's sequences and wakes those who watch it. The waits on its clock, which
/// other sequences may hold, move to game time.
fn release(rt: &mut Runtime, entity: Entity, spares_unattached: bool) {
    lifecycle::for_each_owned(rt, entity, |rt, key| {
        if !(spares_unattached && rt.sim.sequences[key.index].is_unattached()) {
            lifecycle::orphan(rt, key.index);
        }
    });
    scales::forget(rt, entity);
    let mut walk = rt.sim.waits.walk(rt.sim.entities.waits(id_of(entity)));
    while let Some(id) = rt.sim.waits.next(&mut walk) {
        match rt.sim.waits.state(id) {
            RowState::Watching => watches::end(rt, id, RowState::Done),
            _ => wait_rows::unlink(rt, id),
        }
    }
    rt.sim.entities.unhook(id_of(entity));
}

/// Reports `MovedComponents`. A hook is also dropped when `insert` replaces it with the hook of an entity
/// that `take` moved out. `Drop` cannot tell that from a despawn, so it can only be reported afterwards.
#[inline]
pub(super) fn report_moved_components(rt: &mut Runtime, world: &World) {
    while let Some(entity) = rt.sim.entities.next_unhooked() {
        if world.contains(entity) && has_moved_hooks(rt, world, entity) {
            let problem = Problem::new(ProblemKind::MovedComponents);
            rt.problems.report(Problem { entity: Some(entity), ..problem });
        }
    }
}

#[cold]
fn has_moved_hooks(rt: &Runtime, world: &World, entity: Entity) -> bool {
    world.get::<&DespawnHooks>(entity).is_ok_and(|hooks| {
        hooks.is_from_other_than(id_of(entity))
            || hooks.of(&rt.inbox).is_some() && !is_current(rt, &hooks, entity)
    })
}

/// `take` drops nothing, so a share of the entities that are watched is looked up in each tick.
pub(super) fn find_taken(rt: &mut Runtime, world: &World) {
    let (mut taken, waits) = (SmallVec::<[_; 8]>::new(), &rt.sim.waits);
    let tick = rt.sim.numbering.number_of_tick(rt.sim.timeline.ticks());
    rt.sim.entities.watched_in(tick, |entity, ring| {
        let mut walk = waits.walk(ring);
        let mut rows = std::iter::from_fn(|| waits.next(&mut walk));
        if !world.contains(entity) && rows.any(|id| waits.state(id) == RowState::Watching) {
            taken.push(entity);
        }
    });
    taken.into_iter().for_each(|entity| on_missing(rt, entity));
}

/// Brings the clocks of all entities up to date.
pub(super) fn read_scales(rt: &mut Runtime, world: &mut World) {
    rt.sim.scale_scan.scan(world, |entity| rt.sim.entities.is_hooked(entity));
    while let Some(entity) = rt.sim.scale_scan.next_stale() {
        // The hook is how we hear that a guard's entity has ended.
        if rt.sim.guards.on(entity).is_some() && hook(rt, world, entity).is_err() {
            rt.sim.guards.remove_all(entity);
        }
        scales::read(rt, world, entity);
    }
}

/// Hooks the entities that had their first guard in this tick. It does so even if the guard has ended, so
/// that the reading of the entity's clock does not depend on the frame rate.
pub(super) fn hook_guarded(rt: &mut Runtime, world: &mut World) {
    for index in 0..rt.guarded.len() {
        let entity = rt.guarded[index];
        if hook(rt, world, entity).is_err() {
            rt.sim.guards.remove_all(entity);
            scales::read(rt, world, entity);
        }
    }
    rt.guarded.clear();
}

/// The running sequence's owner. Its entry in `Entities` is fetched while hecs looks for its components.
#[inline]
pub(crate) fn owner_to_despawn(rt: &Runtime) -> Option<Entity> {
    lifecycle::running_owner(rt).inspect(|&owner| rt.sim.entities.prefetch(id_of(owner)))
}

/// A load never sees the loaded world, so our first sight of it puts the hooks on its entities.
pub(crate) fn hook_loaded_entities(rt: &mut Runtime, world: &mut World) {
    if rt.has_loaded_entities {
        put_hooks(rt, world);
    }
}

#[cold]
fn put_hooks(rt: &mut Runtime, world: &mut World) {
    rt.has_loaded_entities = false;
    let (timers, hooked) = (&rt.sim.timers, rt.sim.entities.all_hooked());
    let owners =
        hooked.iter().filter(|&&it| rt.sim.entities.sequences(id_of(it)).first().is_some());
    let timed =
        timers.iter().filter(|&id| timers.state(id).is_waiting()).map(|id| timers.entity(id));
    if let Some(entity) = owners.copied().chain(timed).find(|&entity| !world.contains(entity)) {
        let problem = Problem::new(ProblemKind::LoadedEntityMissing);
        rt.problems.report(Problem { entity: Some(entity), ..problem });
    }
    for entity in hooked {
        if world.contains(entity) { hook_again(rt, world, entity) } else { on_missing(rt, entity) }
    }
}

/// Inserts the hook of an entity that a load has marked as hooked in `Entities`. The entity must be in
/// the world.
pub(super) fn hook_again(rt: &mut Runtime, world: &mut World, entity: Entity) {
    let hook = Hook::new(&rt.inbox, id_of(entity), rt.sim.entities.renew_hook(id_of(entity)));
    match world.query_one_mut::<&mut DespawnHooks>(entity) {
        Ok(hooks) => hooks.set(hook),
        Err(_) => world.insert_one(entity, DespawnHooks::new(hook)).expect("it exists"),
    }
}
