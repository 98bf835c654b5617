//! Turns the caller's seconds into integer nanoseconds. From here on, spans and deadlines are never
//! floats.

use std::time::Duration;

/// A span or a clock's reading, in nanoseconds.
pub(crate) type Nanos = u64;

/// The reading at which a clock stops, about 292 years in.
pub(crate) const END_OF_TIME: Nanos = i64::MAX as Nanos;

/// A span or deadline that no clock reaches.
pub(crate) const NEVER: Nanos = Nanos::MAX;

/// The deadline of a wait that is due as soon as its clock next moves.
pub(crate) const OVERDUE: Nanos = 0;

/// How far past the end of a frame a wait may fall and still be due in it. It absorbs the
/// rounding of float spans and frame times.
pub(crate) const SLACK: Nanos = 50_000;

/// A length of time: seconds as `f32` or `f64`, or a [`Duration`].
///
/// Floats are rounded to the nearest nanosecond. A span of 292 years or more never ends.
///
/// Integers are not spans. If the compiler says ``the trait bound `{integer}: Span` is not
/// satisfied``, write `1.0` in place of `1`.
///
/// This trait is sealed: it cannot be implemented outside this crate.
pub trait Span: Copy + sealed::Sealed + 'static {}

impl Span for f32 {}
impl Span for f64 {}
impl Span for Duration {}

pub(crate) use sealed::Length;

mod sealed {
    /// A span in nanoseconds, or the reason that it has none.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Length {
        Finite(super::Nanos),
        Infinite,
        Negative,
        NotANumber,
    }

    pub trait Sealed {
        fn length(self) -> Length;
    }
}

impl sealed::Sealed for f64 {
    #[inline]
    fn length(self) -> Length {
        let nanos = self * 1e9 + 0.5;
        if self > 0.0 && nanos < END_OF_TIME as f64 {
            // A positive span stays positive, since zero has rules of its own.
            Length::Finite((nanos as i64).max(1) as Nanos)
        } else if self == 0.0 {
            Length::Finite(0)
        } else if self < 0.0 {
            Length::Negative
        } else if self.is_nan() {
            Length::NotANumber
        } else if self.is_finite() {
            Length::Finite(NEVER)
        } else {
            Length::Infinite
        }
    }
}

impl sealed::Sealed for f32 {
    #[inline]
    fn length(self) -> Length {
        f64::from(self).length()
    }
}

impl sealed::Sealed for Duration {
    #[inline]
    fn length(self) -> Length {
        let nanos = self.as_nanos();
        Length::Finite(if nanos < END_OF_TIME.into() { nanos as Nanos } else { NEVER })
    }
}

impl Length {
    /// How long a wait of this length lasts.
    pub(crate) fn as_wait(self) -> Nanos {
        match self {
            Self::Finite(nanos) => nanos,
            Self::Infinite => NEVER,
            Self::Negative | Self::NotANumber => 0,
        }
    }

    /// How far a frame of this length moves time, unless no frame can have it.
    pub(crate) fn as_step(self) -> Option<Nanos> {
        match self {
            Self::Finite(nanos) => Some(nanos.min(END_OF_TIME)),
            _ => None,
        }
    }

    /// This length as an upper limit, unless it makes no sense as one.
    pub(crate) fn as_limit(self) -> Option<Nanos> {
        matches!(self, Self::Finite(_) | Self::Infinite).then(|| self.as_wait())
    }
}

pub(crate) fn duration(nanos: Nanos) -> Duration {
    if nanos > END_OF_TIME { Duration::MAX } else { Duration::from_nanos(nanos) }
}

pub(crate) fn seconds(nanos: Nanos) -> f32 {
    (nanos as f64 / 1e9) as f32
}
