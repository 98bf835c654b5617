//! The clocks that a save holds, and which values are possible.
//!
//! The names, types and order of these fields and variants are the format, as `docs/format.md`
//! gives it. Changing any of them takes a new version. No number is wider than 64 bits.

use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::{
    Clock,
    runtime::{
        Runtime,
        saving::{self, Clocks},
    },
    time::{END_OF_TIME, EntityClock, NEVER, Nanos, Position, Rate, SLACK},
};

pub(crate) const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Time", deny_unknown_fields)]
pub(crate) struct SavedTime {
    pub real: Nanos,
    pub unscaled: Nanos,
    game: Reading,
    pub scale: f32,
    pub paused: bool,
    pub max_delta: Option<Nanos>,
    entities: Vec<SavedClock>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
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
        Ok(())
    }

    /// The latest reading of its clock at which a timer can have been started.
    pub(super) fn latest_start(&self, entity: Entity, clock: Clock) -> Nanos {
        let allowance = longest_game_allowance();
        let found = self.entities.binary_search_by_key(&entity.id(), |clock| clock.entity.id());
        let own = found.ok().map(|index| self.entities[index]).filter(|it| it.entity == entity);
        let (now, own_allowance) = own.map_or((self.game.nanos, 0), |clock| {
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
    fn from(
        Clocks { positions: [real, unscaled, game], scale, is_paused, max_delta, entities }: Clocks,
    ) -> Self {
        Self {
            real: real.reading(),
            unscaled: unscaled.reading(),
            game: game.into(),
            scale,
            paused: is_paused,
            max_delta: finite(max_delta),
            entities: entities.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<SavedTime> for Clocks {
    fn from(time: SavedTime) -> Self {
        Self {
            positions: [Position::at(time.real), Position::at(time.unscaled), time.game.into()],
            scale: time.scale,
            is_paused: time.paused,
            max_delta: time.max_delta.unwrap_or(NEVER),
            entities: time.entities.into_iter().map(Into::into).collect(),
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
