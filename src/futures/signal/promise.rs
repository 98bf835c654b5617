use std::fmt;

use super::Receive;
use crate::{base::channel::Sender, report::inspect::WaitKind};

/// A value that is set once, and that sequences can wait for. Unlike a [`Signal`](crate::Signal),
/// it keeps the value for those who ask later.
///
/// Clones share the value. It can be in a component, and be set from any thread.
///
/// ```
/// # use hecs_wait::Promise;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let choice = Promise::new();
/// choice.set("fireball").unwrap();
///
/// scheduler.start(&mut world, async move |_| assert_eq!(choice.wait().await, Ok("fireball")));
/// ```
#[doc(alias("TaskCompletionSource", "oneshot"))]
pub struct Promise<T>(Sender<T>);

impl<T: Clone + Send> Promise<T> {
    /// Creates a promise with no value yet.
    pub fn new() -> Self {
        Self(Sender::new())
    }

    /// Sets the value and wakes the waiters.
    ///
    /// ```
    /// let winner = hecs_wait::Promise::new();
    /// assert_eq!(winner.set("red"), Ok(()));
    /// assert_eq!(winner.set("blue"), Err("blue"));
    /// assert_eq!(winner.get(), Some("red"));
    /// ```
    ///
    /// # Errors
    /// Gives `value` back if the promise has one already.
    pub fn set(&self, value: T) -> Result<(), T> {
        self.0.keep(value)
    }

    /// Returns a clone of the value, if it has been set.
    pub fn get(&self) -> Option<T> {
        self.0.kept()
    }

    /// Waits for the value. It does not suspend if the value has been set.
    ///
    /// The wait borrows nothing, and does not count as a clone that keeps the promise open.
    #[track_caller]
    pub fn wait(&self) -> Receive<T> {
        Receive::new(self.0.receive_one(), WaitKind::Promise)
    }
}

impl<T> Clone for Promise<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone + Send> Default for Promise<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Promise<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Promise").field("is_set", &self.0.has_kept()).finish()
    }
}
