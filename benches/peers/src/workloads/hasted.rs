//! Entities with a `TimeScale` of 0.5 to 1.5. Each has a sequence that loops on a period of its
//! own, from 0.1 to 2 s. In *stunned*, each entity's clock also stops for 0.3 s about every 3 s.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use fastrand::Rng;
use hecs::{Entity, World};
use hecs_wait::{Clock, TimeScale};

use super::{Comparison, warmed_up};
use crate::measure::Subject;
use crate::support::contender::{Executor, FRAME, Waiter, count_resume, nanos};
use crate::support::naive;
use crate::support::sequences::{Owner, Scales, Sequences};
use crate::support::tasks::{TaskId, Tasks};
use crate::support::workload::{Run, Spans};

pub const COMPARISON: Comparison = Comparison {
    name: "hasted",
    summary: "Entities with a `TimeScale` and a timed loop",
    unit: "resume",
    ours: |count| start(hasted(Sequences::new(Owner::ScaledEntity), count)),
    naive: |count| start(hasted(Naive::default(), count)),
    count_down: None,
};

pub const STUNNED: Comparison = Comparison {
    name: "stunned",
    summary: "The same, each stunned for 0.3 s about every 3 s",
    unit: "resume",
    ours: |count| start(with_stuns(hasted(Sequences::new(Owner::ScaledEntity), count))),
    naive: |count| start(hasted(Naive::default(), count).with_stuns()),
    count_down: None,
};

const WARM_UP_FRAMES: usize = 480;
const STUN: Duration = Duration::from_millis(300);

/// hecs-wait ends a wait that falls this soon after a frame's end. The baseline starts this far
/// ahead, so that both resume in the same frames.
const ALLOWANCE_NANOS: f64 = 50_000.0;

fn start(executor: impl Executor) -> Box<dyn Subject> {
    warmed_up(Run::new(executor), WARM_UP_FRAMES)
}

fn hasted<E: Executor>(mut executor: E, count: usize) -> E {
    let mut periods = Spans::new(1, 100..=2_000);
    for _ in 0..count {
        let period = periods.draw();
        executor.spawn(async move |mut waiter| {
            loop {
                waiter.wait(period).await;
                count_resume();
            }
        });
    }
    executor
}

/// Each entity, with the spans from the end of one of its stuns to the start of the next.
fn victims(world: &World) -> Vec<(Entity, Spans)> {
    let gaps =
        |entity: Entity| Spans::new(Rng::with_seed(entity.id().into()).u64(..), 1_200..=4_200);
    world.iter().map(|it| (it.entity(), gaps(it.entity()))).collect()
}

fn with_stuns(mut ours: Sequences) -> Sequences {
    for (entity, mut gaps) in victims(&ours.world) {
        let stuns = ours.scheduler.start_on(&mut ours.world, entity, async move |cx| {
            loop {
                cx.on(Clock::Game).seconds(gaps.draw()).await;
                cx.scale_time_on(entity, 0.0).lasting(STUN).await;
            }
        });
        stuns.expect("the entity exists");
    }
    ours
}

struct Timer {
    /// In nanoseconds of its entity's time.
    remaining: Cell<f64>,
    task: TaskId,
}

/// The component that holds an entity's present wait.
struct Waiting(Option<Rc<Timer>>);

// SAFETY: hecs asks this of every component, but the world and its futures are made, used and
// dropped on one thread. An `Arc` would slow the baseline down.
unsafe impl Send for Waiting {}
// SAFETY: as above.
unsafe impl Sync for Waiting {}

/// Timers that futures have made, on their way to their entities.
type Started = Rc<RefCell<Vec<(Entity, Rc<Timer>)>>>;

/// A boxed future for each entity and an `Rc` timer for each wait. One query counts each timer
/// down by its entity's scale, so a new scale applies in the middle of a wait, as it does in ours.
#[derive(Default)]
struct Naive {
    world: World,
    scales: Scales,
    tasks: Tasks,
    started: Started,
    due: Vec<TaskId>,
    stuns: Option<Stuns>,
}

/// The component that holds the game time at which an entity's latest stun began.
struct StunnedAt(i64);

/// A second future for each entity, which waits on a naive timer for the next stun.
#[derive(Default)]
struct Stuns {
    executor: naive::Naive,
    begun: Rc<RefCell<Vec<(Entity, StunnedAt)>>>,
    /// Game time at the start of the frame, plus the allowance.
    now: i64,
}

impl Naive {
    fn with_stuns(mut self) -> Self {
        let mut stuns = Stuns { now: ALLOWANCE_NANOS as i64, ..Stuns::default() };
        for (entity, mut gaps) in victims(&self.world) {
            self.world.insert_one(entity, StunnedAt(-nanos(STUN))).expect("the entity exists");
            let begun = Rc::clone(&stuns.begun);
            stuns.executor.spawn(async move |mut waiter| {
                let (mut span, mut now) = (gaps.draw(), 0);
                loop {
                    waiter.wait(span).await;
                    now += nanos(span);
                    begun.borrow_mut().push((entity, StunnedAt(now)));
                    span = STUN + gaps.draw();
                }
            });
        }
        Self { stuns: Some(stuns), ..self }
    }
}

impl Stuns {
    /// Starts this frame's stuns. Returns how much of the frame an entity is not stunned for.
    fn run_frame(&mut self, world: &mut World) -> impl Fn(&StunnedAt) -> i64 + use<> {
        self.executor.run_frame();
        let mut stunned = world.view_mut::<&mut StunnedAt>();
        for (entity, at) in self.begun.borrow_mut().drain(..) {
            *stunned.get_mut(entity).expect("nothing despawns it") = at;
        }
        let (start, end) = (self.now, self.now + nanos(FRAME));
        self.now = end;
        move |&StunnedAt(at)| nanos(FRAME) - (end.min(at + nanos(STUN)) - start.max(at)).max(0)
    }
}

impl Waiting {
    #[inline]
    fn count_down(&mut self, game_nanos: i64, scale: &TimeScale, due: &mut Vec<TaskId>) {
        let Some(timer) = &self.0 else { return };
        let remaining = timer.remaining.get() - game_nanos as f64 * f64::from(scale.0);
        timer.remaining.set(remaining);
        if remaining <= 0.0 {
            due.push(timer.task);
            self.0 = None;
        }
    }
}

impl Executor for Naive {
    type Waiter = NaiveWaiter;

    fn spawn<F>(&mut self, body: impl FnOnce(NaiveWaiter) -> F)
    where
        F: Future<Output = ()> + 'static,
    {
        let scale = self.scales.draw();
        let entity = self.world.spawn((scale, Waiting(None)));
        let lateness = ALLOWANCE_NANOS * f64::from(scale.0);
        let started = Rc::clone(&self.started);
        self.tasks.start(|task| body(NaiveWaiter { started, entity, task, lateness }));
    }

    fn run_frame(&mut self) {
        let mut waiting = self.world.view_mut::<&mut Waiting>();
        for (entity, timer) in self.started.borrow_mut().drain(..) {
            waiting.get_mut(entity).expect("nothing despawns it").0 = Some(timer);
        }
        drop(waiting);
        if let Some(stuns) = &mut self.stuns {
            let moved = stuns.run_frame(&mut self.world);
            for (scale, stun, waiting) in
                self.world.query_mut::<(&TimeScale, &StunnedAt, &mut Waiting)>()
            {
                waiting.count_down(moved(stun), scale, &mut self.due);
            }
        } else {
            for (scale, waiting) in self.world.query_mut::<(&TimeScale, &mut Waiting)>() {
                waiting.count_down(nanos(FRAME), scale, &mut self.due);
            }
        }
        for task in self.due.drain(..) {
            self.tasks.resume(task);
        }
    }
}

struct NaiveWaiter {
    started: Started,
    entity: Entity,
    task: TaskId,
    lateness: f64,
}

impl Waiter for NaiveWaiter {
    #[inline]
    fn wait(&mut self, span: Duration) -> impl Future<Output = ()> {
        let remaining = Cell::new(nanos(span) as f64 - self.lateness);
        let timer = Rc::new(Timer { remaining, task: self.task });
        self.started.borrow_mut().push((self.entity, Rc::clone(&timer)));
        poll_fn(move |_| {
            let remaining = timer.remaining.get();
            if remaining > 0.0 {
                return Poll::Pending;
            }
            self.lateness = -remaining;
            Poll::Ready(())
        })
    }
}
