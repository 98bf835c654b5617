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
    runtime::{diagnostics, owners, watches},
    tables::TieBreak,
    time::{Counter, Length},
};

/// # Waiting
impl<S: GameState> Ctx<S> {
    /// Waits for `span` on this `Ctx`'s clock. `span` is seconds as `f32` or `f64`, or a
    /// `Duration`.
    ///
    /// The wait counts from the sequence's *moment*: the exact time inside the frame at which it
    /// was due to resume. So a chain of waits does not drift, whatever the frame rate.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let burst = scheduler.start(&mut world, async |cx| {
    ///     for _ in 0..10 {
    ///         cx.seconds(0.1).await;
    ///     }
    /// });
    /// for _ in 0..4 {
    ///     scheduler.tick(&mut world, 0.25);
    /// }
    /// assert!(burst.is_finished()); // after one second, even at four frames a second
    /// ```
    ///
    /// A zero, negative or NaN span ends at the start of the next tick in which the clock moves,
    /// and NaN is [reported](crate::Problem). An infinite span never ends.
    #[doc(alias("WaitForSeconds", "create_timer", "sleep", "delay", "wait"))]
    #[inline]
    #[track_caller]
    pub fn seconds(self, span: impl Span) -> Wait {
        self.timed(span.length(), TieBreak::CreationOrder, Location::caller())
    }

    /// Like [`seconds`](Self::seconds), but on [`Clock::Real`], which no pause or time scale
    /// affects.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.set_paused(true);
    /// let toast = scheduler.start(&mut world, |cx| cx.seconds_realtime(2.0));
    /// scheduler.tick(&mut world, 2.0);
    /// assert!(toast.is_finished());
    /// ```
    #[doc(alias = "WaitForSecondsRealtime")]
    #[inline]
    #[track_caller]
    pub fn seconds_realtime(self, span: impl Span) -> Wait {
        self.on(Clock::Real).seconds(span)
    }

    /// Waits until the next tick, even if the game is paused. For game logic that should stop in a
    /// pause, use [`game_frames(1)`](Self::game_frames).
    #[doc(alias("yield return null", "process_frame", "yield_now"))]
    #[inline]
    #[track_caller]
    pub fn next_frame(self) -> Wait {
        self.frames(1)
    }

    /// Waits for `n` ticks, even if the game is paused. `frames(0)` does not suspend.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let flash = scheduler.start(&mut world, |cx| cx.frames(2));
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(!flash.is_finished());
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(flash.is_finished());
    /// ```
    #[doc(alias = "DelayFrame")]
    #[inline]
    #[track_caller]
    pub fn frames(self, n: u32) -> Wait {
        self.counted(Counter::Ticks, false, n, Location::caller())
    }

    /// Waits for `n` ticks in which this `Ctx`'s clock moves. Ticks during a pause, or at a time
    /// scale of zero, do not count.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let step = scheduler.start(&mut world, |cx| cx.game_frames(1));
    /// scheduler.set_paused(true);
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(!step.is_finished());
    /// scheduler.set_paused(false);
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(step.is_finished());
    /// ```
    #[inline]
    #[track_caller]
    pub fn game_frames(self, n: u32) -> Wait {
        self.game_frames_at(n, Location::caller())
    }

    /// Waits for `n` calls of [`physics_tick`](crate::Scheduler::physics_tick). Calls made while
    /// this `Ctx`'s clock is stopped do not count.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let dash = scheduler.start(&mut world, |cx| cx.physics_frames(1));
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(!dash.is_finished());
    /// scheduler.physics_tick(&mut world, 0.02);
    /// assert!(dash.is_finished());
    /// ```
    #[doc(alias("WaitForFixedUpdate", "physics_frame"))]
    #[track_caller]
    pub fn physics_frames(self, n: u32) -> Wait {
        let follows = self.clock == Clock::Owner;
        self.counted(Counter::Physics(self.clock.base()), follows, n, Location::caller())
    }

    /// Waits until the next [`late_tick`](crate::Scheduler::late_tick), even if the game is paused.
    #[doc(alias = "WaitForEndOfFrame")]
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

    /// Waits until `entity` is despawned. It ends at once if the entity does not exist.
    ///
    /// If the entity is moved out with `World::take`, the wait can take up to 64 ticks to notice.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let boss = world.spawn(());
    /// let victory = scheduler.start(&mut world, move |cx| cx.despawned(boss));
    /// world.despawn(boss).unwrap();
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(victory.is_finished());
    /// ```
    #[doc(alias("tree_exited", "OnDestroy"))]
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

    /// Waits until `entity`'s [`Timer<K>`](crate::Timer) next falls due. It ends at once if the
    /// timer has finished. If the timer is restarted, it waits for the new deadline.
    ///
    /// If several timers of that kind were made for the entity, it watches only the newest. To
    /// stack effects, give each one an entity with its own timer.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Fuse;
    /// # let bomb = world.spawn(());
    /// world.insert_one(bomb, scheduler.timer::<Fuse>(bomb, 3.0)).unwrap();
    /// let mut blast = scheduler.start(&mut world, move |cx| cx.expiry::<Fuse>(bomb));
    /// scheduler.tick(&mut world, 3.0);
    /// assert_eq!(blast.try_take(), Some(Ok(Ok(()))));
    /// ```
    ///
    /// # Errors
    /// [`Stopped::Cancelled`] if the entity has no such timer, or the timer is dropped or replaced.
    #[track_caller]
    pub fn expiry<K: 'static>(self, entity: Entity) -> impl Future<Output = Result<(), Stopped>> {
        let (core, at) = (self.core(), Location::caller());
        let row = watches::watch_timer(&mut core.runtime(), entity, TypeId::of::<K>(), at);
        Wait::for_row(&core, row).watch(entity, at)
    }

    /// Awaits `future` for at most `span` on this `Ctx`'s clock, counted from this call.
    ///
    /// If both end at the same moment, the future wins. Whichever loses is dropped at once.
    ///
    /// A signal's wait or a handle already yields a `Result`, so `timeout` nests that in a second
    /// one. Call `.flatten()`:
    ///
    /// ```
    /// # use hecs_wait::{Signal, Stopped};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let choice = Signal::<u32>::new();
    /// let chosen = choice.wait();
    /// let mut turn = scheduler.start(&mut world, async |cx| cx.timeout(10.0, chosen).await.flatten());
    /// scheduler.tick(&mut world, 10.0);
    /// assert_eq!(turn.try_take(), Some(Ok(Err(Stopped::TimedOut))));
    /// ```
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
                let _ = Self::try_scope(|typed| {
                    diagnostics::report_timeout(&mut typed.scope().core().runtime(), location)
                });
                Err(Stopped::TimedOut)
            }
        })
    }

    pub(crate) fn watch_despawn(self, state: &mut S, entity: Entity, at: Caller) -> Wait {
        let core = self.core();
        let row = owners::watch_despawn(&mut core.runtime(), state.world(), entity, at);
        Wait::for_row(&core, row)
    }

    /// Awaits a future that never wakes its waker, such as macroquad's. It polls the future at
    /// once, and then once in every tick.
    ///
    /// A future that does wake its waker needs none of this: await it directly.
    ///
    /// ```
    /// # use std::{future::poll_fn, task::Poll};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let (loader, loaded) = std::sync::mpsc::channel();
    /// let texture = poll_fn(move |_| loaded.try_recv().map_or(Poll::Pending, Poll::Ready));
    /// let mut level = scheduler.start(&mut world, |cx| cx.poll_each_frame(texture));
    ///
    /// loader.send("grass").unwrap();
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(level.try_take(), Some(Ok("grass")));
    /// ```
    #[track_caller]
    pub fn poll_each_frame<F: IntoFuture>(self, future: F) -> impl Future<Output = F::Output> {
        let location = Location::caller();
        async move {
            let (mut future, since) = (pin!(future.into_future()), self.real_now());
            loop {
                if let Poll::Ready(output) =
                    future.as_mut().poll(&mut Context::from_waker(Waker::noop()))
                {
                    return output;
                }
                self.counted(Counter::Ticks, false, 1, location).aged_from(since).await;
            }
        }
    }
}
