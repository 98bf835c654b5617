//! Has another thread sort the rows of the later part of a frame, while the caller deals with the
//! earlier ones.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::ThreadPool;

use super::{Due, mark::Kernel, order::Sorter};

#[derive(Default)]
pub(super) struct LaterRows(Arc<Mutex<Job>>);

#[derive(Default)]
struct Job {
    /// Sorting empties it.
    found: Vec<Due>,
    sorter: Sorter,
    sorted: Vec<Due>,
}

impl Job {
    fn lock(job: &Mutex<Self>) -> MutexGuard<'_, Self> {
        job.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sort(&mut self, kernel: Kernel) {
        self.sorter.sort(kernel, &mut self.found, &mut self.sorted);
        self.found.clear();
    }
}

impl LaterRows {
    /// Takes the rows of these lists, leaving them empty. Returns how many there are.
    pub fn fill<'a>(&self, lists: impl Iterator<Item = &'a mut Vec<Due>>) -> usize {
        let found = &mut Job::lock(&self.0).found;
        lists.for_each(|list| found.append(list));
        found.len()
    }

    pub fn sort_on(&self, pool: &ThreadPool, kernel: Kernel) {
        let job = Arc::clone(&self.0);
        pool.spawn(move || Job::lock(&job).sort(kernel));
    }

    /// Appends the rows to `due`, in order. If no thread has begun to sort them, this one does.
    pub fn take(&self, kernel: Kernel, due: &mut Vec<Due>) {
        let mut job = Job::lock(&self.0);
        job.sort(kernel);
        due.append(&mut job.sorted);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use rayon::ThreadPoolBuilder;

    use super::*;

    #[test]
    fn the_rows_come_once_whether_the_other_thread_is_early_or_never_begins() {
        let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let due = |offset| Due { offset, ..Due::default() };
        let later = LaterRows::default();
        for is_early in [false, true, false] {
            let (release, released) = mpsc::channel::<()>();
            pool.spawn(move || _ = released.recv());
            let mut lists = [vec![due(3), due(1)], vec![due(2)]];
            assert_eq!(later.fill(lists.iter_mut()), 3);
            assert!(lists.iter().all(Vec::is_empty));
            later.sort_on(&pool, Kernel::Scalar);
            if is_early {
                release.send(()).unwrap();
                pool.install(|| {});
            }
            let mut taken = Vec::new();
            later.take(Kernel::Scalar, &mut taken);
            assert_eq!(taken, [1, 2, 3].map(due));
        }
    }
}
