//! What a job's thread and the game share. Closures, results and wakers are run and dropped only
//! after the lock is released.

use std::{
    any::Any,
    fmt, mem,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
    task::Waker,
};

use crate::{Stopped, base::lock};

type Output = Box<dyn Any + Send>;
type Work = Box<dyn FnOnce(&JobControl) -> Output + Send>;

/// A [`Job`](crate::Job)'s progress and cancel flag, for its closure and for the game.
///
/// Clones control the same job, from any thread, and dropping one cancels nothing. Keep one where
/// a HUD can read it while a sequence awaits the job.
///
/// ```
/// # use hecs_wait::{Job, Stopped};
/// let mut search = Job::spawn(|job| {
///     while !job.is_cancelled() {
///         job.set_progress(0.5);
///     }
/// });
/// let cancel_button = search.control();
///
/// cancel_button.cancel();
/// assert_eq!(search.try_take(), Some(Err(Stopped::Cancelled)));
/// ```
#[derive(Clone)]
pub struct JobControl(Arc<Shared>);

struct Shared {
    /// The bits of an `f32`. Neither atomic guards any data.
    progress: AtomicU32,
    is_cancelled: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Until the job begins or ends.
    work: Option<Work>,
    /// Once it has ended. A cancelled job ends at once, though its closure may run on.
    result: Option<Result<Output, Stopped>>,
    /// Whether a limit keeps it from beginning.
    is_held: bool,
    waker: Option<Waker>,
}

pub(super) enum Status {
    Held,
    Launched,
    Ended(Result<Output, Stopped>),
}

impl JobControl {
    /// Reports how far the work is, from 0 to 1. Other numbers are clamped, and NaN is ignored.
    ///
    /// ```
    /// # use hecs_wait::Job;
    /// let bake = Job::spawn(|job| {
    ///     for row in 0..100 {
    ///         job.set_progress(row as f32 / 100.0);
    ///     }
    /// });
    /// let progress_bar = bake.control();
    /// futures::executor::block_on(bake).unwrap();
    /// assert_eq!(progress_bar.progress(), 1.0);
    /// ```
    pub fn set_progress(&self, fraction: f32) {
        if !fraction.is_nan() {
            self.0.progress.store(fraction.clamp(0.0, 1.0).to_bits(), Ordering::Relaxed);
        }
    }

    /// The progress last reported: 0 at first, and 1 once the job has its result.
    pub fn progress(&self) -> f32 {
        f32::from_bits(self.0.progress.load(Ordering::Relaxed))
    }

    /// Ends the job, if it has not ended. The job yields [`Stopped::Cancelled`] at once.
    ///
    /// A closure that has not begun is dropped here, without running. A closure that has begun
    /// cannot be stopped, so it should check [`is_cancelled`](Self::is_cancelled) and return early.
    /// Its result is discarded.
    pub fn cancel(&self) {
        self.end(Err(Stopped::Cancelled));
    }

    /// Whether the job was cancelled or dropped before it ended. It is cheap enough for a hot loop.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    /// Whether the job has returned, panicked or been cancelled, so that awaiting it would not wait.
    pub fn is_finished(&self) -> bool {
        lock(&self.0.state).result.is_some()
    }

    pub(super) fn new<T: Send + 'static>(work: impl FnOnce(&Self) -> T + Send + 'static) -> Self {
        let work: Work = Box::new(|control| Box::new(work(control)));
        Self(Arc::new(Shared {
            progress: AtomicU32::new(0.0_f32.to_bits()),
            is_cancelled: AtomicBool::new(false),
            state: Mutex::new(State { work: Some(work), ..State::default() }),
        }))
    }

    /// Runs the closure on this thread, unless the job has ended. It never panics.
    pub(super) fn run(&self) {
        let work = lock(&self.0.state).work.take();
        if let Some(work) = work {
            self.end(contain(|| work(self)).ok_or(Stopped::Panicked));
        }
    }

    /// The first result counts, and later ones are discarded.
    pub(super) fn end(&self, result: Result<Output, Stopped>) {
        let mut state = lock(&self.0.state);
        if state.result.is_some() {
            drop(state);
            return discard(result);
        }
        match result {
            Ok(_) => self.set_progress(1.0),
            Err(Stopped::Cancelled) => self.0.is_cancelled.store(true, Ordering::Relaxed),
            Err(_) => {}
        }
        state.result = Some(result);
        let (unrun, waker) = (state.work.take(), state.waker.take());
        drop(state);
        discard(unrun);
        wake(waker);
    }

    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(super) fn hold(&self) {
        lock(&self.0.state).is_held = true;
    }

    /// Wakes the waiter too, so that the inspector stops saying that it waits for a turn.
    pub(super) fn stop_holding(&self) {
        let mut state = lock(&self.0.state);
        state.is_held = false;
        let waker = state.waker.take();
        drop(state);
        wake(waker);
    }

    /// Takes the result. If there is none yet, leaves `waker`, if any, in place of the one before.
    pub(super) fn poll(&self, waker: Option<&Waker>) -> Status {
        // Declared first, so that it is dropped after the lock is released.
        let mut waker = waker.cloned();
        let mut state = lock(&self.0.state);
        if let Some(result) = &mut state.result {
            return Status::Ended(mem::replace(result, Err(Stopped::Closed)));
        }
        if waker.is_some() {
            mem::swap(&mut state.waker, &mut waker);
        }
        if state.is_held { Status::Held } else { Status::Launched }
    }

    /// Cancels the job for want of a waiter, and frees a result that other clones would keep.
    pub(super) fn abandon(&self) {
        let _waker = lock(&self.0.state).waker.take();
        self.cancel();
        discard(self.poll(None));
    }
}

impl fmt::Debug for JobControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobControl")
            .field("progress", &self.progress())
            .field("is_cancelled", &self.is_cancelled())
            .field("is_finished", &self.is_finished())
            .finish()
    }
}

/// Stops a panic, which would abort the process if it left a rayon task.
pub(super) fn contain<R>(run: impl FnOnce() -> R) -> Option<R> {
    let payload = match catch_unwind(AssertUnwindSafe(run)) {
        Ok(result) => return Some(result),
        Err(payload) => payload,
    };
    // A payload's destructor may panic too. The chain could be endless, so its third link is leaked.
    let try_drop = |payload| catch_unwind(AssertUnwindSafe(|| drop(payload))).err();
    mem::forget(try_drop(payload).and_then(try_drop));
    None
}

fn discard<T>(value: T) {
    contain(|| drop(value));
}

fn wake(waker: Option<Waker>) {
    contain(|| waker.map(Waker::wake));
}
