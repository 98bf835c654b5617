use std::{fmt, rc::Rc};

use crate::{
    raw::Pooled,
    runtime::{Core, defers},
};

/// A guard that runs a closure on the game state when it is dropped, however its sequence ends.
///
/// Made by [`Ctx::defer`](crate::Ctx::defer).
#[must_use = "the closure runs when this is dropped: keep it with `let _guard = ...`"]
pub struct Defer {
    core: Rc<Core>,
    task: Option<Pooled>,
}

impl Defer {
    pub(crate) fn new(core: &Rc<Core>, task: Pooled) -> Self {
        Self { core: Rc::clone(core), task: Some(task) }
    }

    /// Drops the closure without running it.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Wall;
    /// scheduler.start(&mut world, async |cx| {
    ///     let wall = cx.with(|world| world.spawn((Wall,)));
    ///     let demolish = cx.defer(move |world| world.despawn(wall).unwrap_or_default());
    ///     cx.seconds(5.0).await;
    ///     demolish.dismiss(); // the builder was not interrupted
    /// });
    /// scheduler.tick(&mut world, 5.0);
    /// assert_eq!(world.len(), 1);
    /// ```
    pub fn dismiss(mut self) {
        self.task = None;
    }
}

impl Drop for Defer {
    fn drop(&mut self) {
        if let Some(task) = self.task.take() {
            defers::defer(&self.core, task);
        }
    }
}

impl fmt::Debug for Defer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Defer").finish_non_exhaustive()
    }
}
