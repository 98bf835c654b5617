//! Action queues: order, endings and clocks.

mod endings;
mod order;

use std::{cell::RefCell, rc::Rc};

use hecs::{Entity, World};
use hecs_wait::{
    ActionQueue, Clock, Ctx, Handle, Scheduler, SequenceId, Stopped, TimeScale, inspect::WaitKind,
};

/// What happened, each with its game time in milliseconds.
#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<(&'static str, u128)>>>);

impl Log {
    fn add(&self, cx: Ctx, event: &'static str) {
        self.0.borrow_mut().push((event, cx.on(Clock::Game).elapsed().as_millis()));
    }

    /// An action that logs as it begins, and then takes `seconds`.
    fn action(
        &self,
        name: &'static str,
        seconds: f64,
    ) -> impl FnOnce(Ctx) -> hecs_wait::Wait + use<> {
        let log = self.clone();
        move |cx| {
            log.add(cx, name);
            cx.seconds(seconds)
        }
    }

    fn events(&self) -> Vec<(&'static str, u128)> {
        self.0.borrow().clone()
    }
}

fn set_up() -> (World, Scheduler, ActionQueue, Log) {
    let scheduler = Scheduler::new();
    let queue = scheduler.action_queue();
    (World::new(), scheduler, queue, Log::default())
}

fn set_up_owned() -> (World, Scheduler, ActionQueue, Log, Entity) {
    let (mut world, scheduler, _, log) = set_up();
    let owner = world.spawn(());
    let queue = scheduler.action_queue_on(owner);
    (world, scheduler, queue, log, owner)
}

fn is_cancelled<T: 'static>(mut handle: Handle<T>) -> bool {
    matches!(handle.try_take(), Some(Err(Stopped::Cancelled)))
}
