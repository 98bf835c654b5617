//! Every call that tweens make into the runtime. Nothing else in this folder borrows it.

use std::{borrow::Cow, cell::Cell, rc::Rc, task::Waker};

use hecs::Entity;

use crate::{
    Clock, Commands, Ctx, GameState, Handle, Problem, ProblemKind, SequenceId, Stopped, Wait,
    api::launch,
    base::site::{Caller, Site},
    runtime::{
        Runtime, acting, defers,
        lifecycle::{self, Ownership},
        scales, schedule, watches,
    },
    tables::{TieBreak, WaitId},
    time::{Base, Counter, Length, NEVER, Nanos},
};
pub(super) use crate::{
    runtime::{Core, Extension},
    tables::{InSequences, Key, SequenceIndex},
};

// Sequences

pub(super) fn key_of(core: &Core, id: SequenceId) -> Key {
    core.key_of(id)
}

/// A small number that no two sequences have at once. It is kept while a handle holds the sequence.
#[inline]
pub(super) fn index_of(sequence: Key) -> SequenceIndex {
    sequence.index
}

pub(super) fn is_live(core: &Core, sequence: Key) -> bool {
    lifecycle::is_live(&core.runtime(), sequence)
}

pub(super) fn wake(core: &Core, sequence: Key) {
    schedule::wake(&mut core.runtime(), sequence.index);
}

/// Lets any newcomer replace a live sequence in its slot, even under `IfRunning::Ignore`.
pub(super) fn offer_slot(core: &Core, sequence: Key) {
    lifecycle::offer_slot(&mut core.runtime(), sequence);
}

pub(super) fn running(core: &Core) -> Key {
    lifecycle::running(&core.runtime()).unwrap_or(Key::INVALID)
}

#[inline]
pub(super) fn running_owner(core: &Core) -> Option<Entity> {
    lifecycle::running_owner(&core.runtime())
}

/// Whether the sequence that is being dropped has lost its owner.
pub(super) fn is_running_orphaned(core: &Core) -> bool {
    acting::is_running_orphaned(&core.runtime())
}

/// Adds a sequence that is not yet queued. Returns `Err` with a key that names nothing if the
/// scheduler is gone.
#[inline]
pub(super) fn insert<S: GameState>(
    core: &Core,
    site: Site,
    (owner, is_from_sequence): (Option<Entity>, bool),
    future: impl Future<Output = Result<(), Stopped>> + 'static,
) -> Result<Key, Key> {
    let ownership = match is_from_sequence {
        true => owner.map_or(Ownership::Inherited, Ownership::On),
        false => owner.map_or(Ownership::Detached, Ownership::QueuedOn),
    };
    let key = launch::insert_as(core, site, ownership, move |_: Ctx<S>| future);
    if key == Key::INVALID { Err(key) } else { Ok(key) }
}

pub(super) fn replace_in_slot(core: &Core, sequence: Key, slot: (Entity, Cow<'static, str>)) {
    lifecycle::claim_slot(&mut core.runtime(), sequence, slot, true);
}

#[inline]
#[track_caller]
pub(super) fn start<S: GameState, T>(cx: Ctx<S>, sequence: Key) -> Handle<T> {
    cx.enqueue(sequence)
}

#[inline]
#[track_caller]
pub(super) fn queue<S: GameState, T>(commands: &Commands<S>, sequence: Key) -> Handle<T> {
    commands.enqueue(sequence)
}

// Clocks and waits

/// What `clock` reads for a live sequence at the current moment.
#[inline]
pub(super) fn reading(core: &Core, sequence: Key, clock: Clock) -> Nanos {
    let rt = core.runtime();
    scales::reading(&rt, clock, acting::owner_of(&rt, sequence))
}

/// What `clock` will read for a live sequence when the frame ends.
pub(super) fn reading_at_frame_end(core: &Core, sequence: Key, clock: Clock) -> Nanos {
    acting::at_frame_end(&mut core.runtime(), |rt| {
        scales::reading(rt, clock, acting::owner_of(rt, sequence))
    })
}

/// A timed wait of the running sequence.
#[inline]
pub(super) fn wait(core: &Rc<Core>, clock: Clock, span: Nanos, at: Caller) -> Wait {
    Wait::timed(core, clock, Length::Finite(span), TieBreak::CreationOrder, at)
}

/// The running sequence's wait for the next tick.
pub(super) fn wait_a_tick(core: &Rc<Core>, at: Caller) -> Wait {
    Wait::counted(core, Counter::Ticks, false, 1, at)
}

pub(super) fn wait_for_despawn<S: GameState>(cx: Ctx<S>, entity: Entity, at: Caller) -> Wait {
    cx.with(|state| cx.watch_despawn(state, entity, at))
}

/// A wait that belongs to no sequence, and wakes `waker` among the next tick's frame waits.
pub(super) fn wake_next_tick(core: &Rc<Core>, waker: Waker) -> Wait {
    let row = acting::wake_next_tick(&mut core.runtime(), waker);
    Wait::for_row(core, row)
}

// Acting for a sequence, from the waker of `wake_next_tick`

/// Where a tween's future stands.
#[derive(Clone, Copy)]
pub(super) struct Awaiter {
    /// The sequence that last polled it, and as which it writes.
    pub sequence: Key,
    pub owner: Option<Entity>,
    end: WaitId,
    /// That wait's deadline on the game clock, or zero. It spares each write a look at the row.
    deadline: Nanos,
    /// The wait for its target's despawn, or `NONE`.
    despawn: WaitId,
}

impl Awaiter {
    /// The running sequence, with these waits.
    #[inline]
    pub fn running(core: &Core, end: &Wait, despawn: Option<&Wait>) -> Self {
        let rt = core.runtime();
        Self {
            sequence: lifecycle::running(&rt).unwrap_or(Key::INVALID),
            owner: lifecycle::running_owner(&rt),
            end: end.row(),
            deadline: 0,
            despawn: despawn.map_or(WaitId::NONE, Wait::row),
        }
    }

    /// A sequence that is not running, with these waits.
    #[cfg(feature = "durable")]
    pub fn of(core: &Core, sequence: Key, end: WaitId, despawn: Option<WaitId>) -> Self {
        let owner = acting::owner_of(&core.runtime(), sequence);
        Self { sequence, owner, end, deadline: 0, despawn: despawn.unwrap_or(WaitId::NONE) }
    }

    #[inline]
    pub fn watches_despawn(&self) -> bool {
        self.despawn != WaitId::NONE
    }

    /// What the wait for its end will have left when the frame ends.
    #[inline]
    pub fn left_at_frame_end(&self, core: &Core) -> Nanos {
        acting::at_frame_end(&mut core.runtime(), |rt| acting::time_left(rt, self.end))
    }

    /// Ends that wait early, so that its `poll_outcome` yields false.
    #[cold]
    pub fn stop(&mut self, core: &Core) {
        self.deadline = 0;
        acting::stop_wait(&mut core.runtime(), self.end);
    }

    #[inline(never)]
    fn look_up_end(&mut self, rt: &Runtime) -> Option<Nanos> {
        self.deadline = acting::game_deadline(rt, self.end).unwrap_or(0);
        acting::time_left_unless_stopped(rt, self.end)
    }
}

/// The game clock at the end of this frame.
#[derive(Clone, Copy)]
pub(super) struct GameTime {
    now: Nanos,
    /// A remembered deadline is good if it lies after this.
    horizon: Nanos,
}

impl GameTime {
    /// `clocks_seen` is the caller's count of entity clocks. A new one may have taken any wait off
    /// the game clock, so then no remembered deadline is good.
    pub fn read(core: &Core, clocks_seen: &Cell<u64>) -> Self {
        let timeline = &core.runtime().sim.timeline;
        let (now, clocks) = (timeline.game_now(), timeline.clocks_added());
        let horizon = if clocks_seen.replace(clocks) == clocks {
            now.max(timeline.reach(Base::Game))
        } else {
            NEVER
        };
        Self { now, horizon }
    }
}

pub(super) enum Act {
    /// The sequence now counts as the running one. Its wait has this much left.
    Begun(Nanos),
    /// The sequence may not run, its wait was stopped, or the despawn has come.
    Refused,
    /// Cancelled sequences have yet to be dropped: call [`end_act`] first.
    DropsFirst,
}

/// `may_watch` is a constant, which spares the tweens that never watch a despawn the test for one.
#[inline(always)]
pub(super) fn act_for(core: &Core, awaiter: &mut Awaiter, time: GameTime, may_watch: bool) -> Act {
    let rt = &mut *core.runtime();
    if acting::has_drops(rt) {
        return Act::DropsFirst;
    }
    if !acting::act_for(rt, awaiter.sequence)
        || may_watch && awaiter.watches_despawn() && !watches::is_watching(rt, awaiter.despawn)
    {
        awaiter.deadline = 0;
        return Act::Refused;
    }
    if awaiter.deadline > time.horizon {
        return Act::Begun(awaiter.deadline - time.now);
    }
    awaiter.look_up_end(rt).map_or(Act::Refused, Act::Begun)
}

/// Whether a `Defer` is waiting for `with` to return.
#[inline]
pub(super) fn has_deferred(core: &Core) -> bool {
    defers::has_any(core)
}

/// Ends the act, and drops the cancelled sequences. The state must not be borrowed.
pub(super) fn end_act<S: GameState>(cx: Ctx<S>) {
    cx.scope(acting::end);
}

// The rest

#[inline]
pub(super) fn extension<T: Extension>(core: &Core, make: impl FnOnce() -> T) -> Rc<T> {
    core.extensions.get(make)
}

#[cold]
pub(super) fn report(core: &Core, kind: ProblemKind, at: Caller) {
    core.runtime().problems.report(Problem::at(kind, at));
}
