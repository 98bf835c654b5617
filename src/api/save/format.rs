//! What a save holds, and which values are possible.
//!
//! The names, types and order of these fields and variants are the format, as `docs/saving.md`
//! gives it. Changing any of them takes a new version. No number is wider than 64 bits.

use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::time::{END_OF_TIME, EntityClock, NEVER, Nanos, OVERDUE, Position, Rate, SLACK};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Time", deny_unknown_fields)]
pub(crate) struct SavedTime {
    pub real: Nanos,
    pub unscaled: Nanos,
    pub game: Reading,
    pub scale: f32,
    pub paused: bool,
    pub max_delta: Option<Nanos>,
    pub entities: Vec<SavedClock>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reading {
    nanos: Nanos,
    fraction: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename = "EntityClock", deny_unknown_fields)]
pub(crate) struct SavedClock {
    entity: Entity,
    rate: u64,
    since: Nanos,
    reading: Reading,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename = "Timer", deny_unknown_fields)]
pub(crate) struct SavedTimer {
    pub entity: Entity,
    pub span: Option<Nanos>,
    pub repeats: bool,
    pub order: u32,
    pub state: TimerState,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TimerState {
    Remaining(Nanos),
    /// A deadline that is not within one span of its clock's reading. A timer that was armed at a
    /// moment in the allowance after the frame's end has a little more than its span left.
    DueAt(Nanos),
    Overdue,
    Never,
    Finished,
    /// Its entity was gone when it fell due.
    Stopped,
}

pub(crate) fn finite(span: Nanos) -> Option<Nanos> {
    (span != NEVER).then_some(span)
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// How far past the game clock's reading a moment can lie: the allowance after a frame's end, at
/// the highest rate, which is two and a half days. The saved scale is no guide, since a guard or
/// an earlier scale may have set the pace of that frame.
fn longest_game_allowance() -> Nanos {
    Rate(u64::MAX).scale(SLACK) + 1
}

impl SavedTime {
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

    /// The latest reading of an entity's clock at which one of its timers can have been started.
    fn latest_start(&self, entity: Entity) -> Nanos {
        let allowance = longest_game_allowance();
        let found = self.entities.binary_search_by_key(&entity.id(), |clock| clock.entity.id());
        let own = found.ok().map(|index| self.entities[index]).filter(|it| it.entity == entity);
        let (now, own_allowance) = own.map_or((self.game.nanos, 0), |clock| {
            let now = EntityClock::from(clock).position(self.game.nanos).reading();
            // The clock may have been faster before, but not for less than the allowance itself.
            (now, Rate(clock.rate).scale(allowance).max(now))
        });
        // Twice, for a timer that has since moved from its entity's clock to the game's.
        now.saturating_add(own_allowance).saturating_add(2 * allowance)
    }
}

impl SavedTimer {
    /// `time` must have passed its own check.
    pub(super) fn check(&self, time: &SavedTime) -> Result<(), String> {
        let verdict = match (self.span, self.state) {
            (None, TimerState::Never) => Ok(()),
            (None, _) => Err("has no span, but ends"),
            (Some(END_OF_TIME..), _) => Err("has a span past the end of time"),
            (Some(_), TimerState::Never) => Err("has a span, but never ends"),
            (Some(span), TimerState::Remaining(left)) => {
                require(left <= span, "has more time remaining than its span")
            }
            (Some(_), TimerState::DueAt(OVERDUE)) => Err("is due before time began"),
            (Some(span), TimerState::DueAt(deadline)) => require(
                deadline.saturating_sub(span) <= time.latest_start(self.entity),
                "is due later than its span allows",
            ),
            (Some(_), TimerState::Finished) => require(!self.repeats, "repeats, but has finished"),
            (Some(_), TimerState::Overdue | TimerState::Stopped) => Ok(()),
        };
        verdict.map_err(|cause| format!("a timer of entity {:?} {cause}", self.entity))
    }
}

impl TimerState {
    /// The state of a pending timer whose clock reads `now`.
    pub fn pending(deadline: Nanos, span: Nanos, now: Nanos) -> Self {
        match deadline.checked_sub(now) {
            _ if span == NEVER => Self::Never,
            _ if deadline == OVERDUE => Self::Overdue,
            Some(left) if left <= span => Self::Remaining(left),
            _ => Self::DueAt(deadline),
        }
    }

    /// The inverse of `pending`. `None` for a timer that has ended.
    pub fn deadline(self, now: Nanos) -> Option<Nanos> {
        match self {
            Self::Remaining(left) => Some(now.saturating_add(left)),
            Self::DueAt(deadline) => Some(deadline),
            Self::Overdue => Some(OVERDUE),
            Self::Never => Some(NEVER),
            Self::Finished | Self::Stopped => None,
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
