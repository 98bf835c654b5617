use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
        mpsc::{TryRecvError, channel},
    },
    thread,
};

use hecs::World;
use hecs_wait::{Job, JobLimit, Scheduler, Stopped, inspect::WaitKind};

use crate::{gated, result_of};

/// Whether the limit holds the job back. It cancels the job.
fn is_held(job: Job<()>) -> bool {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    scheduler.start(&mut world, |_| job);
    scheduler.inspect().sequences.first().is_some_and(|it| it.waits[0].kind == WaitKind::Queue)
}

#[test]
#[should_panic(expected = "allow at least one")]
fn a_limit_of_zero_is_refused() {
    JobLimit::new(0);
}

#[test]
fn as_many_jobs_run_at_once_as_the_limit_allows_and_no_more() {
    let limit = JobLimit::new(3);
    let running = [(); 3].map(|()| gated()).map(|(gate, work)| (gate, limit.spawn_blocking(work)));
    running.iter().for_each(|(gate, _)| gate.await_beginning());
    assert!(is_held(limit.clone().spawn(|_| ())));
}

#[test]
fn jobs_begin_in_the_order_they_came_even_once_the_limit_is_dropped() {
    let (limit, (gate, work), (begin, began)) = (JobLimit::new(1), gated(), channel());
    let _first = limit.spawn_blocking(work);
    let mut jobs: Vec<_> = (0..100)
        .map(|number| (number, begin.clone()))
        .map(|(number, begin)| (number, limit.spawn(move |_| begin.send(number).unwrap())))
        .collect();
    jobs.retain(|(number, _)| number % 3 == 0);
    drop((limit, begin));
    gate.open();
    assert_eq!(Vec::from_iter(began), Vec::from_iter((0..100).step_by(3)));
}

#[test]
fn a_job_cancelled_before_it_begins_is_dropped_at_once_unrun() {
    let (limit, (_first_gate, first), (gate, work)) = (JobLimit::new(1), gated(), gated());
    let (_first, mut job) = (limit.spawn_blocking(first), limit.spawn(work));
    job.control().cancel();
    assert_eq!(gate.began.try_recv(), Err(TryRecvError::Disconnected));
    assert_eq!(job.try_take(), Some(Err(Stopped::Cancelled)));
}

#[test]
fn a_cancelled_job_keeps_its_place_until_its_closure_returns() {
    let (limit, (gate, work)) = (JobLimit::new(1), gated());
    let job = limit.spawn_blocking(work);
    gate.await_beginning();
    drop(job);
    assert!(is_held(limit.spawn(|_| ())));
    let next = limit.spawn(|_| 7);
    assert!(gate.open());
    assert_eq!(result_of(next), Ok(7));
}

#[test]
fn cancelled_jobs_do_not_pile_up_behind_one_that_is_stuck() {
    let (limit, (_gate, work)) = (JobLimit::new(1), gated());
    let _stuck = limit.spawn_blocking(work);
    let churn = || (0..10_000).for_each(|_| drop(limit.spawn(|_| ())));
    assert!(allocation_counter::measure(churn).count_current < 10);
}

#[test]
fn the_limit_holds_while_several_threads_spawn_and_cancel() {
    let (limit, running) = (JobLimit::new(2), Arc::new(AtomicUsize::new(0)));
    let spawn = || {
        let running = Arc::clone(&running);
        limit.spawn_blocking(move |_| {
            let others = running.fetch_add(1, SeqCst);
            thread::yield_now();
            running.fetch_sub(1, SeqCst);
            others
        })
    };
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let kept: Vec<_> = (0..200).map(|_| spawn()).step_by(2).collect();
                assert!(kept.into_iter().all(|job| result_of(job).unwrap() < 2));
            });
        }
    });
}
