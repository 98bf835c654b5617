//! How far a tween has come, from the time that it has left.

use crate::time::{END_OF_TIME, Length, Nanos};

/// The length of a tween that never ends. No clock reaches it, but what is left of it still tells
/// how much has passed.
const ENDLESS: Nanos = END_OF_TIME / 2 * 3;

#[derive(Clone, Copy)]
pub(super) enum Plays {
    Times(u32),
    Endless,
}

/// What the game asked for.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub span: Length,
    pub delay: Length,
    pub plays: Plays,
    pub is_yoyo: bool,
}

impl Timing {
    pub fn new(span: Length) -> Self {
        Self { span, delay: Length::Finite(0), plays: Plays::Times(1), is_yoyo: false }
    }
}

pub(super) struct Schedule {
    /// One way of one play.
    leg: Nanos,
    /// All the plays, without the delay.
    pub length: Nanos,
    is_yoyo: bool,
    is_empty: bool,
}

impl Schedule {
    pub fn new(Timing { span, plays, is_yoyo, .. }: Timing) -> Self {
        let leg = span.as_wait();
        let length = match plays {
            Plays::Times(times) => leg.saturating_mul(u64::from(times) << u32::from(is_yoyo)),
            Plays::Endless => ENDLESS,
        };
        let is_empty = matches!(plays, Plays::Times(0));
        Self { leg, length: length.min(ENDLESS), is_yoyo, is_empty }
    }

    /// Progress before easing, with `left` of the length to go.
    #[inline]
    pub fn progress(&self, left: Nanos) -> f32 {
        let mut into_leg = self.length.saturating_sub(left);
        if into_leg >= self.leg {
            let Some(legs) = into_leg.checked_div(self.leg) else { return self.rest() };
            into_leg %= self.leg;
            if self.is_yoyo && legs % 2 == 1 {
                into_leg = self.leg - into_leg;
            }
        }
        (into_leg as f64 / self.leg as f64) as f32
    }

    /// The last progress to be written.
    pub fn last(&self) -> Option<f32> {
        (!self.is_empty).then(|| self.rest())
    }

    fn rest(&self) -> f32 {
        if self.is_yoyo { 0.0 } else { 1.0 }
    }
}
