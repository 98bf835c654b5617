//! Background jobs. Channels decide every race; `PATIENCE` only turns a hang into a failure.

mod endings;
mod limits;
mod panics;
mod pools;
mod results;

use std::{
    sync::mpsc::{Receiver, Sender, channel},
    thread,
    time::{Duration, Instant},
};

use hecs::World;
use hecs_wait::{Handle, Job, JobControl, Scheduler, Stopped};

const PATIENCE: Duration = Duration::from_secs(60);

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "it never happened");
        thread::yield_now();
    }
}

fn result_of<T: Send + 'static>(mut job: Job<T>) -> Result<T, Stopped> {
    eventually(|| job.try_take())
}

fn tick_to_end<T: 'static>(world: &mut World, scheduler: &mut Scheduler, mut it: Handle<T>) -> T {
    let result = eventually(|| {
        scheduler.tick(world, 0.016);
        it.try_take()
    });
    result.unwrap()
}

/// The test's end of a closure that stops halfway.
struct Gate {
    began: Receiver<()>,
    open: Sender<()>,
    was_cancelled: Receiver<bool>,
}

fn gated() -> (Gate, impl FnOnce(&JobControl) + Send + 'static) {
    let ((begin, began), (open, opened), (report, was_cancelled)) =
        (channel(), channel(), channel());
    let work = move |job: &JobControl| {
        job.set_progress(0.5);
        begin.send(()).ok();
        opened.recv().ok();
        report.send(job.is_cancelled()).ok();
    };
    (Gate { began, open, was_cancelled }, work)
}

impl Gate {
    fn await_beginning(&self) {
        self.began.recv_timeout(PATIENCE).unwrap();
    }

    /// Lets the closure go on, and returns whether it then saw the cancel flag.
    fn open(self) -> bool {
        self.open.send(()).unwrap();
        self.was_cancelled.recv_timeout(PATIENCE).unwrap()
    }
}
