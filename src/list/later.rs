//! Has another thread sort the rows of the later part of a frame, while the caller deals with the
//! earlier ones.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rayon::ThreadPool;

use super::{Due, mark::Kernel, order::Sorter};

#[derive(Default)]
pub(super) struct LaterRows(Arc<Mutex<Job>>);

#[derive(Default)]
struct Job {
    /// The caller's buffer, kept between `fill` and `take`. Sorting empties it.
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
    ///
    /// They are collected in the buffer of `lent`, which `take` gives back.
    pub fn fill<'a>(
        &self,
        lent: &mut Vec<Due>,
        others: impl Iterator<Item = &'a mut Vec<Due>>,
    ) -> usize {
        let found = &mut Job::lock(&self.0).found;
        *found = mem::take(lent);
        others.for_each(|list| found.append(list));
        found.len()
    }

    pub fn sort_on(&self, pool: &ThreadPool, kernel: Kernel) {
        let job = Arc::clone(&self.0);
        pool.spawn(move || Job::lock(&job).sort(kernel));
    }

    /// Appends the rows to `due`, in order. If no thread has begun to sort them, this one does.
    pub fn take(&self, kernel: Kernel, lent: &mut Vec<Due>, due: &mut Vec<Due>) {
        let mut job = Job::lock(&self.0);
        job.sort(kernel);
        due.append(&mut job.sorted);
        *lent = mem::take(&mut job.found);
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
            let (mut lent, mut others) = (Vec::with_capacity(50), [vec![due(2)]]);
            lent.extend([due(3), due(1)]);
            assert_eq!(later.fill(&mut lent, others.iter_mut()), 3);
            assert!(lent.is_empty() && others[0].is_empty());
            later.sort_on(&pool, Kernel::Scalar);
            if is_early {
                release.send(()).unwrap();
                pool.install(|| {});
            }
            let mut taken = Vec::new();
            later.take(Kernel::Scalar, &mut lent, &mut taken);
            assert_eq!(taken, [1, 2, 3].map(due));
            assert_eq!((lent.len(), lent.capacity()), (0, 50));
        }
    }
}
