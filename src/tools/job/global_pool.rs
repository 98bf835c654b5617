//! Reaches rayon's global pool from any thread. `rayon::spawn` uses the pool that its caller is in,
//! and that pool's only thread may be running the game.

use std::{
    cell::Cell,
    sync::{
        LazyLock,
        mpsc::{Sender, channel},
    },
    thread,
};

use super::control::contain;

type Errand = Box<dyn FnOnce() + Send>;

thread_local! {
    /// Rayon does not say which pool a thread is in, but a thread that ran a job is in the global pool.
    static HAS_RUN_A_JOB: Cell<bool> = const { Cell::new(false) };
}

/// A thread that is in no pool.
static OUTSIDER: LazyLock<Option<Sender<Errand>>> = LazyLock::new(|| {
    let (sender, errands) = channel::<Errand>();
    let run_errands = move || errands.into_iter().for_each(|errand| errand());
    thread::Builder::new().name("hecs-wait-launch".into()).spawn(run_errands).ok().map(|_| sender)
});

/// Whether [`spawn`] may be called on this thread.
pub(super) fn is_in_reach() -> bool {
    rayon::current_thread_index().is_none() || HAS_RUN_A_JOB.get()
}

/// Returns `false` if the pool could not start its threads, after which it panics on every use.
pub(super) fn spawn(task: impl FnOnce() + Send + 'static) -> bool {
    let task = || {
        HAS_RUN_A_JOB.set(true);
        task();
    };
    contain(|| rayon::spawn(task)).is_some()
}

/// Has `errand` run where the pool is in reach. Returns `false` if there is no such thread.
pub(super) fn run_in_reach(errand: impl FnOnce() + Send + 'static) -> bool {
    OUTSIDER.as_ref().is_some_and(|sender| sender.send(Box::new(errand)).is_ok())
}
