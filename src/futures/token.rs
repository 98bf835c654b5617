use std::{
    fmt,
    sync::Arc,
    task::{Wake, Waker},
};

use crate::{
    Either, Receive, Stopped,
    base::channel::{Receiver, Sender},
    engine::Key,
    futures::combine::map,
    inbox::{Ending, Inbox},
    race,
    report::inspect::WaitKind,
};

/// A flag that is raised once, from any thread, to interrupt work.
///
/// [`guard`](Self::guard) interrupts one await and lets the sequence go on.
/// [`Ctx::cancel_with`](crate::Ctx::cancel_with) ends a whole group of sequences, such as a
/// scene's. Clones are the same token, and dropping one cancels nothing.
#[derive(Clone)]
pub struct Token(Sender<()>);

impl Token {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self(Sender::new())
    }

    /// Cancels the token for good. No sequence runs inside this call.
    pub fn cancel(&self) {
        let _already_cancelled = self.0.keep(());
    }

    /// Whether the token has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.has_kept()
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
        let cancelled = Receive::new(self.0.receive_one(), WaitKind::Token);
        let kept_open = self.clone();
        map(race(cancelled, future), move |winner| {
            drop(kept_open);
            match winner {
                Either::Left(_) => Err(Stopped::Cancelled),
                Either::Right(output) => Ok(output),
            }
        })
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.0.is(&other.0)
    }

    /// Has this token's cancellation end a sequence, for as long as the result is kept.
    pub(crate) fn enrol(&self, inbox: Arc<Inbox>, key: Key) -> Membership {
        let (receiver, waker) =
            (self.0.receive_one(), Waker::from(Arc::new(Canceller(inbox, key))));
        if receiver.poll(Some(&waker)).is_ready() {
            waker.wake();
        }
        Membership { _receiver: receiver, token: self.clone() }
    }
}

pub(crate) struct Membership {
    // Dropped first, so that it never sees the token close.
    _receiver: Receiver<()>,
    pub token: Token,
}

struct Canceller(Arc<Inbox>, Key);

impl Wake for Canceller {
    fn wake(self: Arc<Self>) {
        let Self(inbox, Key { index, serial }) = &*self;
        inbox.end(Ending::Sequence { index: *index, serial: *serial });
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
