//! Notices a sequence that loops on a wait which is answered at once, and so never suspends. For
//! the runtime only.

use hecs::Entity;

/// A low depth limit must not mistake two or three looks at one thing for a loop.
const LEAST_LIMIT: u32 = 256;

/// What an answer was about.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Retried {
    /// A sequence that ended without running.
    NeverRan { serial: u64 },
    /// A handle whose result has been taken.
    Spent { serial: u64 },
    /// An entity that is gone, or whose timer is.
    Entity(Entity),
    /// A closed listener, a cancelled token or the like: its address, and a number within that.
    Source(usize, usize),
}

/// Awaiting many different things that have ended is no loop, so only the answers about one suspect
/// count. A new suspect is chosen whenever the number of answers has doubled, as in Brent's cycle
/// detection.
#[derive(Default)]
pub(crate) struct Retries {
    poll: u64,
    answers: u64,
    suspect: Option<Retried>,
    repeats: u64,
    /// The newest sequence at the time of the last `NeverRan`.
    last_serial: u64,
}

impl Retries {
    pub fn limit(max_depth: u32) -> u32 {
        max_depth.max(LEAST_LIMIT)
    }

    /// Counts an answer in the `poll`th poll. Returns whether it has repeated too often.
    pub fn count(
        &mut self,
        poll: u64,
        mut about: Retried,
        last_serial: u64,
        max_depth: u32,
    ) -> bool {
        if self.poll != poll {
            *self = Self { poll, ..Self::default() };
        }
        if let Retried::NeverRan { serial } = &mut about {
            // A retry loop starts a new sequence after each answer. All such sequences count as one
            // suspect, serial 0.
            if *serial <= self.last_serial && *serial != 0 {
                return false;
            }
            (*serial, self.last_serial) = (0, last_serial);
        }
        self.answers += 1;
        if self.suspect == Some(about) {
            self.repeats += 1;
        } else if self.answers.is_power_of_two() {
            (self.suspect, self.repeats) = (Some(about), 1);
        }
        self.suspect == Some(about) && self.repeats > Self::limit(max_depth).into()
    }
}
