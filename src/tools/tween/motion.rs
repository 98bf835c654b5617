//! What a tween writes, from the time that it has left.

use std::mem;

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

pub(super) struct Motion<T, E> {
    /// One way of one play.
    leg: Nanos,
    /// One over that, to spare each write a division.
    per_nano: f64,
    /// All the plays, without the delay.
    pub length: Nanos,
    is_yoyo: bool,
    /// Its last value has been written, or it has none.
    is_spent: bool,
    pub target: T,
    ease: E,
}

impl<T, E: Fn(f32) -> f32> Motion<T, E> {
    pub fn new(Timing { span, plays, is_yoyo, .. }: Timing, target: T, ease: E) -> Self {
        let leg = span.as_wait();
        let length = match plays {
            Plays::Times(times) => leg.saturating_mul(u64::from(times) << u32::from(is_yoyo)),
            Plays::Endless => ENDLESS,
        };
        let is_spent = matches!(plays, Plays::Times(0));
        Self {
            leg,
            per_nano: 1.0 / leg as f64,
            length: length.min(ENDLESS),
            is_yoyo,
            is_spent,
            target,
            ease,
        }
    }

    /// Writes the value for `left` of the length to go. Returns whether the target was there.
    #[inline(always)]
    pub fn write(&mut self, left: Nanos, write: impl FnOnce(&mut T, f32) -> bool) -> bool {
        let progress = match self.progress(left) {
            Some(progress) => (self.ease)(progress),
            None if mem::replace(&mut self.is_spent, left == 0) => return true,
            None if self.is_yoyo => 0.0,
            None => 1.0,
        };
        write(&mut self.target, progress)
    }

    /// Progress before easing, unless the tween is at its end.
    #[inline]
    fn progress(&self, left: Nanos) -> Option<f32> {
        let mut into_leg = self.length.saturating_sub(left);
        if into_leg >= self.leg {
            let legs = into_leg.checked_div(self.leg)?;
            into_leg %= self.leg;
            if self.is_yoyo && legs % 2 == 1 {
                into_leg = self.leg - into_leg;
            }
        }
        (left > 0).then_some((into_leg as i64 as f64 * self.per_nano) as f32)
    }
}
