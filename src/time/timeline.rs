//! What time it is: on every clock and counter, at the moment of whatever is running.

use super::{
    Base, COUNT, ClockId, Counter, END_OF_TIME, EntityClock, EntityClocks, Frame, LastFrame, Nanos,
    Position, QUEUED, Rate, Settings,
};
use crate::base::hash::Hasher;
use crate::list::{LANES, Lane, Timing};

/// The offset of frame waits, which sorts them after every timed one.
pub(crate) const AFTER_TIMED: u64 = u64::MAX;

/// How far a fast clock may run past its frame's end in T2's allowance before that reading becomes final.
/// Otherwise a later change of rate, made as of the frame's end, would take the clock back that far, and
/// its chains of waits would stand still until it had caught up.
const FAR_AHEAD: Nanos = 100_000_000;

/// A clock that a deadline can be on: a shared one, or an entity's. One word, to compare quickly.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Source(u32);

impl Source {
    pub fn shared(base: Base) -> Self {
        Self(base as u32)
    }

    pub fn entity(clock: ClockId) -> Self {
        Self(Base::ALL.len() as u32 + clock.number())
    }
}

/// A point in the frame. It remembers the deadline that it came from, so that a chain of waits
/// on one clock never goes through a rounded conversion.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub offset: Nanos,
    pub source: Source,
    pub reading: Nanos,
}

/// The shared clocks over the running or last frame.
#[derive(Clone, Copy)]
pub(crate) struct Frames([Frame; 3]);

impl Timing for Frames {
    fn offset(&self, lane: Lane, deadline: u64) -> u64 {
        Base::of(lane).map_or(AFTER_TIMED, |base| self.0[base as usize].offset_of(deadline))
    }

    fn real_time_start(&self, lane: Lane) -> Option<u64> {
        self.0[Base::of(lane)? as usize].real_time_start
    }
}

/// Where in a frame a change of rate takes effect.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FramePart {
    Start,
    /// After the start, and no later than the end.
    Inside,
    /// After the end, and so inside the next frame.
    Allowance,
}

/// How far `tick` has come.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Between,
    /// Steps 1 and 2 of O1. It is not yet known which clocks move in this frame.
    Timed,
    Counted,
}

#[derive(Clone)]
pub(crate) struct Timeline {
    /// Change it through `runtime::rates`, so that a running tick hears of the change.
    pub settings: Settings,
    pub clocks: EntityClocks,
    frames: Frames,
    counts: [u64; LANES],
    /// On each clock, the deadline up to which this tick has swept. It is at least the clock's
    /// horizon, and zero between ticks.
    reach: [Nanos; 3],
    progress: Progress,
    /// The rest of this frame has been dropped (T4).
    is_cut_short: bool,
    moment: Moment,
    frame_end: Moment,
    real_now: Nanos,
    /// The `dt` of the `physics_tick` that is running.
    physics_dt: Option<Nanos>,
}

impl Default for Timeline {
    fn default() -> Self {
        let start = Moment { offset: 0, source: Source::shared(Base::Game), reading: 0 };
        Self {
            settings: Settings::default(),
            clocks: EntityClocks::default(),
            frames: Frames([Frame::ended(LastFrame::resting_at(Position::at(0)), 0); 3]),
            counts: [0; LANES],
            reach: [0; 3],
            progress: Progress::Between,
            is_cut_short: false,
            moment: start,
            frame_end: start,
            real_now: 0,
            physics_dt: None,
        }
    }
}

impl Timeline {
    /// Begins a frame, and stands at its start.
    pub fn advance(&mut self, dt: Nanos) {
        self.clocks.begin_frame(self.frame(Base::Game).end().reading());
        for base in Base::ALL {
            let allowed = if base == Base::Real { dt } else { dt.min(self.settings.max_delta) };
            let frame = &mut self.frames.0[base as usize];
            frame.advance(dt, allowed, self.settings.rate(base));
            self.reach[base as usize] = frame.horizon().unwrap_or(0);
        }
        self.find_frame_end();
        (self.moment, self.progress) = (self.moment_at(0), Progress::Timed);
    }

    /// Gives the shared clocks the rates of the settings, from the current moment. Returns whether any
    /// rate has changed.
    pub fn apply_settings(&mut self) -> bool {
        let mut has_changed = false;
        for base in [Base::Unscaled, Base::Game] {
            let rate = if self.is_cut_short { Rate(0) } else { self.settings.rate(base) };
            let frame = &mut self.frames.0[base as usize];
            if rate != frame.rate() {
                frame.set_rate(self.moment.offset, rate);
                has_changed = true;
            }
        }
        self.find_frame_end();
        has_changed
    }

    /// Has `apply_settings` stop every clock but `Real` until the frame ends. Returns the time that is lost.
    pub fn cut_short(&mut self) -> Nanos {
        self.is_cut_short = true;
        let frame = self.frame(Base::Unscaled);
        frame.allowed().saturating_sub(frame.change_point(self.moment.offset))
    }

    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// If a clock's horizon has passed its reach, returns a new reach for the caller to sweep to. The
    /// reach at least doubles, so a tick sweeps only a few times however often the clock speeds up.
    pub fn extend_reach(&mut self, base: Base) -> Option<Nanos> {
        let (frame, reach) = (&self.frames.0[base as usize], &mut self.reach[base as usize]);
        let needed = frame.horizon().unwrap_or(0).max(QUEUED);
        let doubled = reach.saturating_add(reach.saturating_sub(frame.start().reading()));
        (needed > *reach).then(|| {
            *reach = needed.max(doubled.min(END_OF_TIME));
            *reach
        })
    }

    /// Whether `tick` is running, and not one of the other phases.
    pub fn is_in_tick(&self) -> bool {
        self.progress != Progress::Between
    }

    /// Whether a tick is running whose `Moving` counters are yet to count it.
    pub fn is_before_count(&self) -> bool {
        self.progress == Progress::Timed
    }

    /// Ends step 2 of a tick, and stands at the end of the frame.
    pub fn begin_count(&mut self) {
        let (game, offset) = (&mut self.frames.0[Base::Game as usize], self.moment.offset);
        if game.reading_at(offset) > game.end().reading() + FAR_AHEAD {
            game.set_rate(offset, game.rate());
        }
        (self.moment, self.progress) = (self.frame_end, Progress::Counted);
    }

    /// Call when a row on an entity's clock has its turn. See [`FAR_AHEAD`].
    #[inline]
    pub fn note_turn_on(&mut self, id: ClockId, offset: Nanos) {
        if offset > self.frame_end.offset {
            self.keep_time_if_far_ahead(id, offset);
        }
    }

    #[cold]
    fn keep_time_if_far_ahead(&mut self, id: ClockId, offset: Nanos) {
        let (game, clock) = (&self.frames.0[Base::Game as usize], *self.clocks.get(id));
        let now = game.reading_at(offset);
        let [ahead, at_end] = [now, game.end().reading()].map(|it| clock.position(it).reading());
        if ahead > at_end + FAR_AHEAD {
            self.clocks.set_rate(id, now, game, clock.rate);
        }
    }

    /// Where a change to game time's rate would take effect now.
    pub fn part_for_shared_change(&self) -> FramePart {
        let point = |base| self.frame(base).change_point(self.moment.offset);
        self.part(point(Base::Unscaled).max(point(Base::Game)), 0, self.frame(Base::Game).allowed())
    }

    /// Likewise for the rate of an entity, which may have no clock yet.
    pub fn part_for_entity_change(&self, clock: Option<ClockId>) -> FramePart {
        let (game, since) =
            (self.frame(Base::Game), clock.map_or(0, |id| self.clocks.get(id).since));
        let point = game.reading_at(self.moment.offset).max(since);
        self.part(point, game.start().reading(), game.end().reading())
    }

    fn part(&self, point: Nanos, start: Nanos, end: Nanos) -> FramePart {
        match point {
            _ if point > end => FramePart::Allowance,
            _ if point == start && self.is_before_count() => FramePart::Start,
            _ => FramePart::Inside,
        }
    }

    pub fn begin_physics(&mut self, dt: Nanos) {
        self.physics_dt = Some(dt);
    }

    /// Between ticks the moment is the start of the next frame, and nothing falls due.
    pub fn rest(&mut self) {
        (self.reach, self.moment, self.physics_dt) = ([0; 3], self.frame_end, None);
        (self.progress, self.is_cut_short) = (Progress::Between, false);
    }

    /// Sets the shared clocks, between ticks.
    pub fn jump_to(&mut self, frames: [LastFrame; 3]) {
        let real = frames[Base::Real as usize];
        let dt = real.end.distance_from(real.start).reading();
        self.frames = Frames(frames.map(|frame| Frame::ended(frame, dt)));
        self.find_frame_end();
        self.rest();
    }

    /// After `jump_to`, sets how far each shared clock moved in the last frame. Only saves in format 2
    /// need it.
    pub fn set_steps(&mut self, steps: [Position; 3]) {
        self.jump_to(Base::ALL.map(|base| {
            let last = self.frame(base).last();
            LastFrame { start: last.end.distance_from(steps[base as usize]), ..last }
        }));
    }

    fn find_frame_end(&mut self) {
        let real = self.frame(Base::Real);
        (self.real_now, self.frame_end) = (real.end().reading(), self.moment_at(real.dt()));
    }

    /// Adds one to a counter, and returns its new reading.
    pub fn increment(&mut self, lane: Lane) -> u64 {
        self.counts[lane.index()] += COUNT;
        self.count(lane)
    }

    pub fn count(&self, lane: Lane) -> u64 {
        self.counts[lane.index()]
    }

    #[inline]
    pub fn ticks(&self) -> u64 {
        self.count(Counter::Ticks.lane()) / COUNT
    }

    pub fn frames(&self) -> &Frames {
        &self.frames
    }

    pub fn frame(&self, base: Base) -> &Frame {
        &self.frames.0[base as usize]
    }

    pub fn reach(&self, base: Base) -> Nanos {
        self.reach[base as usize]
    }

    /// Real time at the end of the frame, from which ages are measured.
    pub fn real_now(&self) -> Nanos {
        self.real_now
    }

    pub fn moment(&self) -> Moment {
        self.moment
    }

    pub fn frame_end(&self) -> Moment {
        self.frame_end
    }

    pub fn set_moment(&mut self, moment: Moment) {
        self.moment = moment;
    }

    #[cold]
    pub fn go_to_frame_start(&mut self) {
        self.moment = self.moment_at(0);
    }

    /// How far into the frame a deadline falls at the present rates, if it is due in this tick. It is
    /// never before the current moment.
    pub fn due_offset(&self, base: Base, deadline: Nanos) -> Option<Nanos> {
        let (frame, now) = (self.frame(base), self.moment.offset);
        (deadline <= frame.horizon()?).then(|| {
            if deadline <= frame.reading_at(now) { now } else { frame.offset_of(deadline) }
        })
    }

    fn moment_at(&self, offset: Nanos) -> Moment {
        let reading = self.frame(Base::Game).reading_at(offset);
        Moment { offset, source: Source::shared(Base::Game), reading }
    }

    /// A clock's reading at the current moment.
    pub fn now(&self, source: Source) -> Nanos {
        if source == self.moment.source { self.moment.reading } else { self.convert_now(source) }
    }

    #[inline(never)]
    fn convert_now(&self, Source(source): Source) -> Nanos {
        match source.checked_sub(Base::ALL.len() as u32) {
            None => self.frames.0[source as usize].reading_at(self.moment.offset),
            Some(clock) => self.clocks.get(ClockId::new(clock)).position(self.game_now()).reading(),
        }
    }

    #[inline]
    pub fn game_now(&self) -> Nanos {
        self.now(Source::shared(Base::Game))
    }

    /// How far a shared clock, or an entity's on top of it, moves in the running or last tick.
    pub fn last_step(&self, base: Base, own: Option<ClockId>) -> Nanos {
        match (self.physics_dt, own) {
            (Some(dt), _) => {
                let step = self.settings.rate(base).scale(dt);
                own.map_or(step, |own| self.clocks.get(own).rate.scale(step))
            }
            (None, Some(own)) => self.clocks.step(own, self.frame(base)).reading(),
            (None, None) => self.frame(base).step(),
        }
    }

    /// Whether a shared clock, or an entity's on top of it, stands still at the present rates.
    pub fn is_stopped(&self, base: Base, own: Option<ClockId>) -> bool {
        self.settings.rate(base).is_zero()
            || own.is_some_and(|clock| self.clocks.get(clock).rate.is_zero())
    }

    /// Whether a shared clock has reached the end of time in the running or last frame.
    pub fn has_just_run_out(&self) -> bool {
        let is_at_end = |position: Position| position.reading() == END_OF_TIME;
        self.frames.0.iter().any(|frame| is_at_end(frame.end()) && !is_at_end(frame.start()))
    }

    /// Whether an entity's clock moves at all in the running or last frame, given that game time does.
    pub fn entity_moves(&self, id: ClockId) -> bool {
        let (clock, game) = (self.clocks.get(id), self.frame(Base::Game));
        // Game time may move by less than a nanosecond, which an entity's clock does not see.
        !clock.rate.is_zero() && clock.since <= game.start().reading()
            || self.clocks.step(id, game) != Position::default()
    }

    pub fn add_entity_clock(&mut self, clock: EntityClock) -> ClockId {
        self.clocks.add(clock)
    }

    /// Returns how often the clock's rate has changed in this frame.
    pub fn set_entity_rate(&mut self, id: ClockId, rate: Rate) -> u32 {
        // Not `game_now`. A fast clock may be past the deadline that the moment came from, and the waits
        // that it has passed in the same nanosecond must stay due.
        let game = &self.frames.0[Base::Game as usize];
        self.clocks.set_rate(id, game.reading_at(self.moment.offset), game, rate)
    }

    pub fn remove_entity_clock(&mut self, id: ClockId) {
        self.clocks.remove(id);
        // The next clock with this id must not take the moment's reading for its own.
        if self.moment.source == Source::entity(id) {
            self.moment = self.moment_at(self.moment.offset);
        }
    }

    /// Leaves out the counters, which a save does not hold.
    pub fn hash(&self, hasher: &mut Hasher) {
        let words = |position: Position| [position.reading(), position.fraction().into()];
        let Settings { scale, ref factors, paused, pause_guards, max_delta } = self.settings;
        for LastFrame { start: _, end, late_change } in self.frames.0.iter().map(Frame::last) {
            hasher.add_all(words(end));
            if let Some(change) = late_change {
                hasher.add(change.after);
                hasher.add_all(words(change.position));
            }
        }
        hasher
            .add(u64::from(scale.to_bits()) << 32 | (pause_guards as u64) << 1 | u64::from(paused));
        hasher.add(max_delta);
        factors.hash(hasher);
        hasher.add_unordered(self.clocks.iter(), |hasher, (_, clock)| {
            let [reading, fraction] = words(clock.start);
            for word in [clock.entity.to_bits().get(), clock.rate.0, clock.since, reading, fraction]
            {
                hasher.add(word);
            }
        });
    }
}
