//! A game may itself run inside a rayon pool.
#![cfg(feature = "rayon")]

use std::thread;

use hecs_wait::{Job, JobControl, JobLimit};
use rayon::ThreadPoolBuilder;

use crate::result_of;

#[test]
fn jobs_go_to_the_global_pool_while_the_game_holds_another_pools_only_thread() {
    let pool = ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "game".into());
    let on_global_pool = |_: &JobControl| {
        rayon::current_thread_index().is_some() && thread::current().name() != Some("game")
    };
    pool.build().unwrap().install(|| {
        assert_eq!(result_of(Job::spawn(on_global_pool)), Ok(true));
        let limit = JobLimit::new(1);
        let jobs = [(); 5].map(|()| limit.spawn(on_global_pool));
        assert_eq!(jobs.map(result_of), [Ok(true); 5]);
    });
}
