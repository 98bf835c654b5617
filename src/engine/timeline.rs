//! What time it is: on every clock and counter, at the moment of whatever is running.

use std::num::NonZeroU32;

use hecs::Entity;
use slab::Slab;

use crate::{
    Clock,
    base::by_id::ById,
    list::{GRAIN_BITS, LANES, Lane},
    time::{Base, EntityClock, Frame, Nanos, Position, Settings},
};

pub(super) const GAME: Lane = time_lane(Base::Game);

/// One count, in the units of a counter's lane: a whole cell, so its sweep is exact.
pub(super) const COUNT: u64 = 1 << GRAIN_BITS;

pub(super) const fn time_lane(base: Base) -> Lane {
    Lane(base as u8)
}

/// The clock that a lane measures, unless it counts frames.
#[inline]
pub(super) fn base_of(lane: Lane) -> Option<Base> {
    match lane.0 {
        0 => Some(Base::Real),
        1 => Some(Base::Unscaled),
        2 => Some(Base::Game),
        _ => None,
    }
}

/// What a frame wait counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counter {
    Ticks,
    LateTicks,
    /// Ticks in which the clock moves.
    Moving(Base),
    /// Physics ticks while the clock is not stopped.
    Physics(Base),
}

impl Counter {
    #[inline]
    pub fn lane(self) -> Lane {
        Lane(match self {
            Self::Ticks => 3,
            Self::LateTicks => 4,
            Self::Moving(base) => 5 + base as u8,
            Self::Physics(base) => 8 + base as u8,
        })
    }

    #[inline]
    pub fn moves_in_tick(self) -> bool {
        matches!(self, Self::Ticks | Self::Moving(_))
    }

    #[inline]
    pub(super) fn of(lane: Lane) -> Option<Self> {
        match lane.0 {
            0..3 => None,
            3 => Some(Self::Ticks),
            4 => Some(Self::LateTicks),
            5..8 => base_of(Lane(lane.0 - 5)).map(Self::Moving),
            _ => base_of(Lane(lane.0 - 8)).map(Self::Physics),
        }
    }
}

/// A clock that a deadline can be on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Shared(Base),
    /// The own clock of the entity with this id.
    Entity(u32),
}

/// A point in the frame. It remembers the deadline that it came from, so that a chain of waits
/// on one clock never goes through a rounded conversion.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub offset: Nanos,
    pub source: Source,
    pub reading: Nanos,
}

pub(crate) struct Timeline {
    pub settings: Settings,
    pub(super) frames: [Frame; 3],
    pub(super) counts: [u64; LANES],
    /// The latest deadline still due on each clock. Zero if it stands still or no tick is running.
    pub(super) horizons: [Nanos; 3],
    pub(super) moment: Moment,
    pub(super) frame_end: Moment,
    /// Real time at the end of the frame, from which ages are measured.
    pub(super) today: Nanos,
    /// The `dt` of the `physics_tick` that is running.
    pub(super) physics_dt: Option<Nanos>,
    entity_clocks: Slab<EntityClock>,
    /// One more than the key in `entity_clocks`.
    clock_keys: ById<Option<NonZeroU32>>,
}

impl Default for Timeline {
    fn default() -> Self {
        let start = Moment { offset: 0, source: Source::Shared(Base::Game), reading: 0 };
        Self {
            settings: Settings::default(),
            frames: [Frame::resting_at(Position::at(0)); 3],
            counts: [0; LANES],
            horizons: [0; 3],
            moment: start,
            frame_end: start,
            today: 0,
            physics_dt: None,
            entity_clocks: Slab::new(),
            clock_keys: ById::default(),
        }
    }
}

impl Timeline {
    pub(super) fn advance(&mut self, dt: Nanos) {
        for base in Base::ALL {
            let frame = &mut self.frames[base as usize];
            frame.advance(base, dt, &self.settings);
            self.horizons[base as usize] = frame.horizon().unwrap_or(0);
        }
        self.note_frame_end();
        self.moment = self.moment_at(0);
    }

    pub(super) fn note_frame_end(&mut self) {
        let real = self.frame(Base::Real);
        (self.today, self.frame_end) = (real.end().reading(), self.moment_at(real.dt()));
    }

    /// Between ticks the moment is the start of the next frame, and nothing falls due.
    pub(super) fn rest(&mut self) {
        (self.horizons, self.moment, self.physics_dt) = ([0; 3], self.frame_end, None);
    }

    pub(super) fn moment_at(&self, offset: Nanos) -> Moment {
        let reading = self.frame(Base::Game).reading_at(offset);
        Moment { offset, source: Source::Shared(Base::Game), reading }
    }

    #[inline]
    pub(super) fn frame(&self, base: Base) -> &Frame {
        &self.frames[base as usize]
    }

    #[inline]
    pub(super) fn count(&self, lane: Lane) -> u64 {
        self.counts[lane.index()]
    }

    #[inline]
    pub(super) fn now(&self, source: Source) -> Nanos {
        match source {
            _ if source == self.moment.source => self.moment.reading,
            Source::Shared(base) => self.frame(base).reading_at(self.moment.offset),
            Source::Entity(id) => self.entity_now(id),
        }
    }

    fn entity_now(&self, id: u32) -> Nanos {
        let game_time = self.game_now();
        self.entity_clock(id).map_or(game_time, |clock| clock.position(game_time).reading())
    }

    pub(super) fn game_now(&self) -> Nanos {
        self.now(Source::Shared(Base::Game))
    }

    fn own_clock(&self, clock: Clock, owner: Option<Entity>) -> Option<&EntityClock> {
        self.clock_of(owner.filter(|_| clock == Clock::Owner)?)
    }

    pub fn reading(&self, clock: Clock, owner: Option<Entity>) -> Nanos {
        let own = self.own_clock(clock, owner);
        self.now(own.map_or(Source::Shared(clock.base()), |own| Source::Entity(own.entity.id())))
    }

    pub fn last_step(&self, clock: Clock, owner: Option<Entity>) -> Nanos {
        let step = match self.physics_dt {
            Some(dt) => self.settings.rate(clock.base()).scale(dt),
            None => self.frame(clock.base()).step(),
        };
        self.own_clock(clock, owner).map_or(step, |own| own.rate.scale(step))
    }

    pub(super) fn has_entity_clocks(&self) -> bool {
        !self.entity_clocks.is_empty()
    }

    #[inline]
    fn clock_key(&self, id: u32) -> Option<usize> {
        self.clock_keys.get(id).map(|key| key.get() as usize - 1)
    }

    /// The clock of whichever entity with this id has one.
    #[inline]
    pub(super) fn entity_clock(&self, id: u32) -> Option<&EntityClock> {
        self.entity_clocks.get(self.clock_key(id)?)
    }

    #[inline]
    pub(super) fn clock_of(&self, entity: Entity) -> Option<&EntityClock> {
        self.entity_clock(entity.id()).filter(|clock| clock.entity == entity)
    }

    #[cfg(feature = "serde")]
    pub(super) fn entity_clocks(&self) -> impl Iterator<Item = &EntityClock> {
        self.entity_clocks.iter().map(|(_, clock)| clock)
    }

    pub(super) fn set_entity_clock(&mut self, id: u32, clock: Option<EntityClock>) {
        if let Some(key) = self.clock_key(id) {
            self.entity_clocks.remove(key);
        }
        let key = clock.map(|clock| self.entity_clocks.insert(clock));
        *self.clock_keys.get_mut(id) = key.and_then(|key| NonZeroU32::new(key as u32 + 1));
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.entity_clocks.shrink_to_fit();
        self.clock_keys.shrink_to_fit();
    }
}
