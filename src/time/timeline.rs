//! What time it is: on every clock and counter, at the moment of whatever is running.

use prefetch_index::prefetch_index;

use super::{Base, COUNT, ClockId, Counter, EntityClock, Frame, Nanos, Position, Rate, Settings};
use crate::base::hash::Hasher;
use crate::list::{LANES, Lane, Timing};

/// The offset of frame waits, which sorts them after every timed one.
pub(crate) const AFTER_TIMED: u64 = u64::MAX;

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

#[derive(Clone)]
pub(crate) struct Timeline {
    pub settings: Settings,
    frames: Frames,
    counts: [u64; LANES],
    /// The latest deadline still due on each clock. Zero if it stands still or no tick is running.
    horizons: [Nanos; 3],
    moment: Moment,
    frame_end: Moment,
    real_now: Nanos,
    /// The `dt` of the `physics_tick` that is running.
    physics_dt: Option<Nanos>,
    /// Not a slab, whose entries cannot be fetched ahead.
    entity_clocks: Vec<Option<EntityClock>>,
    free_clocks: Vec<ClockId>,
    clocks_added: u64,
}

impl Default for Timeline {
    fn default() -> Self {
        let start = Moment { offset: 0, source: Source::shared(Base::Game), reading: 0 };
        Self {
            settings: Settings::default(),
            frames: Frames([Frame::resting_at(Position::at(0)); 3]),
            counts: [0; LANES],
            horizons: [0; 3],
            moment: start,
            frame_end: start,
            real_now: 0,
            physics_dt: None,
            entity_clocks: Vec::new(),
            free_clocks: Vec::new(),
            clocks_added: 0,
        }
    }
}

impl Timeline {
    /// Begins a frame, and stands at its start.
    pub fn advance(&mut self, dt: Nanos) {
        for base in Base::ALL {
            let frame = &mut self.frames.0[base as usize];
            frame.advance(base, dt, &self.settings);
            self.horizons[base as usize] = frame.horizon().unwrap_or(0);
        }
        self.find_frame_end();
        self.moment = self.moment_at(0);
    }

    pub fn begin_physics(&mut self, dt: Nanos) {
        self.physics_dt = Some(dt);
    }

    /// Between ticks the moment is the start of the next frame, and nothing falls due.
    pub fn rest(&mut self) {
        (self.horizons, self.moment, self.physics_dt) = ([0; 3], self.frame_end, None);
    }

    /// Sets the shared clocks, between ticks.
    pub fn jump_to(&mut self, positions: [Position; 3]) {
        self.frames = Frames(positions.map(Frame::resting_at));
        self.find_frame_end();
        self.rest();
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

    pub fn horizon(&self, base: Base) -> Nanos {
        self.horizons[base as usize]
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

    /// How far into the frame a deadline that is due falls.
    pub fn offset_of(&self, lane: Lane, deadline: u64) -> u64 {
        self.frames.offset(lane, deadline)
    }

    /// The first game time at which an entity's clock reads `deadline`.
    #[inline(never)]
    pub fn game_deadline(&self, clock: ClockId, deadline: Nanos) -> Nanos {
        self.entity_clock(clock).game_deadline(deadline)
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
            Some(clock) => {
                self.entity_clock(ClockId::new(clock)).position(self.game_now()).reading()
            }
        }
    }

    pub fn game_now(&self) -> Nanos {
        self.now(Source::shared(Base::Game))
    }

    /// How far a shared clock, or an entity's on top of it, moved in the last tick.
    pub fn last_step(&self, base: Base, own: Option<ClockId>) -> Nanos {
        let step = match self.physics_dt {
            Some(dt) => self.settings.rate(base).scale(dt),
            None => self.frame(base).step(),
        };
        own.map_or(step, |own| self.entity_clock(own).rate.scale(step))
    }

    pub fn entity_clock(&self, id: ClockId) -> &EntityClock {
        self.entity_clocks[id.index()].as_ref().expect("the clock has not been removed")
    }

    pub fn prefetch_entity_clock(&self, id: ClockId) {
        prefetch_index(&self.entity_clocks, id.index());
        prefetch_index(&self.entity_clocks, id.index() + 1);
    }

    pub fn entity_clocks(&self) -> impl Iterator<Item = (ClockId, &EntityClock)> {
        (0..)
            .map(ClockId::new)
            .zip(&self.entity_clocks)
            .filter_map(|(id, it)| Some((id, it.as_ref()?)))
    }

    /// How many entity clocks there have ever been. Only a new one takes waits off the game clock.
    pub fn clocks_added(&self) -> u64 {
        self.clocks_added
    }

    pub fn add_entity_clock(&mut self, clock: EntityClock) -> ClockId {
        self.clocks_added += 1;
        let id = self.free_clocks.pop().unwrap_or_else(|| {
            self.entity_clocks.push(None);
            ClockId::new(self.entity_clocks.len() as u32 - 1)
        });
        self.entity_clocks[id.index()] = Some(clock);
        id
    }

    pub fn set_entity_rate(&mut self, id: ClockId, rate: Rate) {
        let now = self.game_now();
        self.entity_clocks[id.index()].iter_mut().for_each(|clock| clock.set_rate(now, rate));
    }

    pub fn remove_entity_clock(&mut self, id: ClockId) {
        self.entity_clocks[id.index()] = None;
        self.free_clocks.push(id);
        // The next clock with this id must not take the moment's reading for its own.
        if self.moment.source == Source::entity(id) {
            self.moment = self.moment_at(self.moment.offset);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        while self.entity_clocks.pop_if(|clock| clock.is_none()).is_some() {}
        self.entity_clocks.shrink_to_fit();
        self.free_clocks.retain(|id| id.index() < self.entity_clocks.len());
        self.free_clocks.shrink_to_fit();
    }

    pub fn last_frame(&self) -> super::LastFrame {
        super::LastFrame::of(&self.frames.0)
    }

    /// Gives clocks that have jumped the frame that led there, if it can have.
    pub fn set_last_frame(&mut self, last: super::LastFrame) {
        let frames = Base::ALL.map(|base| last.ending_at(base, self.frame(base).end()));
        if let [Some(real), Some(unscaled), Some(game)] = frames {
            self.frames = Frames([real, unscaled, game]);
            self.find_frame_end();
            self.rest();
        }
    }

    /// Leaves out the counters, which a save does not hold.
    pub fn hash(&self, hasher: &mut Hasher) {
        let words = |position: Position| [position.reading(), position.fraction().into()];
        let Settings { scale, ref factors, paused, pause_guards, max_delta } = self.settings;
        self.frames.0.iter().flat_map(|frame| words(frame.end())).for_each(|it| hasher.add(it));
        hasher
            .add(u64::from(scale.to_bits()) << 32 | (pause_guards as u64) << 1 | u64::from(paused));
        hasher.add(max_delta);
        factors.hash(hasher);
        hasher.add_unordered(self.entity_clocks(), |hasher, (_, clock)| {
            let [reading, fraction] = words(clock.start);
            for word in [clock.entity.to_bits().get(), clock.rate.0, clock.since, reading, fraction]
            {
                hasher.add(word);
            }
        });
    }
}
