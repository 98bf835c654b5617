//! Everything that the model knows. Nothing is ever removed from `sequences` or `waits`, so an
//! index names one for good.

use std::{any::Any, cell::RefCell, collections::VecDeque, rc::Rc, task::Waker};

use hecs::{Entity, World};

use super::{
    sequences::Sequence,
    time::{Nanos, Time},
    waits::{Pending, Turns},
};
use crate::{backend::Trace, program::TimerKind};

pub type Handler = Rc<dyn Fn(Entity)>;

#[derive(Default)]
pub struct State {
    pub time: Time,
    pub time_scale: f32,
    pub paused: bool,
    pub max_delta: Nanos,
    /// `None` once dropped. A guard with no entity is global.
    pub guards: Vec<Option<(Option<Entity>, f32)>>,

    /// Gives out handles, and holds each entity's `Option<f32>` of a scale.
    pub world: World,
    /// E1: the entities whose end the scheduler hears of at once.
    pub known: Vec<Entity>,
    /// The entities that have had a guard in this tick, and become known as it ends.
    pub guarded: Vec<Entity>,
    /// The known entities that have had a sequence.
    pub past_owners: Vec<Entity>,

    pub waits: Vec<Pending>,
    pub last_creation: u64,
    /// The timers that fell due in the last tick.
    pub expired: Vec<usize>,
    pub handlers: Vec<(TimerKind, Handler)>,

    pub sequences: Vec<Sequence>,
    pub running: Option<usize>,
    pub depth: u32,
    pub max_depth: u32,
    pub max_turns: u32,
    pub turns: Turns,
    pub is_undecided: bool,
    pub polls: usize,
    pub polls_in_last_tick: usize,

    /// What happens before the next wait is taken, most urgent first.
    pub defers: VecDeque<Box<dyn FnOnce()>>,
    pub to_drop: VecDeque<usize>,
    pub to_relay: VecDeque<Waker>,
    pub to_run: VecDeque<(usize, u32)>,
    /// The sequences of O1's first step, and whether T4 put each off.
    pub to_run_later: Vec<(usize, bool)>,

    pub is_inside: bool,
    pub is_running_sequences: bool,
    pub is_in_tick: bool,
    pub is_before_count: bool,
    pub is_passing_on_a_turn: bool,
    pub is_world_lent: bool,
    pub is_dropping_scheduler: bool,
    pub is_closed: bool,

    pub panic_hook: Option<Trace>,
    pub first_panic: Option<Box<dyn Any + Send>>,
}

thread_local! {
    // A `Waker` must be `Send`, so it cannot hold the state.
    static STATE: RefCell<State> = RefCell::default();
}

/// The program's own code must not run in here.
pub fn state<R>(use_state: impl FnOnce(&mut State) -> R) -> R {
    STATE.with_borrow_mut(use_state)
}
