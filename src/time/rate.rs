//! Scaled time in fixed point. A scaled clock keeps its fraction of a nanosecond, so it reads
//! the same however the time before was cut into frames.

use crate::time::{END_OF_TIME, NEVER, Nanos};

const FRACTION_BITS: u32 = 32;

/// How fast a clock runs against the one that drives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rate(pub u64);

impl Rate {
    pub const ONE: Self = Self(1 << FRACTION_BITS);

    pub fn is_valid(scale: f32) -> bool {
        scale >= 0.0 && scale.is_finite()
    }

    pub fn new(scale: f64) -> Self {
        let rate = (scale * Self::ONE.0 as f64).round() as u64;
        // Only zero stops a clock.
        Self(rate.max(u64::from(scale > 0.0)))
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    pub fn scale(self, span: Nanos) -> Nanos {
        Position::at(0).after(span, self).reading()
    }
}

/// A clock's reading, or a distance on it, with its fraction. Packed, to keep an entity's clock at 40 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(Rust, packed(8))]
pub(crate) struct Position(u128);

impl Position {
    pub fn at(reading: Nanos) -> Self {
        Self(u128::from(reading) << FRACTION_BITS)
    }

    pub fn reading(self) -> Nanos {
        (self.0 >> FRACTION_BITS) as Nanos
    }

    pub fn with_fraction(reading: Nanos, fraction: u32) -> Self {
        Self(Self::at(reading).0 | u128::from(fraction))
    }

    pub fn fraction(self) -> u32 {
        self.0 as u32
    }

    /// Where the clock stands once its driver has moved by `span`.
    pub fn after(self, span: Nanos, rate: Rate) -> Self {
        let moved = u128::from(span) * u128::from(rate.0);
        Self(self.0.saturating_add(moved).min(Self::at(END_OF_TIME).0))
    }

    pub fn distance_from(self, earlier: Self) -> Self {
        Self(self.0.saturating_sub(earlier.0))
    }

    pub fn plus(self, distance: Self) -> Self {
        Self((self.0 + distance.0).min(Self::at(END_OF_TIME).0))
    }

    /// The least that the driver must move for the clock to read `deadline`.
    pub fn span_until(self, deadline: Nanos, rate: Rate) -> Nanos {
        if rate.is_zero() || deadline > END_OF_TIME {
            return if deadline <= self.reading() { 0 } else { NEVER };
        }
        let left = Self::at(deadline).0.saturating_sub(self.0);
        // Rounds up without a remainder, which would be a second division.
        Nanos::try_from((left + u128::from(rate.0 - 1)) / u128::from(rate.0)).unwrap_or(NEVER)
    }
}
