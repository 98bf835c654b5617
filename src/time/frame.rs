//! One shared clock over a frame: how its readings map to offsets into the frame, and back.

use super::{END_OF_TIME, NEVER, Nanos, Position, Rate, SLACK};

/// A shared clock over the running or last frame. A change of rate never takes effect before the previous
/// one (T2), so only the last change is kept.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    /// The real length of the frame, and what `max_delta` left of it.
    dt: Nanos,
    allowed: Nanos,
    start: Position,
    /// Where the clock ends the frame, if its rate does not change again.
    end: Position,
    change: RateChange,
    rate: Rate,
    /// Whether the clock has been running at any point of this frame.
    has_run: bool,
    /// The reading at the start, while the clock keeps pace with real time.
    pub real_time_start: Option<Nanos>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct RateChange {
    /// How much of the frame's allowed time had passed. It is more than all of it for a change in
    /// the allowance after the frame's end (T2).
    pub after: Nanos,
    pub position: Position,
}

/// What is left of a frame between ticks.
#[derive(Clone, Copy)]
pub(crate) struct LastFrame {
    pub start: Position,
    pub end: Position,
    /// A change in the allowance, counted from the frame's end. The next frame plays up to it first.
    pub late_change: Option<RateChange>,
}

impl LastFrame {
    pub fn resting_at(position: Position) -> Self {
        Self { start: position, end: position, late_change: None }
    }
}

impl Frame {
    /// A frame of `dt` that is over.
    pub fn ended(LastFrame { start, end, late_change }: LastFrame, dt: Nanos) -> Self {
        let late = late_change.unwrap_or(RateChange { after: 0, position: end });
        let (change, rate) = (RateChange { after: dt + late.after, ..late }, Rate::ONE);
        Self { dt, allowed: dt, start, end, change, rate, has_run: false, real_time_start: None }
    }

    pub fn last(&self) -> LastFrame {
        let after = self.change.after.saturating_sub(self.allowed);
        let late_change = (after > 0).then_some(RateChange { after, ..self.change });
        LastFrame { start: self.start, end: self.end, late_change }
    }

    pub fn advance(&mut self, dt: Nanos, allowed: Nanos, rate: Rate) {
        let LastFrame { end: start, late_change, .. } = self.last();
        let change = late_change.unwrap_or(RateChange { after: 0, position: start });
        let keeps_pace = rate == Rate::ONE
            && allowed == dt
            && late_change.is_none()
            && start.reading().saturating_add(dt) < END_OF_TIME - SLACK;
        let real_time_start = keeps_pace.then(|| start.reading());
        let has_run = allowed > 0 && (!rate.is_zero() || change.position != start);
        *self = Self { dt, allowed, start, end: start, change, rate, has_run, real_time_start };
        self.find_end();
    }

    /// Changes the rate from `offset` on, or from the last change if that was later.
    pub fn set_rate(&mut self, offset: Nanos, rate: Rate) {
        let after = self.change_point(offset);
        let position = self.change.position.after(after - self.change.after, self.rate);
        (self.change, self.rate) = (RateChange { after, position }, rate);
        self.has_run |= self.allowed > 0 && !rate.is_zero();
        self.real_time_start = None;
        self.find_end();
    }

    /// How much of the allowed time has passed when a change at `offset` takes effect.
    pub fn change_point(&self, offset: Nanos) -> Nanos {
        self.allowed_at(offset).max(self.change.after)
    }

    fn find_end(&mut self) {
        if let Some(rest) = self.allowed.checked_sub(self.change.after) {
            self.end = self.change.position.after(rest, self.rate);
        }
    }

    pub fn start(&self) -> Position {
        self.start
    }

    pub fn end(&self) -> Position {
        self.end
    }

    pub fn dt(&self) -> Nanos {
        self.dt
    }

    pub fn allowed(&self) -> Nanos {
        self.allowed
    }

    pub fn rate(&self) -> Rate {
        self.rate
    }

    pub fn has_run(&self) -> bool {
        self.has_run
    }

    pub fn step(&self) -> Nanos {
        self.end.distance_from(self.start).reading()
    }

    /// Whether the clock moves at all in this frame. A clock at the end of time counts as moving.
    pub fn moves(&self) -> bool {
        self.end != self.start || !self.rate.is_zero() && self.change.after < self.allowed
    }

    /// The latest deadline that is due in this frame at the present rate, unless the clock has not run.
    pub fn horizon(&self) -> Option<Nanos> {
        self.has_run.then(|| self.reading_at(self.dt + SLACK))
    }

    /// The reading at `offset` of real time into the frame.
    pub fn reading_at(&self, offset: Nanos) -> Nanos {
        match self.real_time_start {
            Some(start) => start + offset,
            None => self.scaled_reading_at(offset),
        }
    }

    fn scaled_reading_at(&self, offset: Nanos) -> Nanos {
        let passed = self.allowed_at(offset);
        // The last change lies after `offset` only if it was made in an allowance (T2): this frame's or
        // the last one's.
        match passed.checked_sub(self.change.after) {
            Some(span) => self.change.position.after(span, self.rate).reading(),
            None if passed >= self.allowed => self.end.reading(),
            None => self.start.reading(),
        }
    }

    fn allowed_at(&self, offset: Nanos) -> Nanos {
        if self.allowed == self.dt {
            return offset;
        }
        (u128::from(offset) * u128::from(self.allowed) / u128::from(self.dt)) as Nanos
    }

    /// The first offset into the frame at which the clock reads `deadline`, which must be due.
    pub fn offset_of(&self, deadline: Nanos) -> Nanos {
        match self.real_time_start {
            Some(start) => deadline.saturating_sub(start),
            None => self.scaled_offset_of(deadline),
        }
    }

    fn scaled_offset_of(&self, deadline: Nanos) -> Nanos {
        if deadline <= self.start.reading() {
            return 0;
        }
        let span = self.change.position.span_until(deadline, self.rate);
        debug_assert_ne!(span, NEVER, "the deadline is not due");
        let passed = self.change.after + span;
        if self.allowed == self.dt {
            return passed;
        }
        (u128::from(passed) * u128::from(self.dt)).div_ceil(self.allowed.into()) as Nanos
    }
}
