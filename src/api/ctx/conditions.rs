use std::panic::Location;

use hecs::Component;

use crate::{Ctx, GameState, Span, Wait, tables::TieBreak};

/// # Waiting for a condition
///
/// Each tests when it is first polled, and after that only when its wait ends. The test runs
/// inside [`with`](Self::with).
impl<S: GameState> Ctx<S> {
    /// Waits until `test` holds, trying again after each [`game_frames(1)`](Self::game_frames).
    #[track_caller]
    pub fn until(self, mut test: impl FnMut(&mut S) -> bool) -> impl Future<Output = ()> {
        self.until_some(move |state| test(state).then_some(()))
    }

    /// Like [`until`](Self::until), but yields the value that `find` found.
    #[track_caller]
    pub fn until_some<T>(self, find: impl FnMut(&mut S) -> Option<T>) -> impl Future<Output = T> {
        let location = Location::caller();
        self.retry(find, move || self.game_frames_at(1, location))
    }

    /// Like [`until`](Self::until), for one of the owner's components. The test fails while
    /// there is none.
    ///
    /// ```
    /// # struct Health(u32);
    /// # async fn boss(cx: hecs_wait::Ctx) {
    /// cx.until_owner(|health: &Health| health.0 <= 50).await;
    /// # }
    /// ```
    #[track_caller]
    pub fn until_owner<C: Component>(
        self,
        mut test: impl FnMut(&C) -> bool,
    ) -> impl Future<Output = ()> {
        self.until(move |state| {
            self.owner()
                .is_some_and(|it| state.world().query_one_mut::<&C>(it).is_ok_and(&mut test))
        })
    }

    /// Like [`until`](Self::until), but tests once every `interval` and costs nothing in between.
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
        loop {
            if let Some(found) = self.with(&mut find) {
                return found;
            }
            wait().await;
        }
    }
}
