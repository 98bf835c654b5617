//! A world with a scheduler, and ways to see what happened in it.

mod reports;
mod trace;

use std::{
    future::poll_fn,
    ops::Deref,
    pin::Pin,
    task::{Context, Poll, Waker},
    time::Duration,
};

use hecs::{Entity, World};
use hecs_wait::{Commands, Ctx, Handle, Scheduler, Span};
pub use reports::{call_at, logged, panic_message};
pub use trace::{NOTHING, NoteOnDrop, note, note_time, notes, timeline};

pub const FRAME: f64 = 1.0 / 60.0;
pub const HOUR: f64 = 3600.0;

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Making one clears this thread's notes and log, and its frame number.
pub struct Game {
    pub world: World,
    pub scheduler: Scheduler,
}

impl Game {
    pub fn new() -> Self {
        trace::reset();
        reports::capture_log();
        Self { world: World::new(), scheduler: Scheduler::new() }
    }

    #[track_caller]
    pub fn start<T: 'static, F: Future<Output = T> + 'static>(
        &mut self,
        body: impl FnOnce(Ctx) -> F + 'static,
    ) -> Handle<T> {
        self.scheduler.start(&mut self.world, body)
    }

    #[track_caller]
    pub fn start_on<T: 'static, F: Future<Output = T> + 'static>(
        &mut self,
        owner: Entity,
        body: impl FnOnce(Ctx) -> F + 'static,
    ) -> Handle<T> {
        self.scheduler.start_on(&mut self.world, owner, body).unwrap()
    }

    pub fn entity(&mut self) -> Entity {
        self.world.spawn(())
    }

    pub fn despawn(&mut self, entity: Entity) {
        self.world.despawn(entity).unwrap();
    }

    #[track_caller]
    pub fn tick(&mut self, dt: impl Span) {
        trace::next_frame();
        self.scheduler.tick(&mut self.world, dt);
    }

    #[track_caller]
    pub fn ticks(&mut self, count: u32, dt: impl Span) {
        for _ in 0..count {
            self.tick(dt);
        }
    }

    pub fn frames(&mut self, count: u32) {
        self.ticks(count, FRAME);
    }

    #[track_caller]
    pub fn physics_tick(&mut self, dt: impl Span) {
        self.scheduler.physics_tick(&mut self.world, dt);
    }

    pub fn late_tick(&mut self) {
        self.scheduler.late_tick(&mut self.world);
    }

    /// Live sequences and pending timed waits.
    pub fn counts(&self) -> (usize, usize) {
        (self.stats().sequences, self.stats().waits)
    }
}

impl Deref for Game {
    type Target = Commands;

    fn deref(&self) -> &Commands {
        &self.scheduler
    }
}

/// Notes `label` once `wait` has ended.
pub async fn after(wait: impl Future, label: &'static str) {
    wait.await;
    note(label);
}

/// Waits for ever, and notes when it is dropped.
pub async fn linger(cx: Ctx, label: &'static str) {
    let _witness = NoteOnDrop(label);
    cx.seconds(f64::INFINITY).await;
}

/// Wakes its own sequence and suspends once.
pub async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

pub async fn own_waker() -> Waker {
    poll_fn(|context| Poll::Ready(context.waker().clone())).await
}

pub fn poll_once<F: Future + Unpin>(future: &mut F) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs a closure when it is dropped.
pub struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Carries a value, even a future, out of the sequence that made it.
pub fn made_in_sequence<T: 'static>(game: &mut Game, make: impl FnOnce(Ctx) -> T + 'static) -> T {
    game.start(async |cx| make(cx)).try_take().unwrap().unwrap()
}
