//! When to report waits that look as if they will never end. For the runtime only.

use crate::{
    base::site::Caller,
    report::problem::{Problem, ProblemKind},
    time::{Base, Counter, NEVER, Nanos, Timeline},
};

const SECOND: Nanos = 1_000_000_000;

/// A counter that moves whenever the game calls the phase, and the report if it never does.
const PHASES: [(Counter, ProblemKind); 2] = [
    (Counter::Physics(Base::Real), ProblemKind::PhysicsTickNeverRuns),
    (Counter::LateTicks, ProblemKind::LateTickNeverRuns),
];

#[derive(Default)]
pub(crate) struct Watchdog {
    pub reports_timeouts: bool,
    limit: Option<Nanos>,
    /// A wait that was already too old at the last check is not reported again.
    last_check: Option<Nanos>,
    /// For each of `PHASES`, the first wait on it and the unscaled time at which to report it.
    first_waits: [Option<(Caller, Nanos)>; 2],
}

impl Watchdog {
    pub fn set_limit(&mut self, limit: Nanos) {
        let limit = (limit != NEVER).then_some(limit);
        if limit != self.limit {
            (self.limit, self.last_check) = (limit, None);
        }
    }

    /// After a load, the readings that it remembers mean nothing.
    pub fn forget_time(&mut self) {
        (self.last_check, self.first_waits) = (None, [None; 2]);
    }

    /// A wait has been made that only this counter can end.
    pub fn expect(&mut self, counter: Counter, location: Caller, timeline: &Timeline) {
        let first_wait = match counter {
            Counter::Physics(_) => &mut self.first_waits[0],
            Counter::LateTicks => &mut self.first_waits[1],
            Counter::Ticks | Counter::Moving(_) => return,
        };
        first_wait.get_or_insert_with(|| (location, played(timeline) + SECOND));
    }

    /// Reports, once each, the phases that waits need and that the game has never called.
    pub fn check_phases(&mut self, timeline: &Timeline, mut report: impl FnMut(Problem)) {
        for (first_wait, (counter, kind)) in self.first_waits.iter_mut().zip(PHASES) {
            if let Some((location, deadline)) = first_wait
                && timeline.count(counter.lane()) == 0
                && played(timeline) >= *deadline
            {
                *deadline = NEVER;
                report(Problem::at(kind, location));
            }
        }
    }

    /// If it is time to check every wait, returns a test for the ages to report. Checks come four times
    /// per limit, and at least once a second.
    pub fn check_ages(&mut self, now: Nanos) -> Option<impl Fn(Nanos) -> bool + use<>> {
        let limit = self.limit?;
        let interval = self.last_check.map_or(NEVER, |last| now.saturating_sub(last));
        (interval >= (limit / 4).min(SECOND)).then(|| {
            self.last_check = Some(now);
            move |age: Nanos| age > limit && age.saturating_sub(interval) <= limit
        })
    }
}

/// Unscaled time, since a game may well skip its physics while it is paused.
fn played(timeline: &Timeline) -> Nanos {
    timeline.frame(Base::Unscaled).end().reading()
}
