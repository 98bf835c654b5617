//! Time-slicing: work on the main thread, spread over frames.

mod backlog;
mod waiting;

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
    report::inspect::WaitKind,
    runtime::Awaiting,
    time::{Length, duration},
};

/// On the web, `Instant::now` panics.
const HAS_WALL_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// Spreads work on the main thread over several frames, by limiting how much [`Ctx::with_budget`]
/// does in each. It always allows at least one item a frame.
///
/// Clones share the budget, so many sequences can draw on one. Each `tick` refills it, and what a
/// frame leaves unused does not carry over.
///
/// ```
/// # use hecs_wait::FrameBudget;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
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
#[doc(alias = "time slicing")]
#[derive(Clone)]
pub struct FrameBudget(Rc<Account>);

struct Account {
    limit: Limit,
    spent: Cell<Spent>,
    line: waiting::Line,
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
    /// How many were refused, and try again in the next frame.
    retries: usize,
    /// Whether the backlog has had its turn.
    has_called: bool,
}

impl FrameBudget {
    /// Allows at most `count` items a frame. Zero counts as one. The work takes the same frames in
    /// every run.
    pub fn items(count: usize) -> Self {
        Self::new(Limit::Items(count), None)
    }

    /// Allows items until they have taken `span` of wall time in a frame, so the last one
    /// overshoots. Only the time inside [`with_budget`](Ctx::with_budget)'s closures counts.
    ///
    /// This depends on the machine's speed. In a lockstep game, use [`items`](Self::items).
    ///
    /// A zero, negative or NaN span allows one item a frame, and NaN is [reported](Problem). On
    /// `wasm32-unknown-unknown`, which has no wall clock, every span allows one item a frame.
    #[track_caller]
    pub fn time(span: impl Span) -> Self {
        let length = span.length();
        let limit =
            if HAS_WALL_CLOCK { Limit::Time(duration(length.as_wait())) } else { Limit::Items(1) };
        Self::new(limit, (length == Length::NotANumber).then_some(Location::caller()))
    }

    fn new(limit: Limit, nan_at: Option<Caller>) -> Self {
        let (spent, line) = Default::default();
        Self(Rc::new(Account { limit, spent, line, unreported_nan: Cell::new(nan_at) }))
    }
}

impl Account {
    /// What this frame has used so far.
    fn spent<S: GameState>(&self, cx: Ctx<S>) -> Spent {
        let (tick, spent) =
            (cx.scope(|scope| scope.core().runtime().sim.timeline.ticks()), self.spent.get());
        if spent.tick == tick { spent } else { Spent { tick, ..Spent::default() } }
    }

    fn update<S: GameState, R>(&self, cx: Ctx<S>, change: impl FnOnce(&mut Spent) -> R) -> R {
        let mut spent = self.spent(cx);
        let result = change(&mut spent);
        self.spent.set(spent);
        result
    }

    /// Counts one more item in this frame, if there is room for it.
    fn admit<S: GameState>(&self, cx: Ctx<S>) -> bool {
        if let Some(location) = self.unreported_nan.take() {
            let problem = Problem::at(ProblemKind::NanSpan, location);
            cx.scope(|scope| scope.core().runtime().problems.report(problem));
        }
        self.update(cx, |spent| {
            let has_room = spent.items == 0
                || match self.limit {
                    Limit::Items(count) => spent.items < count,
                    Limit::Time(span) => spent.time < span,
                };
            spent.items += usize::from(has_room);
            has_room
        })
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

/// # Spreading work over frames
impl<S: GameState> Ctx<S> {
    /// Like [`with`](Self::with), but the call counts as one item of a [`FrameBudget`]. Await it in
    /// a loop to spread a large job over several frames.
    ///
    /// It does not suspend while this frame's budget lasts. After that it tries again after each
    /// [`game_frames(1)`](Self::game_frames), so the work stops in a pause. The wait does not
    /// borrow the budget.
    ///
    /// ```
    /// # use hecs_wait::FrameBudget;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, async |cx| {
    ///     let budget = FrameBudget::items(2);
    ///     for _ in 0..5 {
    ///         cx.with_budget(&budget, |world| world.spawn(())).await;
    ///     }
    /// });
    /// assert_eq!(world.len(), 2);
    /// ```
    ///
    /// Sequences that share a budget are served in the order that they run. If many are waiting,
    /// only those at the front are resumed to try again, and the rest keep their order. The
    /// inspector then shows a sequence named `FrameBudget`, which runs until it has woken them all.
    #[track_caller]
    #[must_use = "the closure does not run unless this is awaited"]
    pub fn with_budget<R, F: FnOnce(&mut S) -> R>(
        self,
        budget: &FrameBudget,
        use_state: F,
    ) -> impl Future<Output = R> + use<S, R, F> {
        let (account, location) = (Rc::clone(&budget.0), Location::caller());
        let mut awaiting = Awaiting::here(WaitKind::Queue);
        async move {
            while !account.admit(self) {
                waiting::next_try(self, &account, &mut awaiting, location).await;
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
