//! A random game, as plain data.
//!
//! Entities, signals and the like are named by the number of a register, so every program is valid
//! and stays so while it shrinks. The library's plain enums serve as vocabulary.

use std::rc::Rc;

use hecs_wait::{Clock, IfRunning, Sweep};

/// How many there are of each kind of register.
pub const REGISTERS: usize = 3;

pub type Register = usize;
pub type Seconds = f64;
pub type List<T> = Rc<Vec<T>>;

#[derive(Clone, Debug)]
pub struct Program {
    pub sweep: Sweep,
    pub max_depth: u32,
    pub max_turns: u32,
    pub has_panic_hook: bool,
    pub game_loop: Vec<Turn>,
    /// Whether everything is ended before the scheduler is dropped.
    pub tidies_up: bool,
}

#[derive(Clone, Debug)]
pub enum Turn {
    Run(Phase),
    Act(Action),
    /// Adds a handler. In its actions, [`Which::Owner`] is the timer's entity.
    OnExpiry(TimerKind, List<Action>),
    ShrinkToFit,
    /// Saves, and loads that save. Only for programs that start no sequences and keep no guards.
    #[cfg(feature = "serde")]
    Reload,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Tick(Seconds),
    Physics,
    Late,
}

/// One statement of a sequence.
#[derive(Clone, Debug)]
pub enum Step {
    Act(Action),
    Await(Wait),
    /// Keeps a guard to the end of the block.
    Hold(Guard),
    Repeat(u32, List<Step>),
}

/// What takes no time. It may happen in the game loop, a sequence, a destructor or a defer.
#[derive(Clone, Debug)]
pub enum Action {
    Start {
        queued: bool,
        owner: Ownership<Which>,
        body: List<Step>,
    },
    Push {
        queue: Register,
        at_front: bool,
        body: List<Step>,
    },
    /// Puts a new action queue, with or without an owner, in a register.
    NewQueue(Register, Option<Which>),
    Sequence(Who, SequenceOp),
    Owned(Which, OwnedOp),
    Edit(Which, Edit),
    Control(Control),
    Spawn(Register, Option<f32>),
    Reserve(Register),
    Clear,
    With(List<Action>),
    /// Puts a guard in a register, and drops the one that was there.
    Keep(Register, Option<Guard>),
    /// Makes a wait now, for any sequence to await later.
    Stash(Register, Leaf<Which>),
    Panic,
    Observe,
}

#[derive(Clone, Copy, Debug)]
pub enum Which {
    Owner,
    Register(Register),
}

#[derive(Clone, Copy, Debug)]
pub enum Who {
    Running,
    /// Counted back from the last one started.
    Recent(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Ownership<E> {
    Detached,
    Inherited,
    On(E),
    InSlot(E, &'static str, IfRunning),
}

#[derive(Clone, Copy, Debug)]
pub enum SequenceOp {
    Cancel,
    Suspend,
    Resume,
    DropHandle,
    CancelWith(Register),
}

#[derive(Clone, Copy, Debug)]
pub enum OwnedOp {
    Cancel,
    Suspend,
    Resume,
}

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Despawn,
    /// `spawn_at` its handle, whether it lives or not.
    Respawn,
    SetScale(Option<f32>),
    SetTimer {
        kind: TimerKind,
        span: Seconds,
        repeats: bool,
    },
    Timer(TimerKind, TimerOp),
    DropTimer(TimerKind),
}

#[derive(Clone, Copy, Debug)]
pub enum TimerOp {
    Restart(Option<Seconds>),
    SetRemaining(Seconds),
    SetRepeats(u32),
    SetSpan(Seconds),
    Pause,
    Resume,
    SetClock(Clock),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimerKind {
    Fuse,
    Pulse,
    Lifetime,
}

impl TimerKind {
    pub const ALL: [Self; 3] = [Self::Fuse, Self::Pulse, Self::Lifetime];
}

#[derive(Clone, Copy, Debug)]
pub enum Control {
    TimeScale(f32),
    Paused(bool),
    MaxDelta(Seconds),
    CancelAll,
    ClearQueue(Register),
    Emit(Register, u32),
    Listen(Register),
    SetPromise(Register, u32),
    CancelToken(Register),
    /// Drops a register's signal, promise and token, and makes new ones.
    Renew(Register),
}

#[derive(Clone, Debug)]
pub enum Guard {
    Destructor(List<Action>),
    Defer(List<Action>),
    ScaleTime(Option<Which>, f32),
    CancelOnDrop(usize),
}

#[derive(Clone, Debug)]
pub enum Wait {
    Leaf(Leaf<Which>),
    Stashed(Register),
    /// `until`, or with an interval `until_every`, of a test that fails so many times.
    Until(Clock, Option<Seconds>, u32),
    /// Somebody else's future, which wakes itself once.
    Yield,
    Block(List<Step>),
    Pair(Pair, Box<Wait>, Box<Wait>),
    RaceList(Vec<Wait>),
    AllList(Vec<Wait>),
    Timeout(Clock, Seconds, Box<Wait>),
    Guarded(Register, Box<Wait>),
    /// A time guard that lasts for a span.
    Lasting(Option<Which>, f32, Seconds),
    LastingFrames(Option<Which>, f32, u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Pair {
    Race,
    All,
}

#[derive(Clone, Copy, Debug)]
pub enum Leaf<E> {
    Seconds(Clock, Seconds),
    Frames(u32),
    GameFrames(Clock, u32),
    PhysicsFrames(Clock, u32),
    EndOfFrame,
    Signal(Register),
    Listener(Register),
    Promise(Register),
    Idle(Register),
    /// Takes the handle of a [recent](Who::Recent) sequence.
    Handle(usize),
    Expiry(E, TimerKind),
    Despawned(E),
}

impl<E> Leaf<E> {
    pub fn resolve<R>(self, entity: impl FnOnce(E) -> R) -> Leaf<R> {
        match self {
            Self::Seconds(clock, span) => Leaf::Seconds(clock, span),
            Self::Frames(n) => Leaf::Frames(n),
            Self::GameFrames(clock, n) => Leaf::GameFrames(clock, n),
            Self::PhysicsFrames(clock, n) => Leaf::PhysicsFrames(clock, n),
            Self::EndOfFrame => Leaf::EndOfFrame,
            Self::Signal(register) => Leaf::Signal(register),
            Self::Listener(register) => Leaf::Listener(register),
            Self::Promise(register) => Leaf::Promise(register),
            Self::Idle(register) => Leaf::Idle(register),
            Self::Handle(back) => Leaf::Handle(back),
            Self::Expiry(which, kind) => Leaf::Expiry(entity(which), kind),
            Self::Despawned(which) => Leaf::Despawned(entity(which)),
        }
    }
}

impl<E> Ownership<E> {
    pub fn resolve<R>(self, entity: impl FnOnce(E) -> R) -> Ownership<R> {
        match self {
            Self::Detached => Ownership::Detached,
            Self::Inherited => Ownership::Inherited,
            Self::On(which) => Ownership::On(entity(which)),
            Self::InSlot(which, slot, rule) => Ownership::InSlot(entity(which), slot, rule),
        }
    }
}
