//! bevy_defer in the smallest app that runs it.

use std::time::Duration;

use bevy::app::App;
use bevy::diagnostic::FrameCountPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_defer::{AsyncExecutor, AsyncPlugin, AsyncWorld};

use crate::support::contender::{Executor, FRAME, Waiter};

pub struct BevyDefer {
    app: App,
    executor: AsyncExecutor,
    now: Duration,
}

impl Default for BevyDefer {
    fn default() -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, FrameCountPlugin, AsyncPlugin::default_settings()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
        // Bevy's first update takes no time.
        app.update();
        Self { executor: app.world().non_send::<AsyncExecutor>().clone(), app, now: Duration::ZERO }
    }
}

impl Executor for BevyDefer {
    type Waiter = BevyWaiter;

    fn spawn<F>(&mut self, body: impl FnOnce(BevyWaiter) -> F)
    where
        F: Future<Output = ()> + 'static,
    {
        let deadline = self.now;
        self.executor.spawn_any(body(BevyWaiter { deadline }));
    }

    fn run_frame(&mut self) {
        self.now += FRAME;
        self.app.update();
    }
}

pub struct BevyWaiter {
    deadline: Duration,
}

impl Waiter for BevyWaiter {
    fn wait(&mut self, span: Duration) -> impl Future<Output = ()> {
        self.deadline += span;
        AsyncWorld.sleep(self.deadline.saturating_sub(AsyncWorld.now()))
    }
}
