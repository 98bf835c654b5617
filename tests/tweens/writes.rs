//! The writes between the first and the last (O6).

use super::*;

#[test]
fn writes_between_the_first_and_the_last_resume_nothing() {
    let mut stage = Stage::at(0.0);
    stage.to(1.0, 8.0).start();
    stage.tick(0.25);
    assert_eq!((stage.x_after(0.25), stage.scheduler.stats().resumed), (4.0, 0));
    assert_eq!(stage.scheduler.inspect().sequences[0].waits.len(), 1);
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
    for drops_defer in [false, true] {
        let (mut stage, log) = (Stage::at(0.0), Log::default());
        let kept = Rc::new(RefCell::new(Vec::<Pin<Box<dyn Future<Output = _>>>>::new()));
        let seen = Rc::clone(&log);
        stage.direct(async move |cx, _| {
            for index in 0..3 {
                let (log, others) = (Rc::clone(&log), Rc::clone(&kept));
                let write = move |_: &mut World, progress| {
                    log.borrow_mut().push((index, progress));
                    drop(drops_defer.then(|| cx.defer(|_| {})));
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

/// In the log, the clean-up of the sequence that `guard_on` started.
const CLEAN_UP: (usize, f32) = (9, 0.0);

fn guard_on(stage: &mut Stage, owner: Entity, log: &Log) {
    let log = Rc::clone(log);
    let body = async move |cx: Ctx| {
        let _undo = cx.defer(move |_| log.borrow_mut().push(CLEAN_UP));
        cx.seconds(9.0).await;
    };
    stage.scheduler.start_on(&mut stage.world, owner, body).unwrap();
}

#[test]
fn e3_the_clean_up_that_a_write_causes_comes_before_the_next_write() {
    for is_despawn in [true, false] {
        let mut stage = Stage::at(0.0);
        let victim = stage.entity;
        let (log, _) = three_tweens(&mut stage, move |cx, world, _| match is_despawn {
            true => world.despawn(victim).unwrap(),
            false => cx.commands().cancel_on(victim),
        });
        guard_on(&mut stage, victim, &log);
        stage.tick(0.25);
        assert_eq!(log.take(), [(0, 0.25), (1, 0.25), CLEAN_UP, (2, 0.25)]);
    }
}

#[test]
fn e3_writes_keep_their_order_whichever_tweens_the_clean_up_between_them_removes() {
    const COUNT: usize = 5;
    for choices in 0..COUNT.pow(3) {
        // Tweens 1 and 3 each despawn one owner, and tween 3 a second as well.
        let [first, second, third] = [1, COUNT, COUNT * COUNT].map(|unit| choices / unit % COUNT);
        let victims = [vec![], vec![first], vec![], vec![second, third], vec![]];
        let (mut stage, log) = (Stage::at(0.0), Log::default());
        let owners = [(); COUNT].map(|()| stage.world.spawn(()));
        for (index, victims) in victims.clone().into_iter().enumerate() {
            let log = Rc::clone(&log);
            let write = move |world: &mut World, progress| {
                if progress == 0.5 {
                    log.borrow_mut().push((index, progress));
                    victims.iter().for_each(|&it| _ = world.despawn(owners[it]));
                }
            };
            stage.scheduler.tween(1.0, write).start_on(owners[index]);
        }
        (0..2).for_each(|_| stage.tick(0.25));

        let (mut gone, mut expected) = (Vec::new(), Vec::new());
        for (index, victims) in victims.into_iter().enumerate() {
            if !gone.contains(&index) {
                expected.push((index, 0.5));
                gone.extend(victims);
            }
        }
        assert_eq!(log.take(), expected);
        stage.tick(0.5);
        stage.assert_nothing_is_left();
    }
}

#[test]
fn e4_a_panic_in_a_defer_that_a_write_drops_ends_only_that_tweens_sequence() {
    let mut stage = Stage::at(0.0);
    stage.scheduler.set_panic_hook(|_| {});
    let (log, handles) =
        three_tweens(&mut stage, |cx, _, _| drop(cx.defer(|_| resume_unwind(Box::new(())))));
    stage.tick(0.25);
    assert_eq!(log.take(), [(0, 0.25), (1, 0.25), (2, 0.25)]);
    assert_eq!(handles.map(|mut it| it.try_take()), [None, Some(Err(Stopped::Panicked)), None]);
}

#[test]
fn t2_a_tween_that_is_not_polled_writes_its_end_within_the_allowance() {
    let mut stage = Stage::at(0.0);
    stage.direct(neglect);
    assert_eq!((stage.x_after(0.5), stage.x_after(0.499_99)), (2.0, 4.0));
}

#[test]
fn a_tween_that_is_not_polled_stays_stopped_if_its_component_comes_back() {
    let mut stage = Stage::at(0.0);
    let mut outcome = stage.direct(neglect);
    stage.tick(0.25);
    stage.world.remove_one::<X>(stage.entity).unwrap();
    stage.tick(0.25);
    stage.world.insert_one(stage.entity, X(-1.0)).unwrap();
    assert_eq!(stage.xs(0.25), [-1.0; 6]);
    assert_eq!(outcome.try_take(), Some(Ok(Err(Stopped::Cancelled))));
}

#[test]
fn a_running_tween_follows_a_suspension_and_a_new_scale() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(8.0, 8.0).start();
    assert_eq!(stage.xs(1.0), [1.0, 2.0]);
    stage.scheduler.suspend(tween.id());
    assert_eq!(stage.x_after(1.0), 2.0);
    stage.scheduler.resume(tween.id());
    assert_eq!(stage.x_after(1.0), 4.0);
    for (scale, expected) in [(0.5, [4.5, 5.0]), (0.0, [5.0; 2]), (1.0, [6.0, 7.0])] {
        stage.world.insert_one(stage.entity, TimeScale(scale)).unwrap();
        assert_eq!(stage.xs(1.0), expected);
    }
}

#[test]
fn a_tween_that_outlives_its_sequence_writes_no_more() {
    let (mut stage, kept) = (Stage::at(0.0), Rc::new(RefCell::new(None)));
    let (entity, keep) = (stage.entity, Rc::clone(&kept));
    stage.scheduler.queue_on(entity, async move |cx| {
        let mut tween = cx.tween_to(entity, 8.0, x, 8.0).into_future();
        assert!(futures::poll!(&mut tween).is_pending());
        keep.replace(Some(tween));
        cx.frames(2).await;
    });
    assert_eq!(stage.xs(1.0), [1.0, 2.0, 3.0, 3.0]);
}

#[test]
fn o6_a_curve_runs_as_its_sequence_and_what_it_stops_writes_no_more() {
    let stops: [fn(Ctx, Entity, &Token); 3] = [
        |cx, victim, _| cx.commands().cancel_on(victim),
        |cx, victim, _| cx.commands().suspend(cx.commands().sequence_in(victim, "x").unwrap()),
        |_, _, token| token.cancel(),
    ];
    for stop in stops {
        let (mut stage, token) = (Stage::at(0.0), Token::new());
        let crowd = [(); 3].map(|()| stage.world.spawn((X(0.0),)));
        for entity in crowd {
            let token = token.clone();
            stage.scheduler.queue_in(entity, "x", IfRunning::Replace, async move |cx| {
                if entity == crowd[1] {
                    cx.cancel_with(&token);
                }
                let curve = move |t| {
                    match entity {
                        _ if t != 0.5 => assert_eq!(cx.owner(), Some(entity)),
                        _ if entity == crowd[0] => stop(cx, crowd[1], &token),
                        _ => {}
                    }
                    t
                };
                cx.tween_to(entity, 4.0, x, 4.0).ease(curve).await
            });
        }
        (0..3).for_each(|_| stage.tick(1.0));
        assert_eq!(crowd.map(|it| stage.world.get::<&X>(it).unwrap().0), [3.0, 1.0, 3.0]);
    }
}

#[test]
fn chains_of_tweens_keep_their_values_as_others_come_and_go() {
    let mut stage = Stage::at(0.0);
    let crowd = Vec::from_iter((0..60).map(|_| stage.world.spawn((X(0.0),))));
    for (&entity, index) in crowd.iter().zip(0_u8..) {
        // Each moves by one a second, in legs of its own length, until `index` seconds have passed.
        stage.scheduler.queue_on(entity, async move |cx| {
            let (leg, mut at) = (index % 7 + 1, 0);
            while at < index {
                let span = leg.min(index - at);
                at += span;
                cx.tween_to(entity, f32::from(span), x, f32::from(at)).await.unwrap();
                if index % 3 == 0 {
                    cx.start(async |_| {}).await.unwrap();
                }
            }
        });
    }
    for second in 1..=60_u8 {
        stage.tick(1.0);
        for (&entity, index) in crowd.iter().zip(0_u8..) {
            let found = stage.world.get::<&X>(entity).unwrap().0;
            assert!((found - f32::from(second.min(index))).abs() < 1e-4, "{index} at {second}");
        }
    }
    stage.assert_nothing_is_left();
}
