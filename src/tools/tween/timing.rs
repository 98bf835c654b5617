//! How long a tween lasts, and where on its curve it is after a given time. Only arithmetic.

use crate::time::{END_OF_TIME, Length, Nanos};

/// The length of a tween that never ends. No clock reaches it, but what is left of it still tells
/// how much has passed.
pub(crate) const ENDLESS: Nanos = END_OF_TIME / 2 * 3;

#[derive(Clone, Copy)]
pub(crate) enum Repeat {
    Times(u32),
    Endless,
}

/// What the game asked for.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub span: Nanos,
    pub delay: Nanos,
    /// The rest between two plays.
    pub gap: Nanos,
    pub repeat: Repeat,
    pub is_yoyo: bool,
    /// A span was NaN, which counts as zero and is to be reported.
    pub has_nan: bool,
}

impl Timing {
    #[inline]
    pub fn new(span: Length) -> Self {
        let (span, has_nan) = (span.as_wait(), span == Length::NotANumber);
        Self { span, delay: 0, gap: 0, repeat: Repeat::Times(1), is_yoyo: false, has_nan }
    }

    /// Gives a further span in nanoseconds, and notes if it is NaN.
    pub fn checked(&mut self, span: Length) -> Nanos {
        self.has_nan |= span == Length::NotANumber;
        span.as_wait()
    }
}

/// A place on a tween's curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Point {
    /// This far from the first value to the end value, before easing.
    Eased(f32),
    /// Exactly the first value.
    Start,
    /// Exactly the end value.
    End,
}

/// All of a tween's plays and the gaps between them, without its delay.
#[derive(Clone, Copy)]
#[repr(Rust, packed(2))]
pub(crate) struct Plays {
    /// One way of one play. It fits an `i64`.
    leg: Nanos,
    /// One over that, to spare each write a division.
    per_nano: f64,
    /// One play and the gap after it.
    period: Nanos,
    length: Nanos,
    is_yoyo: bool,
    is_empty: bool,
}

impl Plays {
    #[inline]
    pub fn new(&Timing { span, gap, repeat, is_yoyo, .. }: &Timing) -> Self {
        let is_empty = matches!(repeat, Repeat::Times(0));
        let leg = if is_empty { 0 } else { span.min(END_OF_TIME) };
        let play = if is_yoyo { leg.saturating_mul(2) } else { leg };
        let period = play.saturating_add(gap);
        let length = match repeat {
            Repeat::Times(times) => {
                period.saturating_mul(times.saturating_sub(1).into()).saturating_add(play)
            }
            Repeat::Endless => ENDLESS,
        };
        let length = if length < END_OF_TIME { length } else { ENDLESS };
        Self { leg, per_nano: 1.0 / leg as f64, period, length, is_yoyo, is_empty }
    }

    /// From the start of the first play to the end of the last, or [`ENDLESS`].
    #[inline]
    pub fn length(&self) -> Nanos {
        self.length
    }

    /// Whether there are no plays, and so nothing to write.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// The length of one play, with both legs of a yoyo.
    #[inline]
    pub fn play(&self) -> Nanos {
        if self.is_yoyo { self.leg.saturating_mul(2) } else { self.leg }
    }

    /// From the start of one play to that of the next.
    pub fn period(&self) -> Nanos {
        self.period
    }

    /// Where every play ends.
    #[inline]
    pub fn last_point(&self) -> Point {
        if self.is_yoyo { Point::Start } else { Point::End }
    }

    /// How far along its first leg it is with `left` of the length to go, if it is on that leg.
    #[inline]
    pub fn in_first_leg(&self, left: Nanos) -> Option<f32> {
        let elapsed = self.length.wrapping_sub(left);
        (elapsed < self.leg).then(|| self.fraction(elapsed))
    }

    /// The point with `left` of the length to go.
    #[inline]
    pub fn point_with(&self, left: Nanos) -> Point {
        match self.length.saturating_sub(left) {
            elapsed if elapsed < self.leg => Point::Eased(self.fraction(elapsed)),
            _ if left == 0 => self.last_point(),
            elapsed => self.point_in_period(elapsed.checked_rem(self.period).unwrap_or(0)),
        }
    }

    /// The point `offset` after the start of a play. The gap holds the play's last value.
    #[inline(always)]
    pub fn point_in_period(&self, offset: Nanos) -> Point {
        match offset.checked_sub(self.leg) {
            None => Point::Eased(self.fraction(offset)),
            Some(back) if self.is_yoyo && back < self.leg => {
                Point::Eased(self.fraction(self.leg - back))
            }
            Some(_) => self.last_point(),
        }
    }

    #[inline]
    fn fraction(&self, into_leg: Nanos) -> f32 {
        // The signed conversion is one instruction, and the unsigned one several.
        (into_leg as i64 as f64 * self.per_nano) as f32
    }
}
