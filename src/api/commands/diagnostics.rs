use crate::{
    Commands, GameState, Problem, Span, Stats, base::hash::Hasher, report::inspect::Snapshot,
    runtime::diagnostics,
};

/// # Diagnostics
impl<S: GameState> Commands<S> {
    /// Describes every live sequence and timer. Print the result to see what each one waits for,
    /// and at which line.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, async |cx| {
    ///     cx.set_name("gate");
    ///     cx.seconds(3600.0).await;
    /// });
    /// let table = scheduler.inspect().to_string();
    /// assert!(table.contains("gate"));
    /// ```
    #[doc(alias = "debug")]
    pub fn inspect(&self) -> Snapshot {
        let mut snapshot = diagnostics::snapshot(&self.core.runtime(), |key| self.core.id_of(key));
        self.core.extensions.describe(&self.core, &mut snapshot);
        snapshot
    }

    /// Counts the live sequences, the pending waits and the last tick's resumes. It takes constant
    /// time.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, |cx| cx.seconds(1.0));
    /// let stats = scheduler.stats();
    /// assert_eq!((stats.sequences, stats.waits), (1, 1));
    /// ```
    pub fn stats(&self) -> Stats {
        diagnostics::stats(&self.core.runtime())
    }

    /// Returns the [problems](Problem) that occurred since the last call, each with its count.
    ///
    /// ```
    /// # use hecs_wait::ProblemKind;
    /// # let mut world = hecs::World::new();
    /// # let mut scheduler: hecs_wait::Scheduler = hecs_wait::Scheduler::new();
    /// scheduler.set_time_scale(-1.0);
    /// assert_eq!(scheduler.take_problems()[0].kind, ProblemKind::InvalidScale);
    /// assert!(scheduler.take_problems().is_empty());
    /// ```
    pub fn take_problems(&self) -> Vec<Problem> {
        self.core.runtime().problems.take()
    }

    /// Reports each wait that lasts longer than `limit` of real time, once, as a [`Problem`]. Use
    /// it to find sequences that are stuck. An infinite limit, the default, turns it off.
    ///
    /// The check reads every wait. It runs four times per `limit`, and at least once a second.
    /// A condition such as [`until`](crate::Ctx::until) counts as one wait, from its first test.
    ///
    /// ```
    /// # use hecs_wait::ProblemKind;
    /// # let mut world = hecs::World::new();
    /// # let mut scheduler: hecs_wait::Scheduler = hecs_wait::Scheduler::new();
    /// scheduler.set_watchdog(30.0);
    /// let boss = world.spawn(());
    /// scheduler.start(&mut world, move |cx| cx.despawned(boss));
    /// scheduler.tick(&mut world, 60.0);
    /// assert_eq!(scheduler.take_problems()[0].kind, ProblemKind::Stuck);
    /// ```
    #[track_caller]
    pub fn set_watchdog(&self, limit: impl Span) {
        if let Some(limit) = self.checked_limit(limit) {
            self.core.runtime().watchdog.set_limit(limit);
        }
    }

    /// Sets whether a [`timeout`](crate::Ctx::timeout) that runs out is reported as a [`Problem`],
    /// with its call site. It is off by default.
    ///
    /// ```
    /// # use hecs_wait::ProblemKind;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, |cx| cx.timeout(5.0, cx.until(|world| world.len() > 0)));
    /// scheduler.set_report_timeouts(true);
    /// scheduler.tick(&mut world, 5.0);
    /// assert_eq!(scheduler.take_problems()[0].kind, ProblemKind::TimedOut);
    /// ```
    pub fn set_report_timeouts(&self, report: bool) {
        self.core.runtime().watchdog.reports_timeouts = report;
    }

    /// With `true`, starts a new [`checksum`](Self::checksum). With `false`, stops keeping one.
    pub fn set_checksum(&self, enabled: bool) {
        self.core.runtime().sim.checksum = enabled.then(Hasher::default);
    }

    /// Returns a hash of every tick, resume and expiry since
    /// [`set_checksum(true)`](Self::set_checksum), with their order and their times. It is `None`
    /// while the checksum is off.
    ///
    /// Peers in lockstep that run the same release can compare it each frame to detect a desync.
    ///
    /// ```
    /// let play = |fuse: f32| {
    ///     let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    ///     scheduler.set_checksum(true);
    ///     scheduler.start(&mut world, move |cx| cx.seconds(fuse));
    ///     scheduler.tick(&mut world, 1.0);
    ///     scheduler.checksum()
    /// };
    /// assert_eq!(play(0.5), play(0.5));
    /// assert_ne!(play(0.5), play(0.6));
    /// ```
    #[doc(alias = "desync")]
    pub fn checksum(&self) -> Option<u64> {
        self.core.runtime().sim.checksum.map(Hasher::finish)
    }
}
