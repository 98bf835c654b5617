//! Reports waits that look as if they will never end.

use super::{
    Engine,
    timeline::{Counter, Timeline},
};
use crate::{
    Problem, ProblemKind,
    base::site::Caller,
    time::{Base, NEVER, Nanos},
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
    /// A wait is reported by the first patrol to find it too old, which this tells apart.
    last_patrol: Option<Nanos>,
    /// For each of `PHASES`, the first wait on it and the unscaled time at which to report it.
    first_waits: [Option<(Caller, Nanos)>; 2],
}

impl Watchdog {
    pub fn set_limit(&mut self, limit: Nanos) {
        let limit = (limit != NEVER).then_some(limit);
        if limit != self.limit {
            (self.limit, self.last_patrol) = (limit, None);
        }
    }

    /// After a load, the readings that it remembers mean nothing.
    #[cfg(feature = "serde")]
    pub(super) fn forget_time(&mut self) {
        (self.last_patrol, self.first_waits) = (None, [None; 2]);
    }

    #[inline]
    pub(super) fn expect(&mut self, counter: Counter, location: Caller, timeline: &Timeline) {
        let first_wait = match counter {
            Counter::Physics(_) => &mut self.first_waits[0],
            Counter::LateTicks => &mut self.first_waits[1],
            Counter::Ticks | Counter::Moving(_) => return,
        };
        first_wait.get_or_insert_with(|| (location, played(timeline) + SECOND));
    }
}

/// Unscaled time, since a game may well skip its physics while it is paused.
fn played(timeline: &Timeline) -> Nanos {
    timeline.frame(Base::Unscaled).end().reading()
}

impl Engine {
    pub fn note_timeout(&mut self, location: Caller) {
        if self.watchdog.reports_timeouts {
            let name = self.running().map(|running| self.name_of(running.index));
            self.problems.report(Problem { name, ..Problem::at(ProblemKind::TimedOut, location) });
        }
    }

    pub(super) fn patrol(&mut self) {
        for (first_wait, (counter, kind)) in self.watchdog.first_waits.iter_mut().zip(PHASES) {
            if let Some((location, deadline)) = first_wait
                && self.timeline.count(counter.lane()) == 0
                && played(&self.timeline) >= *deadline
            {
                *deadline = NEVER;
                self.problems.report(Problem::at(kind, location));
            }
        }
        if let Some(limit) = self.watchdog.limit {
            self.report_stuck(limit);
        }
    }

    /// Reads every wait, so it runs only four times per `limit`, or once a second.
    fn report_stuck(&mut self, limit: Nanos) {
        let today = self.timeline.today;
        let interval = self.watchdog.last_patrol.map_or(NEVER, |last| today.saturating_sub(last));
        if interval < (limit / 4).min(SECOND) {
            return;
        }
        self.watchdog.last_patrol = Some(today);
        let newly_stuck = |age: Nanos| age > limit && age.saturating_sub(interval) <= limit;
        for (index, wait) in self.survey_waits(newly_stuck) {
            self.problems.report(Problem {
                name: Some(self.name_of(index)),
                entity: self.sequences[index].owner,
                ..Problem::at(ProblemKind::Stuck, wait.location)
            });
        }
    }
}
