use std::{cell::Cell, thread};

use hecs::World;
use hecs_wait::{Job, JobControl, JobLimit, Scheduler, Stopped, inspect::WaitKind};

use crate::{eventually, gated, result_of, tick_to_end};

#[test]
fn the_closure_runs_on_another_thread_and_its_waiter_on_this_one() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let waiter = scheduler.start(&mut world, async |_| {
        let computed = Job::spawn(|_| thread::current().id()).await.unwrap();
        let blocked = Job::spawn_blocking(|_| thread::current().id()).await.unwrap();
        [computed, blocked].map(|id| id == thread::current().id())
    });
    assert_eq!(tick_to_end(&mut world, &mut scheduler, waiter), [false; 2]);
}

#[cfg(feature = "rayon")]
#[test]
fn only_computations_go_on_rayon() {
    let is_on_rayon = |_: &JobControl| rayon::current_thread_index().is_some();
    let limit = JobLimit::new(1);
    let jobs = [
        Job::spawn(is_on_rayon),
        Job::spawn_blocking(is_on_rayon),
        limit.spawn(is_on_rayon),
        limit.spawn_blocking(is_on_rayon),
        limit.spawn(is_on_rayon),
    ];
    assert_eq!(jobs.map(result_of), [true, false, true, false, true].map(Ok));
}

#[cfg(feature = "rayon")]
#[test]
fn a_parallel_sweep_does_not_wait_for_a_pool_that_is_full_of_jobs() {
    let (gates, _jobs): (Vec<_>, Vec<_>) = (0..rayon::current_num_threads())
        .map(|_| gated())
        .map(|(gate, work)| (gate, Job::spawn(work)))
        .unzip();
    gates.iter().for_each(crate::Gate::await_beginning);

    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    scheduler.set_sweep(hecs_wait::Sweep::Parallel);
    for _ in 0..10_000 {
        scheduler.start(&mut world, async |cx| cx.seconds(0.01).await);
    }
    scheduler.tick(&mut world, 0.016);
    assert_eq!(scheduler.stats().resumed, 10_000);
}

#[test]
fn a_result_is_kept_until_it_is_taken_and_then_there_is_none() {
    let mut job = Job::spawn(|_| 7);
    let control = job.control();
    eventually(|| control.is_finished().then_some(()));
    control.cancel();
    assert_eq!(job.try_take(), Some(Ok(7)));
    assert_eq!(job.try_take(), Some(Err(Stopped::Closed)));
    drop(job);
    assert!(control.is_finished() && !control.is_cancelled());
}

#[test]
fn a_waiter_is_not_polled_until_the_tick_after_its_job_ends_paused_or_not() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let (limit, (gate, work)) = (JobLimit::new(1), gated());
    let (job, next) = (limit.spawn_blocking(work), limit.spawn_blocking(|_| ()));
    let mut waiter = scheduler.start(&mut world, |_| job);
    scheduler.set_paused(true);
    scheduler.tick(&mut world, 0.016);
    assert_eq!(scheduler.stats().resumed, 0);

    gate.open();
    result_of(next).unwrap();
    assert!(!waiter.is_finished());
    scheduler.tick(&mut world, 0.016);
    assert_eq!(waiter.try_take(), Some(Ok(Ok(()))));
}

#[test]
fn progress_can_be_read_while_a_sequence_awaits_the_job() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let (gate, work) = gated();
    let job = Job::spawn(work);
    let hud = job.control();
    let waiter = scheduler.start(&mut world, |_| job);
    gate.await_beginning();
    assert_eq!((hud.progress(), hud.is_finished()), (0.5, false));
    gate.open();
    tick_to_end(&mut world, &mut scheduler, waiter).unwrap();
    assert_eq!((hud.progress(), hud.is_finished()), (1.0, true));
}

#[test]
fn odd_progress_is_clamped_or_ignored() {
    let job = Job::spawn(|job| {
        [f32::NAN, 0.25, f32::NAN, -1.0, f32::INFINITY].map(|fraction| {
            job.set_progress(fraction);
            job.progress()
        })
    });
    assert_eq!(result_of(job), Ok([0.0, 0.25, 0.25, 0.0, 1.0]));
}

#[test]
fn the_inspector_tells_waiting_for_a_place_from_waiting_for_the_job() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let (limit, (first_gate, first), (gate, work)) = (JobLimit::new(1), gated(), gated());
    let _first = limit.spawn_blocking(first);
    let (job, line) = (limit.spawn_blocking(work), line!());
    scheduler.start(&mut world, |_| job);
    let mut awaited = || {
        scheduler.tick(&mut world, 0.016);
        let wait = scheduler.inspect().sequences[0].waits[0];
        (wait.kind, wait.location.file(), wait.location.line())
    };
    assert_eq!(awaited(), (WaitKind::Queue, file!(), line));
    first_gate.open();
    gate.await_beginning();
    assert_eq!(awaited(), (WaitKind::Job, file!(), line));
}

#[test]
fn jobs_can_live_in_components() {
    fn is_component<T: hecs::Component>() {}
    is_component::<(Job<Cell<u8>>, JobControl, JobLimit)>();
}

/// Runs again in a child process, whose threads would each need a larger stack than exists.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_job_that_can_get_no_thread_is_closed_and_frees_its_place() {
    use std::{env, process::Command};

    const STACK: (&str, &str) = ("RUST_MIN_STACK", "1000000000000000000");
    if env::var(STACK.0).is_ok_and(|size| size == STACK.1) {
        let limit = JobLimit::new(1);
        let work = |_: &JobControl| ();
        let jobs =
            [Job::spawn(work), Job::spawn_blocking(work), limit.spawn(work), limit.spawn(work)];
        return assert_eq!(jobs.map(result_of), [Err(Stopped::Closed); 4]);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["can_get_no_thread", "--test-threads=1"]).env(STACK.0, STACK.1);
    let output = child.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}
