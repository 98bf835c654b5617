//! Takes sequences and waits out of the tables as values, for a save, and puts them into the
//! empty tables of a load. The values must have been checked.

use std::borrow::Cow;

use hecs::Entity;

use crate::{
    base::{
        entity::id_of,
        site::{Caller, Site},
    },
    raw::Pooled,
    runtime::{
        Runtime,
        lifecycle::{self, Ownership},
        saving::LoadedTimer,
        schedule, wait_rows,
    },
    tables::{
        Key, Numbering, Request, RowState, Stamp, Subject, Target, TieBreak, TimerId, WaitId,
    },
    time::{Base, COUNT, Clock, Counter, FactorId, Nanos},
};

/// What the runtime knows of a sequence whose future has yet to be dropped.
pub(crate) struct SequenceState {
    pub number: u64,
    pub owner: Option<Entity>,
    /// Its owner has been found in the world, and hooked.
    pub is_attached: bool,
    pub slot: Option<Cow<'static, str>>,
    pub has_run: bool,
    pub is_suspended: bool,
    pub has_missed_turn: bool,
}

pub(crate) fn sequence(rt: &Runtime, key: Key) -> SequenceState {
    let sequence = &rt.sim.sequences[key.index];
    SequenceState {
        number: rt.sim.numbering.number_of(key.serial),
        owner: sequence.owner(),
        is_attached: sequence.owner().is_some() && !sequence.is_unattached(),
        slot: rt.sim.metadata.slot(key.index).filter(|_| sequence.is_live()).cloned(),
        has_run: sequence.has_run(),
        is_suspended: sequence.is_suspended(),
        has_missed_turn: sequence.has_missed_turn(),
    }
}

/// The number of the latest sequence.
pub(crate) fn last_number(rt: &Runtime) -> u64 {
    rt.sim.numbering.number_of(rt.sim.sequences.last_serial())
}

/// The live sequences that wait to run, in order, each with whether only `tick` will run it.
pub(crate) fn queued(rt: &Runtime) -> impl Iterator<Item = (Key, bool)> {
    rt.sim.run.later().filter(|&(key, _)| rt.sim.sequences.is_live(key))
}

/// The sequences that wait to be dropped, in order, each with whether it has lost its owner.
pub(crate) fn cancelled(rt: &Runtime) -> impl Iterator<Item = (Key, bool)> {
    rt.sim.run.drops().filter_map(|key| Some((key, rt.sim.sequences.find(key)?.is_orphaned())))
}

/// The hooked entities in the order of their ids, each with whether it has had a sequence.
pub(crate) fn hooked_entities(rt: &Runtime) -> impl Iterator<Item = (Entity, bool)> {
    rt.sim
        .entities
        .all_hooked()
        .into_iter()
        .map(|entity| (entity, rt.sim.entities.has_had_sequence(id_of(entity))))
}

/// The factor of a guard, unless that has ended with its entity.
pub(crate) fn guard_factor(rt: &Runtime, entity: Option<Entity>, id: FactorId) -> Option<f32> {
    entity
        .map_or(Some(&rt.sim.timeline.settings.factors), |entity| rt.sim.guards.on(entity))?
        .get(id)
}

/// What a wait waits for. `T` names a timer.
pub(crate) enum WaitState<T> {
    /// `deadline` is a reading of `clock`. For `Clock::Owner`, that is the owner's own clock.
    Time {
        clock: Clock,
        deadline: Nanos,
        tie: TieBreak,
    },
    Count {
        counter: Counter,
        follows_owner: bool,
        left: u32,
    },
    Despawn(Entity),
    Expiry(T),
    /// Whether what it waited for came.
    Ended(bool),
}

pub(crate) struct WaitInfo {
    pub state: WaitState<Stamp>,
    /// Without its tie-break, so that it sorts by age.
    pub stamp: Stamp,
    pub is_awaited: bool,
}

pub(crate) fn wait(rt: &Runtime, id: WaitId) -> WaitInfo {
    let wait = rt.sim.waits.view(id);
    let (follows_owner, is_last) = (wait.follows_owner, wait.stamp.is_last());
    let state = match (wait.state, rt.sim.waits.subject(id), Base::of(wait.lane)) {
        (RowState::Watching, Some(Subject::Timer(timer)), _) => {
            WaitState::Expiry(rt.sim.timers.stamp(timer))
        }
        (RowState::Watching, Some(Subject::Entity(id)), _) => {
            WaitState::Despawn(rt.sim.entities.hooked(id).expect("a watched entity is hooked"))
        }
        (RowState::Pending, _, Some(base)) => WaitState::Time {
            clock: base.clock(follows_owner),
            deadline: rt.sim.waits.deadline(id, base, &rt.sim.timeline),
            tie: if is_last { TieBreak::Last } else { TieBreak::CreationOrder },
        },
        (RowState::Pending | RowState::Held, ..) => WaitState::Count {
            counter: Counter::of(wait.lane).expect("only a frame wait is held"),
            follows_owner,
            left: (rt.sim.waits.left(id, &rt.sim.timeline).nanos() / COUNT) as u32,
        },
        (state, ..) => WaitState::Ended(state == RowState::Done),
    };
    WaitInfo { state, stamp: wait.stamp.age(), is_awaited: wait.target != Target::NONE }
}

/// Begins to add a save's sequences. They keep their numbers, under serials that are new.
pub(crate) fn begin_load(rt: &mut Runtime, ticks: u64, hooked: &[(Entity, bool)]) {
    debug_assert_eq!(rt.sim.sequences.live(), 0);
    rt.sim.numbering =
        Numbering::after_load(rt.sim.sequences.last_serial(), rt.sim.timeline.ticks(), ticks);
    for &(entity, has_had_sequence) in hooked {
        rt.sim.entities.hook(entity);
        if has_had_sequence {
            rt.sim.entities.note_sequence(id_of(entity));
        }
    }
}

/// Has the next sequence get the number after `number`.
pub(crate) fn set_last_number(rt: &mut Runtime, number: u64) {
    rt.sim.sequences.skip_to_serial(rt.sim.numbering.serial_of(number));
}

/// Whether a load can add sequences up to this number.
pub(crate) fn has_serials_for(rt: &Runtime, last_number: u64) -> bool {
    rt.sim.sequences.last_serial().saturating_add(last_number) < u64::MAX / 2
}

/// Call in the order of the numbers.
pub(crate) fn add_sequence(
    rt: &mut Runtime,
    state: SequenceState,
    task: Pooled,
    site: Site,
) -> Key {
    set_last_number(rt, state.number - 1);
    let (site, ownership) = (rt.sites.id(site), state.owner.map(Ownership::QueuedOn));
    let key = lifecycle::insert(rt, task, site, ownership.unwrap_or(Ownership::Detached));
    lifecycle::try_detach(rt, key);
    if state.is_attached {
        lifecycle::mark_attached(rt, key.index);
    }
    if let Some(slot) = state.owner.zip(state.slot) {
        lifecycle::claim_slot(rt, key, slot, true);
    }
    if state.has_run {
        rt.sim.sequences.mark_has_run(key.index);
    }
    if state.is_suspended {
        rt.sim.sequences.suspend(key.index);
        if state.has_missed_turn {
            rt.sim.sequences.mark_missed(key.index);
        }
    }
    key
}

/// Makes a sequence's wait anew. Call this and [`renew_stamp`] in the order of creation.
///
/// A wait for a timer that the load has not started ends at once, as stopped. The returned flag is then
/// true.
pub(crate) fn add_wait(
    rt: &mut Runtime,
    sequence: Key,
    at: Caller,
    state: WaitState<Option<TimerId>>,
    is_awaited: bool,
) -> (WaitId, bool) {
    let site = wait_rows::site(rt, at);
    let target = if is_awaited { Target::of(sequence.index) } else { Target::NONE };
    let start = |rt: &mut Runtime, request, tie| {
        rt.sim.run.set_running(sequence.index);
        let id = wait_rows::idle_row(rt);
        rt.sim.run.set_running(Default::default());
        wait_rows::start(rt, id, request, site, tie, target);
        id
    };
    let watch = |rt: &mut Runtime, state| {
        let stamp = rt.sim.stamps.next(TieBreak::CreationOrder);
        let id = rt.sim.waits.add_watch(state, stamp, site, rt.sim.timeline.real_now());
        *rt.sim.waits.target_mut(id) = if state.is_waiting() { target } else { Target::NONE };
        id
    };
    let id = match state {
        WaitState::Time { clock, deadline, tie } => {
            let id = start(rt, Request::timed(clock, 0), tie);
            let _swept = rt.sim.waits.set_deadline(id, deadline, &rt.sim.timeline);
            id
        }
        WaitState::Count { counter, follows_owner, left } => {
            start(rt, Request::counted(counter, follows_owner, left), TieBreak::CreationOrder)
        }
        WaitState::Despawn(entity) => {
            let id = watch(rt, RowState::Watching);
            rt.sim.waits.link_to_entity(
                id,
                id_of(entity),
                rt.sim.entities.waits_mut(id_of(entity)),
            );
            rt.sim.entities.mark_watched(id_of(entity));
            id
        }
        WaitState::Expiry(Some(timer)) if rt.sim.timers.state(timer).is_waiting() => {
            let id = watch(rt, RowState::Watching);
            rt.sim.waits.link_to_timer(id, timer);
            rt.sim.timers.mark_watched(timer);
            id
        }
        WaitState::Expiry(_) => return (watch(rt, RowState::Stopped), true),
        WaitState::Ended(came) => watch(rt, if came { RowState::Done } else { RowState::Stopped }),
    };
    (id, false)
}

/// Those of a load's timers that the game has kept, by their `order`.
pub(crate) fn started_timers(rt: &Runtime, loaded: &[LoadedTimer]) -> Vec<(u32, TimerId)> {
    let mut timers = Vec::from_iter(rt.sim.timers.iter().map(|id| (loaded[id.index()].order, id)));
    timers.sort_by_key(|&(order, _)| order);
    timers
}

/// Makes a loaded timer the newest in ties.
pub(crate) fn renew_stamp(rt: &mut Runtime, timer: TimerId) {
    rt.sim.timers.set_stamp(timer, rt.sim.stamps.next(TieBreak::CreationOrder));
}

pub(crate) fn queue(rt: &mut Runtime, key: Key, needs_tick: bool) {
    if !needs_tick {
        schedule::wake(rt, key.index);
    } else if let Some(key) = rt.sim.sequences.mark_queued(key.index) {
        rt.sim.run.put_off(key);
    }
}

pub(crate) fn cancel(rt: &mut Runtime, key: Key, is_orphaned: bool) {
    if is_orphaned { lifecycle::orphan(rt, key.index) } else { lifecycle::cancel(rt, key) }
}
