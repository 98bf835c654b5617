//! The baseline that most games start with: an `Rc` timer for each wait, all ticked every frame.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use super::contender::{Executor, FRAME, Waiter, nanos};
use super::tasks::{TaskId, Tasks};

struct Timer {
    remaining: Cell<i64>,
    task: TaskId,
}

type Timers = Rc<RefCell<Vec<Rc<Timer>>>>;

#[derive(Default)]
pub struct Naive {
    tasks: Tasks,
    timers: Timers,
    due: Vec<TaskId>,
}

impl Executor for Naive {
    type Waiter = NaiveWaiter;

    fn spawn<F>(&mut self, body: impl FnOnce(NaiveWaiter) -> F)
    where
        F: Future<Output = ()> + 'static,
    {
        self.tasks
            .start(|task| body(NaiveWaiter { timers: Rc::clone(&self.timers), task, lateness: 0 }));
    }

    fn run_frame(&mut self) {
        self.timers.borrow_mut().retain(|timer| {
            let remaining = timer.remaining.get() - nanos(FRAME);
            timer.remaining.set(remaining);
            if remaining <= 0 {
                self.due.push(timer.task);
            }
            remaining > 0
        });
        for task in self.due.drain(..) {
            self.tasks.resume(task);
        }
    }
}

pub struct NaiveWaiter {
    timers: Timers,
    task: TaskId,
    lateness: i64,
}

impl Waiter for NaiveWaiter {
    #[inline]
    fn wait(&mut self, span: Duration) -> impl Future<Output = ()> {
        let timer =
            Rc::new(Timer { remaining: Cell::new(nanos(span) - self.lateness), task: self.task });
        self.timers.borrow_mut().push(Rc::clone(&timer));
        poll_fn(move |_| {
            let remaining = timer.remaining.get();
            if remaining > 0 {
                return Poll::Pending;
            }
            self.lateness = -remaining;
            Poll::Ready(())
        })
    }
}
