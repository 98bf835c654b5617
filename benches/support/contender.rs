//! What a way of waiting must offer to be measured, and the resume count that compares them.

use std::cell::Cell;
use std::time::Duration;

use super::workload::Spans;

/// One frame at 60 Hz.
pub const FRAME: Duration = Duration::from_nanos(16_666_667);

/// A span in the unit of the hand-written baselines.
#[inline]
pub fn nanos(span: Duration) -> i64 {
    span.as_nanos() as i64
}

thread_local! {
    // Not captured by the futures, so counting adds nothing to their size.
    static RESUMES: Cell<u64> = const { Cell::new(0) };
}

/// The whole of the game logic that follows a wait.
#[inline]
pub fn count_resume() {
    count_resumes(1);
}

#[inline]
pub fn count_resumes(count: usize) {
    RESUMES.set(RESUMES.get() + count as u64);
}

/// Runs `work` and returns the resumes that it counted on this thread.
pub fn resumes_in(work: impl FnOnce()) -> u64 {
    let before = RESUMES.get();
    work();
    RESUMES.get() - before
}

/// A way of waiting.
pub trait Contender: 'static {
    /// Waits for each of `spans` in turn, for ever. Each counts from the deadline before it.
    fn start_loop(&mut self, spans: Spans);

    /// Waits once, then frees what it used.
    fn start_once(&mut self, span: Duration);

    /// Moves time on by one [`FRAME`].
    fn tick(&mut self);
}

/// What a future waits with.
pub trait Waiter: 'static {
    /// Ends `span` after the last wait fell due, so that lateness never adds up.
    fn wait(&mut self, span: Duration) -> impl Future<Output = ()>;
}

/// A contender that runs futures. All of them run the same two bodies, below.
pub trait Executor: 'static {
    type Waiter: Waiter;

    fn spawn<F>(&mut self, body: impl FnOnce(Self::Waiter) -> F + 'static)
    where
        F: Future<Output = ()> + 'static;

    /// Moves time on by one [`FRAME`] and resumes every future that is due.
    fn run_frame(&mut self);
}

impl<E: Executor> Contender for E {
    fn start_loop(&mut self, mut spans: Spans) {
        self.spawn(move |mut waiter| async move {
            loop {
                waiter.wait(spans.draw()).await;
                count_resume();
            }
        });
    }

    fn start_once(&mut self, span: Duration) {
        self.spawn(move |mut waiter| async move {
            waiter.wait(span).await;
            count_resume();
        });
    }

    fn tick(&mut self) {
        self.run_frame();
    }
}

/// How a contender made of components begins the next wait of a loop.
#[derive(Clone, Copy)]
pub enum Renewal {
    /// The entity stays, and its component is set again.
    InPlace,
    /// The entity is despawned, and a new one takes over.
    Respawn,
}
