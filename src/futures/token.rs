use std::{
    fmt,
    panic::Location,
    pin::Pin,
    task::{Context, Poll, ready},
};

use pin_project_lite::pin_project;

use crate::{
    Either, Receive, Stopped,
    base::{
        cancel::{CancelFlag, CancelGroup},
        site::Caller,
    },
    futures::combine::map,
    race,
    report::inspect::WaitKind,
    runtime::wait_futures,
    tables::Retried,
};

/// A cancellation token: a flag that is set once, from any thread, to interrupt work.
///
/// - [`guard`](Self::guard) interrupts one await, and lets the sequence continue.
/// - [`Ctx::cancel_with`](crate::Ctx::cancel_with) ends a whole group of sequences, such as a
///   scene's.
///
/// Clones are the same token, and dropping one cancels nothing.
#[doc(alias("CancellationToken", "CancellationTokenSource"))]
#[derive(Clone)]
pub struct Token(CancelFlag);

impl Token {
    /// Creates a token that is not cancelled.
    pub fn new() -> Self {
        Self(CancelFlag::new())
    }

    /// Cancels the token. This cannot be undone. No sequence runs inside this call.
    pub fn cancel(&self) {
        self.0.raise();
    }

    /// Whether the token has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_raised()
    }

    /// Awaits `future`, unless the token is cancelled first. In that case the future is dropped at
    /// once. The result does not borrow the token.
    ///
    /// ```
    /// # use hecs_wait::Token;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let skip = Token::new();
    /// let token = skip.clone();
    /// let mut line = scheduler.start(&mut world, async move |cx| {
    ///     if token.guard(cx.seconds(5.0)).await.is_ok() { "read" } else { "skipped" }
    /// });
    /// skip.cancel();
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(line.try_take(), Some(Ok("skipped")));
    /// ```
    ///
    /// # Errors
    /// [`Stopped::Cancelled`] if the token is cancelled, even if the future is ready too.
    #[doc(alias = "WithCancellation")]
    #[track_caller]
    pub fn guard<F: IntoFuture>(
        &self,
        future: F,
    ) -> impl Future<Output = Result<F::Output, Stopped>> + use<F> {
        let receiver = self.0.receiver();
        let retried = self.is_cancelled().then(|| Retried::Source(receiver.identity().0, 0));
        let (cancelled, kept_open) = (Receive::new(receiver, WaitKind::Token), self.clone());
        let future = map(race(cancelled, future), move |winner| {
            drop(kept_open);
            match winner {
                Either::Left(_) => Err(Stopped::Cancelled),
                Either::Right(output) => Ok(output),
            }
        });
        Guard { future, retried, location: Location::caller() }
    }

    pub(crate) fn group(&self) -> CancelGroup {
        self.0.group()
    }
}

pin_project! {
    /// Keeps a loop on a token that is cancelled already from hanging the tick. The limit is around
    /// the race and not on its arm, or the guarded future would run while that is put off.
    struct Guard<F> {
        #[pin]
        future: F,
        retried: Option<Retried>,
        location: Caller,
    }
}

impl<F: Future> Future for Guard<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        if let Some(about) = *this.retried {
            ready!(wait_futures::limit_current_retries(about, this.location, context.waker()));
        }
        this.future.poll(context)
    }
}

impl Default for Token {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("is_cancelled", &self.is_cancelled()).finish()
    }
}
