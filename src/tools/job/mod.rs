//! Background work. To a scheduler, a job is just a future that another thread wakes.

mod control;
#[cfg(feature = "rayon")]
mod global_pool;
mod limit;
mod threads;

use std::{
    any::Any,
    fmt,
    marker::PhantomData,
    pin::Pin,
    task::{Context, Poll},
};

pub use control::JobControl;
use control::Status;
pub use limit::JobLimit;
use threads::{Venue, launch};

use crate::{
    Stopped,
    report::inspect::WaitKind,
    runtime::{Awaiting, waiting},
    tables::Retried,
};

/// A closure that runs on another thread. Await it for the result; drop it to
/// [cancel](JobControl::cancel) it.
///
/// So a job ends with the sequence that awaits it, with a `timeout` that it loses, or with the
/// entity that has it as a component. It does not pause. Its waiter resumes in the first tick after
/// it ends, paused or not, and does not suspend at all if it has ended already. So when a result
/// arrives differs from run to run.
///
/// Without the `rayon` feature every job gets a thread of its own; a [`JobLimit`] bounds them. On
/// WebAssembly a job runs on the calling thread, before `spawn` returns.
///
/// # Errors
/// It yields [`Stopped::Panicked`] if the closure panics, [`Stopped::Cancelled`] if it is cancelled
/// first, and [`Stopped::Closed`] if no thread could be started. A panic in the destructor of an
/// unrun closure or an unwanted result goes no further than the panic hook's message.
///
/// ```
/// # use hecs_wait::{Job, Scheduler};
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// let planning = scheduler.start(&mut world, async |_| {
///     let cost = Job::spawn(|_| (1..=100).sum::<u32>()).await;
///     assert_eq!(cost, Ok(5050));
/// });
/// while !planning.is_finished() {
///     scheduler.tick(&mut world, 0.016);
/// }
/// ```
#[must_use = "dropping a job cancels it"]
pub struct Job<T> {
    control: JobControl,
    awaiting_turn: Awaiting,
    awaiting_result: Awaiting,
    /// Invariant, since the result is downcast to exactly this type.
    output: PhantomData<fn(T) -> T>,
}

impl<T: Send + 'static> Job<T> {
    /// Starts a computation on rayon's global pool, which a scheduler's sweep does not use. It
    /// goes there from inside another pool too.
    #[track_caller]
    pub fn spawn(work: impl FnOnce(&JobControl) -> T + Send + 'static) -> Self {
        let job = Self::new(work);
        launch(&job.control, Venue::Pool, || {});
        job
    }

    /// Starts work that blocks, such as reading a file, on a thread of its own.
    #[track_caller]
    pub fn spawn_blocking(work: impl FnOnce(&JobControl) -> T + Send + 'static) -> Self {
        let job = Self::new(work);
        launch(&job.control, Venue::OwnThread, || {});
        job
    }

    #[track_caller]
    fn new(work: impl FnOnce(&JobControl) -> T + Send + 'static) -> Self {
        Self {
            control: JobControl::new(work),
            awaiting_turn: Awaiting::here(WaitKind::Queue),
            awaiting_result: Awaiting::here(WaitKind::Job),
            output: PhantomData,
        }
    }

    /// A way to read this job's progress and to cancel it, which stays usable while it is awaited.
    pub fn control(&self) -> JobControl {
        self.control.clone()
    }

    /// Takes the result without waiting, for code that is not async.
    ///
    /// Returns `None` until the job ends. There is one result: after it, this and `await` give
    /// [`Stopped::Closed`].
    pub fn try_take(&mut self) -> Option<Result<T, Stopped>> {
        match self.control.poll(None) {
            Status::Ended(result) => Some(result.map(unbox)),
            Status::Held | Status::Launched => None,
        }
    }
}

fn unbox<T: 'static>(output: Box<dyn Any + Send>) -> T {
    *output.downcast().expect("a job has the type that its closure returns")
}

impl<T: 'static> Future for Job<T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        match self.control.poll(Some(context.waker())) {
            Status::Held => self.awaiting_turn.note(),
            Status::Launched => self.awaiting_result.note(),
            // It stays closed, so this answer can be put off.
            Status::Ended(Err(Stopped::Closed)) => {
                let about = Retried::Source(self.control.address(), 0);
                let at = self.awaiting_result.location();
                return waiting::limit_current_retries(about, at, context.waker())
                    .map(|()| Err(Stopped::Closed));
            }
            Status::Ended(result) => return Poll::Ready(result.map(unbox)),
        }
        Poll::Pending
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.control.abandon();
    }
}

impl<T> fmt::Debug for Job<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Job").field(&self.control).finish()
    }
}
