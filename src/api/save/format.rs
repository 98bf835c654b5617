//! The clocks that a save holds, and which values are possible.
//!
//! The names, types and order of these fields and variants are the format, as `docs/format.md`
//! gives it. Changing any of them takes a new version. No number is wider than 64 bits.

use std::array;

use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::{
    Clock,
    runtime::{
        Runtime,
        saving::{self, Clocks},
    },
    time::{
        END_OF_TIME, EntityClock, LastFrame, Moved, NEVER, Nanos, Position, Rate, RateChange, SLACK,
    },
};

pub(crate) const VERSION: u32 = 3;

/// `F` is `()` for the formats before 3, which lack that field.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Time", deny_unknown_fields)]
pub(crate) struct SavedTime<F = Option<SavedFrame>> {
    pub real: Nanos,
    pub unscaled: Nanos,
    game: Reading,
    pub scale: f32,
    pub paused: bool,
    pub max_delta: Option<Nanos>,
    entities: Vec<SavedClock>,
    #[serde(default)]
    last_frame: F,
}

impl From<SavedTime<()>> for SavedTime {
    fn from(time: SavedTime<()>) -> Self {
        let SavedTime { real, unscaled, game, scale, paused, max_delta, entities, .. } = time;
        Self { real, unscaled, game, scale, paused, max_delta, entities, last_frame: None }
    }
}

/// What `dt` reports, and the changes of rate that lie in the allowance after the frame's end.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Frame", deny_unknown_fields)]
pub(crate) struct SavedFrame {
    /// Where the real, unscaled and game clocks began it.
    starts: [Reading; 3],
    late_unscaled: Option<LateChange>,
    late_game: Option<LateChange>,
    /// The entity clocks whose rates changed in it, by entity id.
    changed: Vec<ChangedClock>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LateChange {
    after: Nanos,
    reading: Reading,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ChangedClock {
    entity: Entity,
    moved: Reading,
    moved_late: Reading,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reading {
    nanos: Nanos,
    fraction: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename = "EntityClock", deny_unknown_fields)]
pub(super) struct SavedClock {
    entity: Entity,
    rate: u64,
    since: Nanos,
    reading: Reading,
}

pub(super) fn finite(span: Nanos) -> Option<Nanos> {
    (span != NEVER).then_some(span)
}

pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// How far past the game clock's reading a moment can lie: the allowance after a frame's end, at
/// the highest rate, which is two and a half days. The saved scale is no guide, since a guard or
/// an earlier scale may have set the pace of that frame.
fn longest_game_allowance() -> Nanos {
    Rate(u64::MAX).scale(SLACK) + 1
}

impl SavedTime {
    pub fn of(rt: &Runtime) -> Self {
        saving::clocks(rt).into()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        require(self.real <= END_OF_TIME, "the real clock is past the end of time")?;
        require(self.unscaled <= self.real, "the unscaled clock is ahead of the real one")?;
        require(self.game.is_possible(), "the game clock is past the end of time")?;
        require(Rate::is_valid(self.scale), "the time scale is negative or not finite")?;
        require(self.max_delta.is_none_or(|limit| limit < END_OF_TIME), "max_delta is too long")?;
        let latest_moment = self.game.nanos + longest_game_allowance();
        let mut previous_id = None;
        for &SavedClock { entity, since, reading, .. } in &self.entities {
            let is_in_order = previous_id.replace(entity.id()) < Some(entity.id());
            require(is_in_order, "is listed twice or out of order")
                .and(require(since <= END_OF_TIME, "was last changed past the end of time"))
                .and(require(since <= latest_moment, "was last changed in the future"))
                .and(require(reading.is_possible(), "is past the end of time"))
                .map_err(|cause| format!("the clock of entity {entity:?} {cause}"))?;
        }
        let verdict = self.last_frame.as_ref().map_or(Ok(()), |frame| self.check_last_frame(frame));
        verdict.map_err(|cause| format!("the last frame {cause}"))
    }

    fn ends(&self) -> [Reading; 3] {
        [Position::at(self.real).into(), Position::at(self.unscaled).into(), self.game]
    }

    fn check_last_frame(&self, frame: &SavedFrame) -> Result<(), &'static str> {
        let ends @ [_, unscaled, game] = self.ends();
        require(
            frame.starts.iter().zip(&ends).all(|(start, end)| start <= end),
            "ends before it starts",
        )?;
        for (change, end, longest) in [
            (frame.late_unscaled, unscaled, SLACK),
            (frame.late_game, game, longest_game_allowance()),
        ] {
            let is_possible = |LateChange { after, reading }| {
                (1..=SLACK).contains(&after)
                    && end <= reading
                    && reading.nanos - end.nanos <= longest
                    && reading.is_possible()
            };
            require(change.is_none_or(is_possible), "has a change of rate outside its allowance")?;
        }
        require(
            frame.changed.is_sorted_by(|a, b| a.entity.id() < b.entity.id()),
            "lists a clock twice or out of order",
        )?;
        frame.changed.iter().try_for_each(|it| {
            require(self.clock_of(it.entity).is_some(), "lists an entity that has no clock")?;
            require(
                it.moved.is_possible() && it.moved_late.is_possible(),
                "moves a clock past the end of time",
            )
        })
    }

    fn clock_of(&self, entity: Entity) -> Option<SavedClock> {
        let found = self.entities.binary_search_by_key(&entity.id(), |clock| clock.entity.id());
        found.ok().map(|index| self.entities[index]).filter(|it| it.entity == entity)
    }

    /// The latest reading of its clock at which a timer can have been started.
    pub(super) fn latest_start(&self, entity: Entity, clock: Clock) -> Nanos {
        let allowance = longest_game_allowance();
        let (now, own_allowance) = self.clock_of(entity).map_or((self.game.nanos, 0), |clock| {
            let now = EntityClock::from(clock).position(self.game.nanos).reading();
            // The clock may have run faster when the timer was started. Its lead then was at most
            // what it has run in all, which is `now`.
            (now, Rate(clock.rate).scale(allowance).max(now))
        });
        let now = match clock {
            Clock::Owner => now,
            Clock::Game => self.game.nanos,
            Clock::Unscaled => self.unscaled,
            Clock::Real => self.real,
        };
        // Twice, for a timer that has since moved from its entity's clock to a shared one.
        now.saturating_add(own_allowance).saturating_add(2 * allowance)
    }
}

impl From<Clocks> for SavedTime {
    fn from(Clocks { frames, scale, is_paused, max_delta, entities }: Clocks) -> Self {
        let [real, unscaled, game] = frames;
        let late = |it: LastFrame| {
            it.late_change.map(|RateChange { after, position }| LateChange {
                after,
                reading: position.into(),
            })
        };
        let changed = |&(EntityClock { entity, .. }, moved): &(_, Option<Moved>)| {
            moved.map(|it| ChangedClock {
                entity,
                moved: it.in_frame.into(),
                moved_late: it.late.into(),
            })
        };
        let last_frame = SavedFrame {
            starts: frames.map(|frame| frame.start.into()),
            late_unscaled: late(unscaled),
            late_game: late(game),
            changed: entities.iter().filter_map(changed).collect(),
        };
        Self {
            real: real.end.reading(),
            unscaled: unscaled.end.reading(),
            game: game.end.into(),
            scale,
            paused: is_paused,
            max_delta: finite(max_delta),
            entities: entities.into_iter().map(|(clock, _)| clock.into()).collect(),
            last_frame: Some(last_frame),
        }
    }
}

impl From<SavedTime> for Clocks {
    fn from(time: SavedTime) -> Self {
        let ends = time.ends();
        let at_rest =
            SavedFrame { starts: ends, late_unscaled: None, late_game: None, changed: Vec::new() };
        let SavedFrame { starts, late_unscaled, late_game, changed } =
            time.last_frame.unwrap_or(at_rest);
        let frames = array::from_fn(|index| LastFrame {
            start: starts[index].into(),
            end: ends[index].into(),
            late_change: [None, late_unscaled, late_game][index].map(
                |LateChange { after, reading }| RateChange { after, position: reading.into() },
            ),
        });
        let mut changed = changed.into_iter().peekable();
        let with_moved = |clock: SavedClock| {
            let changed = changed.next_if(|it| it.entity == clock.entity);
            (
                clock.into(),
                changed.map(|it| Moved { in_frame: it.moved.into(), late: it.moved_late.into() }),
            )
        };
        Self {
            frames,
            scale: time.scale,
            is_paused: time.paused,
            max_delta: time.max_delta.unwrap_or(NEVER),
            entities: time.entities.into_iter().map(with_moved).collect(),
        }
    }
}

impl Reading {
    fn is_possible(self) -> bool {
        (self.nanos, self.fraction) <= (END_OF_TIME, 0)
    }
}

impl From<Position> for Reading {
    fn from(position: Position) -> Self {
        Self { nanos: position.reading(), fraction: position.fraction() }
    }
}

impl From<Reading> for Position {
    fn from(reading: Reading) -> Self {
        Self::with_fraction(reading.nanos, reading.fraction)
    }
}

impl From<EntityClock> for SavedClock {
    fn from(EntityClock { entity, rate, since, start }: EntityClock) -> Self {
        Self { entity, rate: rate.0, since, reading: start.into() }
    }
}

impl From<SavedClock> for EntityClock {
    fn from(SavedClock { entity, rate, since, reading }: SavedClock) -> Self {
        Self { entity, rate: Rate(rate), since, start: reading.into() }
    }
}
