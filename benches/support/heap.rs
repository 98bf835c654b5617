//! A hand-written executor: a binary heap of deadlines, and a list for the next frame.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::future::poll_fn;
use std::mem;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use super::contender::{Executor, FRAME, Waiter, nanos};
use super::tasks::{TaskId, Tasks};

#[derive(Default)]
struct Queues {
    deadlines: BinaryHeap<Reverse<(i64, TaskId)>>,
    next_frame: Vec<TaskId>,
}

#[derive(Default)]
pub struct Heap {
    tasks: Tasks,
    queues: Rc<RefCell<Queues>>,
    this_frame: Vec<TaskId>,
    now: i64,
}

impl Heap {
    fn pop_due(&self) -> Option<TaskId> {
        let deadlines = &mut self.queues.borrow_mut().deadlines;
        let &Reverse((deadline, task)) = deadlines.peek()?;
        (deadline <= self.now).then(|| {
            deadlines.pop();
            task
        })
    }
}

impl Executor for Heap {
    type Waiter = HeapWaiter;

    fn spawn<F>(&mut self, body: impl FnOnce(HeapWaiter) -> F)
    where
        F: Future<Output = ()> + 'static,
    {
        self.tasks.start(|task| {
            body(HeapWaiter { queues: Rc::clone(&self.queues), task, deadline: self.now })
        });
    }

    fn run_frame(&mut self) {
        self.now += nanos(FRAME);
        mem::swap(&mut self.this_frame, &mut self.queues.borrow_mut().next_frame);
        while let Some(task) = self.pop_due() {
            self.tasks.resume(task);
        }
        for task in self.this_frame.drain(..) {
            self.tasks.resume(task);
        }
    }
}

pub struct HeapWaiter {
    queues: Rc<RefCell<Queues>>,
    task: TaskId,
    deadline: i64,
}

impl HeapWaiter {
    pub fn next_frame(&self) -> impl Future<Output = ()> {
        self.queues.borrow_mut().next_frame.push(self.task);
        suspend()
    }
}

impl Waiter for HeapWaiter {
    #[inline]
    fn wait(&mut self, span: Duration) -> impl Future<Output = ()> {
        self.deadline += nanos(span);
        let entry = Reverse((self.deadline, self.task));
        self.queues.borrow_mut().deadlines.push(entry);
        suspend()
    }
}

/// Pending once. A task is only polled when it is due, so there is nothing to check.
fn suspend() -> impl Future<Output = ()> {
    let mut suspended = false;
    poll_fn(
        move |_| {
            if mem::replace(&mut suspended, true) { Poll::Ready(()) } else { Poll::Pending }
        },
    )
}
