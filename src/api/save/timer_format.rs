//! The timers that a save holds, and which values are possible.
//!
//! As in `format`, the names, types and order of these fields and variants are the format.

use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::format::{SavedTime, finite, require};
use crate::{
    Clock,
    tables::{Left, Repeats, RowState, TimerState},
    time::{END_OF_TIME, NEVER, Nanos, OVERDUE},
};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename = "Timer", deny_unknown_fields)]
pub(super) struct SavedTimer {
    entity: Entity,
    span: Option<Nanos>,
    repeats: bool,
    pub order: u32,
    state: State,
    /// None for the defaults. It is also absent from version 1, which a map may say only later.
    #[serde(default)]
    controls: Option<Controls>,
}

#[derive(Deserialize)]
#[serde(rename = "Timer", deny_unknown_fields)]
pub(super) struct SavedTimerVersion1 {
    entity: Entity,
    span: Option<Nanos>,
    repeats: bool,
    order: u32,
    state: State,
}

impl From<SavedTimerVersion1> for SavedTimer {
    fn from(
        SavedTimerVersion1 { entity, span, repeats, order, state }: SavedTimerVersion1,
    ) -> Self {
        Self { entity, span, repeats, order, state, controls: None }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename = "TimerState", rename_all = "snake_case")]
enum State {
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

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Controls {
    #[serde(with = "ClockName")]
    clock: Clock,
    paused: bool,
    extended: bool,
    count: Option<Count>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Clock", rename = "Clock", rename_all = "snake_case")]
enum ClockName {
    Owner,
    Game,
    Unscaled,
    Real,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Count {
    set: u32,
    left: u32,
}

impl SavedTimer {
    /// `pending` has a pending timer's deadline, and its clock's reading.
    pub fn new(timer: &TimerState, pending: Option<(Nanos, Nanos)>, order: u32) -> Self {
        let is_plain = |left, now: Nanos, deadline| {
            (left <= timer.span || timer.is_extended) && now.saturating_add(left) == deadline
        };
        let state = match (timer.state, timer.left, pending) {
            (RowState::Done, ..) => State::Finished,
            (RowState::Stopped, ..) => State::Stopped,
            (_, Left::Overdue, _) => State::Overdue,
            (_, Left::Span(NEVER), _) => State::Never,
            (_, Left::Span(left), Some((at, now))) if !is_plain(left, now, at) => State::DueAt(at),
            (_, Left::Span(left), _) => State::Remaining(left),
        };
        let controls = Controls {
            clock: timer.clock,
            paused: timer.is_paused(),
            extended: timer.is_extended,
            count: timer.repeats.map(|Repeats { set, left }| Count { set, left }),
        };
        let controls = Some(controls).filter(|&controls| controls != Controls::default());
        let (entity, span, repeats) = (timer.entity, finite(timer.span), timer.is_endless);
        Self { entity, span, repeats, order, state, controls }
    }

    /// Also returns a deadline, if that is to replace what the timer has left.
    pub fn to_state(self) -> (TimerState, Option<Nanos>) {
        let Controls { clock, paused, extended, count } = self.controls.unwrap_or_default();
        let waiting = if paused { RowState::Held } else { RowState::Pending };
        let (state, left, deadline) = match self.state {
            State::Remaining(left) => (waiting, Left::Span(left), None),
            State::DueAt(deadline) => (waiting, Left::Overdue, Some(deadline)),
            State::Overdue => (waiting, Left::Overdue, None),
            State::Never => (waiting, Left::Span(NEVER), None),
            State::Finished => (RowState::Done, Left::Span(0), None),
            State::Stopped => (RowState::Stopped, Left::Span(0), None),
        };
        let timer = TimerState {
            entity: self.entity,
            site: Default::default(),
            stamp: Default::default(),
            span: self.span.unwrap_or(NEVER),
            clock,
            state,
            left,
            is_extended: extended,
            is_endless: self.repeats,
            repeats: count.map(|Count { set, left }| Repeats { set, left }),
        };
        (timer, deadline)
    }

    /// `time` must have passed its own check.
    pub fn check(&self, time: &SavedTime, version: u32) -> Result<(), String> {
        let verdict = self.check_state(time, version).and(self.check_controls());
        verdict.map_err(|cause| format!("a timer of entity {:?} {cause}", self.entity))
    }

    fn check_state(&self, time: &SavedTime, version: u32) -> Result<(), &'static str> {
        let Controls { clock, paused, extended, count } = self.controls.unwrap_or_default();
        match (self.span, self.state) {
            (None, State::Never) => Ok(()),
            // Since version 2, a control can make it end.
            (None, _) if version == 1 => Err("has no span, but ends"),
            (Some(END_OF_TIME..), _) => Err("has a span past the end of time"),
            (Some(_), State::Never) => require(extended, "has a span, but never ends"),
            (_, State::Remaining(left)) if left > END_OF_TIME && (paused || extended) => {
                Err("has time remaining past the end of time")
            }
            (span, State::Remaining(left)) => require(
                left <= span.unwrap_or(END_OF_TIME) || paused || extended,
                "has more time remaining than its span",
            ),
            (_, State::DueAt(OVERDUE)) => Err("is due before time began"),
            (span, State::DueAt(deadline)) => require(
                deadline.saturating_sub(span.unwrap_or(END_OF_TIME))
                    <= time.latest_start(self.entity, clock),
                "is due later than its span allows",
            ),
            (_, State::Finished) => {
                require(!self.repeats || count.is_some(), "repeats, but has finished")
            }
            (_, State::Overdue | State::Stopped) => Ok(()),
        }
    }

    fn check_controls(&self) -> Result<(), &'static str> {
        let Controls { paused, count, .. } = self.controls.unwrap_or_default();
        let has_ended = matches!(self.state, State::Finished | State::Stopped);
        require(!(paused && has_ended), "is paused, but has finished")?;
        require(
            !(paused && matches!(self.state, State::DueAt(_))),
            "is paused, but has a deadline",
        )?;
        let Some(Count { set, left }) = count else { return Ok(()) };
        require(!self.repeats || set == 0, "is endless, but has a count")?;
        require(left <= set.max(1), "has more repeats left than it was given")?;
        require(left > 0 || has_ended, "has no repeats left, but has not finished")
    }
}
