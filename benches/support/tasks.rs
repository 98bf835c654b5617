//! Boxed futures for the hand-written executors.

use std::pin::Pin;
use std::task::{Context, Waker};

pub type Task = Pin<Box<dyn Future<Output = ()>>>;

/// Polls `task` and says whether it is still waiting.
///
/// These executors know by themselves what to resume, so they pay for no wakers.
#[inline]
pub fn resume(task: &mut Task) -> bool {
    let mut context = Context::from_waker(Waker::noop());
    task.as_mut().poll(&mut context).is_pending()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId(u32);

/// Tasks by id, in slots that are reused.
#[derive(Default)]
pub struct Tasks {
    slots: Vec<Option<Task>>,
    free: Vec<TaskId>,
}

impl Tasks {
    /// Stores the future that `make` returns, and runs it to its first wait.
    pub fn start<F: Future<Output = ()> + 'static>(&mut self, make: impl FnOnce(TaskId) -> F) {
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            TaskId(self.slots.len() as u32 - 1)
        });
        self.slots[id.0 as usize] = Some(Box::pin(make(id)));
        self.resume(id);
    }

    #[inline]
    pub fn resume(&mut self, id: TaskId) {
        let slot = &mut self.slots[id.0 as usize];
        if slot.as_mut().is_some_and(|task| !resume(task)) {
            *slot = None;
            self.free.push(id);
        }
    }
}
