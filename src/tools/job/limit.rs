use std::{
    collections::VecDeque,
    fmt,
    sync::{Arc, Mutex},
};

use super::{
    Job, JobControl,
    threads::{Launch, Venue, launch},
};
use crate::base::lock;

/// Limits how many [jobs](Job) run at once. The rest wait, and begin in the order that they were
/// spawned.
///
/// The next job begins as soon as a closure returns, without waiting for a tick. A job that is
/// cancelled while it runs still counts until its closure returns. Clones share the limit, on any
/// thread, and dropping them cancels nothing.
///
/// A pool thread goes straight on to the limit's next job. To leave room for other work on rayon,
/// allow fewer jobs than it has threads.
///
/// ```
/// # use hecs_wait::{JobLimit, all_list};
/// let generators = JobLimit::new(2);
/// let rows = all_list((1..=4).map(|row| generators.spawn(move |_| row * row)));
/// assert_eq!(futures::executor::block_on(rows), [Ok(1), Ok(4), Ok(9), Ok(16)]);
/// ```
#[doc(alias = "semaphore")]
#[derive(Clone)]
pub struct JobLimit(Arc<Mutex<Places>>);

struct Places {
    /// Zero while any job waits.
    free: usize,
    waiting: VecDeque<(JobControl, Venue)>,
}

impl JobLimit {
    /// A limit of `jobs` at once.
    ///
    /// # Panics
    /// If `jobs` is zero.
    #[track_caller]
    pub fn new(jobs: usize) -> Self {
        assert!(jobs > 0, "a JobLimit of zero would never run a job: allow at least one");
        Self(Arc::new(Mutex::new(Places { free: jobs, waiting: VecDeque::new() })))
    }

    /// Like [`Job::spawn`], but the job begins only when this limit has room.
    #[track_caller]
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce(&JobControl) -> T + Send + 'static,
    ) -> Job<T> {
        let job = Job::new(work);
        self.admit(job.control(), Venue::Pool);
        job
    }

    /// Like [`Job::spawn_blocking`], but the job begins only when this limit has room. It has no
    /// thread until then.
    #[track_caller]
    pub fn spawn_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&JobControl) -> T + Send + 'static,
    ) -> Job<T> {
        let job = Job::new(work);
        self.admit(job.control(), Venue::OwnThread);
        job
    }

    fn admit(&self, job: JobControl, venue: Venue) {
        let mut places = lock(&self.0);
        if places.free == 0 {
            return places.hold(job, venue);
        }
        places.free -= 1;
        drop(places);
        if self.launch(&job, venue) == Launch::Over {
            self.pass_place_on();
        }
    }

    fn launch(&self, job: &JobControl, venue: Venue) -> Launch {
        let limit = self.clone();
        launch(job, venue, move || limit.pass_place_on())
    }

    fn pass_place_on(&self) {
        while let Some((job, venue)) = self.next_or_free_place() {
            job.stop_holding();
            if !job.is_cancelled() && self.launch(&job, venue) == Launch::UnderWay {
                return;
            }
        }
    }

    fn next_or_free_place(&self) -> Option<(JobControl, Venue)> {
        let mut places = lock(&self.0);
        let next = places.waiting.pop_front();
        places.free += usize::from(next.is_none());
        next
    }
}

impl Places {
    fn hold(&mut self, job: JobControl, venue: Venue) {
        // Cancelled jobs must not pile up behind one that never returns.
        if self.waiting.len() == self.waiting.capacity() {
            self.waiting.retain(|(job, _)| !job.is_cancelled());
            self.waiting.reserve(self.waiting.len());
        }
        job.hold();
        self.waiting.push_back((job, venue));
    }
}

impl fmt::Debug for JobLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let free = lock(&self.0).free;
        f.debug_struct("JobLimit").field("free", &free).finish_non_exhaustive()
    }
}
