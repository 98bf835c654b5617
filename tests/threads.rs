//! Other threads wake, emit, cancel and drop while the main thread ticks, and nothing is lost.
//!
//! No test waits for a lost wake to show as a hang. The main thread ticks while the others work,
//! and once they have ended, one more tick must finish everything.

use std::{
    cell::Cell,
    future::{pending, poll_fn},
    rc::Rc,
    sync::{
        Arc, Barrier,
        atomic::{AtomicU32, Ordering},
        mpsc,
    },
    task::{Poll, Waker},
    thread,
};

use hecs::World;
use hecs_wait::{Handle, Promise, Scheduler, Signal, Stopped, Token, all_list};

const DT: f64 = 1.0 / 60.0;
const THREADS: usize = 3;
const ROUNDS: usize = 20;
const CROWD: usize = 150;

type Job = Box<dyn FnOnce() + Send>;

/// Shares the jobs out among threads, which begin together with `main`, and joins them.
fn beside(jobs: Vec<Job>, main: impl FnOnce(&dyn Fn() -> bool)) {
    let mut shares: [Vec<Job>; THREADS] = Default::default();
    jobs.into_iter().enumerate().for_each(|(index, job)| shares[index % THREADS].push(job));
    let go = &Barrier::new(THREADS + 1);
    thread::scope(|scope| {
        let threads = shares.map(|share| {
            scope.spawn(move || {
                go.wait();
                for (index, job) in share.into_iter().enumerate() {
                    job();
                    // So that the threads interleave even on one core.
                    if index % 16 == 0 {
                        thread::yield_now();
                    }
                }
            })
        });
        go.wait();
        main(&|| threads.iter().all(|thread| thread.is_finished()));
    });
}

fn tick_beside(scheduler: &mut Scheduler, world: &mut World, jobs: Vec<Job>) {
    beside(jobs, |have_ended| {
        while !have_ended() {
            scheduler.tick(world, DT);
            thread::yield_now();
        }
    });
    scheduler.tick(world, DT);
}

/// Runs a crowd of sequences, each with a job for another thread, and checks every result.
#[track_caller]
fn assert_each_ends_with<T: PartialEq + std::fmt::Debug + 'static>(
    expected: Result<T, Stopped>,
    start: impl Fn(&mut Scheduler, &mut World) -> (Handle<T>, Job),
) {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    for _ in 0..ROUNDS {
        let crowd = (0..CROWD).map(|_| start(&mut scheduler, &mut world));
        let (handles, jobs): (Vec<_>, _) = crowd.unzip();
        tick_beside(&mut scheduler, &mut world, jobs);
        for mut handle in handles {
            assert_eq!(handle.try_take().as_ref(), Some(&expected));
        }
        assert_eq!((scheduler.stats().sequences, scheduler.stats().waits), (0, 0));
    }
}

async fn own_waker() -> Waker {
    poll_fn(|context| Poll::Ready(context.waker().clone())).await
}

#[test]
fn the_last_of_many_wakes_is_never_lost() {
    const WAKES: u32 = 10;
    assert_each_ends_with(Ok(()), |scheduler, world| {
        let (count, (send_waker, wakers)) = (Arc::new(AtomicU32::new(0)), mpsc::channel());
        let seen = Arc::clone(&count);
        let handle = scheduler.start(world, async move |_| {
            send_waker.send(own_waker().await).unwrap();
            let is_done = || seen.load(Ordering::Relaxed) == WAKES;
            poll_fn(|_| if is_done() { Poll::Ready(()) } else { Poll::Pending }).await;
        });
        let waker = wakers.recv().unwrap();
        let job = move || {
            for _ in 0..WAKES {
                count.fetch_add(1, Ordering::Relaxed);
                waker.wake_by_ref();
            }
        };
        (handle, Box::new(job))
    });
}

#[test]
fn a_wake_that_lands_during_the_poll_runs_the_sequence_in_the_next_tick() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let polls = Rc::new(Cell::new(0));
    let counted = Rc::clone(&polls);
    scheduler.queue(|_| {
        poll_fn(move |context| {
            counted.update(|polls| polls + 1);
            let waker = context.waker().clone();
            thread::spawn(|| waker.wake()).join().unwrap();
            Poll::<()>::Pending
        })
    });
    for ticks in 1..=3 {
        scheduler.tick(&mut world, DT);
        assert_eq!(polls.get(), ticks);
    }
}

#[test]
fn a_listener_gets_each_threads_values_in_order_and_then_closed() {
    const VALUES: usize = 3_000;
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let signal = Signal::new();
    let mut listener = signal.listen();
    let mut handle = scheduler.start(&mut world, async move |_| {
        let mut received = Vec::new();
        while let Ok(value) = listener.next().await {
            received.push(value);
        }
        received
    });
    let jobs = (0..VALUES).map(move |value| {
        let signal = signal.clone();
        Box::new(move || signal.emit(value)) as Job
    });
    let jobs = jobs.collect();
    tick_beside(&mut scheduler, &mut world, jobs);

    let received = handle.try_take().unwrap().unwrap();
    for thread in 0..THREADS {
        let from_thread = received.iter().copied().filter(|value| value % THREADS == thread);
        assert!(from_thread.eq((thread..VALUES).step_by(THREADS)));
    }
}

#[test]
fn a_promise_reaches_a_wait_made_before_or_after_it_is_set() {
    assert_each_ends_with(Ok(Ok(7)), |scheduler, _| {
        let promise = Promise::new();
        let setter = promise.clone();
        let handle = scheduler.queue(async move |_| promise.wait().await);
        (handle, Box::new(move || setter.set(7).unwrap()))
    });
}

#[test]
fn the_arms_of_a_list_are_woken_from_another_thread() {
    assert_each_ends_with(Ok(vec![Ok(1); 4]), |scheduler, world| {
        let signals: [Signal<u32>; 4] = Default::default();
        let arms = all_list(signals.iter().map(Signal::wait).collect::<Vec<_>>());
        let handle = scheduler.start(world, |_| arms);
        (handle, Box::new(move || signals.iter().for_each(|signal| signal.emit(1))))
    });
}

#[test]
fn a_token_interrupts_a_guard() {
    assert_each_ends_with(Ok(Err(Stopped::Cancelled)), |scheduler, _| {
        let token = Token::new();
        let canceller = token.clone();
        let handle = scheduler.queue(async move |cx| token.guard(cx.seconds(f64::INFINITY)).await);
        (handle, Box::new(move || canceller.cancel()))
    });
}

#[test]
fn a_token_ends_a_group_that_keeps_growing() {
    assert_each_ends_with(Err::<(), _>(Stopped::Cancelled), |scheduler, _| {
        let token = Token::new();
        let canceller = token.clone();
        let handle = scheduler.queue(async move |cx| {
            cx.cancel_with(&token);
            loop {
                cx.start(async |cx| cx.frames(3).await);
                cx.next_frame().await;
            }
        });
        (handle, Box::new(move || canceller.cancel()))
    });
}

#[test]
fn a_timer_dropped_on_another_thread_stops_whoever_waits_for_it() {
    assert_each_ends_with(Ok(()), |scheduler, world| {
        let entity = world.spawn(());
        let timer = scheduler.repeating::<()>(entity, DT);
        let handle =
            scheduler.start(world, async move |cx| while cx.expiry::<()>(entity).await.is_ok() {});
        (handle, Box::new(move || drop(timer)))
    });
}

#[test]
fn a_world_dropped_on_another_thread_ends_its_sequences_and_timers() {
    for _ in 0..ROUNDS {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        for index in 0..CROWD {
            let entity = scheduler.spawn(&mut world, (), async move |cx| {
                cx.seconds(if index % 2 == 0 { DT } else { f64::INFINITY }).await;
                pending::<()>().await;
            });
            world.insert_one(entity, scheduler.repeating::<()>(entity, DT)).unwrap();
        }
        tick_beside(&mut scheduler, &mut World::new(), vec![Box::new(move || drop(world))]);
        let left = scheduler.inspect();
        assert!(left.sequences.is_empty() && left.timers.is_empty(), "{left}");
        assert_eq!((left.stats.sequences, left.stats.waits), (0, 0));
    }
}

#[test]
fn threads_carry_on_while_the_scheduler_is_dropped() {
    for _ in 0..ROUNDS {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        let (alive, mut jobs) = (Arc::new(()), Vec::<Job>::new());
        for _ in 0..CROWD {
            let (signal, token) = (Signal::new(), Token::new());
            let (send_waker, wakers) = mpsc::channel();
            let (emitted, group, witness) = (signal.wait(), token.clone(), Arc::clone(&alive));
            let entity = scheduler.spawn(&mut world, (), async move |cx| {
                cx.cancel_with(&group);
                send_waker.send(own_waker().await).unwrap();
                cx.timeout(1.0, emitted).await.ok();
                drop(witness);
            });
            let (timer, waker) = (scheduler.timer::<()>(entity, 1.0), wakers.recv().unwrap());
            let payload = Arc::clone(&alive);
            jobs.push(Box::new(move || signal.emit(payload)));
            jobs.push(Box::new(move || token.cancel()));
            jobs.push(Box::new(move || drop(timer)));
            jobs.push(Box::new(move || waker.wake()));
        }
        jobs.insert(jobs.len() / 2, Box::new(move || drop(world)));
        beside(jobs, |_| drop(scheduler));
        assert_eq!(Arc::strong_count(&alive), 1, "a future or a value was leaked");
    }
}

#[cfg(feature = "rayon")]
#[test]
fn worlds_that_tick_on_rayon_workers_all_run() {
    use rayon::prelude::*;

    let expiries = (0..8).into_par_iter().with_max_len(1).map(|_| {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        scheduler.set_sweep(hecs_wait::Sweep::Parallel);
        let entity = world.spawn(());
        let _timers = Vec::from_iter((0..40_000).map(|_| scheduler.repeating::<()>(entity, 1.0)));
        // A parallel sweep would allocate, and while it waited this thread could take up another world.
        let mut tick =
            || allocation_counter::measure(|| scheduler.tick(&mut world, 1.0)).count_total;
        let [.., warm] = [(); 3].map(|()| tick());
        (warm, scheduler.expired::<()>().count())
    });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert_eq!(pool.install(|| expiries.collect::<Vec<_>>()), [(0, 40_000); 8]);
}
