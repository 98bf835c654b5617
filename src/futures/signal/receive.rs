use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use crate::{
    Stopped,
    base::channel::Receiver,
    report::inspect::WaitKind,
    runtime::{Awaiting, durable::body::refuse_durable, wait_futures},
    tables::Retried,
};

/// A wait for one value of a [`Signal`](crate::Signal) or [`Promise`](crate::Promise).
///
/// It yields [`Stopped::Closed`] if the last clone of the signal or promise is dropped first.
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Receive<T> {
    receiver: Receiver<T>,
    awaiting: Awaiting,
}

impl<T> Receive<T> {
    #[track_caller]
    pub(crate) fn new(receiver: Receiver<T>, kind: WaitKind) -> Self {
        Self { receiver, awaiting: Awaiting::here(kind) }
    }
}

impl<T> Future for Receive<T> {
    type Output = Result<T, Stopped>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { receiver, awaiting } = self.get_mut();
        poll_noting(receiver, awaiting, context)
    }
}

pub(super) fn poll_noting<T>(
    receiver: &Receiver<T>,
    awaiting: &mut Awaiting,
    context: &Context<'_>,
) -> Poll<Result<T, Stopped>> {
    refuse_durable(context.waker());
    let polled = receiver.poll(Some(context.waker()));
    match polled {
        Poll::Pending => awaiting.note(),
        // It stays closed, so this answer can be put off.
        Poll::Ready(Err(_)) => {
            let (channel, number) = receiver.identity();
            let about = Retried::Source(channel, number);
            ready!(wait_futures::limit_current_retries(
                about,
                awaiting.location(),
                context.waker()
            ));
        }
        Poll::Ready(Ok(_)) => {}
    }
    polled
}

impl<T> fmt::Debug for Receive<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receive").finish_non_exhaustive()
    }
}
