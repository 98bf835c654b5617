//! The model: `docs/rules.md` as a slow executor of linear scans, in which everything takes effect
//! at once. It uses none of the library's code.

mod channel;
mod entities;
mod futures;
mod queues;
mod run;
mod sequences;
mod state;
mod time;
mod timers;
mod waits;

use std::{cell::RefCell, collections::VecDeque, mem, rc::Rc};

use channel::{Channel, Mailbox};
use futures::{combine, counted, timed};
use hecs::Entity;
use hecs_wait::{Clock, Stopped};
use queues::Queue;
use state::{State, state};
use time::{Dial, NEVER, is_valid, nanos};
use waits::Counted;

use crate::{backend::*, program::*};

#[derive(Default)]
struct Channels {
    signal: Channel,
    promise: Channel,
    token: Rc<Channel>,
}

#[derive(Default)]
pub struct Reference {
    /// Each sequence that the program can name, and whether it still has the handle.
    started: RefCell<Vec<(usize, bool)>>,
    queues: [RefCell<Rc<Queue>>; REGISTERS],
    channels: [RefCell<Channels>; REGISTERS],
    listeners: [Rc<RefCell<Option<Rc<Mailbox>>>>; REGISTERS],
    clear_orders: RefCell<VecDeque<Vec<Vec<Entity>>>>,
}

impl Reference {
    /// The order in which `clear` drops entities is up to hecs, so that alone is taken from the
    /// library's trace.
    pub fn new(program: &Program, trace: &Trace, library_trace: &[Event]) -> Self {
        let fresh = State {
            time_scale: 1.0,
            max_delta: NEVER,
            max_depth: program.max_depth,
            max_turns: program.max_turns,
            panic_hook: program.has_panic_hook.then(|| Rc::clone(trace)),
            ..State::default()
        };
        let last = state(|state| mem::replace(state, fresh));
        // What a failed run left behind would call into this one.
        if last.sequences.iter().any(|sequence| sequence.task.is_some()) {
            mem::forget(last);
        }
        let orders = library_trace.iter().filter_map(|event| match event {
            Event::Cleared(order) => Some(order.clone()),
            _ => None,
        });
        Self { clear_orders: RefCell::new(orders.collect()), ..Self::default() }
    }

    /// T4 lets a timer that a change of rate has moved count towards the limit of turns. Whether that
    /// may have mattered in the program that has just run.
    pub fn is_undecided() -> bool {
        state(|state| state.is_undecided)
    }

    fn take_handle(&self, back: usize) -> Option<usize> {
        let mut started = self.started.borrow_mut();
        let (sequence, has_handle) = recent(&mut started, back)?;
        mem::take(has_handle).then_some(*sequence)
    }

    fn token(&self, register: Register) -> Rc<Channel> {
        Rc::clone(&self.channels[register].borrow().token)
    }
}

impl Backend for Reference {
    type World = ();

    fn run(&self, phase: Phase) {
        run::tick(phase);
    }

    fn shrink_to_fit(&self) {}

    /// A game that is saved and loaded goes on as if it had not been.
    #[cfg(feature = "serde")]
    fn reload(&self) {
        state(|state| state.expired.clear());
    }

    fn drop_scheduler(&self) {
        run::close();
    }

    fn is_inside(&self) -> bool {
        state(|state| state.is_inside)
    }

    fn assert_empty(&self) {
        let left = self.observe();
        assert_eq!((left.sequences, left.waits), (0, 0), "left in the model");
    }

    fn start(&self, via: Via, owner: Ownership<Entity>, body: Body) -> bool {
        if let (Via::Scheduler, Ownership::On(owner) | Ownership::InSlot(owner, ..)) = (via, owner)
            && !state(|state| state.world.contains(owner))
        {
            return false;
        }
        let mut task: Task = Box::pin(async move { body().await });
        let is_closed = state(|state| state.is_closed);
        if is_closed {
            task = nothing();
        }
        let new = state(|state| state.add_sequence(via, owner, task));
        match via {
            _ if is_closed => state(|state| {
                state.cancel(new);
                state.sequences[new].task = None;
            }),
            Via::Scheduler => run::start(new),
            Via::Commands | Via::Ctx => state(|state| {
                if via == Via::Ctx && state.can_lend_world() {
                    state.check_owner(new);
                }
                state.wake(new);
            }),
        }
        self.started.borrow_mut().push((new, true));
        true
    }

    fn push(&self, queue: Register, at_front: bool, body: Body) {
        let queue = Rc::clone(&self.queues[queue].borrow());
        let owner = queue.owner.map_or(Ownership::Detached, Ownership::On);
        self.start(Via::Commands, owner, queue.join(at_front, body));
    }

    fn new_queue(&self, queue: Register, owner: Option<Entity>) {
        self.queues[queue].replace(Queue::new(owner));
    }

    fn sequence(&self, who: Who, op: SequenceOp) {
        let found = match who {
            Who::Running => state(|state| state.running).map(|running| (running, true)),
            Who::Recent(back) => recent(&mut self.started.borrow_mut(), back).copied(),
        };
        let Some((sequence, can_enrol)) = found else { return };
        state(|state| match (op, who) {
            (SequenceOp::Cancel, _) => state.cancel(sequence),
            (SequenceOp::Suspend, _) => state.suspend(sequence),
            (SequenceOp::Resume, _) => state.resume(sequence),
            (SequenceOp::DropHandle, Who::Recent(back)) => drop(self.take_handle(back)),
            (SequenceOp::CancelWith(at), _) if can_enrol => {
                state.cancel_with(sequence, self.token(at));
            }
            _ => {}
        });
    }

    fn owned(&self, owner: Entity, op: OwnedOp) {
        let apply = match op {
            OwnedOp::Cancel => State::cancel,
            OwnedOp::Suspend => State::suspend,
            OwnedOp::Resume => State::resume,
        };
        state(|state| state.owned_by(owner).into_iter().for_each(|it| apply(state, it)));
    }

    fn control(&self, control: Control) {
        let channels = |register: Register| self.channels[register].borrow();
        match control {
            Control::TimeScale(scale) if is_valid(scale) => state(|state| {
                state.time_scale = scale;
                state.apply_shared_rates();
            }),
            Control::MaxDelta(limit) if limit >= 0.0 => state(|it| it.max_delta = nanos(limit)),
            Control::TimeScale(_) | Control::MaxDelta(_) => {}
            Control::Paused(paused) => state(|state| {
                state.paused = paused;
                state.apply_shared_rates();
            }),
            Control::CancelAll => state(State::cancel_all),
            Control::ClearQueue(at) => self.queues[at].borrow().clear(),
            Control::Emit(at, value) => channels(at).signal.emit(value),
            Control::Listen(at) => {
                self.listeners[at].replace(Some(channels(at).signal.subscribe()));
            }
            Control::SetPromise(at, value) => channels(at).promise.keep(value),
            Control::CancelToken(at) => {
                let token = self.token(at);
                token.members.take().into_iter().for_each(|it| state(|state| state.cancel(it)));
                token.keep(0);
            }
            Control::Renew(at) => {
                let old = self.channels[at].take();
                old.signal.close();
                old.promise.close();
            }
        }
    }

    fn try_with(&self, use_world: impl FnOnce(&mut ())) {
        run::try_with(|| use_world(&mut ()));
    }

    fn spawn(&self, (): &mut (), scale: Option<f32>) -> Entity {
        state(|state| state.world.spawn((scale,)))
    }

    fn reserve(&self, world: &mut ()) -> Entity {
        self.spawn(world, None)
    }

    fn edit(&self, (): &mut (), entity: Entity, edit: Edit) {
        state(|state| state.edit(entity, edit));
    }

    fn clear(&self, (): &mut ()) -> Vec<Vec<Entity>> {
        let order = self.clear_orders.borrow_mut().pop_front().unwrap_or_default();
        state(|state| {
            order.iter().for_each(|archetype| state.drop_components(archetype));
            // Finds something only once the two runs have parted.
            let all: Vec<_> = state.world.iter().map(|it| it.entity()).collect();
            state.drop_components(&all);
            state.world.clear();
        });
        order
    }

    fn on_expiry(&self, kind: TimerKind, handler: impl Fn(&mut (), Entity) + 'static) {
        state(|state| state.handlers.push((kind, Rc::new(move |entity| handler(&mut (), entity)))));
    }

    fn defer(&self, undo: impl FnOnce(&mut ()) + 'static) -> Held {
        Box::new(on_drop(|| run::defer(Box::new(|| undo(&mut ())))))
    }

    fn scale_time(&self, entity: Option<Entity>, factor: f32) -> Held {
        let guard = state(|state| {
            state.guards.push(is_valid(factor).then_some((entity, factor)));
            if is_valid(factor) {
                state.apply_guards(entity);
            }
            state.guards.len() - 1
        });
        Box::new(on_drop(move || {
            state(|state| state.guards[guard].take().map_or((), |_| state.apply_guards(entity)))
        }))
    }

    fn lasting_frames(&self, entity: Option<Entity>, factor: f32, n: u32) -> Task {
        let guard = self.scale_time(entity, factor);
        let (is_at_start, is_late) = state(|state| state.time.guard_moment(entity));
        let clock = if entity.is_some() { Clock::Game } else { Clock::Unscaled };
        let wait = counted(clock, Counted::MovingTicks, n + u32::from(is_late && n > 0));
        if is_at_start && n > 0 {
            state(|state| state.waits.last_mut().unwrap().is_from_this_tick = false);
        }
        task(wait, move |value| {
            drop(guard);
            value
        })
    }

    fn cancel_on_drop(&self, back: usize) -> Held {
        let sequence = self.take_handle(back);
        Box::new(sequence.map(|it| on_drop(move || state(|state| state.cancel(it)))))
    }

    fn leaf(&self, leaf: Leaf<Entity>) -> Task {
        match leaf {
            Leaf::Seconds(clock, span) => timed(clock, span, false),
            Leaf::Frames(n) => counted(Clock::Real, Counted::Ticks, n),
            Leaf::GameFrames(clock, n) => counted(clock, Counted::MovingTicks, n),
            Leaf::PhysicsFrames(clock, n) => counted(clock, Counted::PhysicsTicks, n),
            Leaf::EndOfFrame => counted(Clock::Real, Counted::LateTicks, 1),
            Leaf::Signal(at) => Box::pin(self.channels[at].borrow().signal.subscribe().next()),
            Leaf::Promise(at) => Box::pin(self.channels[at].borrow().promise.subscribe().next()),
            Leaf::Listener(at) => {
                let register = Rc::clone(&self.listeners[at]);
                let Some(listener) = register.take() else { return nothing() };
                task(Rc::clone(&listener).next(), move |value| {
                    register.replace(Some(listener));
                    value
                })
            }
            Leaf::Idle(at) => Rc::clone(&self.queues[at].borrow()).idle(),
            Leaf::Handle(back) => self.take_handle(back).map_or_else(nothing, futures::handle),
            Leaf::Expiry(entity, kind) => futures::expiry(entity, kind),
            Leaf::Despawned(entity) => futures::despawned(entity),
        }
    }

    fn until(
        &self,
        on: Clock,
        every: Option<Seconds>,
        mut test: impl FnMut() -> bool + 'static,
    ) -> Task {
        Box::pin(async move {
            while !test() {
                match every {
                    Some(interval) => timed(on, interval, false).await,
                    None => counted(on, Counted::MovingTicks, 1).await,
                };
            }
            Value::Unit
        })
    }

    fn pair(&self, pair: Pair, left: Task, right: Task) -> Task {
        combine(pair, false, vec![left, right])
    }

    fn race_list(&self, arms: Vec<Task>) -> Task {
        combine(Pair::Race, true, arms)
    }

    fn all_list(&self, arms: Vec<Task>) -> Task {
        combine(Pair::All, true, arms)
    }

    fn timeout(&self, clock: Clock, span: Seconds, inner: Task) -> Task {
        task(self.pair(Pair::Race, inner, timed(clock, span, true)), |winner| match winner {
            Value::Won(0, value) => *value,
            _ => Value::Stopped(Stopped::TimedOut),
        })
    }

    fn guarded(&self, token: Register, inner: Task) -> Task {
        let cancelled = Box::pin(self.token(token).subscribe().next());
        task(self.pair(Pair::Race, cancelled, inner), |winner| match winner {
            Value::Won(1, value) => *value,
            _ => Value::Stopped(Stopped::Cancelled),
        })
    }

    fn readings(&self) -> Readings {
        state(|state| Dial::SHARED.map(|dial| state.time.now(dial)))
    }

    fn owner(&self) -> Option<Entity> {
        state(|state| state.owner())
    }

    fn observe(&self) -> Observation {
        state(|state| {
            let state_of = |&(it, _): &(usize, bool)| {
                (state.is_live(it), state.is_live(it) && state.sequences[it].is_suspended)
            };
            let expired = TimerKind::ALL.map(|kind| {
                let timers = state.expired.iter().map(|&timer| &state.waits[timer]);
                timers
                    .filter(|it| it.timer.unwrap().kind == kind)
                    .flat_map(|it| it.entity)
                    .collect()
            });
            Observation {
                sequences: state.sequences.iter().filter(|it| it.result.is_none()).count(),
                waits: state.waits.iter().filter(|wait| wait.is_timed()).count(),
                owner: state.owner(),
                states: self.started.borrow().iter().map(state_of).collect(),
                queue_lengths: self.queues.each_ref().map(|queue| queue.borrow().len()),
                expired,
                resumed: (!state.is_inside).then_some(state.polls_in_last_tick),
            }
        })
    }

    fn timers(&self, (): &mut (), entity: Entity) -> Vec<TimerView> {
        state(|state| {
            let timers = TimerKind::ALL.into_iter().filter_map(|kind| state.timer(entity, kind));
            timers.map(|timer| state.view(timer)).collect()
        })
    }
}
