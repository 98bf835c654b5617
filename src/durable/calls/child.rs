use std::{
    fmt,
    marker::PhantomData,
    mem,
    pin::Pin,
    rc::Rc,
    sync::MutexGuard,
    task::{Context, Poll, ready},
};

use super::call;
use crate::{
    Stopped,
    durable::{
        Data, data,
        journal::{CallId, ChildState, Held},
        sequence::{OUTSIDE, Sequence},
        store::Store,
        task::{arms, release},
    },
    report::inspect::WaitKind,
    runtime::{Awaiting, Core, durable as hooks, lifecycle, wait_futures},
    tables::Retried,
};

/// A handle to a sequence that a durable sequence has started. Await it for the result. If you drop
/// it, the sequence keeps running.
///
/// The result can be taken only once. Awaiting the handle again yields [`Stopped::Closed`].
///
/// It is `Sync`, so the passes of a loop can [`cancel`](Self::cancel) a child that was started outside.
pub struct Child<R> {
    /// A `Call` would not be `Sync`. The call belongs to whichever sequence is current.
    call: CallId,
    cancels_on_drop: bool,
    awaiting: Awaiting,
    result: PhantomData<fn() -> R>,
    not_send: PhantomData<MutexGuard<'static, ()>>,
}

impl<R> Child<R> {
    #[track_caller]
    pub(super) fn new(call: CallId) -> Self {
        let awaiting = Awaiting::here(WaitKind::Sequence);
        Self { call, cancels_on_drop: false, awaiting, result: PhantomData, not_send: PhantomData }
    }

    /// Ends the sequence, if it has not ended. It never runs again, and its future is dropped
    /// before any other sequence runs.
    #[track_caller]
    pub fn cancel(&self) {
        let sequence = Sequence::try_current().or_else(sequence_of_tween).expect(OUTSIDE);
        if sequence.is_live()
            && let Some(key) = self.with_state(&sequence, |child| child.key).flatten()
        {
            hooks::with_core(|core| lifecycle::cancel(&mut core.runtime(), key));
        }
    }

    /// Makes this handle cancel the sequence when it is dropped.
    #[must_use = "dropping this cancels the sequence at once"]
    pub fn cancel_on_drop(mut self) -> Self {
        self.cancels_on_drop = true;
        self
    }

    /// `None` once the result has been taken.
    fn with_state<T>(
        &self,
        sequence: &Sequence,
        use_state: impl FnOnce(&mut ChildState) -> T,
    ) -> Option<T> {
        match sequence.state().record.held(self.call)? {
            Held::Child(child) => Some(use_state(child)),
            _ => None,
        }
    }
}

/// The running sequence, if it is durable. A tween's closure runs as its sequence, but outside any poll.
fn sequence_of_tween() -> Option<Rc<Sequence>> {
    let mut sequence = None;
    hooks::with_core(|core| {
        let key = lifecycle::running(&core.runtime());
        sequence = key.and_then(|key| Store::of(core).sequence(key));
    });
    sequence
}

impl<R: Data> Child<R> {
    fn poll_end(
        &self,
        sequence: &Sequence,
        core: &Core,
        context: &Context<'_>,
    ) -> Poll<Result<R, Stopped>> {
        let limit = |about| {
            wait_futures::limit_retries(core, about, self.awaiting.location(), context.waker())
        };
        let Some((key, has_run)) = self.with_state(sequence, |child| (child.key, child.has_run))
        else {
            let CallId { journal, number } = self.call;
            ready!(limit(Retried::Spent {
                serial: u64::from(journal.0) << 32 | u64::from(number)
            }));
            return Poll::Ready(Err(Stopped::Closed));
        };
        if key.is_some_and(|key| lifecycle::is_live(&core.runtime(), key)) {
            let arm = sequence.state().arm;
            let before = self.with_state(sequence, |child| {
                (mem::replace(&mut child.is_awaited, true), mem::replace(&mut child.arm, arm))
            });
            sequence.state().has_changed |= before != Some((true, arm));
            return Poll::Pending;
        }
        if !key.map_or(has_run, |key| lifecycle::has_run(&core.runtime(), key)) {
            // The limit asks whether the child was started in this poll. A child with no key ended
            // before this poll, so the lowest serial gives the right answer.
            ready!(limit(Retried::NeverRan { serial: key.map_or(1, |key| key.serial) }));
        }
        let outcome = self.with_state(sequence, |child| match child.stopped {
            Some(stopped) => Err(stopped),
            None => Ok(data::decode(&child.result).unwrap_or_else(|_| refuse_result::<R>())),
        });
        release(sequence, self.call);
        Poll::Ready(outcome.unwrap_or(Err(Stopped::Closed)))
    }
}

#[cold]
fn refuse_result<R>() -> ! {
    panic!(
        "the result of a loaded sequence cannot be read as a `{}`: when a body's result changes its \
         type, the bodies that start it need new versions too",
        std::any::type_name::<R>()
    )
}

impl<R: Data> Future for Child<R> {
    type Output = Result<R, Stopped>;

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
        let (sequence, call) = (&*Sequence::current(), self.call);
        let polled = call::poll(sequence, call, || {
            let arm = sequence.state().arm;
            arms::with_context(sequence.key(), arm, |core, context| {
                self.poll_end(sequence, core, context)
            })
        });
        if polled.is_pending() {
            sequence.note_awaited(call, &mut self.awaiting);
        }
        polled
    }
}

impl<R> Drop for Child<R> {
    fn drop(&mut self) {
        if let Some(sequence) = Sequence::try_current() {
            if self.cancels_on_drop {
                self.cancel();
            }
            release(&sequence, self.call);
        }
    }
}

impl<R> fmt::Debug for Child<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Child").finish_non_exhaustive()
    }
}
