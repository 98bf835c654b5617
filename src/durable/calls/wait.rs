use std::{
    any::TypeId,
    fmt,
    future::poll_fn,
    panic::Location,
    pin::Pin,
    task::{Context, Poll, ready},
};

use hecs::{Component, Entity};

use super::{Ctx, call::Call};
use crate::{
    Clock, Either, GameState, Span, Stopped,
    base::site::Caller,
    durable::{
        Data,
        journal::{CallKind, Held},
        task::release,
    },
    futures::combine::map,
    race,
    runtime::{diagnostics, durable as hooks, wait_futures, watches},
    tables::{Retried, TieBreak},
};

/// A timed or frame wait, made by a durable [`Ctx`].
///
/// It counts from the moment it is made, awaited or not, and dropping it frees it at once.
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Wait(pub(super) Call);

impl Future for Wait {
    type Output = ();

    #[inline]
    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        self.0.poll_bare_wait()
    }
}

impl fmt::Debug for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wait").finish_non_exhaustive()
    }
}

/// # Waiting
///
/// A wait that is under way keeps its deadline through a load, so a patch may change a span and
/// keep the body's version.
impl<S: GameState> Ctx<S> {
    /// Waits `span` on this `Ctx`'s clock. See the plain [`seconds`](crate::Ctx::seconds).
    #[inline]
    #[track_caller]
    pub fn seconds(self, span: impl Span) -> Wait {
        let call = Call::new(CallKind::Seconds);
        if call.is_live() {
            call.hold_wait(self.plain.seconds(span));
        }
        Wait(call)
    }

    /// [`seconds`](Self::seconds) on [`Clock::Real`], which no pause or scale affects.
    #[track_caller]
    pub fn seconds_realtime(self, span: impl Span) -> Wait {
        self.on(Clock::Real).seconds(span)
    }

    /// Waits until the `n`th tick from now, paused or not. `frames(0)` does not suspend.
    #[track_caller]
    pub fn frames(self, n: u32) -> Wait {
        let call = Call::new(CallKind::Frames);
        if call.is_live() {
            call.hold_wait(self.plain.frames(n));
        }
        Wait(call)
    }

    /// Waits until the next tick, paused or not.
    #[track_caller]
    pub fn next_frame(self) -> Wait {
        self.frames(1)
    }

    /// Waits `n` ticks in which this `Ctx`'s clock moves, so it freezes in a pause.
    #[track_caller]
    pub fn game_frames(self, n: u32) -> Wait {
        let call = Call::new(CallKind::GameFrames);
        if call.is_live() {
            call.hold_wait(self.plain.game_frames(n));
        }
        Wait(call)
    }

    /// Waits `n` calls of `physics_tick` during which this `Ctx`'s clock is not stopped.
    #[track_caller]
    pub fn physics_frames(self, n: u32) -> Wait {
        let call = Call::new(CallKind::PhysicsFrames);
        if call.is_live() {
            call.hold_wait(self.plain.physics_frames(n));
        }
        Wait(call)
    }

    /// Waits until the next `late_tick`.
    #[track_caller]
    pub fn end_of_frame(self) -> Wait {
        let call = Call::new(CallKind::EndOfFrame);
        if call.is_live() {
            call.hold_wait(self.plain.end_of_frame());
        }
        Wait(call)
    }

    /// Waits until `entity` is despawned. It ends at once if the entity does not exist.
    #[track_caller]
    pub fn despawned(self, entity: Entity) -> impl Future<Output = ()> {
        let call = Call::new(CallKind::Despawned);
        if call.is_live() {
            hold_watch(&call, self.watch_despawn(entity));
        }
        let at = Location::caller();
        poll_fn(move |_| call.poll(|| poll_watch(&call, entity, at).map(drop)))
    }

    #[track_caller]
    pub(super) fn watch_despawn(self, entity: Entity) -> crate::Wait {
        let at = Location::caller();
        self.plain.with(|state| self.plain.watch_despawn(state, entity, at))
    }

    /// Waits until `entity`'s [`Timer<K>`](crate::Timer) next falls due. See the plain
    /// [`expiry`](crate::Ctx::expiry).
    ///
    /// # Errors
    /// [`Stopped::Cancelled`] if the entity has no such timer, or the timer is dropped or replaced,
    /// or was left out of a save.
    #[track_caller]
    pub fn expiry<K: 'static>(self, entity: Entity) -> impl Future<Output = Result<(), Stopped>> {
        let (call, at) = (Call::new(CallKind::Expiry), Location::caller());
        if call.is_live() {
            let core = self.plain.core();
            let row = watches::watch_timer(&mut core.runtime(), entity, TypeId::of::<K>(), at);
            hold_watch(&call, crate::Wait::for_row(&core, row));
        }
        poll_fn(move |_| {
            let polled = call.poll(|| poll_watch(&call, entity, at));
            polled.map(|came| came.then_some(()).ok_or(Stopped::Cancelled))
        })
    }

    /// Awaits `future` for at most `span` on this `Ctx`'s clock, counted from this call.
    ///
    /// If both end at the same moment the future wins. Whichever loses is dropped at once.
    ///
    /// # Errors
    /// [`Stopped::TimedOut`] if the time ran out.
    #[track_caller]
    pub fn timeout<F: IntoFuture>(
        self,
        span: impl Span,
        future: F,
    ) -> impl Future<Output = Result<F::Output, Stopped>> {
        let (call, at) = (Call::new(CallKind::Timeout), Location::caller());
        if call.is_live() {
            call.hold_wait(self.plain.timed(span.length(), TieBreak::Last, at));
        }
        let report =
            move |_| hooks::with_core(|core| diagnostics::report_timeout(&mut core.runtime(), at));
        let limit = poll_fn(move |_| call.poll(|| call.poll_wait().map(report)));
        map(race(future, limit), |winner| match winner {
            Either::Left(output) => Ok(output),
            Either::Right(()) => Err(Stopped::TimedOut),
        })
    }
}

/// # Waiting for a condition
///
/// Each tests when it is first polled, and by default again after every
/// [`game_frames(1)`](Self::game_frames). A test that fails leaves nothing in the journal.
impl<S: GameState> Ctx<S> {
    /// Waits until `test` holds.
    #[track_caller]
    pub fn until(self, test: impl Fn(&mut S) -> bool + Sync) -> impl Future<Output = ()> {
        self.until_some(move |state| test(state).then_some(()))
    }

    /// Like [`until`](Self::until), but yields the value that `find` found.
    #[track_caller]
    pub fn until_some<T: Data>(
        self,
        find: impl Fn(&mut S) -> Option<T> + Sync,
    ) -> impl Future<Output = T> {
        let at = Location::caller();
        self.retry(find, move || self.plain.game_frames_at(1, at))
    }

    /// Like [`until`](Self::until), for one of the owner's components. The test fails while there
    /// is none.
    #[track_caller]
    pub fn until_owner<C: Component>(
        self,
        test: impl Fn(&C) -> bool + Sync,
    ) -> impl Future<Output = ()> {
        let at = Location::caller();
        let find = move |state: &mut S| {
            let component = state.world().query_one_mut::<&C>(self.plain.owner()?).ok()?;
            test(component).then_some(())
        };
        self.retry(find, move || self.plain.game_frames_at(1, at))
    }

    /// Like [`until`](Self::until), but waits `interval` on this `Ctx`'s clock after each failure.
    #[track_caller]
    pub fn until_every(
        self,
        interval: impl Span,
        test: impl Fn(&mut S) -> bool + Sync,
    ) -> impl Future<Output = ()> {
        let (interval, at) = (interval.length(), Location::caller());
        let wait = move || self.plain.timed(interval, TieBreak::CreationOrder, at);
        self.retry(move |state| test(state).then_some(()), wait)
    }

    #[track_caller]
    fn retry<T: Data>(
        self,
        find: impl Fn(&mut S) -> Option<T>,
        wait: impl Fn() -> crate::Wait,
    ) -> impl Future<Output = T> {
        let call = Call::new(CallKind::Until);
        let mut since = None;
        poll_fn(move |_| {
            let wait = || wait().aged_from(*since.get_or_insert_with(|| self.plain.real_now()));
            let retry = || self.plain.with(&find).ok_or_else(wait);
            call.poll(|| call.poll_retrying(retry))
        })
    }
}

fn hold_watch(call: &Call, watch: crate::Wait) {
    let Some(row) = watch.into_row() else { return };
    call.with_context(|core, context| {
        if watches::is_watching(&core.runtime(), row) {
            return call.hold(Held::Wait(Some(row)));
        }
        call.hold(Held::Settled(wait_futures::poll(core, row, context) == Poll::Ready(true)));
    });
}

/// A watch that was over when it was made never suspends. A loop on it would hang, so it counts
/// towards the limit on retries.
fn poll_watch(call: &Call, entity: Entity, at: Caller) -> Poll<bool> {
    let held = call.sequence.state().record.held(call.id).cloned();
    let Some(Held::Settled(came)) = held else { return call.poll_wait() };
    ready!(call.with_context(|core, context| {
        wait_futures::limit_retries(core, Retried::Entity(entity), at, context.waker())
    }));
    release(&call.sequence, call.id);
    Poll::Ready(came)
}
