//! What a program runs on, and the trace that it leaves.

use std::{any::Any, cell::RefCell, pin::Pin, rc::Rc, time::Duration};

use hecs::Entity;
use hecs_wait::{Clock, Stopped};

use crate::program::*;

pub type Task = Pin<Box<dyn Future<Output = Value>>>;
pub type Body = Box<dyn FnOnce() -> Task>;
pub type Held = Box<dyn Any>;
pub type Trace = Rc<RefCell<Vec<Event>>>;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Unit,
    Number(u32),
    Stopped(Stopped),
    Won(usize, Box<Value>),
    All(Vec<Value>),
    /// The register was empty, or so was the race.
    Nothing,
}

impl Value {
    pub fn or_stopped(result: Result<Self, Stopped>) -> Self {
        result.unwrap_or_else(Self::Stopped)
    }
}

/// Sequences and guards are numbered as they are made.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Turn(usize),
    Made(u32),
    Began(u32, Readings),
    Resumed(u32, Value, Readings),
    Tested(Readings),
    Dropped(u32),
    Destructor(u32),
    Deferred(u32),
    Refused,
    Hooked(u32),
    Raised(u32),
    /// The entities of each archetype, in the order that hecs dropped them.
    Cleared(Vec<Vec<Entity>>),
    Handled(u32, Entity, Readings),
    Timer(TimerView),
    Observed(Observation),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TimerView {
    pub span: Duration,
    pub remaining: Duration,
    pub repeats_left: Option<u32>,
    pub is_paused: bool,
    pub is_finished: bool,
}

/// Real, unscaled and game time, in nanoseconds.
pub type Readings = [u64; 3];

#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub sequences: usize,
    pub waits: usize,
    pub owner: Option<Entity>,
    /// Whether each sequence so far is running, and whether it is suspended.
    pub states: Vec<(bool, bool)>,
    pub queue_lengths: [usize; REGISTERS],
    pub expired: [Vec<Entity>; 3],
    /// The polls of the last tick, when seen from the game loop.
    pub resumed: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Via {
    Scheduler,
    Commands,
    Ctx,
}

/// The library, or the model of it.
pub trait Backend: 'static {
    type World;

    fn run(&self, phase: Phase);
    fn shrink_to_fit(&self);
    #[cfg(feature = "serde")]
    fn reload(&self);
    fn drop_scheduler(&self);
    /// Whether the scheduler is somewhere up the stack, so that a `Ctx` works.
    fn is_inside(&self) -> bool;
    fn assert_empty(&self);

    /// Returns false if the owner was refused.
    fn start(&self, via: Via, owner: Ownership<Entity>, body: Body) -> bool;
    fn push(&self, queue: Register, at_front: bool, body: Body);
    fn new_queue(&self, queue: Register, owner: Option<Entity>);
    fn sequence(&self, who: Who, op: SequenceOp);
    fn owned(&self, owner: Entity, op: OwnedOp);
    fn control(&self, control: Control);

    /// Does nothing if the world cannot be had.
    fn try_with(&self, use_world: impl FnOnce(&mut Self::World));
    fn spawn(&self, world: &mut Self::World, scale: Option<f32>) -> Entity;
    fn reserve(&self, world: &mut Self::World) -> Entity;
    fn edit(&self, world: &mut Self::World, entity: Entity, edit: Edit);
    fn clear(&self, world: &mut Self::World) -> Vec<Vec<Entity>>;

    fn on_expiry(&self, kind: TimerKind, handler: impl Fn(&mut Self::World, Entity) + 'static);
    fn defer(&self, undo: impl FnOnce(&mut Self::World) + 'static) -> Held;
    fn scale_time(&self, entity: Option<Entity>, factor: f32) -> Held;
    fn lasting_frames(&self, entity: Option<Entity>, factor: f32, n: u32) -> Task;
    fn cancel_on_drop(&self, back: usize) -> Held;

    fn leaf(&self, leaf: Leaf<Entity>) -> Task;
    fn until(
        &self,
        on: Clock,
        every: Option<Seconds>,
        test: impl FnMut() -> bool + 'static,
    ) -> Task;
    fn pair(&self, pair: Pair, left: Task, right: Task) -> Task;
    fn race_list(&self, arms: Vec<Task>) -> Task;
    fn all_list(&self, arms: Vec<Task>) -> Task;
    fn timeout(&self, clock: Clock, span: Seconds, inner: Task) -> Task;
    fn guarded(&self, token: Register, inner: Task) -> Task;

    fn readings(&self) -> Readings;
    fn owner(&self) -> Option<Entity>;
    fn observe(&self) -> Observation;
    fn timers(&self, world: &mut Self::World, entity: Entity) -> Vec<TimerView>;
}

pub fn recent<T>(started: &mut [T], back: usize) -> Option<&mut T> {
    let count = started.len().max(1);
    started.iter_mut().nth_back(back % count)
}

pub fn task<F: Future + 'static>(
    future: F,
    value: impl FnOnce(F::Output) -> Value + 'static,
) -> Task {
    Box::pin(async move { value(future.await) })
}

pub fn nothing() -> Task {
    Box::pin(async { Value::Nothing })
}

/// The number that [`Action::Panic`] threw. Any other panic is a failure, and goes on.
pub fn panic_number(payload: Box<dyn Any + Send>) -> u32 {
    *payload.downcast().unwrap_or_else(|other| std::panic::resume_unwind(other))
}

/// Runs a closure when it is dropped.
pub struct OnDrop<F: FnOnce()>(Option<F>);

pub fn on_drop<F: FnOnce()>(run: F) -> OnDrop<F> {
    OnDrop(Some(run))
}

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        if let Some(run) = self.0.take() {
            run();
        }
    }
}
