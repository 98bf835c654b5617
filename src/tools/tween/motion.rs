//! A tween's plays, curve and target: all that a write needs but the time.

use super::timing::{Plays, Point, Timing};
use crate::time::Nanos;

pub(crate) struct Motion<T, E> {
    pub plays: Plays,
    pub target: T,
    ease: E,
}

impl<T, E: Fn(f32) -> f32> Motion<T, E> {
    #[inline]
    pub fn new(timing: &Timing, target: T, ease: E) -> Self {
        Self { plays: Plays::new(timing), target, ease }
    }

    #[inline(always)]
    pub fn ease(&self, progress: f32) -> f32 {
        (self.ease)(progress)
    }

    /// The progress to write with `left` of the length to go, which is more than zero.
    #[inline(always)]
    pub fn progress_before_end(&self, left: Nanos) -> f32 {
        match self.plays.in_first_leg(left) {
            Some(progress) => self.ease(progress),
            None => self.later_progress(left),
        }
    }

    #[inline(never)]
    fn later_progress(&self, left: Nanos) -> f32 {
        self.progress_at(self.plays.point_with(left)).unwrap_or(0.0)
    }

    /// The progress to write at `point`, unless the tween has no plays.
    #[inline(always)]
    pub fn progress_at(&self, point: Point) -> Option<f32> {
        match point {
            Point::Eased(progress) => Some(self.ease(progress)),
            _ if self.plays.is_empty() => None,
            Point::Start => Some(0.0),
            Point::End => Some(1.0),
        }
    }
}
