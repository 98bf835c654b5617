use std::{
    pin::Pin,
    task::{Context, Poll},
};

use super::start::LABEL;
use crate::{Handle, SequenceId, Stopped};

/// A [started](crate::Tween::start) tween. Await it for its end; drop it and the tween runs on.
///
/// It yields [`Stopped::Cancelled`] if the tween is cancelled or replaced, or loses its owner or
/// its target.
///
/// ```
/// # use hecs_wait::Scheduler;
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// struct Position([f32; 2]);
///
/// let card = world.spawn((Position([0.0, 0.0]),));
/// let deal = scheduler.tween_to(card, 2.0, |at: &mut Position| &mut at.0, [8.0, 4.0]).start();
/// scheduler.tick(&mut world, 0.5);
/// assert_eq!(world.get::<&Position>(card).unwrap().0, [2.0, 1.0]);
///
/// deal.finish(); // the player skips
/// scheduler.tick(&mut world, 0.016);
/// assert_eq!(world.get::<&Position>(card).unwrap().0, [8.0, 4.0]);
/// ```
#[derive(Debug)]
pub struct TweenHandle(pub(super) Handle<Result<(), Stopped>>);

impl TweenHandle {
    /// Kills the tween. The value stays where it is.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Jumps to the end, paused or not. The end value is written when the running sequence
    /// suspends, or else at the start of the next tick.
    pub fn finish(&self) {
        self.0.hurry(LABEL);
    }

    /// Whether the tween has ended, in any way.
    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    /// The id of the tween's sequence, to keep in a component or to suspend it by.
    pub fn id(&self) -> SequenceId {
        self.0.id()
    }
}

impl Future for TweenHandle {
    type Output = Result<(), Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(Result::flatten)
    }
}
