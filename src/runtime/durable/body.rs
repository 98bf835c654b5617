//! How the crate's plain futures learn that a durable body is polling them. They sit beneath the
//! durable layer, so that layer lends them a [`Body`] for the length of each poll.

use std::{cell::Cell, task::Waker};

use crate::{base::site::Caller, runtime::Awaiting};

thread_local! {
    /// The address of the waker that a durable body is being polled with, and that body.
    static POLLED: Cell<Option<(usize, &'static dyn Body)>> = const { Cell::new(None) };
}

/// Names the call of a `race_list` or `all_list` in its sequence's journals.
#[derive(Clone, Copy)]
pub(crate) struct ListCall {
    pub journal: u32,
    pub number: u32,
}

/// What a poll of one arm of a list has led to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ArmPoll {
    Pending,
    ArmEnded,
    ListEnded,
}

/// Polls the arm with this index.
pub(crate) type PollArm<'a> = &'a mut dyn FnMut(usize) -> ArmPoll;

/// The durable body that is running.
pub(crate) trait Body: Sync + std::panic::RefUnwindSafe {
    /// Panics, since the body awaits a future that cannot be saved.
    fn refuse_future(&self);

    fn begin_list(&self, arms: usize, at: Caller) -> ListCall;

    /// Polls every arm if `arms` gives their number, and otherwise the arms that have been woken.
    fn poll_list(
        &self,
        list: ListCall,
        arms: Option<usize>,
        awaiting: &mut Awaiting,
        poll_arm: PollArm<'_>,
    );

    fn end_list(&self, list: ListCall);
}

/// Has `waker` stand for `body` until the result is dropped.
pub(crate) fn enter(waker: &Waker, body: &'static dyn Body) -> impl Drop + use<> {
    struct Leave;

    impl Drop for Leave {
        fn drop(&mut self) {
            POLLED.set(None);
        }
    }

    POLLED.set(Some((waker.data().addr(), body)));
    Leave
}

/// The durable body that is being polled with this waker, if there is one.
pub(crate) fn behind(waker: &Waker) -> Option<&'static dyn Body> {
    let (address, body) = POLLED.get().filter(|_| cfg!(feature = "durable"))?;
    (address == waker.data().addr()).then_some(body)
}

/// Call first in the poll of a future that cannot be saved. A durable body that awaits it then fails
/// every time, and not only on the day that the future is not ready.
pub(crate) fn refuse_durable(waker: &Waker) {
    behind(waker).inspect(|body| body.refuse_future());
}
