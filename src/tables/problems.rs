//! The problems that have been reported: logged once, counted every time. Any layer may report.

use std::mem;

use crate::report::problem::{Problem, ProblemKind};

/// How many different problems are kept, so that memory stays flat in a game that never reads them.
const MAX_DISTINCT: usize = 256;

fn is_same(a: &Problem, b: &Problem) -> bool {
    (a.kind, a.entity, a.location) == (b.kind, b.entity, b.location) && a.name == b.name
}

/// Taken problems stay here with a count of zero, so that reading them does not log them again.
#[derive(Default)]
pub(crate) struct Problems {
    seen: Vec<Problem>,
}

impl Problems {
    #[cold]
    pub fn report(&mut self, problem: Problem) {
        if let Some(seen) = self.seen.iter_mut().find(|seen| is_same(seen, &problem)) {
            seen.count += 1;
            seen.time_lost = seen.time_lost.saturating_add(problem.time_lost);
            return;
        }
        if self.seen.len() >= MAX_DISTINCT && problem.kind != ProblemKind::TooMany {
            let is_read = |seen: &Problem| seen.count == 0 && seen.kind != ProblemKind::TooMany;
            match self.seen.iter().position(is_read) {
                Some(read) => drop(self.seen.remove(read)),
                None => return self.report(Problem::new(ProblemKind::TooMany)),
            }
        } else {
            // Log only while the list grows. A full list replaces problems, and could log the same one in
            // every frame.
            log::warn!("{problem}");
        }
        self.seen.push(problem);
    }

    pub fn take(&mut self) -> Vec<Problem> {
        let unread = self.seen.iter_mut().filter(|seen| seen.count > 0);
        unread
            .map(|seen| Problem {
                count: mem::take(&mut seen.count),
                time_lost: mem::take(&mut seen.time_lost),
                ..seen.clone()
            })
            .collect()
    }
}
