//! Reports of bad input and stuck waits: logged once, counted every time.

use std::{borrow::Cow, fmt, mem, panic::Location};

use hecs::Entity;

/// How many different unread problems are kept, so that a game that never reads them stays flat.
const MAX_DISTINCT: usize = 256;

/// What a [`Problem`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// A span was NaN, and counted as zero.
    NanSpan,
    /// A `dt` was NaN, negative or infinite, and counted as zero.
    InvalidDelta,
    /// A time scale was NaN, negative or infinite, and was refused.
    InvalidScale,
    /// A [`TimeScale`](crate::TimeScale) component was NaN, negative or infinite, and counts as 1.
    InvalidScaleComponent,
    /// A limit was NaN or negative, and was refused.
    InvalidLimit,
    /// A wait needs `physics_tick`, which the game has not called in a second of play.
    PhysicsTickNeverRuns,
    /// A wait needs `late_tick`, which the game has not called in a second of play.
    LateTickNeverRuns,
    /// A timeout ran out. See [`set_report_timeouts`](crate::Commands::set_report_timeouts).
    TimedOut,
    /// A wait is older than the limit given to [`set_watchdog`](crate::Commands::set_watchdog).
    Stuck,
    /// Problems were only counted, because 256 different ones were still unread.
    TooMany,
    /// A tween's speed, or the fraction to seek to, was NaN or infinite, and was refused.
    InvalidTweenControl,
}

impl fmt::Display for ProblemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NanSpan => "a NaN span counts as zero",
            Self::InvalidDelta => "a NaN, negative or infinite dt counts as zero",
            Self::InvalidScale => "a NaN, negative or infinite time scale was refused",
            Self::InvalidScaleComponent => "a NaN, negative or infinite TimeScale counts as 1",
            Self::InvalidLimit => "a NaN or negative limit was refused",
            Self::InvalidTweenControl => "a NaN or infinite tween speed or seek was refused",
            Self::PhysicsTickNeverRuns => "physics_frames cannot end until physics_tick is called",
            Self::LateTickNeverRuns => "end_of_frame cannot end until late_tick is called",
            Self::TimedOut => "a timeout ran out",
            Self::Stuck => "a wait is older than the watchdog's limit",
            Self::TooMany => "further problems are only counted until take_problems is called",
        })
    }
}

/// Something that went wrong without stopping the game.
///
/// Each is sent to the [`log`] crate as a warning the first time it happens, up to 256 different
/// ones. Read them with [`take_problems`](crate::Commands::take_problems).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// What went wrong.
    pub kind: ProblemKind,
    /// The call that caused it.
    pub location: Option<&'static Location<'static>>,
    /// The entity concerned.
    pub entity: Option<Entity>,
    /// The name of the sequence concerned.
    pub name: Option<Cow<'static, str>>,
    /// How often it happened since problems were last taken.
    pub count: u64,
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind) -> Self {
        Self { kind, location: None, entity: None, name: None, count: 1 }
    }

    pub(crate) fn at(kind: ProblemKind, location: &'static Location<'static>) -> Self {
        Self { location: Some(location), ..Self::new(kind) }
    }

    fn repeats(&self, other: &Self) -> bool {
        (self.kind, self.entity, self.location) == (other.kind, other.entity, other.location)
            && self.name == other.name
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some(name) = &self.name {
            write!(f, ", in {name:?}")?;
        }
        if let Some(entity) = self.entity {
            write!(f, ", on entity {entity:?}")?;
        }
        if let Some(location) = self.location {
            write!(f, ", at {location}")?;
        }
        if self.count > 1 {
            write!(f, " ({} times)", self.count)?;
        }
        Ok(())
    }
}

/// Taken problems stay here with a count of zero, so that reading them does not log them again.
#[derive(Default)]
pub(crate) struct Problems {
    seen: Vec<Problem>,
}

impl Problems {
    #[cold]
    pub fn report(&mut self, problem: Problem) {
        if let Some(seen) = self.seen.iter_mut().find(|seen| seen.repeats(&problem)) {
            seen.count += 1;
            return;
        }
        if self.seen.len() >= MAX_DISTINCT && problem.kind != ProblemKind::TooMany {
            let is_read = |seen: &Problem| seen.count == 0 && seen.kind != ProblemKind::TooMany;
            match self.seen.iter().position(is_read) {
                Some(read) => drop(self.seen.remove(read)),
                None => return self.report(Problem::new(ProblemKind::TooMany)),
            }
        } else {
            // Only while the list grows: a full one could otherwise log anew every frame.
            log::warn!("{problem}");
        }
        self.seen.push(problem);
    }

    pub fn take(&mut self) -> Vec<Problem> {
        let unread = self.seen.iter_mut().filter(|seen| seen.count > 0);
        unread.map(|seen| Problem { count: mem::take(&mut seen.count), ..seen.clone() }).collect()
    }
}
