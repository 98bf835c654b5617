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
/// Clones are the same signal. It can be in a component, and be emitted from any thread. When the
/// last clone is dropped, its waiters get [`Stopped::Closed`](crate::Stopped::Closed).
///
/// ```
/// # use hecs_wait::Signal;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let damaged = Signal::new();
/// let first_hit = damaged.wait();
/// let mut flinch = scheduler.start(&mut world, async |_| first_hit.await);
///
/// damaged.emit(3);
/// damaged.emit(7);
/// scheduler.tick(&mut world, 0.016);
/// assert_eq!(flinch.try_take(), Some(Ok(Ok(3))));
/// ```
///
/// The signal is locked while it clones a value. So `T`'s `clone` may clone this signal, but must
/// not use it in any other way.
#[doc(alias("UnityEvent", "event", "channel"))]
pub struct Signal<T>(Sender<T>);

impl<T: Clone + Send> Signal<T> {
    /// Creates a signal with no waiters.
    pub fn new() -> Self {
        Self(Sender::new())
    }

    /// Gives a clone of `value` to every wait and listener, and wakes them in the order that they
    /// were made. If there are none, the value is dropped.
    ///
    /// The woken sequences run later, never inside this call.
    #[doc(alias("emit_signal", "send", "trigger"))]
    pub fn emit(&self, value: T) {
        self.0.send(&value);
    }

    /// Waits for the first value that is emitted after this call. Values emitted between two waits
    /// are missed; use [`listen`](Self::listen) to get them all.
    ///
    /// The wait borrows nothing, and does not count as a clone that keeps the signal open.
    ///
    /// ```
    /// # use hecs_wait::Signal;
    /// let opened = Signal::new();
    /// opened.emit("too early");
    /// let next = opened.wait();
    /// opened.emit("chest");
    /// assert_eq!(futures::executor::block_on(next), Ok("chest"));
    /// ```
    #[doc(alias = "ToSignal")]
    #[track_caller]
    pub fn wait(&self) -> Receive<T> {
        Receive::new(self.0.receive_one(), WaitKind::Signal)
    }

    /// Returns a listener that collects every value emitted from now on.
    ///
    /// ```
    /// # use hecs_wait::Signal;
    /// let damaged = Signal::new();
    /// let mut hits = damaged.listen();
    /// damaged.emit(3);
    /// damaged.emit(7);
    /// assert_eq!([hits.try_next(), hits.try_next(), hits.try_next()], [Some(3), Some(7), None]);
    /// ```
    #[doc(alias("connect", "subscribe", "AddListener"))]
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
