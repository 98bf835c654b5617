use std::{fmt, panic::Location, rc::Rc};

use hecs::Entity;

use crate::{
    Clock, Problem, ProblemKind, Span, Wait,
    futures::combine::map,
    runtime::{Core, cosmetics, scales},
    tables::TieBreak,
    time::{FactorId, Rate},
};

/// Scales game time, scales one entity's time, or pauses the game, until it is dropped.
///
/// Made by `scale_time`, `scale_time_on` and `pause`, on [`Ctx`](crate::Ctx::scale_time) or
/// [`Commands`](crate::Commands::scale_time). Guards that overlap multiply. Making or dropping one
/// takes effect at the next tick.
///
/// ```
/// # use hecs_wait::Ctx;
/// async fn heavy_hit(cx: Ctx, victim: hecs::Entity) {
///     cx.scale_time(0.0).lasting(0.1).await; // a hit-stop
///     cx.scale_time_on(victim, 0.5).lasting(2.0).await; // a slow
/// }
/// ```
///
/// A guard cannot be in a component; the compiler says that an `Rc`
/// `cannot be sent between threads safely`. Hold it in a sequence, or use the
/// [`TimeScale`](crate::TimeScale) component.
#[must_use = "time is only scaled while the guard lives: keep it, or await `lasting`"]
pub struct TimeGuard {
    core: Rc<Core>,
    effect: Effect,
}

/// What a guard has done to time, until it is ended.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    /// On one entity's clock, or else on game time. There is no factor if it was refused.
    Scale(Option<Entity>, Option<FactorId>),
    Pause,
}

impl Effect {
    #[track_caller]
    pub fn scale(core: &Core, entity: Option<Entity>, factor: f32) -> Self {
        let mut rt = core.runtime();
        let factor = Rate::is_valid(factor).then(|| scales::add_guard(&mut rt, entity, factor));
        if factor.is_none() {
            rt.problems.report(Problem::at(ProblemKind::InvalidScale, Location::caller()));
        }
        Self::Scale(entity, factor)
    }

    pub fn pause(core: &Core) -> Self {
        core.runtime().sim.timeline.settings.pause_guards += 1;
        Self::Pause
    }

    pub fn end(self, core: &Core) {
        match self {
            Self::Scale(entity, Some(factor)) => {
                scales::remove_guard(&mut core.runtime(), entity, factor)
            }
            Self::Scale(_, None) => {}
            Self::Pause => core.runtime().sim.timeline.settings.pause_guards -= 1,
        }
    }
}

impl TimeGuard {
    #[track_caller]
    fn new(core: &Rc<Core>, effect: Effect) -> Self {
        core.runtime().plain_guards += 1;
        if let Effect::Scale(Some(entity), Some(id)) = effect {
            cosmetics::add_guard(&mut core.runtime(), id, entity, Location::caller());
        }
        Self { core: Rc::clone(core), effect }
    }

    #[track_caller]
    pub(crate) fn scale(core: &Rc<Core>, entity: Option<Entity>, factor: f32) -> Self {
        Self::new(core, Effect::scale(core, entity, factor))
    }

    pub(crate) fn pause(core: &Rc<Core>) -> Self {
        Self::new(core, Effect::pause(core))
    }

    /// Holds the guard for `span`, and then drops it. Await the result.
    ///
    /// The span is measured on a clock that the guard does not slow: [`Clock::Game`] for an
    /// entity's guard, [`Clock::Unscaled`] for a guard on game time, and [`Clock::Real`] for a
    /// pause.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let hit_stop = scheduler.start(&mut world, |cx| cx.scale_time(0.0).lasting(0.1));
    /// scheduler.tick(&mut world, 0.1);
    /// assert!(hit_stop.is_finished()); // although game time stood still
    /// ```
    #[track_caller]
    pub fn lasting(self, span: impl Span) -> impl Future<Output = ()> {
        let clock = match self.effect {
            Effect::Scale(Some(_), _) => Clock::Game,
            Effect::Scale(None, _) => Clock::Unscaled,
            Effect::Pause => Clock::Real,
        };
        let tie = TieBreak::CreationOrder;
        let wait = Wait::timed(&self.core, clock, span.length(), tie, Location::caller());
        map(wait, move |()| drop(self))
    }
}

impl Drop for TimeGuard {
    fn drop(&mut self) {
        self.core.runtime().plain_guards -= 1;
        if let Effect::Scale(Some(_), Some(id)) = self.effect {
            cosmetics::remove_guard(&mut self.core.runtime(), id);
        }
        self.effect.end(&self.core);
    }
}

impl fmt::Debug for TimeGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entity = if let Effect::Scale(entity, _) = self.effect { entity } else { None };
        f.debug_struct("TimeGuard").field("entity", &entity).finish_non_exhaustive()
    }
}
