//! The rows of `Timer` components, and each entity's ring of them. For the runtime only.
//!
//! A row is freed only when its `Timer` is dropped, so within one [`TimerGeneration`] an id is never
//! stale. A load or restore begins a new generation, in which the old `Timer`s name nothing.

mod copy;

use foldhash::HashMap;
use hecs::Entity;

pub(crate) use self::copy::TimersCopy;
use super::{
    Left, Retimed, Route, RowState, Stamp,
    row::{Flags, Head, Row, TIMER_BIT},
    rows::{Rows, Unarmed},
};
use crate::{
    base::{
        by_id::ById,
        entity::{EntityId, id_of},
        id::Id,
        ring::{Neighbours, Node, Ring, Walk},
        site::SiteId,
    },
    list::{self, Due, List, Order},
    time::{Base, Clock, ClockId, Nanos, Timeline},
};

pub(crate) type TimerId = Id<TimerRow>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TimerGeneration(pub u32);

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct TimerRow {
    head: Head,
    span: Nanos,
    entity: Entity,
    neighbours: Neighbours,
}

impl Default for TimerRow {
    fn default() -> Self {
        let neighbours = Neighbours::UNLINKED;
        Self { head: Head::default(), span: 0, entity: Entity::DANGLING, neighbours }
    }
}

impl list::Row for TimerRow {
    fn deadline(&self) -> u64 {
        self.head.deadline
    }

    fn due(&self, index: u32, offset: u64) -> Due {
        // The hint names a sequence to prefetch. A timer has none, but fetching entry 0 costs less than a
        // branch.
        Due { offset, stamp: { self.head.stamp }.0, row: index | TIMER_BIT, hint: 0 }
    }
}

impl Row for TimerRow {
    fn head(&self) -> &Head {
        &self.head
    }

    fn head_mut(&mut self) -> &mut Head {
        &mut self.head
    }
}

impl Node for TimerRow {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

/// A count from `set_repeats`, which overrides how the timer was made. `set` is the last count that was
/// not zero, or else zero, and `left` is how many expiries are to come. A restart removes it if `set` is
/// zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Repeats {
    pub set: u32,
    pub left: u32,
}

/// A timer's state as a value. Controls, the inspector and saves read a `TimerState`, and a control
/// writes a changed one back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimerState {
    pub entity: Entity,
    pub site: SiteId,
    pub stamp: Stamp,
    pub span: Nanos,
    pub clock: Clock,
    /// `Pending`, `Held` while it is paused, `Done` or `Stopped`.
    pub state: RowState,
    pub left: Left,
    /// Whether `left` has been set to more than `span`.
    pub is_extended: bool,
    pub is_endless: bool,
    pub repeats: Option<Repeats>,
}

impl TimerState {
    /// A timer that is started in the allowance after a frame's end has a little more than its span
    /// left, which this hides.
    pub fn remaining(&self) -> Nanos {
        if self.is_extended { self.left.nanos() } else { self.left.nanos().min(self.span) }
    }

    pub fn is_paused(&self) -> bool {
        self.state == RowState::Held
    }

    /// `None` if it is endless.
    pub fn repeats_left(&self) -> Option<u32> {
        match self.repeats {
            _ if !self.state.is_waiting() => Some(0),
            Some(repeats) => Some(repeats.left),
            None => (!self.is_endless).then_some(1),
        }
    }
}

#[derive(Default)]
pub(crate) struct Timers {
    generation: TimerGeneration,
    rows: Rows<TimerRow>,
    /// The timers of all entities with one id, those of each kind newest first.
    rings: ById<Ring>,
    repeats: HashMap<TimerId, Repeats>,
    /// Dropped timers that a list of expired ones may still name. Their rows are idle.
    retired: Vec<TimerId>,
}

impl Timers {
    pub fn of_generation(generation: TimerGeneration) -> Self {
        Self { generation, ..Self::default() }
    }

    pub fn generation(&self) -> TimerGeneration {
        self.generation
    }

    /// An idle row, which is to be linked and then started or written.
    #[inline]
    pub fn allocate(&mut self) -> TimerId {
        self.rows.allocate(Flags::FOLLOWS)
    }

    #[inline]
    pub fn link(&mut self, id: TimerId, entity: Entity) {
        let row = &mut self.rows[id];
        (row.entity, row.head.flags) = (entity, row.head.flags | Flags::LINKED);
        self.rings.get_mut(id_of(entity)).push_front(&mut self.rows, id.number());
    }

    /// Starts a new timer on its entity's clock.
    #[inline]
    pub fn start(
        &mut self,
        id: TimerId,
        span: Nanos,
        is_endless: bool,
        stamp: Stamp,
        site: SiteId,
        timeline: &Timeline,
    ) -> Route {
        self.rows.start(id, Base::Game.lane(), Left::of_new(span), timeline, |row| {
            (row.span, row.head.stamp, row.head.site) = (span, stamp, site);
            row.head.flags.set(Flags::ENDLESS, is_endless);
        })
    }

    pub fn read(&self, id: TimerId, timeline: &Timeline) -> TimerState {
        let TimerRow { head, span, entity, .. } = self.rows[id];
        let base = Base::of(head.lane()).expect("a timer is on a clock");
        TimerState {
            entity,
            site: head.site,
            stamp: head.stamp,
            span,
            clock: base.clock(head.has(Flags::FOLLOWS)),
            state: head.state(),
            left: self.rows.left(id, timeline),
            is_extended: head.has(Flags::EXTENDED),
            is_endless: head.has(Flags::ENDLESS),
            repeats: head.has(Flags::COUNTED).then(|| self.repeats[&id]),
        }
    }

    /// Sets all of a timer but its entity. What it has left counts from the current moment.
    pub fn write(&mut self, id: TimerId, timer: &TimerState, timeline: &Timeline) -> Retimed {
        let lost_turn = self.rows.stop(id, RowState::Idle);
        self.set_repeats(id, timer.is_endless, timer.repeats);
        let (row, lane) = (&mut self.rows[id], timer.clock.base().lane());
        (row.span, row.head.stamp, row.head.site) = (timer.span, timer.stamp, timer.site);
        row.head.flags.set(Flags::FOLLOWS, timer.clock == Clock::Owner);
        row.head.flags.set(Flags::EXTENDED, timer.is_extended);
        let mut route = Route::Sweep;
        match timer.state {
            RowState::Pending => route = self.rows.start(id, lane, timer.left, timeline, |_| {}),
            RowState::Held => self.rows.hold(id, lane, timer.left),
            ended => row.head.set_status(ended, lane),
        }
        Retimed { lost_turn, route }
    }

    /// Changes how often a timer falls due, and leaves its deadline alone.
    pub fn set_repeats(&mut self, id: TimerId, is_endless: bool, repeats: Option<Repeats>) {
        debug_assert!(!is_endless || repeats.is_none_or(|repeats| repeats.set == 0));
        let flags = &mut self.rows[id].head.flags;
        if let Some(repeats) = repeats {
            self.repeats.insert(id, repeats);
        } else if flags.contains(Flags::COUNTED) {
            self.repeats.remove(&id);
        }
        flags.set(Flags::ENDLESS, is_endless);
        flags.set(Flags::COUNTED, repeats.is_some());
    }

    /// Ends a timer that was found due, unless it has changed since. Call `expire` or `stop` next.
    #[inline(always)]
    pub fn take_turn(
        &mut self,
        id: TimerId,
        order: Order,
        timeline: &mut Timeline,
    ) -> Option<(Entity, SiteId)> {
        self.rows.take_turn(id, order, timeline).map(|row| (row.entity, row.head.site))
    }

    /// Does what `take_turn` and `expire` would for an endless timer that nothing watches, if `accept`
    /// agrees and the timer is in game time. Returns the timer's entity if it did.
    #[inline(always)]
    pub fn try_repeat(
        &mut self,
        id: TimerId,
        order: Order,
        timeline: &Timeline,
        accept: impl FnOnce(Entity, SiteId) -> bool,
    ) -> Option<Entity> {
        // After its first expiry, no flag has to change.
        let usual = Flags::ENDLESS | Flags::EXPIRED;
        let tested = usual | Flags::WATCHED | Flags::EXTENDED | Flags::COUNTED;
        let period = |row: &TimerRow| (row.head.flags & tested == usual).then_some(row.span);
        let accept = |row: &TimerRow| accept(row.entity, row.head.site);
        self.rows.try_repeat(id, order, timeline, period, accept).map(|row| row.entity)
    }

    /// No list of expired timers names this one after all, so `remove` may free its row at once.
    pub fn unmark_expired(&mut self, id: TimerId) {
        self.rows[id].head.flags.remove(Flags::EXPIRED);
    }

    /// Starts the next period, if there is one. Also returns whether a wait may be watching.
    #[inline(always)]
    pub fn expire(&mut self, id: TimerId, timeline: &Timeline) -> (Route, bool) {
        let row = &mut self.rows[id];
        let (flags, lane, span) = (row.head.flags, row.head.lane(), row.span);
        row.head.flags = flags.difference(Flags::WATCHED | Flags::EXTENDED) | Flags::EXPIRED;
        let goes_on = if flags.contains(Flags::COUNTED) {
            self.count_expiry(id)
        } else {
            flags.contains(Flags::ENDLESS)
        };
        let route = match goes_on {
            true => self.rows.start(id, lane, Left::of_new(span), timeline, |_| {}),
            false => Route::Sweep,
        };
        (route, flags.contains(Flags::WATCHED))
    }

    /// Returns whether more are to come.
    fn count_expiry(&mut self, id: TimerId) -> bool {
        let repeats = self.repeats.get_mut(&id).expect("the timer is counted");
        repeats.left -= 1;
        repeats.left > 0
    }

    /// Ends a timer whose entity is gone.
    pub fn stop(&mut self, id: TimerId) {
        self.rows.stop(id, RowState::Stopped);
    }

    /// Frees the row of a dropped `Timer`. Returns whether a wait may be watching it.
    #[inline(always)]
    pub fn remove(&mut self, id: TimerId) -> bool {
        self.rows.stop(id, RowState::Idle);
        let TimerRow { head, entity, .. } = self.rows[id];
        if head.has(Flags::COUNTED) {
            self.repeats.remove(&id);
        }
        if head.has(Flags::LINKED) {
            self.rings.get_mut(id_of(entity)).remove(&mut self.rows, id.number());
        }
        if head.has(Flags::EXPIRED) {
            self.retired.push(id);
        } else {
            self.rows.free(id);
        }
        head.has(Flags::WATCHED)
    }

    /// Call when the lists of expired timers have been emptied.
    pub fn free_retired(&mut self) {
        self.retired.drain(..).for_each(|id| self.rows.free(id));
    }

    /// Whether a timer that was listed as expired has since been dropped.
    #[inline]
    pub fn is_retired(&self, id: TimerId) -> bool {
        !self.retired.is_empty() && self.rows[id].head.is(RowState::Idle)
    }

    /// A list of expired timers names this one, so `remove` must not free its row at once.
    pub fn mark_expired(&mut self, id: TimerId) {
        self.rows[id].head.flags.insert(Flags::EXPIRED);
    }

    pub fn mark_watched(&mut self, id: TimerId) {
        self.rows[id].head.flags.insert(Flags::WATCHED);
    }

    pub fn entity(&self, id: TimerId) -> Entity {
        self.rows[id].entity
    }

    /// `None` for a row that has been given back.
    pub fn entity_and_site(&self, id: TimerId) -> Option<(Entity, SiteId)> {
        self.rows.get(id).map(|row| (row.entity, row.head.site))
    }

    pub fn site(&self, id: TimerId) -> SiteId {
        self.rows[id].head.site
    }

    pub fn stamp(&self, id: TimerId) -> Stamp {
        self.rows[id].head.stamp
    }

    pub fn state(&self, id: TimerId) -> RowState {
        self.rows[id].head.state()
    }

    pub fn own_clock(&self, id: TimerId) -> Option<ClockId> {
        self.rows.own_clock(id)
    }

    pub fn follow(&mut self, id: TimerId, clock: ClockId, timeline: &Timeline) -> Retimed {
        self.rows.follow(id, clock, timeline)
    }

    pub fn leave_clock(&mut self, id: TimerId, timeline: &Timeline) -> Retimed {
        self.rows.leave_clock(id, timeline)
    }

    pub fn unarmed(&self, id: TimerId) -> Option<Unarmed> {
        self.rows.unarmed(id)
    }

    pub fn rearm(&mut self, id: TimerId, timeline: &Timeline) {
        self.rows.rearm(id, timeline);
    }

    pub fn put_off(&mut self, id: TimerId, timeline: &Timeline) -> SiteId {
        self.rows.put_off(id, timeline);
        self.site(id)
    }

    /// A pending timer's deadline on its own clock, and that clock's reading.
    pub fn deadline_and_now(&self, id: TimerId, timeline: &Timeline) -> (Nanos, Nanos) {
        let base = Base::of(self.rows[id].head.lane()).expect("a timer is on a clock");
        self.rows.deadline_and_now(id, base, timeline)
    }

    /// Gives a pending timer another deadline on its own clock.
    pub fn set_deadline(&mut self, id: TimerId, deadline: Nanos, timeline: &Timeline) -> Retimed {
        self.rows.move_deadline(id, timeline, deadline)
    }

    /// Moves a timer, which must be the newest of its kind, to the front of its ring. Many waits for it
    /// then do not each walk past all of the entity's other timers.
    pub fn move_to_front(&mut self, id: TimerId) {
        let ring = self.rings.get_mut(id_of(self.rows[id].entity));
        if ring.first() != Some(id.number()) {
            ring.remove(&mut self.rows, id.number());
            ring.push_front(&mut self.rows, id.number());
        }
    }

    /// Walks the timers of all entities with this id, those of each kind newest first.
    pub fn walk(&self, entity: EntityId) -> Walk {
        self.rings.get(entity).walk(&self.rows)
    }

    pub fn next(&self, walk: &mut Walk) -> Option<TimerId> {
        walk.next(&self.rows).map(Id::new)
    }

    /// The timers that have not been dropped.
    pub fn iter(&self) -> impl Iterator<Item = TimerId> {
        self.rows.iter().filter(|(_, row)| !row.head.is(RowState::Idle)).map(|(id, _)| id)
    }

    pub fn timed(&self) -> usize {
        self.rows.timed()
    }

    /// How many rows there are, free ones included.
    pub fn size(&self) -> usize {
        self.rows.as_slice().len()
    }

    pub fn list(&mut self) -> List<'_> {
        self.rows.list()
    }

    pub fn prefetch(&self, id: TimerId) {
        self.rows.prefetch(id);
    }

    /// Fetches what a timer that has been fetched points to.
    pub fn prefetch_rest(&self, id: TimerId, timeline: &Timeline) {
        self.rows.prefetch_clock(id, timeline);
        if let Some(row) = self.rows.get(id).filter(|row| !row.head.has(Flags::ENDLESS)) {
            self.rings.prefetch(id_of(row.entity));
        }
    }

    /// Makes room for `additional` more, and returns the number there is room for.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) -> usize {
        let total = self.rows.reserve(additional);
        self.rings.reserve(total);
        total
    }

    pub fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
        self.rings.shrink_to_fit();
        self.repeats.shrink_to_fit();
        self.retired.shrink_to_fit();
    }

    pub fn check(&self, timeline: &Timeline) {
        assert_eq!(self.rows.check(timeline), 0, "a pending timer has no cell");
        let (mut live, mut counted) = (0, 0);
        for id in self.iter() {
            let (row, entity_id) = (self.rows[id], |row: &TimerRow| id_of(row.entity));
            assert!(Ring::is_linked(self.rows.as_slice(), id.number(), entity_id));
            assert!(self.rings.get(entity_id(&row)).first().is_some(), "{id:?} is in no ring");
            live += 1;
            if row.head.has(Flags::COUNTED) {
                counted += 1;
                assert!(self.repeats[&id].left > 0 || !row.head.state().is_waiting());
            }
        }
        assert_eq!(live + self.retired.len(), self.rows.iter().count(), "an idle row is lost");
        assert_eq!(counted, self.repeats.len(), "a dropped timer left its repeats");
    }

    pub fn set_stamp(&mut self, id: TimerId, stamp: Stamp) {
        self.rows[id].head.stamp = stamp;
    }
}
