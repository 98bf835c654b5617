use std::fmt;

use crate::{
    Either, Receive, Stopped,
    base::cancel::{CancelFlag, CancelGroup},
    futures::combine::map,
    race,
    report::inspect::WaitKind,
};

/// A flag that is raised once, from any thread, to interrupt work.
///
/// [`guard`](Self::guard) interrupts one await and lets the sequence go on.
/// [`Ctx::cancel_with`](crate::Ctx::cancel_with) ends a whole group of sequences, such as a
/// scene's. Clones are the same token, and dropping one cancels nothing.
#[derive(Clone)]
pub struct Token(CancelFlag);

impl Token {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self(CancelFlag::new())
    }

    /// Cancels the token for good. No sequence runs inside this call.
    pub fn cancel(&self) {
        self.0.raise();
    }

    /// Whether the token has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_raised()
    }

    /// Awaits `future` unless the token is cancelled first, and then drops it at once. The result
    /// borrows nothing from the token.
    ///
    /// # Errors
    /// [`Stopped::Cancelled`] if the token is cancelled, even if the future is ready too.
    #[track_caller]
    pub fn guard<F: IntoFuture>(
        &self,
        future: F,
    ) -> impl Future<Output = Result<F::Output, Stopped>> + use<F> {
        let cancelled = Receive::new(self.0.receiver(), WaitKind::Token);
        let kept_open = self.clone();
        map(race(cancelled, future), move |winner| {
            drop(kept_open);
            match winner {
                Either::Left(_) => Err(Stopped::Cancelled),
                Either::Right(output) => Ok(output),
            }
        })
    }

    pub(crate) fn group(&self) -> CancelGroup {
        self.0.group()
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
