use std::{
    fmt,
    marker::PhantomData,
    mem,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, ready},
};

use crate::{
    SequenceId, Stopped, Token,
    report::inspect::WaitKind,
    runtime::{Awaiting, Core, lifecycle, waiting},
    tables::{Key, Retried},
};

/// A started sequence. Await it for the result; drop it and the sequence runs on.
///
/// ```
/// # use hecs_wait::{Scheduler, Stopped};
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// let director = scheduler.start(&mut world, async |cx| {
///     let walk = cx.start(async |cx| cx.seconds(3.0).await);
///     cx.seconds(1.0).await;
///     walk.cancel();
///     assert_eq!(walk.await, Err(Stopped::Cancelled));
/// });
/// scheduler.tick(&mut world, 1.0);
/// assert!(director.is_finished());
/// ```
pub struct Handle<T> {
    core: Rc<Core>,
    key: Key,
    /// Whether it still holds the sequence's slot, where the result is kept.
    is_holding: bool,
    awaiting: Awaiting,
    /// Invariant, since the result is found by its exact type.
    output: PhantomData<fn(T) -> T>,
}

impl<T> Handle<T> {
    #[inline]
    #[track_caller]
    pub(crate) fn new(core: &Rc<Core>, key: Key) -> Self {
        Self {
            core: Rc::clone(core),
            key,
            is_holding: key != Key::INVALID,
            awaiting: Awaiting::here(WaitKind::Sequence),
            output: PhantomData,
        }
    }

    /// Ends the sequence, if it has not ended. It never runs again, and its future is dropped
    /// before any other sequence runs.
    pub fn cancel(&self) {
        lifecycle::cancel(&mut self.core.runtime(), self.key);
    }

    /// Whether the sequence has returned, panicked, been cancelled or lost its owner.
    ///
    /// One that is [queued](crate::Commands::queue_on) may notice the loss only at its first turn.
    pub fn is_finished(&self) -> bool {
        !lifecycle::is_live(&self.core.runtime(), self.key)
    }

    /// The sequence's id.
    pub fn id(&self) -> SequenceId {
        self.core.id_of(self.key)
    }

    /// Takes the result without waiting, for code that is not async.
    ///
    /// Returns `None` while the sequence runs. There is one result: after it, this and `await`
    /// give [`Stopped::Closed`].
    pub fn try_take(&mut self) -> Option<Result<T, Stopped>>
    where
        T: 'static,
    {
        if !self.is_finished() {
            return None;
        }
        if !mem::take(&mut self.is_holding) {
            let never_ran = self.key == Key::INVALID;
            return Some(Err(if never_ran { Stopped::Cancelled } else { Stopped::Closed }));
        }
        let (result, _waker) = lifecycle::release_handle(&mut self.core.runtime(), self.key);
        Some(result.and_then(|mut task| {
            let mut output = None::<T>;
            task.get().take_output(&mut output);
            output.ok_or(Stopped::Closed)
        }))
    }

    /// Why awaiting it would fail at once, in a way that a loop could repeat for ever.
    fn answer_without_waiting(&self) -> Option<Retried> {
        let (rt, serial) = (self.core.runtime(), self.key.serial);
        if !self.is_holding && self.key != Key::INVALID {
            return Some(Retried::Spent { serial });
        }
        let never_ran = !lifecycle::is_live(&rt, self.key) && !lifecycle::has_run(&rt, self.key);
        never_ran.then_some(Retried::NeverRan { serial })
    }

    /// Turns this into a guard that cancels the sequence when it is dropped.
    pub fn cancel_on_drop(self) -> CancelOnDrop<T> {
        CancelOnDrop(self)
    }

    /// Has the sequence end when `token` is cancelled. See [`Ctx::cancel_with`](crate::Ctx::cancel_with).
    pub fn cancel_with(self, token: &Token) -> Self {
        lifecycle::cancel_with(&mut self.core.runtime(), self.key, token.group());
        self
    }
}

impl<T: 'static> Future for Handle<T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if let Some(about) = self.answer_without_waiting() {
            ready!(waiting::limit_retries(
                &self.core,
                about,
                self.awaiting.location(),
                context.waker()
            ));
        }
        if let Some(result) = self.try_take() {
            return Poll::Ready(result);
        }
        let waker = waiting::foreign(&self.core, context.waker());
        let _replaced_waker = lifecycle::await_end(&mut self.core.runtime(), self.key, waker);
        self.awaiting.note();
        Poll::Pending
    }
}

impl<T> Drop for Handle<T> {
    #[inline]
    fn drop(&mut self) {
        if self.is_holding && !lifecycle::try_detach(&mut self.core.runtime(), self.key) {
            release(&self.core, self.key);
        }
    }
}

fn release(core: &Core, key: Key) {
    let _released = lifecycle::release_handle(&mut core.runtime(), key);
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.id()).finish()
    }
}

/// A [`Handle`] that cancels its sequence when it is dropped. It can be awaited too.
#[must_use = "dropping this cancels the sequence at once"]
pub struct CancelOnDrop<T>(Handle<T>);

impl<T> CancelOnDrop<T> {
    /// The handle inside.
    pub fn handle(&self) -> &Handle<T> {
        &self.0
    }
}

impl<T: 'static> Future for CancelOnDrop<T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context)
    }
}

impl<T> Drop for CancelOnDrop<T> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl<T> fmt::Debug for CancelOnDrop<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CancelOnDrop").field(&self.0.id()).finish()
    }
}
