use std::{fmt, panic::Location, rc::Rc};

use hecs::Entity;

use crate::{
    Clock, Problem, ProblemKind, Span, Wait,
    clock::{FactorId, Rate},
    combine::map,
    engine::{Core, TieBreak},
};

/// Multiplies the speed of game time, or of one entity's, until it is dropped.
///
/// Guards that overlap multiply. Making or dropping one counts from the next tick.
///
/// ```
/// # use hecs_wait::Ctx;
/// async fn heavy_hit(cx: Ctx, victim: hecs::Entity) {
///     cx.scale_time(0.0).lasting(0.1).await; // hit-stop
///     cx.scale_time_on(victim, 0.5).lasting(2.0).await; // a slow
/// }
/// ```
#[must_use = "time is only scaled while the guard lives: keep it, or await `lasting`"]
pub struct TimeGuard {
    core: Rc<Core>,
    entity: Option<Entity>,
    /// `None` if the factor was refused.
    factor: Option<FactorId>,
}

impl TimeGuard {
    #[track_caller]
    pub(crate) fn new(core: &Rc<Core>, entity: Option<Entity>, factor: f32) -> Self {
        let mut engine = core.synced();
        let factor = Rate::is_valid(factor).then(|| engine.add_guard(entity, factor));
        if factor.is_none() {
            engine.problems.report(Problem::at(ProblemKind::InvalidScale, Location::caller()));
        }
        Self { core: Rc::clone(core), entity, factor }
    }

    /// Holds the guard for `span`, on a clock that the guard itself does not slow:
    /// [`Clock::Game`] for an entity's guard, and [`Clock::Unscaled`] for a global one.
    #[track_caller]
    pub fn lasting(self, span: impl Span) -> impl Future<Output = ()> {
        let clock = if self.entity.is_some() { Clock::Game } else { Clock::Unscaled };
        let tie = TieBreak::CreationOrder;
        let wait = Wait::timed(&self.core, clock, span.length(), tie, Location::caller());
        map(wait, move |()| drop(self))
    }
}

impl Drop for TimeGuard {
    fn drop(&mut self) {
        if let Some(factor) = self.factor {
            self.core.engine().remove_guard(self.entity, factor);
        }
    }
}

impl fmt::Debug for TimeGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimeGuard").field("entity", &self.entity).finish_non_exhaustive()
    }
}
