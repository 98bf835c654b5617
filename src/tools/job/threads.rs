//! Finds a thread for a job.

use std::thread;

use super::JobControl;
#[cfg(feature = "rayon")]
use super::global_pool;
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
    #[cfg_attr(not(feature = "rayon"), expect(unused_variables))] venue: Venue,
    afterwards: impl FnOnce() + Clone + Send + 'static,
) -> Launch {
    // On WebAssembly, rayon would accept the job and never run it.
    if cfg!(target_family = "wasm") {
        job.run();
        return Launch::Over;
    }
    let task = {
        let (job, afterwards) = (job.clone(), afterwards.clone());
        move || {
            job.run();
            afterwards();
        }
    };
    #[cfg(feature = "rayon")]
    if matches!(venue, Venue::Pool) {
        let is_under_way = if global_pool::is_in_reach() {
            global_pool::spawn(task.clone())
        } else {
            let job = job.clone();
            global_pool::run_in_reach(move || {
                if launch(&job, venue, afterwards.clone()) == Launch::Over {
                    afterwards();
                }
            })
        };
        if is_under_way {
            return Launch::UnderWay;
        }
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
