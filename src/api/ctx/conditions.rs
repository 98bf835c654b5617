use std::panic::Location;

use hecs::Component;

use super::owner_condition::OwnerCondition;
use crate::{Ctx, GameState, Span, Wait, tables::TieBreak, time::Nanos};

/// # Waiting for a condition
///
/// These test their condition as soon as they are awaited, and do not suspend if it holds. The test
/// runs inside [`with`](Self::with).
impl<S: GameState> Ctx<S> {
    /// Waits until `test` returns true. It tries again after each
    /// [`game_frames(1)`](Self::game_frames), so it does not test during a pause.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let enemy = world.spawn(());
    /// let victory = scheduler.start(&mut world, |cx| cx.until(|world| world.is_empty()));
    /// world.despawn(enemy).unwrap();
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(victory.is_finished());
    /// ```
    #[doc(alias("WaitUntil", "WaitWhile", "wait_until"))]
    #[track_caller]
    pub fn until(self, mut test: impl FnMut(&mut S) -> bool) -> impl Future<Output = ()> {
        self.until_some(move |state| test(state).then_some(()))
    }

    /// Like [`until`](Self::until), but tests one of the owner's components. It keeps waiting while
    /// there is no owner, or the owner lacks that component.
    ///
    /// It costs far less than `until`, because the sequence is not resumed while the test fails.
    /// For that the test must own what it captures, so it may need `move`.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Health(u32);
    /// let boss = scheduler.spawn(&mut world, (Health(100),), async |cx| {
    ///     cx.until_owner(|health: &Health| health.0 <= 50).await;
    ///     cx.despawn_owner(); // it flees
    /// });
    /// world.get::<&mut Health>(boss).unwrap().0 = 40;
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(!world.contains(boss));
    /// ```
    #[track_caller]
    pub fn until_owner<C: Component>(
        self,
        mut test: impl FnMut(&C) -> bool + 'static,
    ) -> impl Future<Output = ()> {
        let location = Location::caller();
        async move {
            let mut since = None;
            while !self.try_with_owner(|component: &C| test(component)).unwrap_or(false) {
                let since = *since.get_or_insert_with(|| self.real_now());
                match OwnerCondition::new(&self.core(), test, self.clock, location, since).await {
                    Some(skipped) => test = skipped,
                    None => return,
                }
            }
        }
    }

    /// Like [`until`](Self::until), but waits until `find` returns `Some`, and yields that value.
    ///
    /// ```
    /// # use hecs::Entity;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let mut target = scheduler.start(&mut world, async |cx| {
    ///     cx.until_some(|world| world.query_mut::<Entity>().into_iter().next()).await
    /// });
    /// let intruder = world.spawn(());
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(target.try_take(), Some(Ok(intruder)));
    /// ```
    #[track_caller]
    pub fn until_some<T>(self, find: impl FnMut(&mut S) -> Option<T>) -> impl Future<Output = T> {
        let location = Location::caller();
        self.retry(find, move || self.game_frames_at(1, location))
    }

    /// Like [`until`](Self::until), but tests only once every `interval`, and costs nothing in
    /// between.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let alarm = scheduler.start(&mut world, |cx| cx.until_every(1.0, |world| world.len() > 0));
    /// world.spawn(());
    /// scheduler.tick(&mut world, 0.5);
    /// assert!(!alarm.is_finished());
    /// scheduler.tick(&mut world, 0.5);
    /// assert!(alarm.is_finished());
    /// ```
    #[track_caller]
    pub fn until_every(
        self,
        interval: impl Span,
        mut test: impl FnMut(&mut S) -> bool,
    ) -> impl Future<Output = ()> {
        let (interval, location) = (interval.length(), Location::caller());
        let wait = move || self.timed(interval, TieBreak::CreationOrder, location);
        self.retry(move |state| test(state).then_some(()), wait)
    }

    async fn retry<T>(
        self,
        mut find: impl FnMut(&mut S) -> Option<T>,
        wait: impl Fn() -> Wait,
    ) -> T {
        let mut since = None;
        loop {
            if let Some(found) = self.with(&mut find) {
                return found;
            }
            let since = *since.get_or_insert_with(|| self.real_now());
            wait().aged_from(since).await;
        }
    }

    /// The time from which the inspector and the watchdog count the age of a wait made now.
    pub(crate) fn real_now(self) -> Nanos {
        self.scope(|scope| scope.core().runtime().sim.timeline.real_now())
    }
}
