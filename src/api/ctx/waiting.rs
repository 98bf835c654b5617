use std::{
    any::TypeId,
    panic::Location,
    pin::pin,
    task::{Context, Poll, Waker},
};

use hecs::Entity;

use crate::{
    Clock, Ctx, Either, GameState, Span, Stopped, Wait,
    base::site::Caller,
    futures::combine::map,
    race,
    runtime::{diagnostics, watches},
    tables::TieBreak,
    time::{Counter, Length},
};

/// # Waiting
impl<S: GameState> Ctx<S> {
    /// Waits `span` on this `Ctx`'s clock, counted from the sequence's moment, so a chain of waits
    /// does not drift.
    ///
    /// A zero, negative or NaN span ends at the start of the next tick in which the clock moves;
    /// NaN is reported. An infinite span never ends.
    #[inline]
    #[track_caller]
    pub fn seconds(self, span: impl Span) -> Wait {
        self.timed(span.length(), TieBreak::CreationOrder, Location::caller())
    }

    /// [`seconds`](Self::seconds) on [`Clock::Real`], which no pause or scale affects.
    #[inline]
    #[track_caller]
    pub fn seconds_realtime(self, span: impl Span) -> Wait {
        self.on(Clock::Real).seconds(span)
    }

    /// Waits until the `n`th tick from now, paused or not. `frames(0)` does not suspend.
    #[inline]
    #[track_caller]
    pub fn frames(self, n: u32) -> Wait {
        self.counted(Counter::Ticks, false, n, Location::caller())
    }

    /// Waits until the next tick, paused or not.
    #[inline]
    #[track_caller]
    pub fn next_frame(self) -> Wait {
        self.frames(1)
    }

    /// Waits `n` ticks in which this `Ctx`'s clock moves, so it freezes in a pause.
    #[inline]
    #[track_caller]
    pub fn game_frames(self, n: u32) -> Wait {
        self.game_frames_at(n, Location::caller())
    }

    /// Waits `n` calls of `physics_tick` during which this `Ctx`'s clock is not stopped.
    #[track_caller]
    pub fn physics_frames(self, n: u32) -> Wait {
        let follows = self.clock == Clock::Owner;
        self.counted(Counter::Physics(self.clock.base()), follows, n, Location::caller())
    }

    /// Waits until the next `late_tick`.
    #[track_caller]
    pub fn end_of_frame(self) -> Wait {
        self.counted(Counter::LateTicks, false, 1, Location::caller())
    }

    #[inline]
    #[track_caller]
    pub(crate) fn timed(self, span: Length, tie: TieBreak, at: Caller) -> Wait {
        self.scope(|scope| Wait::timed(scope.core(), self.clock, span, tie, at))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn game_frames_at(self, n: u32, at: Caller) -> Wait {
        self.counted(Counter::Moving(self.clock.base()), self.clock == Clock::Owner, n, at)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn counted(self, counter: Counter, follows: bool, n: u32, at: Caller) -> Wait {
        self.scope(|scope| Wait::counted(scope.core(), counter, follows, n, at))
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
        let location = Location::caller();
        let limit = self.timed(span.length(), TieBreak::Last, location);
        map(race(future, limit), move |winner| match winner {
            Either::Left(output) => Ok(output),
            Either::Right(()) => {
                let _ = Self::try_scope(|scope| {
                    diagnostics::report_timeout(&mut scope.core().runtime(), location)
                });
                Err(Stopped::TimedOut)
            }
        })
    }

    /// Waits until `entity`'s [`Timer<K>`](crate::Timer) next falls due, and resumes at that
    /// moment. It ends at once if the timer has finished, and waits on through a restart.
    ///
    /// If several timers of that kind have been made for the entity, it watches only the newest. To
    /// stack effects, give each an entity of its own with its own timer, and await that.
    ///
    /// # Errors
    /// [`Stopped::Cancelled`] if the entity has no such timer, or the timer is dropped or replaced.
    #[track_caller]
    pub fn expiry<K: 'static>(self, entity: Entity) -> impl Future<Output = Result<(), Stopped>> {
        let (core, at) = (self.core(), Location::caller());
        let row = watches::watch_timer(&mut core.runtime(), entity, TypeId::of::<K>(), at);
        Wait::for_row(&core, row).watch(entity, at)
    }

    /// Waits until `entity` is despawned. It ends at once if the entity does not exist.
    ///
    /// An entity that is moved out with `World::take` drops nothing, and is noticed within 64 ticks.
    #[track_caller]
    pub fn despawned(self, entity: Entity) -> impl Future<Output = ()> {
        let (_in_a_sequence, location) = (self.core(), Location::caller());
        let watch = move |state: &mut S| {
            self.watch_despawn(state, entity, location).watch(entity, location)
        };
        // Inside `with` the world cannot be had until this is polled.
        let early = self.try_with(watch);
        async move { early.unwrap_or_else(|| self.with(watch)).await.unwrap_or_default() }
    }

    pub(crate) fn watch_despawn(self, state: &mut S, entity: Entity, at: Caller) -> Wait {
        let core = self.core();
        let row = watches::watch_despawn(&mut core.runtime(), state.world(), entity, at);
        Wait::for_row(&core, row)
    }

    /// Awaits a future that never wakes its waker, such as macroquad's, by polling it now and then
    /// once every tick.
    #[track_caller]
    pub fn poll_each_frame<F: IntoFuture>(self, future: F) -> impl Future<Output = F::Output> {
        let location = Location::caller();
        async move {
            let mut future = pin!(future.into_future());
            loop {
                match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    Poll::Ready(output) => return output,
                    Poll::Pending => self.counted(Counter::Ticks, false, 1, location).await,
                }
            }
        }
    }
}
