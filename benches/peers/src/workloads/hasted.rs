//! Entities with a `TimeScale` of 0.5 to 1.5. Each has a sequence that loops on a period of its
//! own, from 0.1 to 2 s.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use hecs::{Entity, World};
use hecs_wait::TimeScale;

use super::{Comparison, warmed_up};
use crate::measure::Subject;
use crate::support::contender::{Executor, FRAME, Waiter, count_resume, nanos};
use crate::support::sequences::{Owner, Scales, Sequences};
use crate::support::tasks::{TaskId, Tasks};
use crate::support::workload::{Run, Spans};

pub const COMPARISON: Comparison = Comparison {
    name: "hasted",
    summary: "Entities with a `TimeScale` and a timed loop",
    unit: "resume",
    ours: |count| start(Sequences::new(Owner::ScaledEntity), count),
    naive: |count| start(Naive::default(), count),
    count_down: None,
};

const WARM_UP_FRAMES: usize = 240;

/// hecs-wait ends a wait that falls this soon after a frame's end. The baseline starts this far
/// ahead, so that both resume in the same frames.
const ALLOWANCE_NANOS: f64 = 50_000.0;

fn start(mut executor: impl Executor, count: usize) -> Box<dyn Subject> {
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
    warmed_up(Run::new(executor), WARM_UP_FRAMES)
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
        for (scale, waiting) in self.world.query_mut::<(&TimeScale, &mut Waiting)>() {
            let Some(timer) = &waiting.0 else { continue };
            let remaining = timer.remaining.get() - nanos(FRAME) as f64 * f64::from(scale.0);
            timer.remaining.set(remaining);
            if remaining <= 0.0 {
                self.due.push(timer.task);
                waiting.0 = None;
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
