//! Notices an await of a future that is not durable.
//!
//! Bodies are polled with a waker that durable futures ignore. Any other future has to clone or
//! wake that waker before it suspends, and the probe notices both.

use std::{
    cell::RefCell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Wake, Waker},
};

use crate::runtime::durable::body::{self, Body};

#[derive(Default)]
struct WasWoken(AtomicBool);

impl Wake for WasWoken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

pub(in crate::durable) struct Probe(RefCell<(Arc<WasWoken>, Waker)>);

impl Default for Probe {
    fn default() -> Self {
        let was_woken = Arc::<WasWoken>::default();
        Self(RefCell::new((Arc::clone(&was_woken), was_woken.into())))
    }
}

impl Probe {
    /// Returns the result of `poll`, or `None` if it has cloned or woken the waker.
    #[inline]
    pub fn poll<R>(
        &self,
        body: &'static dyn Body,
        poll: impl FnOnce(&mut Context<'_>) -> R,
    ) -> Option<R> {
        let polled = {
            let (_, waker) = &*self.0.borrow();
            let _entered = body::enter(waker, body);
            poll(&mut Context::from_waker(waker))
        };
        (!self.renew_if_used()).then_some(polled)
    }

    /// Replaces the waker if it has been used, so that the next sequence is not blamed for its
    /// clones. Returns whether it had been. Call this after a poll that panicked.
    #[inline]
    pub fn renew_if_used(&self) -> bool {
        let is_used = {
            let (was_woken, _) = &*self.0.borrow();
            Arc::strong_count(was_woken) > 2 || was_woken.0.load(Relaxed)
        };
        if is_used {
            self.renew();
        }
        is_used
    }

    #[cold]
    fn renew(&self) {
        self.0.swap(&Self::default().0);
    }
}
