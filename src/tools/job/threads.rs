//! Finds a thread for a job.

use std::thread;

use super::JobControl;
use crate::Stopped;

#[derive(Clone, Copy)]
pub(super) enum Venue {
    Pool,
    OwnThread,
}

#[derive(PartialEq)]
pub(super) enum Launch {
    /// Another thread has the job.
    UnderWay,
    /// The job is over already, and `afterwards` is not called.
    Over,
}

/// Has a thread run the job and then call `afterwards`.
pub(super) fn launch(
    job: &JobControl,
    venue: Venue,
    afterwards: impl FnOnce() + Clone + Send + 'static,
) -> Launch {
    // There, rayon would accept the job and never run it.
    if cfg!(target_family = "wasm") {
        job.run();
        return Launch::Over;
    }
    let task = {
        let job = job.clone();
        move || {
            job.run();
            afterwards();
        }
    };
    if matches!(venue, Venue::Pool) && try_pool(task.clone()) {
        return Launch::UnderWay;
    }
    match thread::Builder::new().name("hecs-wait-job".into()).spawn(task) {
        Ok(_detached) => Launch::UnderWay,
        Err(error) => {
            // Not run here instead: it may be waiting for something that this thread has yet to do.
            log::warn!("a job was dropped, since no thread could be started for it: {error}");
            job.end(Err(Stopped::Closed));
            Launch::Over
        }
    }
}

/// A global pool that could not start its threads panics on every use.
#[cfg(feature = "rayon")]
fn try_pool(task: impl FnOnce() + Send + 'static) -> bool {
    super::control::contain(|| rayon::spawn(task)).is_some()
}

#[cfg(not(feature = "rayon"))]
fn try_pool(_task: impl FnOnce()) -> bool {
    false
}
