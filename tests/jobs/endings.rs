use std::sync::Arc;

use hecs::World;
use hecs_wait::{Job, Scheduler, Stopped};

use crate::{Gate, eventually, gated};

fn halfway() -> (World, Scheduler, Gate, Job<()>) {
    let (gate, work) = gated();
    let job = Job::spawn_blocking(work);
    gate.await_beginning();
    (World::new(), Scheduler::new(), gate, job)
}

#[test]
fn a_cancelled_job_tells_its_waiter_without_waiting_for_the_closure() {
    let (mut world, mut scheduler, gate, job) = halfway();
    let control = job.control();
    let mut waiter = scheduler.start(&mut world, |_| job);
    control.cancel();
    assert!(control.is_finished());
    scheduler.tick(&mut world, 0.016);
    assert_eq!(waiter.try_take(), Some(Ok(Err(Stopped::Cancelled))));
    assert!(gate.open());
}

#[test]
fn dropping_a_control_cancels_nothing() {
    let (_, _, gate, job) = halfway();
    drop(job.control());
    assert!(!gate.open());
}

#[test]
fn cancelling_the_waiter_cancels_the_job() {
    let (mut world, mut scheduler, gate, job) = halfway();
    scheduler.start(&mut world, |_| job).cancel();
    scheduler.tick(&mut world, 0.016);
    assert!(gate.open());
}

#[test]
fn despawning_the_waiters_owner_cancels_the_job() {
    let (mut world, mut scheduler, gate, job) = halfway();
    let owner = scheduler.spawn(&mut world, (), |_| job);
    world.despawn(owner).unwrap();
    scheduler.tick(&mut world, 0.016);
    assert!(gate.open());
}

#[test]
fn despawning_an_entity_that_holds_the_job_cancels_it() {
    let (mut world, _, gate, job) = halfway();
    let holder = world.spawn((job,));
    world.despawn(holder).unwrap();
    assert!(gate.open());
}

#[test]
fn dropping_the_scheduler_cancels_the_job_and_does_not_wait_for_it() {
    let (mut world, mut scheduler, gate, job) = halfway();
    scheduler.start(&mut world, |_| job);
    drop(scheduler);
    assert!(gate.open());
}

#[test]
fn a_timeout_follows_the_pause_and_cancels_the_job() {
    let (mut world, mut scheduler, gate, job) = halfway();
    let mut waiter = scheduler.start(&mut world, |cx| cx.timeout(1.0, job));
    scheduler.set_paused(true);
    scheduler.tick(&mut world, 5.0);
    assert!(!waiter.is_finished());
    scheduler.set_paused(false);
    scheduler.tick(&mut world, 1.0);
    assert_eq!(waiter.try_take(), Some(Ok(Err(Stopped::TimedOut))));
    assert!(gate.open());
}

#[test]
fn a_control_does_not_keep_an_unwanted_result_alive() {
    let result = Arc::new(());
    let watcher = Arc::downgrade(&result);
    let job = Job::spawn(move |_| result);
    let control = job.control();
    eventually(|| control.is_finished().then_some(()));
    drop(job);
    assert_eq!(watcher.strong_count(), 0);
}
