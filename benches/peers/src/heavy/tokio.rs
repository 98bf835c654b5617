//! tokio on one thread, with a paused clock that the game advances.

use std::time::Duration;

use tokio::runtime::{Builder, LocalOptions, LocalRuntime};
use tokio::task::yield_now;
use tokio::time::{Instant, advance, sleep_until};

use crate::support::contender::{Executor, FRAME, Waiter};

pub struct Tokio {
    runtime: LocalRuntime,
    start: Instant,
    elapsed: Duration,
}

impl Tokio {
    /// tokio rounds deadlines up to a millisecond. Keeping its clock on whole milliseconds stops
    /// that from making a wait a frame late.
    fn now(&self) -> Instant {
        self.start + Duration::from_millis(self.elapsed.as_millis() as u64)
    }
}

impl Default for Tokio {
    fn default() -> Self {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            // One yield then runs every task that is ready.
            .event_interval(u32::MAX)
            .build_local(LocalOptions::default())
            .expect("a runtime without I/O needs nothing from the system");
        Self { start: runtime.block_on(async { Instant::now() }), runtime, elapsed: Duration::ZERO }
    }
}

impl Executor for Tokio {
    type Waiter = TokioWaiter;

    fn spawn<F>(&mut self, body: impl FnOnce(TokioWaiter) -> F)
    where
        F: Future<Output = ()> + 'static,
    {
        let deadline = self.now();
        self.runtime.spawn_local(body(TokioWaiter { deadline }));
    }

    fn run_frame(&mut self) {
        let before = self.now();
        self.elapsed += FRAME;
        self.runtime.block_on(async {
            advance(self.now() - before).await;
            yield_now().await;
        });
    }
}

pub struct TokioWaiter {
    deadline: Instant,
}

impl Waiter for TokioWaiter {
    fn wait(&mut self, span: Duration) -> impl Future<Output = ()> {
        self.deadline += span;
        sleep_until(self.deadline)
    }
}
