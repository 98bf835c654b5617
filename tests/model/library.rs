//! The real library, as a backend.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use hecs::{Entity, World};
use hecs_wait::{
    ActionQueue, Clock, Commands, Ctx, Either, Handle, Lifetime, Listener, Promise, Scheduler,
    SequenceId, Signal, TimeScale, Timer, Token, all, all_list, race, race_list,
};

use crate::{backend::*, program::*};

struct Fuse;
struct Pulse;

/// hecs drops the most aligned components first, which fixes the order within `clear`.
#[derive(Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(align(64))]
struct Timers(Option<Timer<Fuse>>, Option<Timer<Pulse>>, Option<Timer<Lifetime>>);

#[derive(Default)]
struct Channels {
    signal: Signal<u32>,
    promise: Promise<u32>,
    token: Token,
}

pub struct Library {
    scheduler: RefCell<Option<Scheduler>>,
    world: RefCell<World>,
    commands: Commands,
    cx: Ctx,
    is_inside: Cell<bool>,
    started: RefCell<Vec<(SequenceId, Option<Handle<Value>>)>>,
    queues: [RefCell<ActionQueue>; REGISTERS],
    channels: [RefCell<Channels>; REGISTERS],
    listeners: [Rc<RefCell<Option<Listener<u32>>>>; REGISTERS],
}

impl Library {
    pub fn new(program: &Program, trace: &Trace) -> Self {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        scheduler.set_sweep(program.sweep);
        scheduler.set_max_depth(program.max_depth);
        scheduler.set_max_turns(program.max_turns);
        if program.has_panic_hook {
            let trace = Rc::clone(trace);
            scheduler.set_panic_hook(move |panic| {
                trace.borrow_mut().push(Event::Hooked(panic_number(panic.payload)));
            });
        }
        // A `Ctx` acts for whichever sequence is running, so one serves them all.
        let cx = scheduler.start(&mut world, async |cx| cx).try_take().unwrap().unwrap();
        Self {
            commands: scheduler.commands(),
            queues: [(); REGISTERS].map(|()| scheduler.action_queue().into()),
            scheduler: RefCell::new(Some(scheduler)),
            world: RefCell::new(world),
            cx,
            is_inside: Cell::new(false),
            started: RefCell::default(),
            channels: Default::default(),
            listeners: Default::default(),
        }
    }

    fn inside<R>(&self, run: impl FnOnce(&mut Option<Scheduler>, &mut World) -> R) -> R {
        self.is_inside.set(true);
        let _leave = on_drop(|| self.is_inside.set(false));
        run(&mut self.scheduler.borrow_mut(), &mut self.world.borrow_mut())
    }

    fn start_now(&self, owner: Ownership<Entity>, body: Body) -> Option<Handle<Value>> {
        self.inside(|scheduler, world| {
            let (scheduler, body) = (scheduler.as_mut().unwrap(), |_| body());
            match owner {
                Ownership::Detached | Ownership::Inherited => Some(scheduler.start(world, body)),
                Ownership::On(owner) => scheduler.start_on(world, owner, body).ok(),
                Ownership::InSlot(owner, slot, rule) => {
                    scheduler.start_in(world, owner, slot, rule, body).ok()
                }
            }
        })
    }

    fn guard(&self, entity: Option<Entity>, factor: f32) -> hecs_wait::TimeGuard {
        match entity {
            Some(entity) => self.commands.scale_time_on(entity, factor),
            None => self.commands.scale_time(factor),
        }
    }

    fn start_later(&self, via: Via, owner: Ownership<Entity>, body: Body) -> Handle<Value> {
        let (cx, commands, body) = (self.cx, &self.commands, |_| body());
        match (via, owner) {
            (Via::Ctx, Ownership::Detached) => cx.start_detached(body),
            (Via::Ctx, Ownership::Inherited) => cx.start(body),
            (Via::Ctx, Ownership::On(owner)) => cx.start_on(owner, body),
            (Via::Ctx, Ownership::InSlot(on, slot, rule)) => cx.start_in(on, slot, rule, body),
            (_, Ownership::Detached | Ownership::Inherited) => commands.queue(body),
            (_, Ownership::On(owner)) => commands.queue_on(owner, body),
            (_, Ownership::InSlot(owner, slot, rule)) => commands.queue_in(owner, slot, rule, body),
        }
    }

    fn take_handle(&self, back: usize) -> Option<Handle<Value>> {
        recent(&mut self.started.borrow_mut(), back)?.1.take()
    }

    fn token(&self, register: Register) -> Token {
        self.channels[register].borrow().token.clone()
    }

    fn edit_timer<K: 'static>(&self, timer: &mut Option<Timer<K>>, entity: Entity, edit: Edit) {
        let commands = &self.commands;
        match (edit, &*timer) {
            (Edit::SetTimer { span, repeats: true, .. }, _) => {
                *timer = Some(commands.repeating(entity, span));
            }
            (Edit::SetTimer { span, .. }, _) => *timer = Some(commands.timer(entity, span)),
            (Edit::Timer(_, op), Some(timer)) => match op {
                TimerOp::Restart(None) => commands.restart(timer),
                TimerOp::Restart(Some(span)) => commands.restart_with(timer, span),
                TimerOp::SetRemaining(span) => commands.set_remaining(timer, span),
                TimerOp::SetRepeats(count) => commands.set_repeats(timer, count),
                TimerOp::SetSpan(span) => commands.set_timer_span(timer, span),
                TimerOp::Pause => commands.pause_timer(timer),
                TimerOp::Resume => commands.resume_timer(timer),
                TimerOp::SetClock(clock) => commands.set_timer_clock(timer, clock),
            },
            _ => *timer = None,
        }
    }

    fn view<K>(&self, timer: &Option<Timer<K>>) -> Option<TimerView> {
        timer.as_ref().map(|timer| TimerView {
            span: self.commands.timer_span(timer),
            remaining: self.commands.remaining(timer),
            repeats_left: self.commands.repeats_left(timer),
            is_paused: self.commands.is_timer_paused(timer),
            is_finished: self.commands.is_finished(timer),
        })
    }
}

impl Backend for Library {
    type World = World;

    fn run(&self, phase: Phase) {
        self.inside(|scheduler, world| {
            let scheduler = scheduler.as_mut().unwrap();
            match phase {
                Phase::Tick(dt) => scheduler.tick(world, dt),
                Phase::Physics => scheduler.physics_tick(world, 0.02),
                Phase::Late => scheduler.late_tick(world),
            }
        });
    }

    fn shrink_to_fit(&self) {
        self.scheduler.borrow_mut().as_mut().unwrap().shrink_to_fit();
    }

    /// The entities stay, and only their timers are replaced by the loaded ones.
    #[cfg(feature = "serde")]
    fn reload(&self) {
        self.inside(|scheduler, world| {
            let scheduler = scheduler.as_mut().unwrap();
            let timers: Vec<_> = world.query_mut::<(Entity, &Timers)>().into_iter().collect();
            let bytes = postcard::to_stdvec(&scheduler.save(&timers)).unwrap();
            let reader = &mut postcard::Deserializer::from_bytes(&bytes);
            let loaded: Vec<(Entity, Timers)> = scheduler.load(world, reader).unwrap();
            for (entity, timers) in loaded {
                world.insert_one(entity, timers).unwrap();
            }
        });
    }

    fn drop_scheduler(&self) {
        self.inside(|scheduler, _| drop(scheduler.take()));
    }

    fn is_inside(&self) -> bool {
        self.is_inside.get()
    }

    fn assert_empty(&self) {
        let left = self.commands.inspect();
        assert_eq!((left.stats.sequences, left.stats.waits), (0, 0));
        assert!(left.sequences.is_empty() && left.timers.is_empty(), "{left}");
    }

    fn start(&self, via: Via, owner: Ownership<Entity>, body: Body) -> bool {
        let handle = match via {
            Via::Scheduler => self.start_now(owner, body),
            _ => Some(self.start_later(via, owner, body)),
        };
        handle.map(|handle| self.started.borrow_mut().push((handle.id(), Some(handle)))).is_some()
    }

    fn push(&self, queue: Register, at_front: bool, body: Body) {
        let (queue, body) = (self.queues[queue].borrow().clone(), |_| body());
        let handle = if at_front { queue.push_front(body) } else { queue.push(body) };
        self.started.borrow_mut().push((handle.id(), Some(handle)));
    }

    fn new_queue(&self, queue: Register, owner: Option<Entity>) {
        self.queues[queue].replace(match owner {
            Some(owner) => self.commands.action_queue_on(owner),
            None => self.commands.action_queue(),
        });
    }

    fn sequence(&self, who: Who, op: SequenceOp) {
        let mut started = self.started.borrow_mut();
        let (id, handle) = match who {
            Who::Running => (self.is_inside().then(|| self.cx.id()).flatten(), &mut None),
            Who::Recent(back) => match recent(&mut started, back) {
                Some((id, handle)) => (Some(*id), handle),
                None => return,
            },
        };
        let Some(id) = id else { return };
        match (op, who) {
            (SequenceOp::Cancel, _) => match handle {
                Some(handle) => handle.cancel(),
                None => self.commands.cancel(id),
            },
            (SequenceOp::Suspend, _) => self.commands.suspend(id),
            (SequenceOp::Resume, _) => self.commands.resume(id),
            (SequenceOp::DropHandle, _) => *handle = None,
            (SequenceOp::CancelWith(token), Who::Running) => {
                self.cx.cancel_with(&self.token(token))
            }
            (SequenceOp::CancelWith(token), _) => {
                *handle = handle.take().map(|handle| handle.cancel_with(&self.token(token)));
            }
        }
    }

    fn owned(&self, owner: Entity, op: OwnedOp) {
        match op {
            OwnedOp::Cancel => self.commands.cancel_on(owner),
            OwnedOp::Suspend => self.commands.suspend_on(owner),
            OwnedOp::Resume => self.commands.resume_on(owner),
        }
    }

    fn control(&self, control: Control) {
        let channels = |register: Register| self.channels[register].borrow();
        match control {
            Control::TimeScale(scale) => self.commands.set_time_scale(scale),
            Control::Paused(paused) => self.commands.set_paused(paused),
            Control::MaxDelta(limit) => self.commands.set_max_delta(limit),
            Control::CancelAll => self.commands.cancel_all(),
            Control::ClearQueue(at) => self.queues[at].borrow().clear(),
            Control::Emit(at, value) => channels(at).signal.emit(value),
            Control::Listen(at) => {
                drop(self.listeners[at].replace(Some(channels(at).signal.listen())))
            }
            Control::SetPromise(at, value) => channels(at).promise.set(value).unwrap_or_default(),
            Control::CancelToken(at) => channels(at).token.cancel(),
            Control::Renew(at) => drop(self.channels[at].take()),
        }
    }

    fn try_with(&self, use_world: impl FnOnce(&mut World)) {
        if self.is_inside() {
            self.cx.try_with(use_world);
        } else if let Ok(mut world) = self.world.try_borrow_mut() {
            use_world(&mut world);
        }
    }

    fn spawn(&self, world: &mut World, scale: Option<f32>) -> Entity {
        let entity = world.spawn((Timers::default(),));
        self.edit(world, entity, Edit::SetScale(scale));
        entity
    }

    fn reserve(&self, world: &mut World) -> Entity {
        world.reserve_entity()
    }

    fn edit(&self, world: &mut World, entity: Entity, edit: Edit) {
        if let Edit::Respawn = edit {
            return world.spawn_at(entity, (Timers::default(),));
        }
        // One that was reserved has no components yet.
        if world.contains(entity) && !world.satisfies::<&Timers>(entity) {
            world.insert_one(entity, Timers::default()).unwrap();
        }
        let Ok(timers) = world.query_one_mut::<&mut Timers>(entity) else { return };
        match edit {
            Edit::Despawn => world.despawn(entity).unwrap(),
            Edit::Respawn => unreachable!(),
            Edit::SetScale(Some(scale)) => world.insert_one(entity, TimeScale(scale)).unwrap(),
            Edit::SetScale(None) => drop(world.remove_one::<TimeScale>(entity)),
            Edit::SetTimer { kind, .. } | Edit::Timer(kind, _) | Edit::DropTimer(kind) => {
                match kind {
                    TimerKind::Fuse => self.edit_timer(&mut timers.0, entity, edit),
                    TimerKind::Pulse => self.edit_timer(&mut timers.1, entity, edit),
                    TimerKind::Lifetime => self.edit_timer(&mut timers.2, entity, edit),
                }
                // E1: an entity's timers that end with no call in between count as one despawn.
                if timers.0.is_some() || timers.1.is_some() || timers.2.is_some() {
                    self.commands.stats();
                }
            }
        }
    }

    fn clear(&self, world: &mut World) -> Vec<Vec<Entity>> {
        let mut entities = world.iter().map(|it| it.entity());
        let sizes = world.archetypes().map(|it| it.len() as usize).filter(|&size| size > 0);
        let order = sizes.map(|size| entities.by_ref().take(size).collect()).collect();
        world.clear();
        order
    }

    fn on_expiry(&self, kind: TimerKind, handler: impl Fn(&mut World, Entity) + 'static) {
        let handler = move |world: &mut World, _: &Commands, entity| handler(world, entity);
        match kind {
            TimerKind::Fuse => self.commands.on_expiry::<Fuse>(handler),
            TimerKind::Pulse => self.commands.on_expiry::<Pulse>(handler),
            TimerKind::Lifetime => self.commands.on_expiry::<Lifetime>(handler),
        }
    }

    fn defer(&self, undo: impl FnOnce(&mut World) + 'static) -> Held {
        Box::new(self.cx.defer(undo))
    }

    fn scale_time(&self, entity: Option<Entity>, factor: f32) -> Held {
        Box::new(self.guard(entity, factor))
    }

    fn lasting_frames(&self, entity: Option<Entity>, factor: f32, n: u32) -> Task {
        task(self.guard(entity, factor).lasting_frames(n), |()| Value::Unit)
    }

    fn cancel_on_drop(&self, back: usize) -> Held {
        Box::new(self.take_handle(back).map(Handle::cancel_on_drop))
    }

    fn leaf(&self, leaf: Leaf<Entity>) -> Task {
        let (cx, unit) = (self.cx, |()| Value::Unit);
        let number = |result: Result<u32, _>| Value::or_stopped(result.map(Value::Number));
        let expired = move |result: Result<(), _>| Value::or_stopped(result.map(unit));
        match leaf {
            Leaf::Seconds(clock, span) => task(cx.on(clock).seconds(span), unit),
            Leaf::Frames(n) => task(cx.frames(n), unit),
            Leaf::GameFrames(clock, n) => task(cx.on(clock).game_frames(n), unit),
            Leaf::PhysicsFrames(clock, n) => task(cx.on(clock).physics_frames(n), unit),
            Leaf::EndOfFrame => task(cx.end_of_frame(), unit),
            Leaf::Signal(at) => task(self.channels[at].borrow().signal.wait(), number),
            Leaf::Promise(at) => task(self.channels[at].borrow().promise.wait(), number),
            Leaf::Listener(at) => {
                let register = Rc::clone(&self.listeners[at]);
                let Some(mut listener) = register.take() else { return nothing() };
                Box::pin(async move {
                    let value = listener.next().await;
                    register.replace(Some(listener));
                    number(value)
                })
            }
            Leaf::Idle(at) => task(self.queues[at].borrow().idle(), unit),
            Leaf::Handle(back) => {
                self.take_handle(back).map_or_else(nothing, |it| task(it, Value::or_stopped))
            }
            Leaf::Expiry(entity, TimerKind::Fuse) => task(cx.expiry::<Fuse>(entity), expired),
            Leaf::Expiry(entity, TimerKind::Pulse) => task(cx.expiry::<Pulse>(entity), expired),
            Leaf::Expiry(entity, TimerKind::Lifetime) => {
                task(cx.expiry::<Lifetime>(entity), expired)
            }
            Leaf::Despawned(entity) => task(cx.despawned(entity), unit),
        }
    }

    fn until(
        &self,
        on: Clock,
        every: Option<Seconds>,
        mut test: impl FnMut() -> bool + 'static,
    ) -> Task {
        let (cx, test) = (self.cx.on(on), move |_: &mut World| test());
        match every {
            Some(interval) => task(cx.until_every(interval, test), |()| Value::Unit),
            None => task(cx.until(test), |()| Value::Unit),
        }
    }

    fn pair(&self, pair: Pair, left: Task, right: Task) -> Task {
        match pair {
            Pair::Race => task(race(left, right), |winner| match winner {
                Either::Left(value) => Value::Won(0, value.into()),
                Either::Right(value) => Value::Won(1, value.into()),
            }),
            Pair::All => task(all(left, right), |(left, right)| Value::All(vec![left, right])),
        }
    }

    fn race_list(&self, arms: Vec<Task>) -> Task {
        task(race_list(arms), |winner| {
            winner.map_or(Value::Nothing, |(index, value)| Value::Won(index, value.into()))
        })
    }

    fn all_list(&self, arms: Vec<Task>) -> Task {
        task(all_list(arms), Value::All)
    }

    fn timeout(&self, clock: Clock, span: Seconds, inner: Task) -> Task {
        task(self.cx.on(clock).timeout(span, inner), Value::or_stopped)
    }

    fn guarded(&self, token: Register, inner: Task) -> Task {
        task(self.token(token).guard(inner), Value::or_stopped)
    }

    fn readings(&self) -> Readings {
        let clocks = [Clock::Real, Clock::Unscaled, Clock::Game];
        clocks.map(|clock| self.commands.elapsed(clock).as_nanos() as u64)
    }

    fn owner(&self) -> Option<Entity> {
        self.is_inside().then(|| self.cx.owner())?
    }

    fn observe(&self) -> Observation {
        let (commands, stats) = (&self.commands, self.commands.stats());
        let state = |&(id, _): &_| (commands.is_running(id), commands.is_suspended(id));
        Observation {
            sequences: stats.sequences,
            waits: stats.waits,
            owner: self.owner(),
            states: self.started.borrow().iter().map(state).collect(),
            queue_lengths: self.queues.each_ref().map(|queue| queue.borrow().len()),
            expired: [
                commands.expired::<Fuse>().collect(),
                commands.expired::<Pulse>().collect(),
                commands.expired::<Lifetime>().collect(),
            ],
            resumed: (!self.is_inside()).then_some(stats.resumed),
        }
    }

    fn timers(&self, world: &mut World, entity: Entity) -> Vec<TimerView> {
        let Ok(timers) = world.query_one_mut::<&Timers>(entity) else { return Vec::new() };
        let all = [self.view(&timers.0), self.view(&timers.1), self.view(&timers.2)];
        all.into_iter().flatten().collect()
    }
}
