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
    runtime::{Awaiting, durable::body::refuse_durable, wait_futures},
    tables::Retried,
};

/// A closure that runs on another thread. Await it for the result, or drop it to
/// [cancel](JobControl::cancel) it.
///
/// Because dropping cancels it, a job ends with the sequence that awaits it, with a `timeout` that
/// it loses, or with the entity that has it as a component.
///
/// ```
/// # use hecs_wait::Job;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let planning = scheduler.start(&mut world, async |_| {
///     let cost = Job::spawn(|_| (1..=100).sum::<u32>()).await;
///     assert_eq!(cost, Ok(5050));
/// });
/// while !planning.is_finished() {
///     scheduler.tick(&mut world, 0.016);
/// }
/// ```
///
/// A job ignores the pause. The sequence that awaits it resumes in the first tick after it ends,
/// and does not suspend at all if it has already ended. So the frame in which a result arrives
/// differs from run to run.
///
/// Without the `rayon` feature every job gets a thread of its own; use a [`JobLimit`] to bound
/// them. On WebAssembly a job runs on the calling thread, before `spawn` returns.
///
/// # Errors
/// - [`Stopped::Panicked`] if the closure panics.
/// - [`Stopped::Cancelled`] if the job is cancelled first.
/// - [`Stopped::Closed`] if no thread could be started.
///
/// If dropping an unused closure or result panics, the panic's message is printed and nothing else
/// happens.
#[doc(alias("Task.Run", "AsyncComputeTaskPool", "WorkerThreadPool", "thread"))]
#[must_use = "dropping a job cancels it"]
pub struct Job<T> {
    control: JobControl,
    awaiting_turn: Awaiting,
    awaiting_result: Awaiting,
    /// Invariant, since the result is downcast to exactly this type.
    output: PhantomData<fn(T) -> T>,
}

impl<T: Send + 'static> Job<T> {
    /// Starts a computation on rayon's global pool, even if this is called from inside another
    /// pool. A scheduler's sweep does not use the global pool, so jobs do not queue ahead of it.
    ///
    /// The closure is given a [`JobControl`], to report its progress and to check for cancellation.
    ///
    /// ```
    /// let path = hecs_wait::Job::spawn(|_| vec![(0, 0), (0, 1)]);
    /// assert_eq!(futures::executor::block_on(path), Ok(vec![(0, 0), (0, 1)]));
    /// ```
    #[track_caller]
    pub fn spawn(work: impl FnOnce(&JobControl) -> T + Send + 'static) -> Self {
        let job = Self::new(work);
        launch(&job.control, Venue::Pool, || {});
        job
    }

    /// Starts work that blocks, such as reading a file, on a thread of its own.
    #[doc(alias = "IoTaskPool")]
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

    /// Returns a [`JobControl`], with which you can read this job's progress or cancel it while a
    /// sequence awaits it.
    pub fn control(&self) -> JobControl {
        self.control.clone()
    }

    /// Takes the result without waiting, for code that is not async.
    ///
    /// Returns `None` until the job ends. The result can be taken only once. After that, this
    /// method and `await` give [`Stopped::Closed`].
    ///
    /// ```
    /// let mut sum = hecs_wait::Job::spawn(|_| 2 + 2);
    /// let result = loop {
    ///     if let Some(result) = sum.try_take() {
    ///         break result;
    ///     }
    ///     // Draw a frame.
    /// };
    /// assert_eq!(result, Ok(4));
    /// ```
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
        refuse_durable(context.waker());
        match self.control.poll(Some(context.waker())) {
            Status::Held => self.awaiting_turn.note(),
            Status::Launched => self.awaiting_result.note(),
            // The job stays closed, so this answer can be put off to a later poll.
            Status::Ended(Err(Stopped::Closed)) => {
                let about = Retried::Source(self.control.address(), 0);
                let at = self.awaiting_result.location();
                return wait_futures::limit_current_retries(about, at, context.waker())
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
