//! What [`Commands::inspect`](crate::Commands::inspect) returns: every live sequence and timer, as
//! plain data.
//!
//! ```
//! # use hecs_wait::{Scheduler, inspect::WaitKind};
//! # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
//! scheduler.start(&mut world, async |cx| cx.seconds(2.0).await);
//! scheduler.set_paused(true);
//!
//! let snapshot = scheduler.inspect();
//! println!("{snapshot}"); // a table, one row per call site
//! let wait = &snapshot.sequences[0].waits[0];
//! assert_eq!((wait.kind, wait.is_clock_stopped), (WaitKind::Seconds, true));
//! ```

mod group;
mod table;

use std::{borrow::Cow, fmt, panic::Location, time::Duration};

pub use group::Group;
use hecs::Entity;

use super::{sequence_id::SequenceId, stats::Stats};
use crate::time::Clock;

/// Everything that a scheduler is waiting for. It prints as a table of its [groups](Self::groups).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The live sequences, oldest first.
    pub sequences: Vec<SequenceInfo>,
    /// The live timers, finished ones included, in the order that they were made or restarted.
    pub timers: Vec<TimerInfo>,
    /// The counts now.
    pub stats: Stats,
    /// The highest that each count has been. Waits are counted as a tick begins and ends.
    pub peak: Stats,
}

/// A live sequence. Ages are real time, counted in whole ticks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SequenceInfo {
    /// Its id.
    pub id: SequenceId,
    /// The name it was given, or its slot's, or that of the function its body is written in.
    pub name: Cow<'static, str>,
    /// The entity that owns it.
    pub owner: Option<Entity>,
    /// The call that started it.
    pub started_at: &'static Location<'static>,
    /// How long ago that was.
    pub age: Duration,
    /// Whether it is suspended.
    pub is_suspended: bool,
    /// What it awaits: one entry, or one for each arm of a combinator.
    pub waits: Vec<WaitInfo>,
    /// Its speed and progress, if it is a started tween.
    pub tween: Option<TweenInfo>,
}

/// A [started](crate::Tween::start) tween. Its sequence's waits give the time to its end, at this
/// speed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TweenInfo {
    /// What [`set_speed`](crate::TweenHandle::set_speed) last set, or 1.
    pub speed: f32,
    /// What [`progress`](crate::TweenHandle::progress) gives.
    pub progress: f32,
}

// Neither field is ever NaN.
impl Eq for TweenInfo {}

/// One thing that a sequence awaits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitInfo {
    /// What sort of wait it is.
    pub kind: WaitKind,
    /// The call that made it. For `Ready` and `Foreign`, where the sequence was started.
    pub location: &'static Location<'static>,
    /// How long it has been waiting.
    pub age: Duration,
    /// The clock that it depends on.
    pub clock: Option<Clock>,
    /// What it has left, if that is known.
    pub remaining: Option<Remaining>,
    /// Whether its clock is paused or scaled to zero.
    pub is_clock_stopped: bool,
}

impl WaitInfo {
    pub(crate) fn new(kind: WaitKind, location: &'static Location<'static>, age: Duration) -> Self {
        Self { kind, location, age, clock: None, remaining: None, is_clock_stopped: false }
    }
}

/// A live [`Timer`](crate::Timer). Its times are on its own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TimerInfo {
    /// The name of its marker type.
    pub name: &'static str,
    /// The entity that it was made for.
    pub owner: Entity,
    /// The call that made it.
    pub started_at: &'static Location<'static>,
    /// Its span or period.
    pub span: Duration,
    /// How much of that has passed.
    pub age: Duration,
    /// How much is left, or `None` if it has finished.
    pub remaining: Option<Duration>,
    /// Whether it repeats.
    pub is_repeating: bool,
    /// How many more times it will fall due, or `None` if it repeats without end.
    pub repeats_left: Option<u32>,
    /// The clock that it is on.
    pub clock: Clock,
    /// Whether [`pause_timer`](crate::Commands::pause_timer) has stopped it.
    pub is_paused: bool,
    /// Whether its clock is paused or scaled to zero.
    pub is_clock_stopped: bool,
}

/// What a wait has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Remaining {
    /// Time on its clock. [`Duration::MAX`] if it never ends.
    Time(Duration),
    /// Frames of the kind that it counts.
    Frames(u32),
}

/// What sort of thing is awaited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WaitKind {
    /// Nothing: the sequence is running, or runs as soon as it may.
    Ready,
    /// A span of time.
    Seconds,
    /// The limit of a `timeout`.
    Timeout,
    /// A number of ticks.
    Frames,
    /// A number of ticks in which a clock moves. `until` waits this way.
    GameFrames,
    /// A number of physics ticks.
    PhysicsFrames,
    /// The next `late_tick`.
    EndOfFrame,
    /// A timer's expiry.
    Timer,
    /// An entity's despawn.
    Despawn,
    /// A signal or a listener.
    Signal,
    /// A promise.
    Promise,
    /// A token's cancellation.
    Token,
    /// Another sequence. The location is where that one was started.
    Sequence,
    /// The arms of `race_list` or `all_list`.
    List,
    /// An action queue, or a turn under a job limit.
    Queue,
    /// A background job.
    Job,
    /// A future from another crate.
    Foreign,
}

impl fmt::Display for WaitKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ready => "ready",
            Self::Seconds => "seconds",
            Self::Timeout => "timeout",
            Self::Frames => "frames",
            Self::GameFrames => "game frames",
            Self::PhysicsFrames => "physics frames",
            Self::EndOfFrame => "end of frame",
            Self::Timer => "timer",
            Self::Despawn => "despawn",
            Self::Signal => "signal",
            Self::Promise => "promise",
            Self::Token => "token",
            Self::Sequence => "sequence",
            Self::List => "list",
            Self::Queue => "queue",
            Self::Job => "job",
            Self::Foreign => "foreign future",
        })
    }
}

impl fmt::Display for Remaining {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(Duration::MAX) => f.write_str("for ever"),
            Self::Time(time) => write!(f, "{:.2} s", time.as_secs_f64()),
            Self::Frames(1) => f.write_str("1 frame"),
            Self::Frames(frames) => write!(f, "{frames} frames"),
        }
    }
}
