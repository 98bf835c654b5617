mod listener;
mod promise;
mod receive;

use std::fmt;

pub use listener::Listener;
pub use promise::Promise;
pub use receive::Receive;

use crate::{base::channel::Sender, report::inspect::WaitKind};

/// An event with a value, which sequences can wait for.
///
/// Clones are the same signal. It can live in a component and be emitted from any thread. Once the
/// last clone is dropped, its waiters get [`Stopped::Closed`](crate::Stopped::Closed). `T`'s
/// `clone` runs under the signal's lock, so it may clone that signal but not otherwise use it.
///
/// ```
/// # use hecs_wait::{Scheduler, Signal};
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// let damaged = Signal::new();
/// let first_hit = damaged.wait();
/// let mut flinch = scheduler.start(&mut world, async |_| first_hit.await);
///
/// damaged.emit(3);
/// damaged.emit(7);
/// scheduler.tick(&mut world, 0.016);
/// assert_eq!(flinch.try_take(), Some(Ok(Ok(3))));
/// ```
pub struct Signal<T>(Sender<T>);

impl<T: Clone + Send> Signal<T> {
    /// A signal with no waiters.
    pub fn new() -> Self {
        Self(Sender::new())
    }

    /// Gives a clone of `value` to every wait and listener, and wakes them in the order that they
    /// were made. No sequence runs inside this call. With no waiter, the value is dropped.
    pub fn emit(&self, value: T) {
        self.0.send(&value);
    }

    /// Waits for the first value emitted after this call. The wait borrows nothing, and does not
    /// keep the signal open.
    #[track_caller]
    pub fn wait(&self) -> Receive<T> {
        Receive::new(self.0.receive_one(), WaitKind::Signal)
    }

    /// Starts to collect every value emitted from now on.
    pub fn listen(&self) -> Listener<T> {
        Listener(self.0.listen())
    }
}

impl<T> Clone for Signal<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone + Send> Default for Signal<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Signal<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signal").finish_non_exhaustive()
    }
}
