//! `until_owner` is tested in batches. Seeded games check that it does exactly what the same test
//! does under `until`, which resumes its sequence for every try (T6, O1, E4, E6).

use std::{cell::RefCell, panic::resume_unwind, pin::Pin, rc::Rc};

use fastrand::Rng;
use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use hecs::{Entity, World};
use hecs_wait::{Clock, Ctx, Scheduler, SequenceId, Signal, TimeScale, race, race_list};

const GAMES: u64 = 300;
const FRAMES: usize = 40;

struct Health(u32);

struct Shared {
    /// Whether `until_owner` is used, or else `until`.
    is_batched: bool,
    /// One in this many tests, and of the other choices, does something unusual.
    calm: u32,
    rng: RefCell<Rng>,
    log: RefCell<Vec<(&'static str, usize)>>,
    entities: RefCell<Vec<Entity>>,
    sequences: RefCell<Vec<SequenceId>>,
    horn: Signal<()>,
}

impl Shared {
    fn roll(&self, sides: u32) -> u32 {
        self.rng.borrow_mut().u32(..sides)
    }

    fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.roll(choices.len() as u32) as usize]
    }

    fn note(&self, event: &'static str, number: usize) {
        self.log.borrow_mut().push((event, number));
    }

    fn test(self: &Rc<Self>, cx: Ctx, number: usize, health: &Health) -> bool {
        self.note("test", number * 100 + health.0 as usize);
        match self.roll(self.calm) {
            0 => self.horn.emit(()),
            1 => cx.commands().cancel(self.pick(&self.sequences.borrow())),
            2 => cx.commands().suspend(self.pick(&self.sequences.borrow())),
            3 => self.note("owner", cx.owner().map_or(0, |it| it.id() as usize)),
            4 => resume_unwind(Box::new(())),
            5 => {
                let shared = Rc::clone(self);
                drop(cx.defer(move |_| shared.note("defer", number)));
            }
            6..12 => return true,
            _ => {}
        }
        false
    }

    /// Each `KIND` is a type of closure, and so a batch, of its own.
    fn until<const KIND: u8>(
        self: &Rc<Self>,
        cx: Ctx,
        number: usize,
    ) -> Pin<Box<dyn Future<Output = ()>>> {
        let shared = Rc::clone(self);
        let test = move |health: &Health| shared.test(cx, number, health);
        if self.is_batched {
            return cx.until_owner(test).boxed_local();
        }
        let health_of = move |world: &mut World| {
            cx.owner().is_some_and(|it| world.query_one_mut::<&Health>(it).is_ok_and(&test))
        };
        cx.until(health_of).boxed_local()
    }
}

async fn actor(cx: Ctx, shared: Rc<Shared>, number: usize) {
    let _end = cx.defer({
        let shared = Rc::clone(&shared);
        move |_| shared.note("end", number)
    });
    loop {
        let on = cx.on(shared.pick(&[Clock::Owner, Clock::Owner, Clock::Game, Clock::Real]));
        let (first, second) = (shared.until::<0>(cx, number), shared.until::<1>(on, number));
        match shared.roll(shared.calm / 4) {
            0 => second.await,
            1 => _ = race(first, second).await,
            2 => _ = race(first, cx.frames(3)).await,
            3 => _ = race(shared.horn.wait(), first).await,
            4 => _ = race_list([first, cx.seconds_realtime(0.035).boxed_local()]).await,
            5 => {
                for _ in 0..5 {
                    cx.frames(1 + shared.roll(2)).await;
                    let victim = shared.pick(&shared.entities.borrow());
                    cx.with(|world| world.get::<&mut Health>(victim).map(|mut it| it.0 += 1).ok());
                    shared.note("frame", number);
                }
            }
            6 => {
                let victim = shared.pick(&shared.entities.borrow());
                cx.seconds(0.004).await;
                race(first, cx.scale_time_on(victim, 0.0).lasting(0.023)).await;
            }
            7 => _ = race(first, cx.scale_time(0.0).lasting(0.017)).await,
            _ => first.await,
        }
        shared.note("passed", number);
        // It falls due in this tick, and so runs before the next frame wait.
        if shared.roll(3) == 0 {
            cx.seconds(1e-6).await;
            shared.note("soon", number);
        }
    }
}

fn play(seed: u64, is_batched: bool) -> Vec<(&'static str, usize)> {
    let mut rng = Rng::with_seed(seed);
    let (calm, crowd) = [(40, 6), (200, 30), (2_000, 80)][rng.usize(..3)];
    let (log, entities, sequences) = Default::default();
    let shared = Rc::new(Shared {
        is_batched,
        calm,
        rng: rng.into(),
        log,
        entities,
        sequences,
        horn: Signal::new(),
    });
    let (mut world, mut elsewhere, mut scheduler) = (World::new(), World::new(), Scheduler::new());
    let panics = Rc::clone(&shared);
    scheduler
        .set_panic_hook(move |it| panics.note("panic", it.owner.map_or(0, |it| it.id() as usize)));
    for frame in 0..FRAMES {
        for _ in 0..if frame == 0 { crowd } else { shared.roll(2) } {
            let (entity, number) = (world.spawn((Health(0),)), shared.sequences.borrow().len());
            let its = Rc::clone(&shared);
            let id = scheduler.queue_on(entity, move |cx| actor(cx, its, number)).id();
            shared.entities.borrow_mut().push(entity);
            shared.sequences.borrow_mut().push(id);
        }
        let (entity, id) =
            (shared.pick(&shared.entities.borrow()), shared.pick(&shared.sequences.borrow()));
        match shared.roll(16) {
            0 => scheduler.set_paused(true),
            1..4 => scheduler.set_paused(false),
            4 => _ = world.despawn(entity),
            5 => _ = world.take(entity).map(|it| elsewhere.spawn(it)),
            6 => _ = world.remove_one::<Health>(entity),
            7 => _ = world.insert_one(entity, Health(0)),
            8..10 => _ = world.insert_one(entity, TimeScale(0.0)),
            10 => world.query_mut::<&mut TimeScale>().into_iter().for_each(|it| it.0 = 2.0),
            11 => scheduler.suspend(id),
            12 => shared.sequences.borrow().iter().for_each(|&id| scheduler.resume(id)),
            13 => scheduler.shrink_to_fit(),
            _ => {}
        }
        shared.note("tick", frame);
        scheduler.tick(&mut world, 0.01);
    }
    scheduler.cancel_all();
    scheduler.tick(&mut world, 0.01);
    shared.log.take()
}

#[test]
fn o1_until_owner_does_what_until_does_in_the_same_order() {
    for seed in 0..GAMES {
        let (batched, polled) = (play(seed, true), play(seed, false));
        let same = batched.iter().zip(&polled).take_while(|(a, b)| a == b).count();
        let around = |log: &[_]| log[same.saturating_sub(5)..log.len().min(same + 3)].to_vec();
        assert!(
            batched == polled,
            "seed {seed}: {:?}, not {:?}",
            around(&batched),
            around(&polled)
        );
        assert!(batched.iter().any(|it| it.0 == "test"));
    }
}

#[test]
fn e5_a_test_may_drop_its_own_condition_and_others() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let kept = Rc::new(RefCell::new(Vec::<Pin<Box<dyn Future<Output = ()>>>>::new()));
    let seen = Rc::clone(&kept);
    let owner = scheduler.spawn(&mut world, (Health(0),), async move |cx| {
        for _ in 0..3 {
            let all = Rc::clone(&kept);
            let test = move |health: &Health| health.0 > 0 && !all.take().is_empty();
            let mut condition = cx.until_owner(test).boxed_local();
            assert!(futures::poll!(&mut condition).is_pending());
            kept.borrow_mut().push(condition);
        }
        drop(kept);
        cx.seconds(9.0).await;
    });
    world.insert_one(owner, Health(1)).unwrap();
    (0..2).for_each(|_| scheduler.tick(&mut world, 0.01));
    assert_eq!((Rc::strong_count(&seen), scheduler.stats().resumed), (1, 0));
}

#[test]
fn t6_a_condition_that_is_awaited_again_later_tests_then() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let owner = world.spawn((Health(0),));
    let waiter = scheduler.queue_on(owner, async |cx| {
        let mut is_hurt = cx.until_owner(|health: &Health| health.0 > 0).boxed_local();
        race(&mut is_hurt, cx.seconds(1.0)).await;
        for health in [1, 0] {
            cx.with_owner(|it: &mut Health| it.0 = health);
            cx.seconds(1.0).await;
        }
        assert!(futures::poll!(&mut is_hurt).is_pending());
    });
    (0..16).for_each(|_| scheduler.tick(&mut world, 0.25));
    assert!(waiter.is_finished());
}

#[test]
fn t6_a_pass_that_another_crates_combinator_has_not_polled_is_tested_again() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let boss = world.spawn((Health(1),));
    let waiting = scheduler.queue_on(boss, async |cx| {
        let mut held = FuturesUnordered::from_iter([cx.until_owner(|it: &Health| it.0 == 0)]);
        assert!(futures::poll!(held.next()).is_pending());
        cx.frames(5).await;
        held.next().await;
    });
    for health in [1, 1, 0, 1, 1, 1, 1, 1, 0] {
        assert!(!waiting.is_finished());
        world.get::<&mut Health>(boss).unwrap().0 = health;
        scheduler.tick(&mut world, 0.1);
    }
    assert!(waiting.is_finished());
}

#[test]
fn t6_a_condition_that_is_handed_to_a_sequence_with_no_owner_keeps_waiting() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    let (boss, handed) = (world.spawn((Health(1),)), Rc::new(RefCell::new(None)));
    let out = Rc::clone(&handed);
    scheduler
        .start_on(&mut world, boss, async move |cx| {
            let mut condition = Box::pin(cx.until_owner(|it: &Health| it.0 == 0));
            assert!(futures::poll!(&mut condition).is_pending());
            out.replace(Some(condition));
            cx.seconds(99.0).await;
        })
        .unwrap();
    let waiting = scheduler.start(&mut world, move |_| handed.take().unwrap());
    world.get::<&mut Health>(boss).unwrap().0 = 0;
    (0..3).for_each(|_| scheduler.tick(&mut world, 0.1));
    assert!(!waiting.is_finished());
}
