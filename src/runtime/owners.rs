//! Hooks entities, so that we hear of their end, and ends what depends on them when it comes.

use hecs::{DynamicBundle, Entity, NoSuchEntity, World};
use smallvec::SmallVec;

use super::{
    Runtime,
    hook::{DespawnHooks, Hook},
    lifecycle, scales, waits, watches,
};
use crate::{
    base::entity::{EntityId, id_of},
    report::problem::{Problem, ProblemKind},
    tables::{HookNumber, Key, RowState},
    time::TimeScale,
};

/// Hooks a new sequence's owner, or ends the sequence if there is no such entity.
pub(crate) fn attach(rt: &mut Runtime, world: &mut World, key: Key) {
    let sequence = rt.sequences.find(key).filter(|sequence| sequence.is_unattached());
    let Some(owner) = sequence.and_then(|sequence| sequence.owner()) else { return };
    if hook(rt, world, owner).is_err() {
        return lifecycle::orphan(rt, key.index);
    }
    // Only once: a later read could fall between a stun's end and its refresh.
    if rt.entities.note_sequence(id_of(owner)) {
        scales::read_early(rt, world, owner);
    }
    lifecycle::mark_attached(rt, key.index);
}

/// Gives a new sequence an owner that has just been spawned. If the bundle [`is_plain`], and nothing
/// else is unusual, it also does what `attach` would, without the look-ups.
pub(crate) fn give_spawned(
    rt: &mut Runtime,
    world: &mut World,
    key: Key,
    (owner, is_plain): (Entity, bool),
) {
    if is_plain
        && !rt.run.has_actions()
        && rt.guards.on(owner).is_none()
        && let Some((hook, ring)) = rt.entities.hook_for_first_sequence(owner)
    {
        rt.sequences.join_owner(key.index, owner, ring);
        rt.sequences.mark_attached(key.index);
        let hooks = DespawnHooks::new(Hook::new(&rt.inbox, id_of(owner), hook));
        world.insert_one(owner, hooks).expect("it has just been spawned");
    } else {
        lifecycle::join_owner(rt, key.index, owner);
    }
}

/// Whether an entity made from this has neither a hook nor a `TimeScale`.
#[inline]
pub(crate) fn is_plain(bundle: &impl DynamicBundle) -> bool {
    !bundle.has::<DespawnHooks>() && !bundle.has::<TimeScale>()
}

/// Makes sure that we hear of the entity's end.
pub(super) fn hook(
    rt: &mut Runtime,
    world: &mut World,
    entity: Entity,
) -> Result<(), NoSuchEntity> {
    report_moved_components(rt, world);
    // Only this knows every reserved entity. Inserting the component makes it a real one.
    if !world.contains(entity) {
        return Err(NoSuchEntity);
    }
    let (id, hooks) = (id_of(entity), world.query_one_mut::<&mut DespawnHooks>(entity).ok());
    if hooks.as_deref().is_some_and(|hooks| is_current(rt, hooks, entity)) {
        return Ok(());
    }
    // An earlier holder of this id can only have been moved out with its hook. Sequences that are
    // yet to be attached may be the newcomer's.
    if let Some(earlier) = rt.entities.hooked(id) {
        release(rt, earlier, true);
    }
    let hook = Hook::new(&rt.inbox, id, rt.entities.hook(entity));
    match hooks {
        Some(hooks) => hooks.set(hook),
        None => world.insert_one(entity, DespawnHooks::new(hook))?,
    }
    Ok(())
}

fn is_current(rt: &Runtime, hooks: &DespawnHooks, entity: Entity) -> bool {
    hooks
        .of(&rt.inbox)
        .is_some_and(|(id, number)| rt.entities.hooked_by(id, number) == Some(entity))
}

pub(super) fn on_hook_dropped(rt: &mut Runtime, id: EntityId, hook: HookNumber) {
    if let Some((entity, sequences)) = rt.entities.unhook_if_plain(id, hook) {
        rt.entities.note_unhooked(entity);
        lifecycle::for_each_in(rt, sequences, entity, |rt, key| lifecycle::orphan(rt, key.index));
        scales::forget_guards(rt, entity);
    } else if let Some(entity) = rt.entities.hooked_by(id, hook) {
        rt.entities.note_unhooked(entity);
        release(rt, entity, false);
    }
}

/// Ends what depends on an entity that left the world without being dropped.
#[cold]
pub(super) fn on_missing(rt: &mut Runtime, entity: Entity) {
    if rt.entities.is_hooked(entity) {
        release(rt, entity, false);
    }
}

/// Ends a hooked entity's sequences and wakes those who watch it. The waits on its clock, which
/// other sequences may hold, move to game time.
fn release(rt: &mut Runtime, entity: Entity, spares_unattached: bool) {
    lifecycle::for_each_owned(rt, entity, |rt, key| {
        if !(spares_unattached && rt.sequences[key.index].is_unattached()) {
            lifecycle::orphan(rt, key.index);
        }
    });
    scales::forget(rt, entity);
    let mut walk = rt.waits.walk(rt.entities.waits(id_of(entity)));
    while let Some(id) = rt.waits.next(&mut walk) {
        match rt.waits.state(id) {
            RowState::Watching => watches::end(rt, id, RowState::Done),
            _ => waits::unlink(rt, id),
        }
    }
    rt.entities.unhook(id_of(entity));
}

/// A hook is also dropped when `insert` replaces it with that of a taken entity. Its `Drop` cannot
/// tell that from a despawn, so we can only say so afterwards.
#[inline]
pub(super) fn report_moved_components(rt: &mut Runtime, world: &World) {
    while let Some(entity) = rt.entities.next_unhooked() {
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
    let (mut taken, waits) = (SmallVec::<[_; 8]>::new(), &rt.waits);
    let tick = rt.timeline.ticks();
    #[cfg(feature = "durable")]
    let tick = rt.durable.number_of_tick(tick);
    rt.entities.watched_in(tick, |entity, ring| {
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
    rt.scale_scan.scan(world, |entity| rt.entities.is_hooked(entity));
    while let Some(entity) = rt.scale_scan.next_stale() {
        // The hook is how we hear that a guard's entity has ended.
        if rt.guards.on(entity).is_some() && hook(rt, world, entity).is_err() {
            rt.guards.remove_all(entity);
        }
        scales::read(rt, world, entity);
    }
}

/// The running sequence's owner. Its record is fetched while hecs looks for its components.
#[inline]
pub(crate) fn owner_to_despawn(rt: &Runtime) -> Option<Entity> {
    lifecycle::running_owner(rt).inspect(|&owner| rt.entities.prefetch(id_of(owner)))
}
