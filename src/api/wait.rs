use std::{
    fmt,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

use crate::{
    Clock,
    base::site::Caller,
    engine::{Core, Counter, Request, TieBreak},
    list::{NONE, RowId, Status},
    time::Length,
};

/// A timed or frame wait, made by a [`Ctx`](crate::Ctx).
///
/// It counts from the moment it is made, awaited or not, and dropping it frees it at once.
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Wait {
    core: Rc<Core>,
    /// `NONE` once it has ended.
    row: RowId,
}

impl Wait {
    #[inline]
    pub(crate) fn for_row(core: &Rc<Core>, row: RowId) -> Self {
        Self { core: Rc::clone(core), row }
    }

    #[inline]
    pub(crate) fn timed(
        core: &Rc<Core>,
        clock: Clock,
        span: Length,
        tie: TieBreak,
        at: Caller,
    ) -> Self {
        // An ending in the inbox may be that of the owner whose clock this would go on.
        let is_plain = tie == TieBreak::CreationOrder && !core.inbox.has_endings();
        let request = Request::timed(clock, span, at).filter(|_| is_plain);
        let relayed = request.and_then(|request| core.relay.make(request));
        Self::for_row(core, relayed.unwrap_or_else(|| timed_row(core, clock, span, tie, at)))
    }

    #[inline]
    pub(crate) fn counted(
        core: &Rc<Core>,
        counter: Counter,
        follows: bool,
        n: u32,
        at: Caller,
    ) -> Self {
        let request = Request::counted(counter, follows, n, at);
        let row = if n == 0 { Some(NONE) } else { request.and_then(|it| core.relay.make(it)) };
        Self::for_row(core, row.unwrap_or_else(|| counted_row(core, counter, follows, n, at)))
    }

    /// Yields whether what it waited for came.
    #[inline(always)]
    pub(crate) fn poll_outcome(&mut self, context: &mut Context<'_>) -> Poll<bool> {
        let Some(polled) = self.core.relay.poll(self.row, context.waker()) else {
            return self.poll_row(context);
        };
        polled.map(|()| {
            self.row = NONE;
            true
        })
    }

    #[inline(never)]
    fn poll_row(&mut self, context: &mut Context<'_>) -> Poll<bool> {
        if self.row == NONE {
            return Poll::Ready(true);
        }
        let (polled, _replaced_waker) =
            self.core.engine_for_wait().poll_wait(self.row, self.core.foreign(context.waker()));
        polled.map(|status| {
            self.row = NONE;
            status == Status::DONE
        })
    }

    pub(crate) fn row(&self) -> RowId {
        self.row
    }

    fn abandon(&mut self) {
        let _waker = self.core.engine_for_wait().drop_wait(self.row);
    }
}

// Not generic and not inlined, so each call site costs one call and the engine is compiled once.

#[inline(never)]
fn timed_row(core: &Core, clock: Clock, span: Length, tie: TieBreak, at: Caller) -> RowId {
    let mut engine = core.engine_for_wait();
    engine.catch_up();
    engine.timed_wait(clock, span, tie, at)
}

#[inline(never)]
fn counted_row(core: &Core, counter: Counter, follows: bool, n: u32, at: Caller) -> RowId {
    core.engine_for_wait().counted_wait(counter, follows, n, at)
}

impl Future for Wait {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        self.poll_outcome(context).map(drop)
    }
}

impl Drop for Wait {
    #[inline]
    fn drop(&mut self) {
        if self.row != NONE {
            self.abandon();
        }
    }
}

impl fmt::Debug for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wait").finish_non_exhaustive()
    }
}
