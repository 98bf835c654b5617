use std::{fmt, panic::Location, rc::Rc};

use hecs::Entity;

use crate::{
    Clock, Problem, ProblemKind, Span, Wait,
    base::site::Caller,
    futures::combine::map,
    runtime::{Core, cosmetics, rates, scales, wait_futures},
    tables::{TieBreak, WaitId},
    time::{FactorId, Length, Rate},
};

/// Scales game time, scales one entity's time, or pauses the game, until it is dropped.
///
/// Made by `scale_time`, `scale_time_on` and `pause`, on [`Ctx`](crate::Ctx::scale_time) or
/// [`Commands`](crate::Commands::scale_time). Guards that overlap multiply. Making or dropping one
/// takes effect at the current [moment](crate#moments), so it lasts the same at any frame rate.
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

/// What a guard slows.
#[derive(Clone, Copy)]
pub(crate) enum Guarded {
    Entity(Entity),
    GameTime,
    AllButReal,
}

impl Guarded {
    /// The clock that drives what is slowed.
    fn driver(self) -> Clock {
        match self {
            Self::Entity(_) => Clock::Game,
            Self::GameTime => Clock::Unscaled,
            Self::AllButReal => Clock::Real,
        }
    }

    pub fn wait(self, core: &Rc<Core>, span: Length, at: Caller) -> Wait {
        Wait::timed(core, self.driver(), span, TieBreak::CreationOrder, at)
    }

    pub fn wait_frames(self, core: &Rc<Core>, n: u32, at: Caller) -> Wait {
        let entity = if let Self::Entity(entity) = self { Some(entity) } else { None };
        let row =
            (n > 0).then(|| wait_futures::whole_frames(core, self.driver().base(), entity, n, at));
        Wait::for_row(core, row.unwrap_or(WaitId::NONE))
    }
}

impl Effect {
    fn guarded(self) -> Guarded {
        match self {
            Self::Scale(entity, _) => entity.map_or(Guarded::GameTime, Guarded::Entity),
            Self::Pause => Guarded::AllButReal,
        }
    }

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
        rates::change(&mut core.runtime(), |settings| settings.pause_guards += 1);
        Self::Pause
    }

    pub fn end(self, core: &Core) {
        match self {
            Self::Scale(entity, Some(factor)) => {
                scales::remove_guard(&mut core.runtime(), entity, factor)
            }
            Self::Scale(_, None) => {}
            Self::Pause => {
                rates::change(&mut core.runtime(), |settings| settings.pause_guards -= 1)
            }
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
        let wait = self.effect.guarded().wait(&self.core, span.length(), Location::caller());
        map(wait, move |()| drop(self))
    }

    /// Holds the guard until `n` whole frames have passed under it, and then drops it. Await the result.
    ///
    /// A frame counts if the clock that [`lasting`](Self::lasting) would use moves in it. The rest of a
    /// frame that has begun does not count, so a stop gives exactly `n` frames with a `dt` of zero.
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, async |cx| {
    ///     cx.seconds(0.25).await;
    ///     cx.scale_time(0.0).lasting_frames(2).await;
    /// });
    /// let steps = [(); 4].map(|()| {
    ///     scheduler.tick(&mut world, 1.0);
    ///     scheduler.dt(Clock::Game)
    /// });
    /// assert_eq!(steps, [0.25, 0.0, 0.0, 1.0]);
    /// ```
    #[doc(alias = "hitlag")]
    #[track_caller]
    pub fn lasting_frames(self, n: u32) -> impl Future<Output = ()> {
        let wait = self.effect.guarded().wait_frames(&self.core, n, Location::caller());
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
