//! Tweens: their values, their timing, and every way that they end.

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, resume_unwind},
    pin::Pin,
    rc::Rc,
    time::Duration,
};

use futures::FutureExt;
use glam::{DVec2, Vec2, Vec3, Vec3A, Vec4};
use hecs::{Entity, World};
use hecs_wait::{
    Clock, Ctx, Handle, Lerp, ProblemKind, Scheduler, Stopped, TimeScale, Token, Tween,
    TweenTarget, ease, race,
};

struct X(f32);

fn x(component: &mut X) -> &mut f32 {
    &mut component.0
}

struct Stage {
    world: World,
    scheduler: Scheduler,
    /// Has an `X`.
    entity: Entity,
}

impl Stage {
    fn at(start: f32) -> Self {
        let mut world = World::new();
        let entity = world.spawn((X(start),));
        Self { world, scheduler: Scheduler::new(), entity }
    }

    fn to(&self, span: f64, end: f32) -> Tween<World, impl TweenTarget<World> + use<>> {
        self.scheduler.tween_to(self.entity, span, x, end)
    }

    /// Starts a sequence with no owner, which is given the entity.
    fn direct<T: 'static>(
        &mut self,
        body: impl AsyncFnOnce(Ctx, Entity) -> T + 'static,
    ) -> Handle<T> {
        let entity = self.entity;
        self.scheduler.start(&mut self.world, async move |cx| body(cx, entity).await)
    }

    fn tick(&mut self, dt: f64) {
        self.scheduler.tick(&mut self.world, dt);
    }

    fn x(&self) -> f32 {
        self.world.get::<&X>(self.entity).unwrap().0
    }

    fn x_after(&mut self, dt: f64) -> f32 {
        self.tick(dt);
        self.x()
    }

    fn xs<const N: usize>(&mut self, dt: f64) -> [f32; N] {
        [(); N].map(|()| self.x_after(dt))
    }

    /// Awaits `future` in a sequence of its own.
    fn watch<F: Future<Output: 'static> + 'static>(&mut self, future: F) -> Handle<F::Output> {
        self.scheduler.start(&mut self.world, |_| future)
    }

    fn assert_nothing_is_left(&self) {
        let stats = self.scheduler.stats();
        assert_eq!((stats.sequences, stats.waits), (0, 0));
    }
}

#[test]
fn a_closure_gets_eased_progress_once_a_tick_and_one_at_the_end() {
    let (mut stage, seen) = (Stage::at(0.0), Rc::new(RefCell::new(Vec::new())));
    let log = Rc::clone(&seen);
    stage.direct(async move |cx, _| {
        cx.tween(1.0, move |_, progress| log.borrow_mut().push(progress)).ease(ease::quad_in).await
    });
    (0..6).for_each(|_| stage.tick(0.25));
    assert_eq!(*seen.borrow(), [0.0, 0.0625, 0.25, 0.5625, 1.0]);
    stage.assert_nothing_is_left();
}

#[test]
fn the_last_value_is_exact_and_written_before_the_waiter_resumes() {
    for curve in [ease::linear, ease::sine_in, ease::elastic_out, |t| t * 0.5] {
        let mut stage = Stage::at(1e8);
        let mut seen = stage.direct(async move |cx, entity| {
            cx.tween_to(entity, 0.3, x, 0.1).ease(curve).await.unwrap();
            cx.with(|world| world.get::<&X>(entity).unwrap().0)
        });
        (0..18).for_each(|_| stage.tick(1.0 / 60.0));
        assert_eq!(seen.try_take(), Some(Ok(0.1)));
    }
}

#[test]
fn a_chain_does_not_drift_at_any_frame_rate() {
    for hz in [7, 30, 60, 144] {
        let mut stage = Stage::at(0.0);
        let mut ended_at = stage.direct(async |cx, entity| {
            for step in 1..=200 {
                cx.tween_to(entity, 0.075, x, step as f32).await.unwrap();
                cx.tween(0.0, |_, _| {}).await;
            }
            cx.elapsed()
        });
        for frame in 1..=15 * hz {
            let on_the_line = frame as f32 / hz as f32 / 0.075;
            assert!((stage.x_after(1.0 / f64::from(hz)) - on_the_line).abs() < 1e-3, "{hz} Hz");
        }
        assert_eq!(ended_at.try_take(), Some(Ok(Duration::from_secs(15))));
    }
}

#[test]
fn a_tween_of_zero_length_writes_its_end_after_its_delay() {
    let mut stage = Stage::at(3.0);
    stage.to(0.0, 7.0).delay(2.0).start();
    assert_eq!(stage.xs(0.5), [3.0, 3.0, 3.0, 7.0]);
    stage.assert_nothing_is_left();
}

#[test]
fn a_loop_of_empty_tweens_cannot_hang_a_tick() {
    let mut stage = Stage::at(0.0);
    stage.scheduler.set_max_depth(10);
    stage.direct(async |cx, entity| {
        for count in 1.. {
            cx.tween_to(entity, 0.0, x, count as f32).await.unwrap();
        }
    });
    assert_eq!(stage.xs(0.1), [22.0, 33.0]);
}

#[test]
fn the_start_is_read_after_the_delay() {
    let mut stage = Stage::at(0.0);
    stage.to(1.0, 10.0).start();
    stage.to(1.0, 20.0).delay(2.0).start();
    assert_eq!(stage.xs(0.5), [5.0, 10.0, 10.0, 10.0, 15.0, 20.0]);
}

#[test]
fn repeats_restart_and_yoyos_come_back() {
    let mut stage = Stage::at(0.0);
    stage.to(1.0, 4.0).repeat(2).start();
    assert_eq!(stage.xs(0.75), [3.0, 2.0, 4.0]);
    stage.to(1.0, 8.0).yoyo().repeat(2).start();
    assert_eq!(stage.xs(0.75), [7.0, 6.0, 5.0, 8.0, 5.0, 4.0]);
    stage.to(1.0, 8.0).repeat(0).start();
    assert_eq!(stage.xs(0.75), [4.0]);
    stage.assert_nothing_is_left();
}

#[test]
fn an_endless_tween_keeps_its_phase_for_years() {
    let mut stage = Stage::at(0.0);
    stage.to(0.2, 8.0).yoyo().endless().start();
    stage.tick(0.0);
    assert_eq!(stage.x_after(3e8), 0.0);
    assert_eq!(stage.xs(0.1), [4.0, 8.0, 4.0, 0.0]);
}

#[test]
fn odd_spans_write_no_nan_and_are_reported() {
    let mut stage = Stage::at(1.0);
    stage.to(f64::NAN, 2.0).start();
    assert_eq!(stage.x_after(0.1), 2.0);
    stage.to(-1.0, 3.0).delay(f64::NAN).start();
    assert_eq!(stage.x_after(0.1), 3.0);
    let problems = stage.scheduler.take_problems();
    assert_eq!(
        problems.iter().map(|it| (it.kind, it.count)).next(),
        Some((ProblemKind::NanSpan, 2))
    );
    assert_eq!(problems[0].location.unwrap().file(), file!());

    let never_ends = stage.to(f64::INFINITY, 9.0).repeat(u32::MAX).yoyo().start();
    assert_eq!(stage.xs(1.0), [3.0, 3.0]);
    never_ends.cancel();
    stage.to(0.0, 4.0).endless().start();
    assert_eq!(stage.xs(1.0), [4.0, 4.0]);
}

#[test]
fn a_killed_tween_leaves_its_value_and_tells_its_waiter() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 10.0).start();
    let id = tween.id();
    let mut waiter = stage.watch(tween);
    stage.tick(0.4);
    stage.scheduler.cancel(id);
    assert_eq!(stage.xs(0.4), [4.0, 4.0]);
    assert_eq!(waiter.try_take(), Some(Ok(Err(Stopped::Cancelled))));
    stage.assert_nothing_is_left();
}

#[test]
fn a_tween_that_loses_a_race_stops_where_it_is() {
    let mut stage = Stage::at(0.0);
    stage.direct(async |cx, entity| race(cx.tween_to(entity, 1.0, x, 8.0), cx.seconds(0.6)).await);
    assert_eq!(stage.xs(0.25), [2.0, 4.0, 4.0, 4.0]);
    stage.assert_nothing_is_left();
}

#[test]
fn finish_jumps_to_the_end_from_any_point_even_in_a_pause() {
    for ticks_before in 0..4 {
        let mut stage = Stage::at(0.0);
        let tween = stage.to(1.0, 10.0).delay(0.5).endless().start();
        (0..ticks_before).for_each(|_| stage.tick(0.3));
        stage.scheduler.set_paused(true);
        tween.finish();
        let mut waiter = stage.watch(tween);
        assert_eq!(stage.x_after(0.1), 10.0);
        assert_eq!(waiter.try_take(), Some(Ok(Ok(()))));
        stage.assert_nothing_is_left();
    }
}

#[test]
fn finishing_an_ended_tween_does_nothing() {
    let mut stage = Stage::at(0.0);
    let first = stage.to(1.0, 10.0).start();
    stage.tick(0.5);
    first.cancel();
    assert!(first.is_finished());
    stage.to(1.0, 1.0).start();
    first.finish();
    assert_eq!(stage.x_after(0.5), 3.0);
}

#[test]
fn the_newer_tween_in_a_slot_replaces_the_older() {
    let mut stage = Stage::at(1.0);
    let grow = stage.to(1.0, 3.0).start_in(stage.entity, "scale");
    let mut waiter = stage.watch(grow);
    assert_eq!(stage.x_after(0.2), 1.4);
    stage.to(0.1, 1.0).start_in(stage.entity, "scale");
    assert_eq!(stage.xs(0.05), [1.2, 1.0, 1.0]);
    assert_eq!(stage.x_after(1.0), 1.0);
    assert_eq!(waiter.try_take(), Some(Ok(Err(Stopped::Cancelled))));
}

#[test]
fn a_lost_target_ends_the_tween_and_a_retry_cannot_spin() {
    let losses: [fn(&mut World, Entity); 2] = [
        |world, entity| world.despawn(entity).unwrap(),
        |world, entity| drop(world.remove_one::<X>(entity)),
    ];
    for lose in losses {
        let (mut stage, outcomes) = (Stage::at(0.0), Rc::new(RefCell::new(Vec::new())));
        let log = Rc::clone(&outcomes);
        stage.direct(async move |cx, entity| {
            loop {
                let outcome = cx.tween_to(entity, 0.2, x, 1.0).yoyo().endless().await;
                log.borrow_mut().push(outcome);
            }
        });
        stage.tick(0.1);
        lose(&mut stage.world, stage.entity);
        (0..3).for_each(|_| stage.tick(0.1));
        assert_eq!(*outcomes.borrow(), [Err(Stopped::Cancelled); 3]);
    }
}

#[test]
fn a_despawn_is_noticed_during_a_delay_and_a_pause() {
    let mut stage = Stage::at(0.0);
    let mut waiter = stage.direct(async |cx, it| cx.tween_to(it, 1.0, x, 1.0).delay(60.0).await);
    stage.scheduler.set_paused(true);
    stage.world.despawn(stage.entity).unwrap();
    stage.tick(0.1);
    assert_eq!(waiter.try_take(), Some(Ok(Err(Stopped::Cancelled))));
    stage.assert_nothing_is_left();
}

#[test]
fn an_entity_that_gets_the_handle_of_a_cleared_one_is_left_alone() {
    let mut stage = Stage::at(0.0);
    stage.direct(async |cx, entity| cx.tween_to(entity, 1.0, x, 8.0).await);
    stage.to(1.0, 8.0).start();
    stage.tick(0.25);
    stage.world.clear();
    assert_eq!(stage.world.spawn((X(-1.0),)), stage.entity);
    assert_eq!(stage.xs(0.5), [-1.0, -1.0]);
    stage.assert_nothing_is_left();
}

#[test]
fn a_started_tween_follows_its_entity_clock_and_the_pause() {
    let mut stage = Stage::at(0.0);
    stage.world.insert_one(stage.entity, TimeScale(0.5)).unwrap();
    stage.to(1.0, 8.0).start();
    assert_eq!(stage.xs(0.25), [1.0, 2.0]);
    stage.scheduler.set_paused(true);
    assert_eq!(stage.xs(0.25), [2.0, 2.0]);
    stage.scheduler.set_paused(false);
    let stun = stage.scheduler.scale_time_on(stage.entity, 0.0);
    assert_eq!(stage.x_after(0.25), 2.0);
    drop(stun);
    stage.world.remove_one::<TimeScale>(stage.entity).unwrap();
    assert_eq!(stage.xs(0.25), [4.0, 6.0, 8.0]);
}

#[test]
fn a_tween_on_the_real_clock_plays_in_a_pause() {
    let mut stage = Stage::at(0.0);
    stage.scheduler.set_paused(true);
    stage.to(0.5, 2.0).on(Clock::Real).start();
    assert_eq!(stage.xs(0.25), [1.0, 2.0]);
    stage.direct(async |cx, entity| cx.on(Clock::Real).tween_to(entity, 0.5, x, 4.0).start());
    assert_eq!(stage.xs(0.25), [3.0, 4.0]);
}

#[test]
fn a_suspended_tween_writes_nothing_and_then_catches_up() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).start();
    stage.tick(0.25);
    stage.scheduler.suspend(tween.id());
    assert_eq!(stage.x_after(0.25), 2.0);
    stage.scheduler.resume(tween.id());
    assert_eq!(stage.xs(0.25), [6.0, 8.0]);
}

#[test]
fn a_started_closure_ends_with_its_starters_owner_or_token() {
    let (mut stage, scene) = (Stage::at(0.0), Token::new());
    let entity = stage.entity;
    let count = move |world: &mut World, _| world.get::<&mut X>(entity).unwrap().0 += 1.0;
    let owner = stage.scheduler.spawn(&mut stage.world, (), async move |cx| {
        cx.tween(9.0, count).start();
    });
    let token = scene.clone();
    stage.direct(async move |cx, entity| {
        cx.cancel_with(&token);
        cx.tween(9.0, count).start_on(entity);
    });
    assert_eq!(stage.x_after(0.1), 4.0);
    stage.world.despawn(owner).unwrap();
    assert_eq!(stage.x_after(0.1), 5.0);
    scene.cancel();
    assert_eq!(stage.x_after(0.1), 5.0);
    stage.assert_nothing_is_left();
}

#[test]
fn the_inspector_names_a_started_tween_and_its_line() {
    let mut stage = Stage::at(0.0);
    let line = line!() + 1;
    stage.scheduler.tween(1.0, |_, _| {}).start();
    stage.tick(0.25);
    let tween = &stage.scheduler.inspect().sequences[0];
    assert_eq!((&*tween.name, tween.started_at.line()), ("tween", line));
    assert!(tween.waits.iter().all(|wait| wait.location.line() == line));
}

#[test]
fn writes_between_the_first_and_the_last_resume_nothing() {
    let mut stage = Stage::at(0.0);
    stage.to(1.0, 8.0).start();
    stage.tick(0.25);
    assert_eq!((stage.x_after(0.25), stage.scheduler.stats().resumed), (4.0, 0));
    assert_eq!(stage.scheduler.inspect().sequences[0].waits.len(), 1);
}

type Log = Rc<RefCell<Vec<(usize, f32)>>>;

/// Starts three tweens of one type on entities of their own. The second also calls `meddle`.
fn three_tweens(
    stage: &mut Stage,
    meddle: impl Fn(Ctx, &mut World, [Entity; 3]) + Clone + 'static,
) -> (Log, [Handle<()>; 3]) {
    let (log, owners) = (Log::default(), [(); 3].map(|()| stage.world.spawn(())));
    let handles = [0, 1, 2].map(|index| {
        let (log, meddle) = (Rc::clone(&log), meddle.clone());
        let body = async move |cx: Ctx| {
            let write = move |world: &mut World, progress| {
                assert_eq!(cx.owner(), Some(owners[index]));
                if (index, progress) == (1, 0.25) {
                    meddle(cx, world, owners);
                }
                log.borrow_mut().push((index, progress));
            };
            cx.tween(1.0, write).await
        };
        stage.scheduler.start_on(&mut stage.world, owners[index], body).unwrap()
    });
    log.take();
    (log, handles)
}

#[test]
fn a_write_that_ends_another_tween_keeps_it_from_writing_in_that_tick() {
    let endings: [fn(Ctx, &mut World, [Entity; 3]); 2] = [
        |_, world, owners| world.despawn(owners[2]).unwrap(),
        |cx, _, owners| cx.commands().cancel_on(owners[2]),
    ];
    for end_third in endings {
        let mut stage = Stage::at(0.0);
        let (log, _) = three_tweens(&mut stage, end_third);
        (0..2).for_each(|_| stage.tick(0.25));
        assert_eq!(log.take(), [(0, 0.25), (1, 0.25), (0, 0.5), (1, 0.5)]);
    }
}

#[test]
fn a_panic_in_a_write_ends_only_that_tweens_sequence() {
    let mut stage = Stage::at(0.0);
    stage.scheduler.set_panic_hook(|panic| assert!(panic.owner.is_some()));
    let (log, handles) = three_tweens(&mut stage, |_, _, _| resume_unwind(Box::new(())));
    stage.tick(0.25);
    stage.tick(0.75);
    assert_eq!(log.take(), [(0, 0.25), (2, 0.25), (0, 1.0), (2, 1.0)]);
    let outcomes = handles.map(|mut handle| handle.try_take().unwrap());
    assert_eq!(outcomes, [Ok(()), Err(Stopped::Panicked), Ok(())]);
    stage.assert_nothing_is_left();
}

#[test]
fn a_write_may_drop_a_tween_of_its_own_kind() {
    let (mut stage, log) = (Stage::at(0.0), Log::default());
    let kept = Rc::new(RefCell::new(Vec::<Pin<Box<dyn Future<Output = _>>>>::new()));
    let seen = Rc::clone(&log);
    stage.direct(async move |cx, _| {
        for index in 0..3 {
            let (log, others) = (Rc::clone(&log), Rc::clone(&kept));
            let write = move |_: &mut World, progress| {
                log.borrow_mut().push((index, progress));
                others.borrow_mut().truncate(if progress > 0.0 { 0 } else { 3 });
            };
            let mut tween = Box::pin(cx.tween(1.0, write).into_future());
            assert!(futures::poll!(&mut tween).is_pending());
            kept.borrow_mut().push(tween);
        }
        cx.seconds(0.5).await;
    });
    (0..2).for_each(|_| stage.tick(0.25));
    assert_eq!(seen.take(), [(0, 0.0), (1, 0.0), (2, 0.0), (0, 0.25)]);
    stage.assert_nothing_is_left();
}

#[test]
fn dropping_the_scheduler_drops_every_tween() {
    let mut stage = Stage::at(0.0);
    let (log, handles) = three_tweens(&mut stage, |_, _, _| {});
    stage.tick(0.5);
    drop((stage, handles));
    assert_eq!(Rc::strong_count(&log), 1);
}

fn halfway<V: Lerp<Parts> + Send + Sync, Parts: 'static>(start: V, end: V) -> V {
    let mut stage = Stage::at(0.0);
    let entity = stage.world.spawn((start,));
    stage.scheduler.tween_to(entity, 1.0, |value: &mut V| value, end).start();
    stage.tick(0.5);
    stage.world.remove_one(entity).unwrap()
}

#[test]
fn floats_arrays_tuples_and_vectors_can_be_tweened() {
    assert_eq!(halfway(1.0_f64, 2.0), 1.5);
    assert_eq!(halfway([0.0_f32, 2.0, 4.0, 6.0, 8.0], [2.0; 5]), [1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_eq!(halfway((0.0_f32, 2.0_f32), (2.0, 6.0)), (1.0, 4.0));
    assert_eq!(halfway(Vec2::ZERO, Vec2::ONE), Vec2::splat(0.5));
    assert_eq!(halfway(Vec3::ZERO, Vec3::X), Vec3::X * 0.5);
    assert_eq!(halfway(Vec3A::ZERO, Vec3A::Y), Vec3A::Y * 0.5);
    assert_eq!(halfway(Vec4::ZERO, Vec4::W), Vec4::W * 0.5);
    assert_eq!(halfway(DVec2::ZERO, DVec2::ONE), DVec2::splat(0.5));
}

#[test]
fn a_tween_that_is_handed_to_another_sequence_plays_on() {
    let mut stage = Stage::at(0.0);
    stage.direct(async |cx, entity| {
        let mut tween = cx.tween_to(entity, 1.0, x, 4.0).into_future();
        race(&mut tween, cx.seconds(0.25)).await;
        cx.start(|_| tween);
    });
    assert_eq!(stage.xs(0.25), [1.0, 2.0, 3.0, 4.0]);
}

/// Polls a tween of one second once, and awaits it again only after two.
async fn neglect(cx: Ctx, entity: Entity) -> Result<(), Stopped> {
    let mut tween = cx.tween_to(entity, 1.0, x, 4.0).into_future();
    assert!(futures::poll!(&mut tween).is_pending());
    cx.seconds(2.0).await;
    tween.await
}

#[test]
fn a_tween_that_is_held_but_not_polled_writes_its_end_once() {
    let mut stage = Stage::at(0.0);
    let mut outcome = stage.direct(neglect);
    assert_eq!(stage.xs(0.5), [2.0, 4.0]);
    stage.world.insert_one(stage.entity, X(-1.0)).unwrap();
    assert_eq!(stage.xs(0.5), [-1.0, -1.0]);
    assert_eq!(outcome.try_take(), Some(Ok(Ok(()))));
}

#[test]
fn a_tween_that_is_held_but_not_polled_stops_with_its_target() {
    let mut stage = Stage::at(0.0);
    let mut outcome = stage.direct(neglect);
    stage.world.clear();
    assert_eq!(stage.world.spawn((X(-1.0),)), stage.entity);
    assert_eq!(stage.xs(0.5), [-1.0; 4]);
    assert_eq!(outcome.try_take(), Some(Ok(Err(Stopped::Cancelled))));
}

#[test]
fn o6_a_defer_that_a_write_drops_runs_as_that_writes_sequence() {
    let (mut stage, owners) = (Stage::at(0.0), Rc::new(RefCell::new(Vec::new())));
    let seen = Rc::clone(&owners);
    let (log, _) = three_tweens(&mut stage, move |cx, _, owners| {
        let seen = Rc::clone(&seen);
        drop(cx.defer(move |_| seen.borrow_mut().push(cx.owner() == Some(owners[1]))));
    });
    stage.tick(0.25);
    assert_eq!((owners.take(), log.take()), (vec![true], vec![(0, 0.25), (1, 0.25), (2, 0.25)]));
}

#[test]
fn o6_a_panic_in_a_write_comes_out_of_the_await() {
    let mut stage = Stage::at(0.0);
    let mut caught = stage.direct(async |cx, _| {
        let write = |_: &mut World, progress| {
            if progress > 0.0 {
                resume_unwind(Box::new(7_u8));
            }
        };
        let outcome = AssertUnwindSafe(cx.tween(1.0, write).into_future()).catch_unwind().await;
        outcome.unwrap_err().downcast::<u8>().ok()
    });
    stage.tick(0.25);
    assert_eq!(caught.try_take(), Some(Ok(Some(Box::new(7)))));
    stage.assert_nothing_is_left();
}

#[test]
fn a_tween_can_be_finished_by_its_slot_and_no_other_sequence_can() {
    let mut stage = Stage::at(0.0);
    stage.to(1.0, 8.0).start_in(stage.entity, "grow");
    let other = stage.direct(async |cx, _| cx.tween(1.0, |_, _| {}).await);
    stage.scheduler.finish_tween(stage.scheduler.sequence_in(stage.entity, "grow").unwrap());
    stage.scheduler.finish_tween(other.id());
    assert_eq!((stage.x_after(0.25), other.is_finished()), (8.0, false));
}

#[test]
fn shrinking_gives_back_a_peak_of_tweens_while_one_plays_on() {
    let mut stage = Stage::at(0.0);
    let kept = allocation_counter::measure(|| {
        for span in [8.0].into_iter().chain([0.5; 5_000]) {
            stage.scheduler.tween(span, |_, _| {}).start();
            stage.tick(0.0);
        }
        (0..2).for_each(|_| stage.tick(0.5));
        stage.scheduler.shrink_to_fit();
        assert_eq!(stage.scheduler.stats().sequences, 1);
    });
    assert!(kept.bytes_current < 100_000, "{} bytes are left", kept.bytes_current);
}
