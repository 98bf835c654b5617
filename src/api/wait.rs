use std::{
    fmt,
    future::poll_fn,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, ready},
};

use hecs::Entity;

use crate::{
    Clock, Stopped,
    base::site::Caller,
    runtime::{Core, wait_futures, watches},
    tables::{Retried, TieBreak, WaitId},
    time::{Counter, Length, Nanos},
};

/// A wait for time or frames, made by methods such as [`Ctx::seconds`](crate::Ctx::seconds).
///
/// It starts counting when it is made, not when it is awaited. Dropping it frees it at once.
///
/// ```
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let skill = scheduler.start(&mut world, async |cx| {
///     let cooldown = cx.seconds(3.0);
///     cx.seconds(1.0).await; // the cast
///     cooldown.await; // only two more seconds
/// });
/// scheduler.tick(&mut world, 3.0);
/// assert!(skill.is_finished());
/// ```
#[doc(alias("YieldInstruction", "SceneTreeTimer"))]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Wait {
    core: Rc<Core>,
    /// `NONE` once it has ended.
    row: WaitId,
}

impl Wait {
    #[inline]
    pub(crate) fn for_row(core: &Rc<Core>, row: WaitId) -> Self {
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
        Self::for_row(core, wait_futures::timed(core, clock, span, tie, at))
    }

    #[inline]
    pub(crate) fn counted(
        core: &Rc<Core>,
        counter: Counter,
        follows: bool,
        n: u32,
        at: Caller,
    ) -> Self {
        let row = if n == 0 {
            WaitId::NONE
        } else {
            wait_futures::counted(core, counter, follows, n, at)
        };
        Self::for_row(core, row)
    }

    /// Yields whether what it waited for came.
    #[inline(always)]
    pub(crate) fn poll_outcome(&mut self, context: &mut Context<'_>) -> Poll<bool> {
        let came = ready!(wait_futures::poll(&self.core, self.row, context));
        self.row = WaitId::NONE;
        Poll::Ready(came)
    }

    /// Gives up the row without freeing it.
    #[inline]
    pub(crate) fn into_row(mut self) -> Option<WaitId> {
        std::mem::take(&mut self.row).some()
    }

    /// Has the inspector and the watchdog count its age from `since`, as one try of a longer wait.
    #[inline]
    pub(crate) fn aged_from(self, since: Nanos) -> Self {
        wait_futures::set_made_at(&self.core, self.row, since);
        self
    }

    pub(crate) fn core(&self) -> &Core {
        &self.core
    }

    pub(crate) fn row(&self) -> WaitId {
        self.row
    }

    /// Awaits a row that watches `entity` or its timer. If the outcome
    /// was settled before the wait began, a loop on it is limited.
    pub(crate) fn watch(
        mut self,
        entity: Entity,
        at: Caller,
    ) -> impl Future<Output = Result<(), Stopped>> {
        let mut is_settled = !watches::is_watching(&self.core.runtime(), self.row);
        poll_fn(move |context| {
            if is_settled {
                ready!(wait_futures::limit_retries(
                    &self.core,
                    Retried::Entity(entity),
                    at,
                    context.waker()
                ));
                is_settled = false;
            }
            self.poll_outcome(context).map(|came| came.then_some(()).ok_or(Stopped::Cancelled))
        })
    }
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
        if self.row != WaitId::NONE {
            wait_futures::abandon(&self.core, self.row);
        }
    }
}

impl fmt::Debug for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wait").finish_non_exhaustive()
    }
}
