//! What a `Token` is made of: a flag that is raised once, and memberships that do not keep it.

use std::{
    sync::{Arc, Weak},
    task::Waker,
};

use super::channel::{Receiver, Sender};

/// Each clone can raise the flag.
pub(crate) struct CancelFlag(Arc<Sender<()>>);

impl Clone for CancelFlag {
    fn clone(&self) -> Self {
        super::sharing::note_clone();
        Self(Arc::clone(&self.0))
    }
}

impl CancelFlag {
    pub fn new() -> Self {
        Self(Arc::new(Sender::new()))
    }

    pub fn raise(&self) {
        let _already_raised = self.0.keep(());
    }

    pub fn is_raised(&self) -> bool {
        self.0.has_kept()
    }

    pub fn receiver(&self) -> Receiver<()> {
        self.0.receive_one()
    }

    pub fn group(&self) -> CancelGroup {
        CancelGroup { channel: Sender::clone(&self.0), flag: Arc::downgrade(&self.0) }
    }
}

/// A way to hear of a flag, but not to raise it.
#[derive(Clone)]
pub(crate) struct CancelGroup {
    /// Keeps the channel open, since its closing would wake the members too.
    channel: Sender<()>,
    flag: Weak<Sender<()>>,
}

impl CancelGroup {
    pub fn is(&self, other: &Self) -> bool {
        self.channel.is(&other.channel)
    }

    /// False once the flag has been dropped unraised.
    pub fn can_cancel(&self) -> bool {
        self.flag.upgrade().is_some() || self.channel.has_kept()
    }

    /// Has the flag wake `waker`, at once if it is raised, for as long as the result is kept.
    pub fn join(self, waker: Waker) -> Membership {
        let receiver = self.channel.receive_one();
        if receiver.poll(Some(&waker)).is_ready() {
            waker.wake();
        }
        Membership { _receiver: receiver, group: self }
    }
}

pub(crate) struct Membership {
    // Dropped first, so that it never sees the channel close.
    _receiver: Receiver<()>,
    pub group: CancelGroup,
}
