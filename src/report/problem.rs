//! Reports of bad input and stuck waits.

use std::{borrow::Cow, fmt, panic::Location, time::Duration};

use hecs::Entity;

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
    /// Further problems were only counted, because 256 different ones had not been taken yet.
    TooMany,
    /// A tween's speed, or the fraction to seek to, was NaN or infinite, and was refused.
    InvalidTweenControl,
    /// A chain of wakes, retries or waits of under 1 ms grew longer than
    /// [`set_max_depth`](crate::Commands::set_max_depth) allows in one tick. The rest was put off to
    /// the next, and lost the time in between.
    TooDeep,
    /// A [`Timer`](crate::Timer) fell due as a component of an entity that it was not made for. The
    /// problem names the entity that holds it. Only debug builds look for this.
    MisplacedTimer,
    /// Components that were moved out of one entity with `World::take` were inserted on another.
    /// They replaced the private component that tells the scheduler of that entity's despawn, so
    /// its sequences ended as if it had been despawned.
    MovedComponents,
    /// A sequence had been woken but had not run when the game was saved, so the loaded game will
    /// not see that event.
    UnsavedWake,
    /// The journal of a durable sequence keeps growing, usually because it uses `loop` in place of
    /// `forever`. It is reported once for each body, when one journal has had 1,024 resumes
    /// (or that many for each arm of its longest `all_list`).
    LongJournal,
    /// A checkpoint or `save_game` found an empty archetype with a component that it cannot copy or
    /// name. A restore or load may change that archetype's place in query order.
    UnlistedComponent,
    /// The data given to `save` left out a running `Timer<Lifetime>`. If it holds that entity, the
    /// entity will never despawn after a load.
    UnsavedLifetime,
    /// The first tick or start after a `load` got a world without an entity that has loaded
    /// sequences or timers. Those sequences have ended, and those timers stop when they fall due.
    LoadedEntityMissing,
    /// A control was used on a `Timer` that a load or restore has stopped for good.
    StaleTimer,
    /// A journal of a durable sequence holds over 512 KiB, which every save has to carry. It is
    /// reported once for each body.
    LargeJournal,
    /// A durable sequence has left over 512 KiB of events unread. It is reported once for each body.
    UnreadEvents,
    /// A tick reached the limit of [`set_max_turns`](crate::Commands::set_max_turns), and dropped the
    /// rest of its frame. [`Problem::time_lost`] says how much that was.
    TooManyTurns,
    /// A clock has reached its last reading, 292 years in, so no more waits on it will end. For an
    /// entity's clock, this is noticed when its rate next changes.
    EndOfTime,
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
            Self::LongJournal => "a journal keeps growing: use `forever` or `repeat_until` to loop",
            Self::LargeJournal => "a journal holds over 512 KiB: read less, or loop with `forever`",
            Self::UnreadEvents => {
                "over 512 KiB of events are unread: read them, or drop the listener"
            }
            Self::UnlistedComponent => {
                "the world has had a component that `Components` does not list by name: add it, or a \
                 restore or load may change query order"
            }
            Self::UnsavedLifetime => {
                "a save left out a Timer<Lifetime>, so its entity would live for ever: serialize it \
                 with the entity, or use save_game"
            }
            Self::LoadedEntityMissing => {
                "the world lacks an entity that has loaded sequences or timers, which are lost: put \
                 the loaded world in place before the next tick, or use load_game"
            }
            Self::StaleTimer => {
                "a Timer from before a load or restore has stopped for good: make a new one, and \
                 keep it in the world"
            }
            Self::TimedOut => "a timeout ran out",
            Self::Stuck => "a wait is older than the watchdog's limit",
            Self::TooDeep => {
                "a chain of waits or wakes passed the depth limit and lost the rest of its tick: \
                 end the loop, wait 1 ms or more in it, or call set_max_depth"
            }
            Self::TooManyTurns => {
                "a tick passed its limit of turns and dropped the rest of its frame: lengthen the \
                 waits, shorten the tick or call set_max_turns"
            }
            Self::EndOfTime => {
                "a clock has run for 292 years and has stopped for good: use a smaller dt or scale"
            }
            Self::MisplacedTimer => {
                "a Timer is on one entity but acts on another: make it for its holder"
            }
            Self::MovedComponents => {
                "inserting a taken entity's components ended the sequences of the entity that got \
                 them: move only your own components, with `remove`"
            }
            Self::UnsavedWake => {
                "a woken sequence had not run when the game was saved: call late_tick before save"
            }
            Self::TooMany => "further problems are only counted until take_problems is called",
        })
    }
}

/// Something that went wrong without stopping the game, such as a NaN span. Where these docs say
/// that something is *reported*, it becomes a `Problem`.
///
/// Each problem is sent to the [`log`] crate as a warning the first time that it happens, up to 256
/// different ones. You can also read them with [`take_problems`](crate::Commands::take_problems).
#[doc(alias = "warning")]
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
    /// The time that [`ProblemKind::TooManyTurns`] dropped, over all those times. Otherwise zero.
    pub time_lost: Duration,
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind) -> Self {
        Self { kind, location: None, entity: None, name: None, count: 1, time_lost: Duration::ZERO }
    }

    pub(crate) fn at(kind: ProblemKind, location: &'static Location<'static>) -> Self {
        Self { location: Some(location), ..Self::new(kind) }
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
        if self.kind == ProblemKind::TooManyTurns {
            write!(f, ", losing {:?}", self.time_lost)?;
        }
        if self.count > 1 {
            write!(f, " ({} times)", self.count)?;
        }
        Ok(())
    }
}
