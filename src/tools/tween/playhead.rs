//! Where a started tween is at each reading of its clock, given its speed and seeks. Only
//! arithmetic.

use super::timing::{ENDLESS, Plays, Point};
use crate::time::{NEVER, Nanos, Rate};

/// Time since the start of the delay, at speed 1. It keeps the fraction of a nanosecond that a
/// speed leaves, so that changes of speed do not drift.
type Position = u128;

const NANO: Position = Rate::ONE.0 as Position;

/// When a tween ends, if nothing changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Now,
    /// After this span on its clock. Zero is as soon as that moves.
    After(Nanos),
}

/// It is packed, since every started tween has one.
#[repr(Rust, packed(2))]
pub(super) struct Playhead {
    plays: Plays,
    delay: Nanos,
    /// Where it was at the reading `since`.
    position: Position,
    /// `NEVER` until the tween first runs.
    since: Nanos,
    speed: f32,
    /// Without a gap, the end of one play is the start of the next. After a seek to the end, the
    /// position counts as that end until the playhead moves.
    is_at_end_of_play: bool,
}

impl Playhead {
    pub fn new(plays: Plays, delay: Nanos) -> Self {
        Self { plays, delay, position: 0, since: NEVER, speed: 1.0, is_at_end_of_play: false }
    }

    /// Lets it move from `now` on.
    pub fn start(&mut self, now: Nanos) {
        self.since = now;
    }

    pub fn speed(&self) -> f32 {
        self.speed
    }

    pub fn set_speed(&mut self, now: Nanos, speed: f32) {
        debug_assert!(speed.is_finite());
        let position = self.position_at(now);
        self.is_at_end_of_play &= position == self.position;
        self.move_to(now, position);
        self.speed = speed;
    }

    /// Goes to `fraction` of the current play. During the delay that is the first.
    pub fn seek(&mut self, now: Nanos, fraction: f32) {
        debug_assert!(fraction.is_finite());
        let (play_start, _) = self.locate(now);
        let play = self.plays.play();
        let offset = match fraction {
            1.0.. => play,
            _ => ((f64::from(fraction) * play as f64).round() as Nanos).min(play),
        };
        self.is_at_end_of_play = offset == self.plays.period();
        self.move_to(now, play_start.saturating_add(Position::from(offset) * NANO));
    }

    /// The fraction of the current play that has passed.
    pub fn progress(&self, now: Nanos) -> f32 {
        let ((_, offset), play) = (self.locate(now), self.plays.play());
        if self.position_at(now) < self.first() {
            0.0
        } else if offset >= play {
            1.0
        } else {
            (offset as f64 / play as f64) as f32
        }
    }

    /// The point at `now`, unless the tween has run out by then.
    pub fn point(&self, now: Nanos) -> Option<Point> {
        (!self.has_run_out(now)).then(|| self.plays.point_in_period(self.locate(now).1))
    }

    pub fn point_or_last(&self, now: Nanos) -> Point {
        self.point(now).unwrap_or(self.last_point())
    }

    /// The point that it ends on, in the direction that it runs.
    pub fn last_point(&self) -> Point {
        if self.speed < 0.0 { Point::Start } else { self.plays.last_point() }
    }

    /// How much longer the delay lasts.
    pub fn delay_left(&self, now: Nanos) -> Nanos {
        match self.first().saturating_sub(self.position_at(now)) {
            0 => 0,
            _ if self.speed <= 0.0 => NEVER,
            distance => self.time_for(distance).saturating_add(self.since.saturating_sub(now)),
        }
    }

    /// Only the passing of time ends a tween. So a tween that a seek has put on its end stays there,
    /// unless its clock moves on before `frame_end`.
    pub fn ending(&self, now: Nanos, frame_end: Nanos) -> Ending {
        let left = match self.time_to_end() {
            span @ (0 | ENDLESS..) => span,
            span => self.since.saturating_add(span).saturating_sub(now),
        };
        if left == 0 && self.has_run_out(now.max(frame_end)) {
            Ending::Now
        } else {
            Ending::After(left)
        }
    }

    fn has_run_out(&self, now: Nanos) -> bool {
        now.saturating_sub(self.since) >= self.time_to_end().max(1)
    }

    /// From `since` to whichever end it runs towards.
    fn time_to_end(&self) -> Nanos {
        if self.speed == 0.0 {
            NEVER
        } else if self.speed < 0.0 {
            self.time_for(self.position.saturating_sub(self.first()))
        } else {
            self.time_for(self.last() - self.position)
        }
    }

    fn time_for(&self, distance: Position) -> Nanos {
        distance.div_ceil(self.rate()).min(ENDLESS.into()) as Nanos
    }

    /// How far it moves in a nanosecond.
    fn rate(&self) -> Position {
        Rate::new(self.speed.abs().into()).0.into()
    }

    /// The start of the first play.
    fn first(&self) -> Position {
        Position::from(self.delay) * NANO
    }

    /// The end of the last play.
    fn last(&self) -> Position {
        match self.plays.length() {
            ENDLESS => Position::MAX,
            length => self.first() + Position::from(length) * NANO,
        }
    }

    fn position_at(&self, now: Nanos) -> Position {
        let moved = Position::from(now.saturating_sub(self.since)) * self.rate();
        if self.speed < 0.0 {
            self.position.saturating_sub(moved).max(self.first().min(self.position))
        } else {
            self.position.saturating_add(moved).min(self.last())
        }
    }

    fn move_to(&mut self, now: Nanos, position: Position) {
        debug_assert!(position <= self.last());
        // A moment in T2's allowance is later than the start of the next frame, so `now` may go back.
        (self.position, self.since) = (position, self.since.max(now));
    }

    /// Where the current play starts, and the time since then. A gap belongs to the play before.
    fn locate(&self, now: Nanos) -> (Position, Nanos) {
        let position = self.position_at(now);
        let elapsed = position.saturating_sub(self.first()) / NANO;
        let offset = if position == self.last() {
            self.plays.play()
        } else if self.is_at_end_of_play && position == self.position {
            self.plays.period()
        } else {
            elapsed.checked_rem(self.plays.period().into()).unwrap_or(0) as Nanos
        };
        (self.first() + (elapsed - u128::from(offset)) * NANO, offset)
    }
}
