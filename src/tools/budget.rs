//! Time-slicing: work on the main thread, spread over frames.

use std::{
    cell::Cell,
    fmt,
    panic::Location,
    rc::Rc,
    time::{Duration, Instant},
};

use crate::{
    Ctx, GameState, Problem, ProblemKind, Span,
    base::site::Caller,
    engine::Core,
    time::{Length, duration},
};

/// On the web, `Instant::now` panics.
const HAS_WALL_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// How much work [`Ctx::with_budget`] may do in a frame. It always allows one item.
///
/// Clones share the budget, so many sequences can draw on one. It is refilled by each `tick`, and
/// what a frame leaves unused is not saved up.
///
/// ```
/// # use hecs_wait::{FrameBudget, Scheduler};
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// # struct Tree(u32);
/// scheduler.start(&mut world, async |cx| {
///     let budget = FrameBudget::items(100);
///     for seed in 0..250 {
///         cx.with_budget(&budget, |world| world.spawn((Tree(seed),))).await;
///     }
/// });
/// assert_eq!(world.len(), 100);
/// scheduler.tick(&mut world, 0.016);
/// assert_eq!(world.len(), 200);
/// ```
#[derive(Clone)]
pub struct FrameBudget(Rc<Account>);

struct Account {
    limit: Limit,
    spent: Cell<Spent>,
    /// Where a NaN span was given, until there is a scheduler to report it to.
    unreported_nan: Cell<Option<Caller>>,
}

#[derive(Clone, Copy, Debug)]
enum Limit {
    Items(usize),
    Time(Duration),
}

#[derive(Clone, Copy, Default)]
struct Spent {
    tick: u64,
    items: usize,
    time: Duration,
}

impl FrameBudget {
    /// At most `count` items a frame, which gives the same frames in every run. Zero counts as one.
    pub fn items(count: usize) -> Self {
        Self::new(Limit::Items(count), None)
    }

    /// Items until they have taken `span` of wall time in a frame, so the last one overshoots.
    /// Only time inside [`with_budget`](Ctx::with_budget)'s closures counts. Unlike all other
    /// waiting, it depends on the machine's speed: use [`items`](Self::items) in lockstep.
    ///
    /// A zero, negative or NaN span allows one item a frame; NaN is reported. So does any span on
    /// `wasm32-unknown-unknown`, which has no wall clock.
    #[track_caller]
    pub fn time(span: impl Span) -> Self {
        let length = span.length();
        let limit =
            if HAS_WALL_CLOCK { Limit::Time(duration(length.as_wait())) } else { Limit::Items(1) };
        Self::new(limit, (length == Length::NotANumber).then_some(Location::caller()))
    }

    fn new(limit: Limit, nan_at: Option<Caller>) -> Self {
        Self(Rc::new(Account { limit, spent: Cell::default(), unreported_nan: Cell::new(nan_at) }))
    }
}

impl Account {
    /// Counts one more item in this frame, if there is room for it.
    fn admit(&self, core: &Core) -> bool {
        let mut engine = core.engine();
        if let Some(location) = self.unreported_nan.take() {
            engine.problems.report(Problem::at(ProblemKind::NanSpan, location));
        }
        let (tick, mut spent) = (engine.ticks(), self.spent.get());
        if spent.tick != tick {
            spent = Spent { tick, ..Spent::default() };
        }
        let has_room = spent.items == 0
            || match self.limit {
                Limit::Items(count) => spent.items < count,
                Limit::Time(span) => spent.time < span,
            };
        self.spent.set(Spent { items: spent.items + usize::from(has_room), ..spent });
        has_room
    }

    fn charge_time<R>(&self, work: impl FnOnce() -> R) -> R {
        let began = matches!(self.limit, Limit::Time(_)).then(Instant::now);
        let result = work();
        if let Some(began) = began {
            self.spent.update(|spent| Spent { time: spent.time + began.elapsed(), ..spent });
        }
        result
    }
}

/// # Time-slicing
impl<S: GameState> Ctx<S> {
    /// Like [`with`](Self::with), as one item of a [`FrameBudget`]. Call it in a loop to walk a
    /// large collection over several frames.
    ///
    /// It does not suspend while this frame's budget lasts. After that it tries again after each
    /// [`game_frames(1)`](Self::game_frames), so a walk stops in a pause. Sequences that share a
    /// budget are served in the order that they run. The wait does not borrow the budget.
    #[track_caller]
    #[must_use = "the closure does not run unless this is awaited"]
    pub fn with_budget<R, F: FnOnce(&mut S) -> R>(
        self,
        budget: &FrameBudget,
        use_state: F,
    ) -> impl Future<Output = R> + use<S, R, F> {
        let (account, location) = (Rc::clone(&budget.0), Location::caller());
        async move {
            while !self.scope(|scope| account.admit(scope.core())) {
                self.game_frames_at(1, location).await;
            }
            account.charge_time(|| self.with(use_state))
        }
    }
}

impl fmt::Debug for FrameBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FrameBudget").field(&self.0.limit).finish()
    }
}
