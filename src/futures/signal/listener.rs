use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

use super::receive::poll_noting;
use crate::{Stopped, base::channel::Receiver, report::inspect::WaitKind, runtime::Awaiting};

/// Receives every value that a [`Signal`](crate::Signal) emits after the listener was made, in
/// order. Made by [`Signal::listen`](crate::Signal::listen).
///
/// Values queue up until they are taken, so drop a listener that you no longer read.
#[doc(alias("EventReader", "MessageReader"))]
#[must_use = "a listener receives nothing once it is dropped"]
pub struct Listener<T>(pub(super) Receiver<T>);

impl<T> Listener<T> {
    /// Waits for the next value. If the wait is dropped, as when it loses a race, no value is lost.
    ///
    /// ```
    /// # use hecs_wait::Signal;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let damaged = Signal::new();
    /// let mut hits = damaged.listen();
    /// let mut total = scheduler.start(&mut world, async move |_| {
    ///     let mut total = 0;
    ///     while let Ok(damage) = hits.next().await {
    ///         total += damage;
    ///     }
    ///     total
    /// });
    /// damaged.emit(3);
    /// damaged.emit(7);
    /// drop(damaged);
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(total.try_take(), Some(Ok(10)));
    /// ```
    ///
    /// # Errors
    /// [`Stopped::Closed`] once the last clone of the signal is dropped and no value is left.
    #[track_caller]
    #[expect(clippy::should_implement_trait, reason = "it is async, so it cannot be an Iterator")]
    pub fn next(&mut self) -> impl Future<Output = Result<T, Stopped>> {
        Next { receiver: &self.0, awaiting: Awaiting::here(WaitKind::Signal), has_waker: false }
    }

    /// Takes the next value if one is queued, for code that is not async.
    pub fn try_next(&mut self) -> Option<T> {
        match self.0.poll(None) {
            Poll::Ready(value) => value.ok(),
            Poll::Pending => None,
        }
    }
}

struct Next<'a, T> {
    receiver: &'a Receiver<T>,
    awaiting: Awaiting,
    has_waker: bool,
}

impl<T> Future for Next<'_, T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let polled = poll_noting(self.receiver, &mut self.awaiting, context);
        self.has_waker = polled.is_pending();
        polled
    }
}

impl<T> Drop for Next<'_, T> {
    fn drop(&mut self) {
        if self.has_waker {
            self.receiver.forget_waker();
        }
    }
}

impl<T> fmt::Debug for Listener<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").finish_non_exhaustive()
    }
}
