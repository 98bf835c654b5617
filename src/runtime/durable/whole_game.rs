//! What `save_game` and `load_game` need of the tables, beyond what `save` and `load` do.

use hecs::{Entity, World};

use super::transfer;
use crate::{
    base::{hash::Hasher, site::Caller},
    runtime::{Runtime, cosmetics, owners, saving, saving::LoadedTimer},
    tables::{Key, PlainGuard, TimerId},
};

pub(crate) fn is_cosmetic(rt: &Runtime, key: Key) -> bool {
    rt.cosmetics.is_cosmetic(key)
}

/// The oldest plain guard that acts on an entity, and that no cosmetic sequence made.
pub(crate) fn find_plain_guard(rt: &Runtime) -> Option<PlainGuard> {
    let guards = rt.cosmetics.guards().filter(|&(id, guard)| {
        transfer::guard_factor(rt, Some(guard.entity), id).is_some()
            && !cosmetics::is_held_by_cosmetic(rt, guard.maker)
    });
    guards.min_by_key(|(id, _)| id.0).map(|(_, guard)| guard)
}

/// The entity and call site of one of `timers` that no cosmetic sequence made.
pub(crate) fn find_plain_timer(rt: &Runtime, timers: &[TimerId]) -> Option<(Entity, Caller)> {
    let is_lost = |&&id: &&_| !cosmetics::is_held_by_cosmetic(rt, rt.cosmetics.timer_maker(id));
    let &id = timers.iter().find(is_lost)?;
    Some((rt.sim.timers.entity(id), rt.sites[rt.sim.timers.site(id)].location))
}

pub(crate) fn checksum(rt: &Runtime) -> Option<u64> {
    rt.sim.checksum.map(Hasher::finish)
}

/// The lists of expired timers, one after the other, with each timer as its saved order.
pub(crate) fn expired(rt: &Runtime) -> Vec<u32> {
    let (timers, kinds, stamps) = (&rt.sim.timers, &rt.sim.timer_kinds, saving::timer_stamps(rt));
    let list_of = |kind| {
        let live = kinds.expired(kind).iter().filter(|&&(id, _)| !timers.is_retired(id));
        Vec::from_iter(
            live.map(|&(id, _)| stamps.partition_point(|&it| it < timers.stamp(id)) as u32),
        )
    };
    // The kinds are in the order of their first use, which differs between peers.
    let mut lists = Vec::from_iter(kinds.ids().map(list_of));
    lists.sort_unstable();
    lists.concat()
}

/// Lists timers as expired again, given what [`expired`] returned.
pub(crate) fn list_expired(rt: &mut Runtime, loaded: &[LoadedTimer], orders: &[u32]) {
    let timers = transfer::started_timers(rt, loaded);
    for order in orders {
        let Ok(found) = timers.binary_search_by_key(order, |it| it.0) else { continue };
        let (id, timers, kinds) = (timers[found].1, &mut rt.sim.timers, &mut rt.sim.timer_kinds);
        timers.mark_expired(id);
        kinds.add_expired(kinds.of_site(timers.site(id)), id, timers.entity(id));
    }
}

/// Hooks the loaded world, and has the running checksum go on from the saved one, if there was one.
pub(crate) fn finish_load(rt: &mut Runtime, world: &mut World, checksum: Option<u64>) {
    rt.has_loaded_entities = false;
    // A missing entity was moved out with `take` before the save. It is noticed as in the saved game
    // (E1).
    for entity in rt.sim.entities.all_hooked() {
        if world.contains(entity) {
            owners::hook_again(rt, world, entity);
        }
    }
    rt.sim.checksum = checksum.map(Hasher::going_on_from).or(rt.sim.checksum);
}
