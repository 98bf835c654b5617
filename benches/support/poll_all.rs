//! The executor of small game frameworks: every future is polled every frame.

use std::cell::Cell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use super::contender::{Executor, FRAME, Waiter, nanos};
use super::tasks::{Task, resume};

#[derive(Default)]
pub struct PollAll {
    tasks: Vec<Task>,
    now: Rc<Cell<i64>>,
}

impl Executor for PollAll {
    type Waiter = PollAllWaiter;

    fn spawn<F>(&mut self, body: impl FnOnce(PollAllWaiter) -> F)
    where
        F: Future<Output = ()> + 'static,
    {
        self.tasks.push(Box::pin(body(PollAllWaiter {
            now: Rc::clone(&self.now),
            deadline: self.now.get(),
        })));
    }

    fn run_frame(&mut self) {
        self.now.set(self.now.get() + nanos(FRAME));
        self.tasks.retain_mut(resume);
    }
}

pub struct PollAllWaiter {
    now: Rc<Cell<i64>>,
    deadline: i64,
}

impl Waiter for PollAllWaiter {
    #[inline]
    fn wait(&mut self, span: Duration) -> impl Future<Output = ()> {
        self.deadline += nanos(span);
        let (now, deadline) = (&*self.now, self.deadline);
        poll_fn(move |_| if now.get() >= deadline { Poll::Ready(()) } else { Poll::Pending })
    }
}
