use std::{
    fmt,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

use crate::{
    Clock,
    engine::{Core, Counter, TieBreak},
    list::{NONE, RowId, Status},
    site::Caller,
    time::{Length, Nanos},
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
        Self::for_row(core, timed_row(core, clock, span, tie, at))
    }

    #[inline]
    pub(crate) fn counted(
        core: &Rc<Core>,
        counter: Counter,
        follows: bool,
        n: u32,
        at: Caller,
    ) -> Self {
        Self::for_row(core, if n == 0 { NONE } else { counted_row(core, counter, follows, n, at) })
    }

    /// Yields whether what it waited for came.
    pub(crate) fn poll_outcome(&mut self, context: &mut Context<'_>) -> Poll<bool> {
        if self.row == NONE {
            return Poll::Ready(true);
        }
        let (polled, _replaced_waker) = self.core.engine().poll_wait(self.row, context.waker());
        polled.map(|status| {
            self.row = NONE;
            status == Status::DONE
        })
    }

    /// What a pending timed wait will have left when the frame ends.
    pub(crate) fn left_at_frame_end(&self) -> Nanos {
        self.core.engine().left_at_frame_end(self.row)
    }

    /// Whether the running sequence has been asked to skip to its end.
    #[inline]
    pub(crate) fn is_hurried(&self) -> bool {
        self.core.engine().is_running_hurried()
    }

    fn abandon(&mut self) {
        let _waker = self.core.engine().drop_wait(self.row);
    }
}

// Not generic and not inlined, so each call site costs one call and the engine is compiled once.

fn timed_row(core: &Core, clock: Clock, span: Length, tie: TieBreak, at: Caller) -> RowId {
    // The sequence may just have despawned the owner whose clock this would go on.
    core.synced().timed_wait(clock, span, tie, at)
}

fn counted_row(core: &Core, counter: Counter, follows: bool, n: u32, at: Caller) -> RowId {
    core.engine().counted_wait(counter, follows, n, at)
}

impl Future for Wait {
    type Output = ();

    #[inline]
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
