//! Work spread over frames by a `FrameBudget`. Each item spawns an entity, so the world counts them.

use std::{
    cell::Cell,
    ops::Range,
    rc::Rc,
    time::{Duration, Instant},
};

use hecs::{Entity, World};
use hecs_wait::{
    Clock, Ctx, FrameBudget, ProblemKind, Scheduler, Signal, TimeScale, inspect::WaitKind,
};

async fn walk(cx: Ctx, budget: FrameBudget, items: u32) {
    for item in 0..items {
        cx.with_budget(&budget, |world| world.spawn((item,))).await;
    }
}

fn done(world: &mut World) -> usize {
    world.query_mut::<&u32>().into_iter().count()
}

/// How many items each of the next `N` ticks does.
fn slices<const N: usize>(world: &mut World, scheduler: &mut Scheduler, dt: f64) -> [usize; N] {
    [(); N].map(|()| {
        let before = done(world);
        scheduler.tick(world, dt);
        done(world) - before
    })
}

fn walking(budget: FrameBudget, items: u32) -> (World, Scheduler) {
    let scheduler = Scheduler::new();
    scheduler.queue(move |cx| walk(cx, budget, items));
    (World::new(), scheduler)
}

#[test]
fn a_count_gives_the_same_slices_at_any_frame_rate() {
    for rate in [30.0, 60.0, 144.0] {
        let (mut world, mut scheduler) = walking(FrameBudget::items(4), 10);
        assert_eq!(slices(&mut world, &mut scheduler, 1.0 / rate), [4, 4, 2, 0]);
    }
}

#[test]
fn a_walk_ends_with_its_last_item_and_an_empty_one_at_once() {
    for items in [0, 1_000] {
        let (mut world, mut scheduler) = walking(FrameBudget::items(1_000), items);
        assert_eq!(slices(&mut world, &mut scheduler, 0.016), [items as usize]);
        assert_eq!(scheduler.stats().sequences, 0);
    }
}

#[test]
fn the_smallest_budgets_allow_one_item_a_frame_and_are_not_reported() {
    for budget in [FrameBudget::items(0), FrameBudget::time(0.0), FrameBudget::time(-1.0)] {
        let (mut world, mut scheduler) = walking(budget, 3);
        assert_eq!(slices(&mut world, &mut scheduler, 0.016), [1, 1, 1, 0]);
        assert_eq!(scheduler.take_problems(), []);
    }
}

#[test]
fn a_nan_budget_counts_as_zero_and_is_reported_once_with_its_line() {
    let (budget, line) = (FrameBudget::time(f32::NAN), line!());
    let (mut world, mut scheduler) = walking(budget, 3);
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [1, 1, 1]);
    let [problem] = &scheduler.take_problems()[..] else { panic!("not one problem") };
    assert_eq!((problem.kind, problem.count), (ProblemKind::NanSpan, 1));
    assert_eq!(problem.location.map(|at| (at.file(), at.line())), Some((file!(), line)));
}

#[test]
fn the_largest_budgets_never_wait() {
    let times = [FrameBudget::time(f64::INFINITY), FrameBudget::time(Duration::MAX)];
    for budget in times.into_iter().chain([FrameBudget::items(usize::MAX)]) {
        let (mut world, mut scheduler) = walking(budget, 500);
        assert_eq!(slices(&mut world, &mut scheduler, 0.016), [500]);
    }
}

/// A slow machine can only make the slices smaller, so this cannot fail by chance.
#[test]
fn the_time_of_a_frames_items_adds_up() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    scheduler.queue(async |cx| {
        let budget = FrameBudget::time(Duration::from_micros(300));
        loop {
            let work = |world: &mut World| {
                let began = Instant::now();
                while began.elapsed() < Duration::from_micros(100) {}
                world.spawn((0_u32,))
            };
            cx.with_budget(&budget, work).await;
        }
    });
    let slices: [_; 5] = slices(&mut world, &mut scheduler, 0.016);
    assert!(slices.iter().all(|items| (1..=3).contains(items)), "{slices:?}");
}

#[test]
fn a_walk_stops_in_a_pause_and_does_not_catch_up() {
    let (mut world, mut scheduler) = walking(FrameBudget::items(2), 10);
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [2]);
    scheduler.set_paused(true);
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [0, 0]);
    scheduler.set_paused(false);
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [2, 2]);
}

#[test]
fn a_walk_on_the_real_clock_goes_on_in_a_pause() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    scheduler.set_paused(true);
    scheduler.queue(|cx| walk(cx.on(Clock::Real), FrameBudget::items(2), 5));
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [2, 2, 1]);
}

#[test]
fn a_frozen_owner_stops_its_walk_and_leaves_a_shared_budget_to_the_others() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let budget = FrameBudget::items(2);
    let shared = budget.clone();
    scheduler.spawn(&mut world, (TimeScale(0.0),), |cx| walk(cx, shared, 100));
    scheduler.start(&mut world, |cx| walk(cx, budget, 3));
    assert_eq!(done(&mut world), 2);
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [2, 1, 0]);
}

#[test]
fn a_walk_ends_with_its_owner() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let owner = scheduler.spawn(&mut world, (), |cx| walk(cx, FrameBudget::items(2), 10));
    world.despawn(owner).unwrap();
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [0]);
    assert_eq!((scheduler.stats().sequences, scheduler.stats().waits), (0, 0));
}

#[test]
fn work_that_arrives_over_time_shares_a_budget_in_order() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let (budget, arrival) = (FrameBudget::items(2), Signal::new());
    for number in 0..5_u32 {
        let (budget, arrived) = (budget.clone(), arrival.wait());
        scheduler.start(&mut world, async move |cx| {
            arrived.await.unwrap();
            let earlier = cx.with_budget(&budget, |world| {
                world.spawn((number,));
                world.len() - 1
            });
            assert_eq!(earlier.await, number);
        });
    }
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [0, 0]);
    arrival.emit(());
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [2, 2, 1]);
}

#[test]
fn only_tick_refills_a_budget() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let budget = FrameBudget::items(2);
    for _ in 0..2 {
        let budget = budget.clone();
        scheduler.queue(|cx| walk(cx, budget, 2));
        scheduler.physics_tick(&mut world, 0.016);
        scheduler.late_tick(&mut world);
    }
    assert_eq!(done(&mut world), 2);
}

#[test]
fn an_item_that_panics_is_counted_and_leaves_the_budget_usable() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let budget = FrameBudget::items(2);
    let shared = budget.clone();
    scheduler.set_panic_hook(drop);
    scheduler.queue(async move |cx| cx.with_budget(&shared, |_| panic!("a bad item")).await);
    scheduler.queue(|cx| walk(cx, budget, 3));
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [1, 2]);
}

#[test]
fn the_inspector_names_the_callers_line() {
    let (mut world, mut scheduler) = walking(FrameBudget::items(1), 2);
    scheduler.tick(&mut world, 0.016);
    let wait = scheduler.inspect().sequences[0].waits[0];
    assert_eq!((wait.kind, wait.location.file()), (WaitKind::GameFrames, file!()));
}

/// Numbered sequences that each want one item.
fn crowd(scheduler: &Scheduler, budget: &FrameBudget, owner: Entity, numbers: Range<u32>) {
    for number in numbers {
        let budget = budget.clone();
        scheduler.queue_on(owner, async move |cx| {
            cx.with_budget(&budget, |world| world.spawn((number,))).await;
        });
    }
}

fn numbers(world: &mut World) -> Vec<u32> {
    world.query_mut::<&u32>().into_iter().copied().collect()
}

#[test]
fn a_long_line_is_served_in_order_with_a_few_resumes_each() {
    for (count, items) in [(2_000, 1), (2_000, 100), (20_000, 100), (20_000, 3_000)] {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        crowd(&scheduler, &FrameBudget::items(items), world.spawn(()), 0..count);
        let (ticks, mut resumes) = ((count as usize).div_ceil(items), 0);
        for tick in 1..=ticks {
            scheduler.tick(&mut world, 0.016);
            resumes += scheduler.stats().resumed;
            assert_eq!(world.len() as usize - 1, (tick * items).min(count as usize));
        }
        assert!(resumes < 4 * count as usize + 200 * ticks, "{resumes} for {count} by {items}");
        assert_eq!(numbers(&mut world), Vec::from_iter(0..count));
        assert_eq!(scheduler.stats().sequences, 0);
    }
}

#[test]
fn a_long_line_goes_on_behind_any_number_that_are_frozen_suspended_or_gone() {
    let stoppers: [fn(&mut World, &Scheduler, Entity); 3] = [
        |world, _, front| world.insert_one(front, TimeScale(0.0)).unwrap(),
        |_, scheduler, front| scheduler.suspend_on(front),
        |world, _, front| world.despawn(front).unwrap(),
    ];
    for stop in stoppers {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        let (budget, front) = (FrameBudget::items(10), world.spawn(()));
        crowd(&scheduler, &budget, front, 0..5_000);
        crowd(&scheduler, &budget, world.spawn(()), 5_000..5_025);
        assert_eq!(slices(&mut world, &mut scheduler, 0.016), [10]);
        stop(&mut world, &scheduler, front);
        assert_eq!(slices(&mut world, &mut scheduler, 0.016), [10, 10, 5, 0]);
        assert_eq!(numbers(&mut world)[10..], Vec::from_iter(5_000..5_025));
        assert_eq!(scheduler.take_problems(), []);
    }
}

#[test]
fn a_long_line_goes_on_if_the_sequence_that_wakes_it_is_cancelled() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    crowd(&scheduler, &FrameBudget::items(100), world.spawn(()), 0..500);
    scheduler.tick(&mut world, 0.016);
    let sequences = scheduler.inspect().sequences;
    scheduler.cancel(sequences.iter().find(|it| it.name == "FrameBudget").unwrap().id);
    assert_eq!(slices(&mut world, &mut scheduler, 0.016), [100, 100, 100, 100, 0]);
}

#[test]
fn a_long_line_does_not_depend_on_another_scheduler_that_shares_its_budget() {
    let budget = FrameBudget::items(100);
    let mut games = [(); 2].map(|()| (World::new(), Scheduler::new()));
    for (world, scheduler) in &mut games {
        crowd(scheduler, &budget, world.spawn(()), 0..500);
        scheduler.tick(world, 0.016);
    }
    let [_never_ticked_again, (world, scheduler)] = &mut games;
    assert_eq!(slices(world, scheduler, 0.016), [100, 100, 100, 100, 100, 0]);
}

/// Who is served in which tick, as work arrives at all points of the frame. With `is_plain`, each
/// sequence tries again in every frame, which defines the order.
fn service(seed: u64, is_plain: bool) -> Vec<(u32, u32)> {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let mut random = fastrand::Rng::with_seed(seed);
    let items = random.usize(1..40);
    let (budget, left, tick) =
        (FrameBudget::items(items), Rc::new(Cell::new(0)), Rc::new(Cell::new(0)));
    let mut handles = Vec::new();
    left.set(items);
    for _ in 0..60 {
        for _ in 0..[0, 0, 3, 150][random.usize(..4)] {
            let (budget, left, tick) = (budget.clone(), Rc::clone(&left), Rc::clone(&tick));
            let (number, delay, wanted) =
                (handles.len() as u32, random.f64() * 0.05, random.u8(1..4));
            let is_delayed = random.bool();
            handles.push(scheduler.start(&mut world, async move |cx| {
                if is_delayed {
                    cx.seconds(delay).await;
                }
                for _ in 0..wanted {
                    let item = |world: &mut World| world.spawn(((tick.get(), number),));
                    if is_plain {
                        cx.until(|_| left.get() > 0).await;
                        left.set(left.get() - 1);
                        cx.with(item);
                    } else {
                        cx.with_budget(&budget, item).await;
                    }
                }
            }));
        }
        for _ in 0..[0, 5, 200][random.usize(..3)] {
            random.choice(&handles).inspect(|handle| handle.cancel());
        }
        tick.set(tick.get() + 1);
        left.set(items);
        scheduler.tick(&mut world, 0.016);
    }
    world.query_mut::<&(u32, u32)>().into_iter().copied().collect()
}

#[test]
fn a_long_line_keeps_the_order_of_one_in_which_all_try_again() {
    for seed in 0..20 {
        assert!(service(seed, false) == service(seed, true), "seed {seed}");
    }
}

#[test]
fn a_long_line_keeps_its_order_through_a_pause() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    crowd(&scheduler, &FrameBudget::items(100), world.spawn(()), 0..1_000);
    for _ in 0..10 {
        assert_eq!(slices(&mut world, &mut scheduler, 0.016), [100]);
        scheduler.set_paused(true);
        assert_eq!(slices(&mut world, &mut scheduler, 0.016), [0, 0]);
        assert_eq!(scheduler.stats().resumed, 0);
        scheduler.set_paused(false);
    }
    assert_eq!(numbers(&mut world), Vec::from_iter(0..1_000));
}
