//! What a save holds, and which values are possible.
//!
//! The names, types and order of these fields and variants are the format, as `docs/saving.md`
//! gives it. Changing any of them takes a new version. No number is wider than 64 bits.

use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::{
    Clock,
    runtime::saving::Clocks,
    tables::{self, Left, RowState},
    time::{END_OF_TIME, EntityClock, NEVER, Nanos, OVERDUE, Position, Rate, SLACK},
};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Time", deny_unknown_fields)]
pub(super) struct SavedTime {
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

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename = "Timer", deny_unknown_fields)]
pub(super) struct SavedTimer {
    pub entity: Entity,
    pub span: Option<Nanos>,
    pub repeats: bool,
    pub order: u32,
    pub state: TimerState,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TimerState {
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

pub(super) fn finite(span: Nanos) -> Option<Nanos> {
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

impl SavedTimer {
    /// `pending` has a pending timer's deadline, and its clock's reading.
    pub(super) fn new(
        timer: &tables::TimerState,
        pending: Option<(Nanos, Nanos)>,
        order: u32,
    ) -> Self {
        let state = match pending {
            None if timer.state == RowState::Done => TimerState::Finished,
            None => TimerState::Stopped,
            Some(_) if timer.span == NEVER => TimerState::Never,
            Some((OVERDUE, _)) => TimerState::Overdue,
            Some((deadline, now)) => match deadline.checked_sub(now) {
                Some(left) if left <= timer.span => TimerState::Remaining(left),
                _ => TimerState::DueAt(deadline),
            },
        };
        Self {
            entity: timer.entity,
            span: finite(timer.span),
            repeats: timer.is_endless,
            order,
            state,
        }
    }

    /// Also returns a deadline, if that is to replace what the timer has left.
    pub(super) fn to_state(self) -> (tables::TimerState, Option<Nanos>) {
        let (state, left, deadline) = match self.state {
            TimerState::Remaining(left) => (RowState::Pending, Left::Span(left), None),
            TimerState::DueAt(deadline) => (RowState::Pending, Left::Overdue, Some(deadline)),
            TimerState::Overdue => (RowState::Pending, Left::Overdue, None),
            TimerState::Never => (RowState::Pending, Left::Span(NEVER), None),
            TimerState::Finished => (RowState::Done, Left::Span(0), None),
            TimerState::Stopped => (RowState::Stopped, Left::Span(0), None),
        };
        let timer = tables::TimerState {
            entity: self.entity,
            site: Default::default(),
            stamp: Default::default(),
            span: self.span.unwrap_or(NEVER),
            clock: Clock::Owner,
            state,
            left,
            is_extended: false,
            is_endless: self.repeats,
            repeats: None,
        };
        (timer, deadline)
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
