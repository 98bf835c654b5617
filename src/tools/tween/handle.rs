use std::{
    fmt,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, ready},
};

use super::control::Controls;
use crate::{Handle, SequenceId, Stopped, runtime::Core, tables::Key};

/// A handle to a [started](crate::Tween::start) tween. Await it for the tween's end, or use it to
/// control the tween. If you drop it, the tween keeps playing.
///
/// It yields [`Stopped::Cancelled`] if the tween is cancelled or replaced, or loses its owner or
/// its target.
///
/// ```
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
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
///
/// Like a [`Handle`](Handle#in-a-component), it cannot be in a component. Store its
/// [`id`](Self::id), and pass that to methods such as
/// [`finish_tween`](crate::Commands::finish_tween).
pub struct TweenHandle {
    handle: Handle<Result<(), Stopped>>,
    core: Rc<Core>,
    controls: Rc<Controls>,
}

impl TweenHandle {
    pub(super) fn new(
        handle: Handle<Result<(), Stopped>>,
        core: Rc<Core>,
        controls: Rc<Controls>,
    ) -> Self {
        Self { handle, core, controls }
    }

    /// Ends the tween. The value stays where it is.
    #[doc(alias("kill", "stop"))]
    pub fn cancel(&self) {
        self.handle.cancel();
    }

    /// Jumps to the tween's end, even if it is paused or playing backwards. The end value is
    /// written when the running sequence suspends, or else at the start of the next tick.
    ///
    /// This is final. If the tween is cancelled or replaced in its slot meanwhile, it still writes
    /// its end value before the next sequence runs, and yields `Ok`. Only the loss of its owner or
    /// its target prevents that.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Alpha(f32);
    /// let text = world.spawn((Alpha(0.0),));
    /// let fade = scheduler.tween_to(text, 5.0, |alpha: &mut Alpha| &mut alpha.0, 1.0).start();
    /// fade.finish();
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(world.get::<&Alpha>(text).unwrap().0, 1.0);
    /// ```
    #[doc(alias("complete", "skip"))]
    pub fn finish(&self) {
        self.controls.finish(&self.core, self.key());
    }

    /// Sets how fast the tween plays from the current moment on, on top of its clock. It begins
    /// at 1, and applies to the delay and the gaps between plays too.
    ///
    /// Zero pauses it. A negative speed runs back along the same curve, through earlier plays but
    /// not the delay; at the start the tween writes its first value exactly and yields `Ok`. A NaN
    /// or infinite speed is refused and [reported](crate::Problem).
    ///
    /// ```
    /// # use hecs_wait::Scheduler;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
    /// struct Door(f32);
    ///
    /// let door = world.spawn((Door(0.0),));
    /// let swing = scheduler.tween_to(door, 1.0, |door: &mut Door| &mut door.0, 90.0).start();
    /// scheduler.tick(&mut world, 0.5);
    ///
    /// swing.set_speed(-2.0); // the player walks away
    /// scheduler.tick(&mut world, 0.25);
    /// assert_eq!(world.get::<&Door>(door).unwrap().0, 0.0);
    /// assert!(swing.is_finished());
    /// ```
    #[doc(alias("pause", "reverse", "play_backwards", "time_scale", "set_speed_scale"))]
    #[track_caller]
    pub fn set_speed(&self, speed: f32) {
        self.controls.set_speed(&self.core, self.key(), speed);
    }

    /// Jumps to `fraction` of the current play, before easing, and skips what is left of the
    /// delay. The value is written when that of [`finish`](Self::finish) would be.
    ///
    /// The fraction is clamped to 0 to 1. A seek never ends the tween: at its end, it lasts until
    /// its clock moves on. A NaN or infinite fraction is refused and [reported](crate::Problem).
    ///
    /// ```
    /// # use hecs_wait::Scheduler;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
    /// struct Alpha(f32);
    ///
    /// let ghost = world.spawn((Alpha(0.0),));
    /// let fade = scheduler.tween_to(ghost, 1.0, |alpha: &mut Alpha| &mut alpha.0, 1.0).start();
    /// fade.seek(1.0);
    /// fade.set_speed(-1.0); // plays it backwards
    /// scheduler.tick(&mut world, 0.25);
    /// assert_eq!(world.get::<&Alpha>(ghost).unwrap().0, 0.75);
    /// assert_eq!(fade.progress(), Some(0.75));
    /// ```
    #[doc(alias("goto", "rewind"))]
    #[track_caller]
    pub fn seek(&self, fraction: f32) {
        self.controls.seek(&self.core, self.key(), fraction);
    }

    /// Returns the fraction of the current play that has passed, before easing, or `None` once the
    /// tween has ended.
    ///
    /// A yoyo's play is the way there and back. The fraction is 0 during the delay, and 1 between
    /// two plays.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let pulse = scheduler.tween(1.0, |_, _| {}).yoyo().start();
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(pulse.progress(), Some(0.5));
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(pulse.progress(), None);
    /// ```
    #[doc(alias = "ElapsedPercentage")]
    pub fn progress(&self) -> Option<f32> {
        self.controls.progress(&self.core, self.key())
    }

    /// Whether the tween has ended, in any way.
    pub fn is_finished(&self) -> bool {
        self.handle.is_finished()
    }

    /// Lets a save leave the tween out, as [`Ctx::mark_cosmetic`](crate::Ctx::mark_cosmetic) does.
    /// It needs the `durable` feature.
    #[cfg(feature = "durable")]
    pub fn mark_cosmetic(&self) {
        self.handle.mark_cosmetic();
    }

    /// Returns the id of the tween's sequence, which can be kept in a component.
    pub fn id(&self) -> SequenceId {
        self.handle.id()
    }

    fn key(&self) -> Key {
        self.core.key_of(self.id())
    }
}

impl Future for TweenHandle {
    type Output = Result<(), Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if self.controls.is_finishing(self.key()) && self.is_finished() {
            // Its clean-up writes its end, and comes before any sequence runs again.
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(match ready!(Pin::new(&mut self.handle).poll(context)) {
            Err(Stopped::Cancelled) => {
                self.controls.outcome_of_finish(self.key()).unwrap_or(Err(Stopped::Cancelled))
            }
            outcome => outcome.flatten(),
        })
    }
}

impl fmt::Debug for TweenHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TweenHandle").field(&self.handle).finish()
    }
}
