//! Rows with deadlines: their storage, their cells in the list, and their count.
//!
//! `Waits` and `Timers` each own a `Rows`. Outside a sweep, only `Rows` arms or disarms a row. A sweep
//! disarms its hits, and arms again those that are not yet due.

mod copy;

use std::ops::{Index, IndexMut, Range};

use prefetch_index::prefetch_index;

pub(super) use self::copy::RowsCopy;
use super::row::{Flags, Row, RowState};
use crate::{
    base::{
        gaps::Gaps,
        id::{Id, check_limit},
    },
    list::{Columns, Due, Lane, List, Order},
    time::{Base, COUNT, ClockId, Counter, Moment, NEVER, Nanos, OVERDUE, Source, Timeline},
};

/// What a row has left, on its own clock or counter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Left {
    /// It is due at the start of the next tick in which its clock moves.
    Overdue,
    Span(Nanos),
}

impl Left {
    /// What a new wait has. Zero has a rule of its own (T5).
    pub fn of_new(span: Nanos) -> Self {
        if span == 0 { Self::Overdue } else { Self::Span(span) }
    }

    pub fn nanos(self) -> Nanos {
        if let Self::Span(span) = self { span } else { 0 }
    }

    fn deadline(self, now: Nanos) -> Nanos {
        if let Self::Span(span) = self { now.saturating_add(span) } else { OVERDUE }
    }
}

/// Stands for [`Left::Overdue`] in a held row's deadline field. No span has this length.
const HELD_OVERDUE: u64 = NEVER - 1;

/// Where a row that was given a deadline will be found. No sweep finds the last two.
#[must_use]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Route {
    #[default]
    Sweep,
    ThisTick,
    NextTick,
}

/// What moving a row's deadline did.
#[must_use]
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Retimed {
    /// It had been found due, and must not have that turn.
    pub lost_turn: bool,
    pub route: Route,
}

/// A pending, timed row that no sweep will find.
#[derive(Clone, Copy)]
pub(crate) struct Unarmed {
    /// Its offset has yet to be worked out.
    pub due: Due,
    pub base: Base,
    /// On `base`.
    pub deadline: Nanos,
    /// The clock of its entity and its deadline there, if it follows one.
    pub own: Option<(ClockId, Nanos)>,
}

/// The clock of a `SCALED` row's entity, and the row's deadline on it if it follows that.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct OwnClock {
    deadline: Nanos,
    clock: ClockId,
}

pub(super) struct Rows<R> {
    rows: Vec<R>,
    /// The rows in the gaps are free, and are in no free list.
    gaps: Gaps,
    columns: Columns,
    /// By row. It grows only as far as the highest row that has been `SCALED`.
    own: Vec<OwnClock>,
    first_free: Id<R>,
    /// The rows that are pending or held on a clock.
    timed: usize,
}

impl<R> Default for Rows<R> {
    fn default() -> Self {
        let (gaps, columns) = Default::default();
        Self { rows: Vec::new(), gaps, columns, own: Vec::new(), first_free: Id::NONE, timed: 0 }
    }
}

impl<R: Row> Rows<R> {
    /// Returns an idle row.
    #[inline]
    pub fn allocate(&mut self, flags: Flags) -> Id<R> {
        if self.first_free == Id::NONE {
            self.grow();
        }
        let id = self.first_free;
        let head = self.rows[id.index()].head_mut();
        debug_assert!(head.is(RowState::Free));
        self.first_free = Id::new(head.deadline as u32);
        head.set_status(RowState::Idle, Base::Game.lane());
        head.flags = flags;

        id
    }

    #[cold]
    fn grow(&mut self) {
        if let Some(block) = self.gaps.take_block() {
            return block.rev().for_each(|index| self.free(Id::new(index as u32)));
        }
        check_limit(self.rows.len() + 1);
        self.rows.push(R::default());
        self.free(Id::new(self.rows.len() as u32 - 1));
    }

    pub fn free(&mut self, id: Id<R>) {
        let head = self.rows[id.index()].head_mut();
        debug_assert!(!matches!(head.state(), RowState::Pending | RowState::Held));
        head.set_status(RowState::Free, Lane(0));
        (head.flags, head.deadline) = (Flags::empty(), self.first_free.number().into());
        self.first_free = id;
    }

    /// Lets `describe` fill in a row that has no deadline, and makes it fall due after `left`.
    #[inline(always)]
    pub fn start(
        &mut self,
        id: Id<R>,
        lane: Lane,
        left: Left,
        timeline: &Timeline,
        describe: impl FnOnce(&mut R),
    ) -> Route {
        let begin = |row: &mut R| {
            debug_assert!(!matches!(row.head().state(), RowState::Pending | RowState::Held));
            describe(row);
            row.head_mut().set_status(RowState::Pending, lane);
        };
        if let Some(base) = Base::of(lane) {
            let deadline = |now| left.deadline(now);
            let route = match base {
                // Nearly every row is in game time, and its lane's addresses are then constants.
                Base::Game => self.set_deadline(id, Base::Game, timeline, begin, deadline),
                _ => {
                    begin(&mut self[id]);
                    self.set_deadline_out_of_line(id, base, timeline, deadline)
                }
            };
            self.timed += 1;
            return route;
        }
        let row = &mut self.rows[id.index()];
        begin(row);
        let head = row.head_mut();
        if head.is_on_own_clock() && timeline.clocks.get(self.own[id.index()].clock).rate.is_zero()
        {
            head.set_status(RowState::Held, lane);
            head.deadline = left.nanos();
            return Route::Sweep;
        }
        head.deadline = timeline.count(lane) + left.nanos();
        if left == Left::Span(COUNT) && Counter::moves_in_tick(lane) {
            return Route::NextTick;
        }
        self.columns.arm(lane, id.number(), head.deadline);
        Route::Sweep
    }

    /// Gives a row its deadline, from its clock's reading, and arms it unless it is due in this tick.
    /// `prepare` changes the row first, which spares the caller a look-up of its own.
    #[inline(always)]
    fn set_deadline(
        &mut self,
        id: Id<R>,
        base: Base,
        timeline: &Timeline,
        prepare: impl FnOnce(&mut R),
        deadline_from: impl FnOnce(Nanos) -> Nanos,
    ) -> Route {
        let row = &mut self.rows[id.index()];
        prepare(row);
        let head = row.head_mut();
        let deadline = if head.is_on_own_clock() {
            let own = &mut self.own[id.index()];
            own.deadline = deadline_from(timeline.now(Source::entity(own.clock)));
            timeline.clocks.game_deadline(own.clock, own.deadline)
        } else {
            deadline_from(timeline.now(Source::shared(base)))
        };
        head.deadline = deadline;
        if deadline > timeline.reach(base) || deadline == OVERDUE {
            self.columns.arm(base.lane(), id.number(), deadline);
            Route::Sweep
        } else {
            Route::ThisTick
        }
    }

    #[inline(never)]
    fn set_deadline_out_of_line(
        &mut self,
        id: Id<R>,
        base: Base,
        timeline: &Timeline,
        deadline_from: impl FnOnce(Nanos) -> Nanos,
    ) -> Route {
        self.set_deadline(id, base, timeline, |_| {}, deadline_from)
    }

    /// Has a row that has no deadline keep `left`, without counting it down.
    pub fn hold(&mut self, id: Id<R>, lane: Lane, left: Left) {
        let head = self.rows[id.index()].head_mut();
        debug_assert!(!matches!(head.state(), RowState::Pending | RowState::Held));
        head.set_status(RowState::Held, lane);
        head.deadline = if let Left::Span(span) = left { span } else { HELD_OVERDUE };
        self.timed += usize::from(Base::of(lane).is_some());
    }

    /// Takes away the row's deadline, if it has one. Returns whether it had been found due.
    #[inline]
    pub fn stop(&mut self, id: Id<R>, state: RowState) -> bool {
        debug_assert!(!matches!(state, RowState::Pending | RowState::Held | RowState::Free));
        let head = self.rows[id.index()].head_mut();
        let (lane, was_pending) = (head.lane(), head.is(RowState::Pending));
        if was_pending || head.is(RowState::Held) {
            self.timed -= usize::from(Base::of(lane).is_some());
        }
        head.set_state(state);
        was_pending && !self.columns.disarm(lane, id.number())
    }

    /// Marks a timed row done, and moves time to its moment. `None` if it has changed since it was found.
    #[inline(always)]
    pub fn take_turn(
        &mut self,
        id: Id<R>,
        order: Order,
        timeline: &mut Timeline,
    ) -> Option<&mut R> {
        let row = self.rows.get_mut(id.index())?;
        let head = row.head_mut();
        if { head.stamp }.0 != order.stamp {
            return None;
        }
        let (lane, mut reading) = (head.pending_lane()?, head.deadline);
        let mut source = Source::shared(Base::of(lane)?);
        self.timed -= 1;
        if head.is_on_own_clock() {
            let own = self.own[id.index()];
            (source, reading) = (Source::entity(own.clock), own.deadline);
            timeline.note_turn_on(own.clock, order.offset);
        }
        timeline.set_moment(Moment { offset: order.offset, source, reading });
        if reading == OVERDUE {
            timeline.go_to_frame_start();
        }
        debug_assert!(!self.columns.is_armed(lane, id.number()));
        head.set_status(RowState::Done, lane);
        Some(row)
    }

    /// Marks a frame wait done. `None` if it has changed since it was found with this stamp.
    #[inline(always)]
    pub fn take_frame_turn(
        &mut self,
        id: Id<R>,
        stamp: u64,
        timeline: &Timeline,
    ) -> Option<&mut R> {
        let row = self.rows.get_mut(id.index())?;
        let head = row.head_mut();
        let lane = head.pending_lane().filter(|_| { head.stamp }.0 == stamp)?;
        if head.deadline > timeline.count(lane) {
            return None;
        }
        debug_assert!(Base::of(lane).is_none() && !self.columns.is_armed(lane, id.number()));
        head.set_status(RowState::Done, lane);
        Some(row)
    }

    /// Does what `take_turn` and a `start` with the same stamp would, without moving time, and returns
    /// the row. It does nothing unless the row is on the shared game clock, its `period` takes it out of
    /// this tick, and `accept` agrees.
    #[inline(always)]
    pub fn try_repeat(
        &mut self,
        id: Id<R>,
        order: Order,
        timeline: &Timeline,
        period: impl FnOnce(&R) -> Option<Nanos>,
        accept: impl FnOnce(&R) -> bool,
    ) -> Option<&R> {
        let row = self.rows.get_mut(id.index())?;
        let (head, period) = (row.head(), period(row)?);
        let deadline = head.deadline.saturating_add(period);
        let repeats = { head.stamp }.0 == order.stamp
            && head.is_pending_in_game_time()
            && head.deadline != OVERDUE
            && deadline > timeline.reach(Base::Game)
            && accept(row);
        if !repeats {
            return None;
        }
        row.head_mut().deadline = deadline;
        self.columns.arm(Base::Game.lane(), id.number(), deadline);
        Some(row)
    }

    /// `None` unless the row is pending, timed and unarmed.
    pub fn unarmed(&self, id: Id<R>) -> Option<Unarmed> {
        let row = self.get(id)?;
        let base = Base::of(row.head().pending_lane()?)?;
        let own = self.own_clock(id).map(|clock| (clock, self.own[id.index()].deadline));
        let unarmed =
            Unarmed { due: row.due(id.number(), 0), base, deadline: row.head().deadline, own };
        (!self.columns.is_armed(base.lane(), id.number())).then_some(unarmed)
    }

    /// Between ticks, arms a timed row that was found due and had no turn. Any other is left alone.
    pub fn rearm(&mut self, id: Id<R>, timeline: &Timeline) {
        if let Some(Unarmed { deadline, own, .. }) = self.unarmed(id) {
            let route = self.move_deadline(id, timeline, own.map_or(deadline, |own| own.1)).route;
            debug_assert_eq!(route, Route::Sweep);
        }
    }

    /// Makes a frame wait that has had its turn in this tick pending again.
    pub fn undo_turn(&mut self, id: Id<R>) {
        let head = self.rows[id.index()].head_mut();
        debug_assert!(head.is(RowState::Done) && Base::of(head.lane()).is_none());
        head.set_state(RowState::Pending);
    }

    /// Makes a pending frame wait one count longer. Its cell is then too early, which is harmless: the
    /// sweep checks the row's exact deadline.
    pub fn add_count(&mut self, id: Id<R>) {
        debug_assert!(self[id].head().pending_lane().is_some_and(|it| Base::of(it).is_none()));
        self[id].head_mut().deadline += COUNT;
    }

    /// Moves a row that is due in this tick to the start of the next.
    pub fn put_off(&mut self, id: Id<R>, timeline: &Timeline) {
        let route = self.move_deadline(id, timeline, OVERDUE).route;
        debug_assert_eq!(route, Route::Sweep);
    }

    /// Whether a frame wait that has no cell is due. If not, it is left to a later sweep.
    pub fn confirm(&mut self, id: Id<R>, timeline: &Timeline) -> bool {
        let head = *self[id].head();
        let is_due = head.deadline <= timeline.count(head.lane());
        if !is_due {
            self.columns.arm(head.lane(), id.number(), head.deadline);
        }
        is_due
    }

    /// Gives a pending, timed row another deadline on its own clock.
    pub fn move_deadline(&mut self, id: Id<R>, timeline: &Timeline, deadline: Nanos) -> Retimed {
        let base = Base::of(self[id].head().lane()).expect("the row is timed");
        let lost_turn = !self.columns.disarm(base.lane(), id.number());
        Retimed { lost_turn, route: self.set_deadline(id, base, timeline, |_| {}, |_| deadline) }
    }

    /// Call when the row's entity has got a clock, or that clock has changed its rate.
    pub fn follow(&mut self, id: Id<R>, clock: ClockId, timeline: &Timeline) -> Retimed {
        if id.index() >= self.own.len() {
            self.own.resize(id.index() + 1, OwnClock::default());
        }
        let head = self.rows[id.index()].head_mut();
        if !head.has(Flags::SCALED) {
            // A new clock begins at game time.
            self.own[id.index()] = OwnClock { deadline: head.deadline, clock };
            head.flags.insert(Flags::SCALED);
        }
        let deadline = self.own[id.index()].deadline;
        self.retime(id, deadline, timeline.clocks.get(clock).rate.is_zero(), timeline)
    }

    /// Moves a row from its entity's clock, if it has one, to game time, with what it has left.
    #[inline]
    pub fn leave_clock(&mut self, id: Id<R>, timeline: &Timeline) -> Retimed {
        if !self[id].head().has(Flags::SCALED) {
            return Retimed::default();
        }
        let deadline = self.left(id, timeline).deadline(timeline.game_now());
        self[id].head_mut().flags.remove(Flags::SCALED);
        self.retime(id, deadline, false, timeline)
    }

    /// Acts on a change of the row's clock. An overdue wait keeps a turn that it has been given.
    fn retime(&mut self, id: Id<R>, deadline: Nanos, is_stopped: bool, time: &Timeline) -> Retimed {
        let head = self[id].head();
        if head.has(Flags::FOLLOWS) && head.pending_lane() == Some(Base::Game.lane()) {
            let keeps_turn = deadline == OVERDUE && self.unarmed(id).is_some();
            return if keeps_turn {
                Retimed::default()
            } else {
                self.move_deadline(id, time, deadline)
            };
        }
        self.set_counting(id, !is_stopped, time);
        Retimed::default()
    }

    /// Holds or releases a frame wait that follows its entity's clock. A count that has run out keeps its
    /// turn, and any other row is left alone.
    pub fn set_counting(&mut self, id: Id<R>, is_counting: bool, timeline: &Timeline) {
        let head = self.rows[id.index()].head_mut();
        let (lane, count) = (head.lane(), timeline.count(head.lane()));
        match head.state() {
            _ if !head.has(Flags::FOLLOWS) || Base::of(lane).is_some() => {}
            RowState::Pending if !is_counting && head.deadline > count => {
                let left = Left::Span(head.deadline - count);
                self.stop(id, RowState::Idle);
                self.hold(id, lane, left);
            }
            RowState::Held if is_counting && !head.has(Flags::PARKED) => {
                head.set_state(RowState::Pending);
                head.deadline += count;
                self.columns.arm(lane, id.number(), head.deadline);
            }
            _ => {}
        }
    }

    /// The clock of the row's entity, if it has one and the row follows it.
    pub fn own_clock(&self, id: Id<R>) -> Option<ClockId> {
        self[id].head().is_on_own_clock().then(|| self.own[id.index()].clock)
    }

    /// A pending, timed row's deadline on its own clock, and that clock's reading.
    pub fn deadline_and_now(&self, id: Id<R>, base: Base, timeline: &Timeline) -> (Nanos, Nanos) {
        match self.own_clock(id) {
            Some(clock) => (self.own[id.index()].deadline, timeline.now(Source::entity(clock))),
            None => (self[id].head().deadline, timeline.now(Source::shared(base))),
        }
    }

    /// What the row has left. Zero unless it is pending or held.
    pub fn left(&self, id: Id<R>, timeline: &Timeline) -> Left {
        let head = self[id].head();
        match (head.state(), Base::of(head.lane())) {
            (RowState::Pending, Some(base)) => match self.deadline_and_now(id, base, timeline) {
                (OVERDUE, _) => Left::Overdue,
                (NEVER, _) => Left::Span(NEVER),
                (deadline, now) => Left::Span(deadline.saturating_sub(now)),
            },
            (RowState::Pending, None) => {
                Left::Span(head.deadline.saturating_sub(timeline.count(head.lane())))
            }
            (RowState::Held, _) if head.deadline == HELD_OVERDUE => Left::Overdue,
            (RowState::Held, _) => Left::Span(head.deadline),
            _ => Left::Span(0),
        }
    }

    pub fn timed(&self) -> usize {
        self.timed
    }

    pub fn list(&mut self) -> List<'_> {
        List::new(&mut self.columns, &self.rows)
    }

    /// Fetches a row, and what giving it another deadline in game time would touch.
    pub fn prefetch(&self, id: Id<R>) {
        prefetch_index(&self.rows, id.index());
        if !size_of::<R>().is_power_of_two() {
            // It may run into the next cache line.
            prefetch_index(&self.rows, id.index() + 1);
        }
        self.columns.prefetch(Base::Game.lane(), id.number());
        if !self.own.is_empty() {
            prefetch_index(&self.own, id.index());
        }
    }

    /// Fetches the clock of a row that has been fetched.
    pub fn prefetch_clock(&self, id: Id<R>, timeline: &Timeline) {
        if let Some(own) = self.own.get(id.index()) {
            timeline.clocks.prefetch(own.clock);
        }
    }

    pub fn get(&self, id: Id<R>) -> Option<&R> {
        self.rows.get(id.index())
    }

    /// Every row, free ones too.
    pub fn as_slice(&self) -> &[R] {
        &self.rows
    }

    /// The rows that are not free.
    pub fn iter(&self) -> impl Iterator<Item = (Id<R>, &R)> {
        let rows = |span: Range<usize>| (span.start as u32..).map(Id::new).zip(&self.rows[span]);
        self.gaps
            .spans(self.rows.len())
            .flat_map(rows)
            .filter(|(_, row)| !row.head().is(RowState::Free))
    }

    /// How many rows are neither free nor idle.
    pub fn in_use(&self) -> usize {
        let count = |span: Range<usize>| {
            self.rows[span].iter().filter(|row| row.head().is_in_use()).count()
        };
        self.gaps.spans(self.rows.len()).map(count).sum()
    }

    /// Makes room for `additional` more rows in game time, and returns the rows there is room for.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) -> usize {
        let total = self.iter().count().saturating_add(additional);
        check_limit(total);
        self.rows.reserve_exact(total.saturating_sub(self.rows.len()));
        self.columns.reserve(Base::Game.lane(), total);
        total
    }

    /// Gives back the rows after the last one in use, and reuses the lowest free rows first.
    pub fn shrink_to_fit(&mut self) {
        while self.rows.pop_if(|row| row.head().is(RowState::Free)).is_some() {}
        self.rows.shrink_to_fit();
        self.own.truncate(self.rows.len());
        self.own.shrink_to_fit();
        self.columns.shrink_to_fit();
        self.gaps = Gaps::default();
        self.link_free_rows();
    }

    /// Rebuilds the free list, so that the lowest rows are reused first.
    fn link_free_rows(&mut self) {
        self.first_free = Id::NONE;
        let spans = Vec::from_iter(self.gaps.spans(self.rows.len()));
        for id in spans.into_iter().flatten().rev().map(|index| Id::new(index as u32)) {
            if self[id].head().is(RowState::Free) {
                self.free(id);
            }
        }
    }

    /// Recounts cells, deadlines and free rows, between ticks. Returns how many pending rows have
    /// no cell, and so must be waiting for the next tick.
    pub fn check(&self, timeline: &Timeline) -> usize {
        let (mut used, mut timed, mut unarmed) = (0, 0, 0);
        for (id, row) in self.iter() {
            let head = row.head();
            let (lane, is_timed) = (head.lane(), Base::of(head.lane()).is_some());
            let is_armed = self.columns.is_armed(lane, id.number());
            used += 1;
            if !head.is(RowState::Pending) {
                assert!(!is_armed, "row {id:?} is armed, but not pending");
                timed += usize::from(is_timed && head.is(RowState::Held));
                continue;
            }
            timed += usize::from(is_timed);
            unarmed += usize::from(!is_armed);
            let is_safe = match is_armed {
                true => self.columns.will_hit(lane, id.number(), head.deadline),
                false => Counter::moves_in_tick(lane),
            };
            assert!(is_safe, "a sweep would miss row {id:?}");
            if let Some(clock) = self.own_clock(id).filter(|_| is_timed) {
                let expected = timeline.clocks.game_deadline(clock, self.own[id.index()].deadline);
                assert_eq!({ head.deadline }, expected, "row {id:?} is out of step with its clock");
            }
        }
        assert_eq!(timed, self.timed, "the count of timed rows is off");
        let next_free = |&id: &Id<R>| Id::new(self[id].head().deadline as u32).some();
        let free = std::iter::successors(self.first_free.some(), next_free);
        let free = free.take(self.rows.len() + 1).count() + self.gaps.len();
        assert_eq!(used + free, self.rows.len(), "a row is lost");
        unarmed
    }
}

impl<R> Index<Id<R>> for Rows<R> {
    type Output = R;

    fn index(&self, id: Id<R>) -> &R {
        &self.rows[id.index()]
    }
}

impl<R> IndexMut<Id<R>> for Rows<R> {
    fn index_mut(&mut self, id: Id<R>) -> &mut R {
        &mut self.rows[id.index()]
    }
}

// For rings, which index by `usize`.

impl<R> Index<usize> for Rows<R> {
    type Output = R;

    fn index(&self, index: usize) -> &R {
        &self.rows[index]
    }
}

impl<R> IndexMut<usize> for Rows<R> {
    fn index_mut(&mut self, index: usize) -> &mut R {
        &mut self.rows[index]
    }
}
