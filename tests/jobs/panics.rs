//! A panic that left a rayon task would abort the process, and so fail every test.

use std::{
    panic::panic_any,
    pin::Pin,
    sync::Arc,
    task::{Context, Wake, Waker},
};

use hecs::World;
use hecs_wait::{Job, JobLimit, Scheduler, Stopped};

use crate::{eventually, gated, result_of, tick_to_end};

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("a destructor panics");
    }
}

#[test]
fn a_panic_arrives_as_panicked_and_the_tick_does_not_raise_it() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let waiter = scheduler.start(&mut world, async |_| {
        [Job::<()>::spawn(|_| panic!("a")).await, Job::spawn_blocking(|_| panic!("b")).await]
    });
    assert_eq!(tick_to_end(&mut world, &mut scheduler, waiter), [Err(Stopped::Panicked); 2]);
}

#[test]
fn a_payload_that_panics_in_its_turn_is_contained_and_the_limit_goes_on() {
    let limit = JobLimit::new(1);
    let jobs = [limit.spawn(|_| panic_any(Bomb)), limit.spawn(|_| ())];
    assert_eq!(jobs.map(result_of), [Err(Stopped::Panicked), Ok(())]);
}

#[test]
fn an_unwanted_result_may_panic_on_the_jobs_thread() {
    let (limit, (gate, work)) = (JobLimit::new(1), gated());
    let job = limit.spawn(|job| {
        work(job);
        Bomb
    });
    gate.await_beginning();
    drop(job);
    assert!(gate.open());
    assert_eq!(result_of(limit.spawn(|_| 7)), Ok(7));
}

#[test]
fn an_unwanted_result_may_panic_on_the_games_thread() {
    let job = Job::spawn(|_| Bomb);
    eventually(|| job.control().is_finished().then_some(()));
    drop(job);
}

#[test]
fn an_unrun_closure_may_panic_as_it_is_dropped() {
    let (limit, (gate, work), bomb) = (JobLimit::new(1), gated(), Bomb);
    let _first = limit.spawn_blocking(work);
    drop(limit.spawn(move |_| drop(bomb)));
    gate.open();
    assert_eq!(result_of(limit.spawn(|_| 7)), Ok(7));
}

#[test]
fn a_waker_may_panic() {
    struct Refusal;

    impl Wake for Refusal {
        fn wake(self: Arc<Self>) {
            panic!("this executor cannot be woken");
        }
    }

    let (limit, (gate, work)) = (JobLimit::new(1), gated());
    let (mut job, waker) = (limit.spawn(work), Waker::from(Arc::new(Refusal)));
    assert!(Pin::new(&mut job).poll(&mut Context::from_waker(&waker)).is_pending());
    gate.open();
    assert_eq!([limit.spawn(|_| ()), job].map(result_of), [Ok(()); 2]);
}
