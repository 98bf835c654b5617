//! The rows of the waits that futures hold: timed waits, frame waits, and those that watch for an
//! entity's despawn or a timer's expiry. For the runtime only.
//!
//! A row that concerns an entity is in that entity's ring, whose head the caller keeps. A cached
//! row is the exception: it is reached through its sequence.

mod copy;
mod request;

use std::mem;

use foldhash::HashMap;

pub(crate) use self::{copy::WaitsCopy, request::Request};
use super::{
    Left, Retimed, Route, RowState, Stamp, Target, TimerId,
    row::{Flags, Head, Row},
    rows::{Rows, Unarmed},
};
use crate::{
    base::{
        entity::EntityId,
        id::Id,
        ring::{Neighbours, Node, Ring, Walk},
        site::SiteId,
    },
    list::{self, Due, Lane, List, Order},
    time::{AFTER_TIMED, Base, ClockId, Counter, NEVER, Nanos, Rate, Timeline},
};

pub(crate) type WaitId = Id<WaitRow>;

/// Two fill a cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(crate) struct WaitRow {
    head: Head,
    target: Target,
    /// In real time.
    made_at: Nanos,
}

impl list::Row for WaitRow {
    fn deadline(&self) -> u64 {
        self.head.deadline
    }

    fn due(&self, row: u32, offset: u64) -> Due {
        Due { offset, stamp: { self.head.stamp }.0, row, hint: self.target.hint() }
    }
}

impl Row for WaitRow {
    fn head(&self) -> &Head {
        &self.head
    }

    fn head_mut(&mut self) -> &mut Head {
        &mut self.head
    }
}

/// Whose ring a row is in. A `Watching` row waits for that entity's despawn, or that timer's expiry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Subject {
    Entity(EntityId),
    Timer(TimerId),
}

#[derive(Clone, Copy, Default)]
struct Link {
    neighbours: Neighbours,
    /// The number of its `Subject`. The row's flags say of which kind.
    subject: u32,
}

impl Node for Link {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

/// A wait, for diagnostics.
pub(crate) struct WaitView {
    pub id: WaitId,
    pub state: RowState,
    pub lane: Lane,
    pub follows_owner: bool,
    pub stamp: Stamp,
    pub site: SiteId,
    pub target: Target,
    pub made_at: Nanos,
}

#[derive(Default)]
pub(crate) struct Waits {
    rows: Rows<WaitRow>,
    /// By row. It grows only as far as the highest row that has been linked.
    links: Vec<Link>,
    timer_watchers: HashMap<TimerId, Ring>,
}

impl Waits {
    /// An idle row, which `release` frees.
    pub fn allocate(&mut self) -> WaitId {
        self.rows.allocate(Flags::empty())
    }

    /// An idle row, which `release` leaves idle until `uncache` has been called.
    pub fn allocate_cached(&mut self) -> WaitId {
        self.rows.allocate(Flags::CACHED)
    }

    /// Frees a cached row, unless its wait is still held somewhere. Returns whether it did.
    pub fn uncache(&mut self, id: WaitId) -> bool {
        let is_idle = self.is_idle(id);
        self.rows[id].head.flags.remove(Flags::CACHED);
        if is_idle {
            self.rows.free(id);
        }
        is_idle
    }

    #[inline(always)]
    pub fn start(
        &mut self,
        id: WaitId,
        request: Request,
        site: SiteId,
        stamp: Stamp,
        target: Target,
        timeline: &Timeline,
    ) -> Route {
        self.rows.start(id, request.lane, Left::of_new(request.span), timeline, |row| {
            (row.head.stamp, row.head.site) = (stamp, site);
            row.head.flags = row.head.flags.difference(Flags::FOLLOWS) | request.flags;
            (row.target, row.made_at) = (target, timeline.real_now());
        })
    }

    /// Adds a row with no deadline, which is `Watching` or has ended already. The caller links a
    /// `Watching` row.
    pub fn add_watch(&mut self, state: RowState, stamp: Stamp, site: SiteId, now: Nanos) -> WaitId {
        let id = self.allocate();
        self.rows.stop(id, state);
        let row = &mut self.rows[id];
        (row.head.stamp, row.head.site, row.target, row.made_at) = (stamp, site, Target::NONE, now);
        id
    }

    /// Has an idle row look like this frame wait, but holds it: the wait of its group of conditions
    /// counts instead.
    pub fn park(&mut self, id: WaitId, request: Request, site: SiteId, made_at: Nanos) {
        self.rows.hold(id, request.lane, Left::Span(request.span));
        let row = &mut self.rows[id];
        row.head.flags = row.head.flags.difference(Flags::FOLLOWS) | request.flags | Flags::PARKED;
        (row.head.stamp, row.head.site) = (Stamp::default(), site);
        (row.target, row.made_at) = (Target::NONE, made_at);
    }

    /// Makes a parked row an ordinary frame wait, with a stamp that was issued earlier.
    pub fn unpark(&mut self, id: WaitId, stamp: Stamp, timeline: &Timeline) {
        let head = &mut self.rows[id].head;
        (head.stamp, head.flags) = (stamp, head.flags - Flags::PARKED);
        let is_stopped = |clock| timeline.clocks.get(clock).rate.is_zero();
        self.rows.set_counting(id, !self.own_clock(id).is_some_and(is_stopped), timeline);
    }

    /// Has a frame wait that has just had its turn be due once more, with a later stamp.
    pub fn renew_turn(&mut self, id: WaitId, stamp: Stamp, target: Target) -> Due {
        self.rows.undo_turn(id);
        (self.rows[id].head.stamp, self.rows[id].target) = (stamp, target);
        Self::due_next_tick(id, stamp, target)
    }

    pub fn set_made_at(&mut self, id: WaitId, made_at: Nanos) {
        self.rows[id].made_at = made_at;
    }

    /// Describes a frame wait that has been started with this stamp and target.
    pub fn due_next_tick(id: WaitId, stamp: Stamp, target: Target) -> Due {
        Due { offset: AFTER_TIMED, stamp: stamp.0, row: id.number(), hint: target.hint() }
    }

    /// Ends a wait that was found due, unless it has changed since.
    #[inline(always)]
    pub fn take_turn(
        &mut self,
        id: WaitId,
        order: Order,
        timeline: &mut Timeline,
    ) -> Option<Target> {
        self.rows.take_turn(id, order, timeline).map(|row| mem::take(&mut row.target))
    }

    /// Like `take_turn`, for a frame wait. Time is not moved.
    #[inline(always)]
    pub fn take_frame_turn(
        &mut self,
        id: WaitId,
        stamp: u64,
        timeline: &Timeline,
    ) -> Option<Target> {
        self.rows.take_frame_turn(id, stamp, timeline).map(|row| mem::take(&mut row.target))
    }

    /// Ends a wait out of turn, and returns whom to wake.
    pub fn end(&mut self, id: WaitId, outcome: RowState) -> Target {
        self.rows.stop(id, outcome);
        self.rows[id].head.flags.remove(Flags::PARKED);
        mem::take(&mut self.rows[id].target)
    }

    /// Gives up a wait, which must be in no ring. Returns whom it would have woken.
    #[inline]
    pub fn release(&mut self, id: WaitId) -> Target {
        let target = self.end(id, RowState::Idle);
        debug_assert!(self.subject(id).is_none());
        if !self.rows[id].head.has(Flags::CACHED) {
            self.rows.free(id);
        }
        target
    }

    pub fn target_mut(&mut self, id: WaitId) -> &mut Target {
        &mut self.rows[id].target
    }

    pub fn state(&self, id: WaitId) -> RowState {
        self.rows[id].head.state()
    }

    /// False for `NONE`.
    pub fn is_idle(&self, id: WaitId) -> bool {
        self.rows.get(id).is_some_and(|row| row.head.is(RowState::Idle))
    }

    pub fn left(&self, id: WaitId, timeline: &Timeline) -> Left {
        self.rows.left(id, timeline)
    }

    /// What a timed wait has left, unless it has been stopped.
    #[inline]
    pub fn time_left(&self, id: WaitId, timeline: &Timeline) -> Option<Nanos> {
        let head = &self.rows[id].head;
        if head.is_pending_in_game_time() && head.deadline != NEVER {
            return Some(head.deadline.saturating_sub(timeline.game_now()));
        }
        (!head.is(RowState::Stopped)).then(|| self.left(id, timeline).nanos())
    }

    /// The deadline of a pending wait that will end, if its clock keeps pace with the game clock.
    #[inline]
    pub fn game_deadline(&self, id: WaitId, timeline: &Timeline) -> Option<Nanos> {
        let head = &self.rows[id].head;
        let keeps_pace = |clock| {
            let clock = timeline.clocks.get(clock);
            clock.rate == Rate::ONE && clock.since <= timeline.game_now()
        };
        (head.pending_lane() == Some(Base::Game.lane())
            && head.deadline != NEVER
            && self.own_clock(id).is_none_or(keeps_pace))
        .then_some(head.deadline)
    }

    /// Whether the row is still the wait that `due` was made for.
    pub fn is_pending_as(&self, id: WaitId, due: &Due) -> bool {
        let is_same = |row: &WaitRow| { row.head.stamp }.0 == due.stamp;
        self.rows.get(id).is_some_and(|row| is_same(row) && row.head.is(RowState::Pending))
    }

    /// Whether the row's present or last wait is a frame wait.
    pub fn counts_frames(&self, id: WaitId) -> bool {
        Base::of(self.rows[id].head.lane()).is_none()
    }

    pub fn own_clock(&self, id: WaitId) -> Option<ClockId> {
        self.rows.own_clock(id)
    }

    pub fn follow(&mut self, id: WaitId, clock: ClockId, timeline: &Timeline) -> Retimed {
        self.rows.follow(id, clock, timeline)
    }

    pub fn leave_clock(&mut self, id: WaitId, timeline: &Timeline) -> Retimed {
        self.rows.leave_clock(id, timeline)
    }

    pub fn unarmed(&self, id: WaitId) -> Option<Unarmed> {
        self.rows.unarmed(id)
    }

    pub fn rearm(&mut self, id: WaitId, timeline: &Timeline) {
        self.rows.rearm(id, timeline);
    }

    pub fn put_off(&mut self, id: WaitId, timeline: &Timeline) -> SiteId {
        self.rows.put_off(id, timeline);
        self.rows[id].head.site
    }

    /// Whether a wait that was queued for the next tick, which has begun, is due in it.
    pub fn confirm(&mut self, due: &Due, timeline: &Timeline) -> bool {
        let id = Id::new(due.row);
        self.is_pending_as(id, due) && self.rows.confirm(id, timeline)
    }

    /// Keeps a frame wait that was made in this tick from counting this tick. Call it after the counters
    /// have moved. `has_counted` says which of them did.
    pub fn skip_count(&mut self, due: &Due, has_counted: impl Fn(Lane) -> bool) {
        let id = Id::new(due.row);
        if self.is_pending_as(id, due) && has_counted(self.rows[id].head.lane()) {
            self.rows.add_count(id);
        }
    }

    pub fn set_counting(&mut self, id: WaitId, is_counting: bool, timeline: &Timeline) {
        self.rows.set_counting(id, is_counting, timeline);
    }

    /// Calls `jump`, which sets the clocks. Each timed wait keeps what it has left.
    pub fn carry_over(&mut self, timeline: &mut Timeline, jump: impl FnOnce(&mut Timeline)) {
        let is_timed = |wait: &WaitView| Counter::of(wait.lane).is_none();
        let timed = self.iter().filter(|wait| wait.state == RowState::Pending && is_timed(wait));
        let timed: Vec<_> = timed.map(|it| (it.id, it.lane, self.left(it.id, timeline))).collect();
        jump(timeline);

        for (id, lane, left) in timed {
            self.rows.stop(id, RowState::Idle);
            let route = self.rows.start(id, lane, left, timeline, |_| {});
            debug_assert_eq!(route, Route::Sweep);
        }
    }

    pub fn link_to_entity(&mut self, id: WaitId, entity: EntityId, ring: &mut Ring) {
        self.prepare_link(id, entity.number(), Flags::LINKED);
        ring.push(&mut self.links, id.number());
    }

    pub fn link_to_timer(&mut self, id: WaitId, timer: TimerId) {
        self.prepare_link(id, timer.number(), Flags::LINKED | Flags::WATCHES_TIMER);
        self.timer_watchers.entry(timer).or_default().push(&mut self.links, id.number());
    }

    fn prepare_link(&mut self, id: WaitId, subject: u32, flags: Flags) {
        debug_assert!(!self.rows[id].head.flags.intersects(Flags::LINKED | Flags::CACHED));
        if id.index() >= self.links.len() {
            self.links.resize(id.index() + 1, Link::default());
        }
        self.links[id.index()].subject = subject;
        self.rows[id].head.flags.insert(flags);
    }

    pub fn unlink_from_entity(&mut self, id: WaitId, ring: &mut Ring) {
        debug_assert!(matches!(self.subject(id), Some(Subject::Entity(_))));
        ring.remove(&mut self.links, id.number());
        self.rows[id].head.flags.remove(Flags::LINKED);
    }

    pub fn unlink_from_timer(&mut self, id: WaitId, timer: TimerId) {
        let ring = self.timer_watchers.get_mut(&timer).expect("the row is in its ring");
        ring.remove(&mut self.links, id.number());
        if ring.first().is_none() {
            self.timer_watchers.remove(&timer);
        }
        self.rows[id].head.flags.remove(Flags::LINKED | Flags::WATCHES_TIMER);
    }

    pub fn subject(&self, id: WaitId) -> Option<Subject> {
        let head = &self.rows[id].head;
        let number = head.has(Flags::LINKED).then(|| self.links[id.index()].subject)?;
        Some(match head.has(Flags::WATCHES_TIMER) {
            true => Subject::Timer(Id::new(number)),
            false => Subject::Entity(Id::new(number)),
        })
    }

    /// The oldest wait that watches the timer.
    pub fn first_watcher(&self, timer: TimerId) -> Option<WaitId> {
        self.timer_watchers.get(&timer)?.first().map(Id::new)
    }

    pub fn walk(&self, ring: Ring) -> Walk {
        ring.walk(&self.links)
    }

    pub fn next(&self, walk: &mut Walk) -> Option<WaitId> {
        walk.next(&self.links).map(Id::new)
    }

    pub fn view(&self, id: WaitId) -> WaitView {
        let WaitRow { head, target, made_at } = self.rows[id];
        let (state, lane, follows_owner) = (head.state(), head.lane(), head.has(Flags::FOLLOWS));
        WaitView {
            id,
            state,
            lane,
            follows_owner,
            stamp: head.stamp,
            site: head.site,
            target,
            made_at,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = WaitView> {
        self.rows.iter().map(|(id, _)| self.view(id))
    }

    #[inline]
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

    pub fn prefetch(&self, id: WaitId) {
        self.rows.prefetch(id);
    }

    pub fn prefetch_row(&self, id: WaitId) {
        prefetch_index::prefetch_index(self.rows.as_slice(), id.index());
    }

    pub fn prefetch_clock(&self, id: WaitId, timeline: &Timeline) {
        self.rows.prefetch_clock(id, timeline);
    }

    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        self.rows.reserve(additional);
    }

    pub fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
        self.links.truncate(self.size());
        self.links.shrink_to_fit();
        self.timer_watchers.shrink_to_fit();
    }

    /// Returns how many rows are cached, and how many wait for the next tick without a cell.
    pub fn check(&self, timeline: &Timeline) -> (usize, usize) {
        let mut cached = 0;
        for (id, WaitRow { head, target, .. }) in self.rows.iter() {
            cached += usize::from(head.has(Flags::CACHED));
            assert!(head.state().is_waiting() || *target == Target::NONE, "{id:?} has a target");
            match self.subject(id) {
                Some(_) => assert!(Ring::is_linked(&self.links, id.number(), |it| it.subject)),
                None => assert!(!head.is(RowState::Watching), "{id:?} watches nothing"),
            }
        }
        (cached, self.rows.check(timeline))
    }

    /// A pending, timed wait's deadline on its own clock.
    pub fn deadline(&self, id: WaitId, base: Base, timeline: &Timeline) -> Nanos {
        self.rows.deadline_and_now(id, base, timeline).0
    }

    pub fn set_deadline(&mut self, id: WaitId, deadline: Nanos, timeline: &Timeline) -> Retimed {
        self.rows.move_deadline(id, timeline, deadline)
    }
}
