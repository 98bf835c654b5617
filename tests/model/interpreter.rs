//! Runs a program on either backend, and writes down what happens.

use std::{
    cell::{Cell, RefCell},
    future::poll_fn,
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    rc::Rc,
    task::Poll,
    thread,
};

use hecs::Entity;
use hecs_wait::Clock;

use crate::{backend::*, program::*};

/// Destructors start sequences that have destructors, but only as deep as programs nest.
const TIDYING_ROUNDS: usize = 12;

/// A handler may make more timers of its kind, so it acts only so many times.
const HANDLER_RUNS: u32 = 6;

pub fn interpret<B: Backend>(program: &Program, backend: B, trace: &Trace) {
    let game = Rc::new(Game {
        backend,
        trace: Rc::clone(trace),
        last_number: Cell::new(0),
        entities: [const { Cell::new(Entity::DANGLING) }; REGISTERS],
        handled: Cell::new(None),
        guards: Default::default(),
        stash: Default::default(),
    });
    for (register, scale) in [None, None, Some(2.0)].into_iter().enumerate() {
        game.act(&Action::Spawn(register, scale), &mut Place::GameLoop);
    }
    for (number, turn) in program.game_loop.iter().enumerate() {
        game.log(Event::Turn(number));
        game.catching(|| match turn {
            Turn::Run(phase) => game.backend.run(*phase),
            Turn::Act(action) => game.act(action, &mut Place::GameLoop),
            Turn::OnExpiry(kind, actions) => game.add_handler(*kind, Rc::clone(actions)),
            Turn::ShrinkToFit => game.backend.shrink_to_fit(),
            #[cfg(feature = "serde")]
            Turn::Reload => game.backend.reload(),
        });
        // Only here, since looking makes the library catch up and could hide what it put off.
        if let Turn::Run(Phase::Tick(_)) = turn {
            game.act(&Action::Observe, &mut Place::GameLoop);
        }
    }
    if program.tidies_up {
        game.tidy_up();
    }
    game.catching(|| game.backend.drop_scheduler());
    while game.empty_registers() {}
    assert_eq!(Rc::strong_count(&game), 1, "a future or a closure was leaked");
}

struct Game<B> {
    backend: B,
    trace: Trace,
    last_number: Cell<u32>,
    entities: [Cell<Entity>; REGISTERS],
    /// The entity whose timer's handler is running.
    handled: Cell<Option<Entity>>,
    guards: [RefCell<Option<Held>>; REGISTERS],
    stash: [RefCell<Option<Task>>; REGISTERS],
}

enum Place<'a, W> {
    GameLoop,
    /// A sequence or a destructor.
    Elsewhere,
    With(&'a mut W),
}

impl<B: Backend> Game<B> {
    fn log(&self, event: Event) {
        self.trace.borrow_mut().push(event);
    }

    fn next_number(&self) -> u32 {
        self.last_number.update(|number| number + 1);
        self.last_number.get()
    }

    fn catching(&self, run: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(run)) {
            self.log(Event::Raised(panic_number(payload)));
        }
    }

    /// Returns whether there was anything in them.
    fn empty_registers(&self) -> bool {
        let guards = self.guards.iter().filter_map(RefCell::take).count();
        guards + self.stash.iter().filter_map(RefCell::take).count() > 0
    }

    fn tidy_up(self: &Rc<Self>) {
        for _ in 0..TIDYING_ROUNDS {
            let before = self.trace.borrow().len();
            self.empty_registers();
            self.backend.control(Control::CancelAll);
            self.act(&Action::Clear, &mut Place::GameLoop);
            self.catching(|| self.backend.run(Phase::Tick(0.0)));
            if self.trace.borrow().len() == before + 1 {
                break;
            }
        }
        self.backend.assert_empty();
    }

    fn entity(&self, which: Which) -> Entity {
        match which {
            Which::Owner => self
                .handled
                .get()
                .or_else(|| self.backend.owner())
                .unwrap_or(self.entities[0].get()),
            Which::Register(register) => self.entities[register].get(),
        }
    }

    fn with(&self, place: &mut Place<B::World>, use_world: impl FnOnce(&mut B::World)) {
        match place {
            Place::With(world) => use_world(world),
            _ => self.backend.try_with(use_world),
        }
    }

    fn act_all(self: &Rc<Self>, actions: &[Action], mut place: Place<B::World>) {
        actions.iter().for_each(|action| self.act(action, &mut place));
    }

    fn act(self: &Rc<Self>, action: &Action, place: &mut Place<B::World>) {
        let backend = &self.backend;
        match *action {
            Action::Start { queued, owner, ref body } => {
                let via = match place {
                    Place::GameLoop if !queued => Via::Scheduler,
                    _ if !queued && backend.is_inside() => Via::Ctx,
                    _ => Via::Commands,
                };
                if !backend.start(via, owner.resolve(|it| self.entity(it)), self.body(body)) {
                    self.log(Event::Refused);
                }
            }
            Action::Push { queue, at_front, ref body } => {
                backend.push(queue, at_front, self.body(body));
            }
            Action::NewQueue(at, owner) => backend.new_queue(at, owner.map(|it| self.entity(it))),
            Action::Sequence(who, op) => backend.sequence(who, op),
            Action::Owned(which, op) => backend.owned(self.entity(which), op),
            Action::Edit(which, edit) => {
                self.with(place, |world| backend.edit(world, self.entity(which), edit));
            }
            Action::Control(control) => backend.control(control),
            Action::Spawn(register, scale) => {
                self.with(place, |world| self.entities[register].set(backend.spawn(world, scale)));
            }
            Action::Reserve(register) => {
                self.with(place, |world| self.entities[register].set(backend.reserve(world)));
            }
            Action::Clear => self.with(place, |it| self.log(Event::Cleared(backend.clear(it)))),
            Action::With(ref actions) => {
                self.with(place, |world| self.act_all(actions, Place::With(world)));
            }
            Action::Keep(register, ref guard) => {
                drop(self.guards[register].replace(guard.as_ref().map(|it| self.guard(it))));
            }
            Action::Stash(register, leaf) if backend.is_inside() => {
                drop(self.stash[register].replace(Some(self.wait(&Wait::Leaf(leaf)))));
            }
            // A second panic would abort. This way of panicking prints nothing.
            Action::Panic if backend.is_inside() && !thread::panicking() => {
                resume_unwind(Box::new(self.next_number()));
            }
            Action::Stash(..) | Action::Panic => {}
            Action::Observe => {
                self.log(Event::Observed(backend.observe()));
                self.with(place, |world| {
                    let timers =
                        self.entities.iter().flat_map(|it| backend.timers(world, it.get()));
                    timers.for_each(|timer| self.log(Event::Timer(timer)));
                });
            }
        }
    }

    fn add_handler(self: &Rc<Self>, kind: TimerKind, actions: List<Action>) {
        let (game, number, runs) = (Rc::clone(self), self.next_number(), Cell::new(0));
        self.backend.on_expiry(kind, move |world, entity| {
            game.log(Event::Handled(number, entity, game.backend.readings()));
            if runs.replace(runs.get() + 1) < HANDLER_RUNS {
                game.handled.set(Some(entity));
                let _over = on_drop(|| game.handled.set(None));
                game.act_all(&actions, Place::With(world));
            }
        });
    }

    fn guard(self: &Rc<Self>, guard: &Guard) -> Held {
        let (game, number) = (Rc::clone(self), self.next_number());
        match guard.clone() {
            Guard::Destructor(actions) => Box::new(on_drop(move || {
                game.log(Event::Destructor(number));
                game.act_all(&actions, Place::Elsewhere);
            })),
            Guard::Defer(actions) if self.backend.is_inside() => self.backend.defer(move |world| {
                game.log(Event::Deferred(number));
                game.act_all(&actions, Place::With(world));
            }),
            Guard::Defer(_) => Box::new(()),
            Guard::ScaleTime(which, factor) => {
                self.backend.scale_time(which.map(|it| self.entity(it)), factor)
            }
            Guard::CancelOnDrop(back) => self.backend.cancel_on_drop(back),
        }
    }

    fn body(self: &Rc<Self>, steps: &List<Step>) -> Body {
        let (game, steps, number) = (Rc::clone(self), Rc::clone(steps), self.next_number());
        self.log(Event::Made(number));
        let trace = Rc::clone(&self.trace);
        let witness = on_drop(move || trace.borrow_mut().push(Event::Dropped(number)));
        Box::new(move || {
            Box::pin(async move {
                let _witness = witness;
                game.log(Event::Began(number, game.backend.readings()));
                game.block(steps).await;
                Value::Number(number)
            })
        })
    }

    fn block(self: &Rc<Self>, steps: List<Step>) -> Task {
        let (game, number) = (Rc::clone(self), self.next_number());
        Box::pin(async move {
            let mut held = Vec::new();
            for step in steps.iter() {
                match step {
                    Step::Act(action) => game.act(action, &mut Place::Elsewhere),
                    Step::Await(wait) => {
                        let value = game.wait(wait).await;
                        game.log(Event::Resumed(number, value, game.backend.readings()));
                    }
                    Step::Hold(guard) => held.push(game.guard(guard)),
                    Step::Repeat(times, steps) => {
                        for _ in 0..*times {
                            game.block(Rc::clone(steps)).await;
                        }
                    }
                }
            }
            Value::Unit
        })
    }

    fn wait(self: &Rc<Self>, wait: &Wait) -> Task {
        let backend = &self.backend;
        let all = |arms: &[Wait]| arms.iter().map(|arm| self.wait(arm)).collect();
        match wait {
            Wait::Leaf(leaf) => backend.leaf(leaf.resolve(|it| self.entity(it))),
            Wait::Stashed(register) => self.stash[*register].take().unwrap_or_else(nothing),
            &Wait::Until(clock, interval, failures) => {
                let (game, mut tests) = (Rc::clone(self), 0);
                backend.until(clock, interval, move || {
                    game.log(Event::Tested(game.backend.readings()));
                    tests += 1;
                    tests > failures
                })
            }
            Wait::Yield => yield_once(),
            Wait::Block(steps) => self.block(Rc::clone(steps)),
            Wait::Pair(pair, left, right) => backend.pair(*pair, self.wait(left), self.wait(right)),
            Wait::RaceList(arms) => backend.race_list(all(arms)),
            Wait::AllList(arms) => backend.all_list(all(arms)),
            Wait::Timeout(clock, span, inner) => backend.timeout(*clock, *span, self.wait(inner)),
            Wait::Lasting(which, factor, span) => {
                let guard = backend.scale_time(which.map(|it| self.entity(it)), *factor);
                let clock = if which.is_some() { Clock::Game } else { Clock::Unscaled };
                task(backend.leaf(Leaf::Seconds(clock, *span)), move |value| {
                    drop(guard);
                    value
                })
            }
            Wait::LastingFrames(which, factor, n) => {
                backend.lasting_frames(which.map(|it| self.entity(it)), *factor, *n)
            }
            Wait::Guarded(token, inner) => backend.guarded(*token, self.wait(inner)),
        }
    }
}

fn yield_once() -> Task {
    let mut has_yielded = false;
    Box::pin(poll_fn(move |context| {
        if mem::replace(&mut has_yielded, true) {
            return Poll::Ready(Value::Unit);
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }))
}
