//! Cancelling, finishing (W5) and the loss of an owner or a target.

use super::*;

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
fn dropping_the_scheduler_drops_every_tween() {
    let mut stage = Stage::at(0.0);
    let (log, handles) = three_tweens(&mut stage, |_, _, _| {});
    stage.tick(0.5);
    drop((stage, handles));
    assert_eq!(Rc::strong_count(&log), 1);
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
fn w5_a_finish_outlasts_every_way_to_cancel() {
    let cancels: [fn(&mut Stage, &TweenHandle); 6] = [
        |_, tween| tween.cancel(),
        |stage, _| stage.scheduler.cancel_on(stage.entity),
        |stage, _| stage.scheduler.cancel_all(),
        |stage, _| drop(stage.scheduler.tween(1.0, |_, _| {}).start_in(stage.entity, "x")),
        |stage, _| {
            stage.scheduler.queue_in(stage.entity, "x", IfRunning::Replace, async |_| {});
        },
        |stage, tween| {
            stage.scheduler.suspend(tween.id());
            tween.cancel();
            stage.scheduler.shrink_to_fit();
        },
    ];
    for cancel in cancels {
        for ticks_before in 0..3 {
            let mut stage = Stage::at(0.0);
            let tween = stage.to(1.0, 8.0).delay(0.5).start_in(stage.entity, "x");
            (0..ticks_before).for_each(|_| stage.tick(0.4));
            tween.finish();
            cancel(&mut stage, &tween);
            assert_eq!(stage.x_after(0.0), 8.0);
            stage.scheduler.shrink_to_fit();
            assert_eq!(tween.now_or_never(), Some(Ok(())));
        }
    }
}

#[test]
fn w5_the_next_in_the_slot_finds_the_end_written_whatever_it_does_if_running() {
    for if_running in [IfRunning::Replace, IfRunning::Ignore] {
        let mut stage = Stage::at(0.0);
        let (tween, entity) = (stage.to(1.0, 8.0).start_in(stage.entity, "x"), stage.entity);
        stage.tick(0.25);
        tween.finish();
        let read = async |cx: Ctx| cx.with_owner(|x: &X| x.0);
        let next = stage.scheduler.start_in(&mut stage.world, entity, "x", if_running, read);
        assert_eq!(next.unwrap().try_take(), Some(Ok(8.0)));
    }
}

#[test]
fn w5_whoever_finishes_replaces_and_awaits_a_tween_resumes_after_its_end_is_written() {
    let mut stage = Stage::at(0.0);
    let mut seen = stage.direct(async |cx, entity| {
        let first = cx.tween_to(entity, 1.0, x, 8.0).start_in(entity, "x");
        cx.seconds(0.25).await;
        first.finish();
        cx.tween_to(entity, 1.0, x, 0.0).delay(0.25).start_in(entity, "x");
        (first.await, cx.with(|world| world.get::<&X>(entity).unwrap().0))
    });
    assert_eq!(stage.xs(0.25), [8.0, 8.0, 6.0]);
    assert_eq!(seen.try_take(), Some(Ok((Ok(()), 8.0))));
}

#[test]
fn w5_a_finish_does_not_outlast_the_owner() {
    let losses: [fn(&mut Stage, &mut World); 2] = [
        |stage, _| stage.world.despawn(stage.entity).unwrap(),
        |stage, elsewhere| _ = elsewhere.spawn(stage.world.take(stage.entity).unwrap()),
    ];
    for (lose, is_cancelled) in losses.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        for ticks_before in 0..2 {
            let (mut stage, mut elsewhere) = (Stage::at(0.0), World::new());
            let tween =
                stage.scheduler.tween(1.0, |_, at| assert!(at < 1.0)).start_on(stage.entity);
            (0..ticks_before).for_each(|_| stage.tick(0.25));
            tween.finish();
            if is_cancelled {
                tween.cancel();
            }
            lose(&mut stage, &mut elsewhere);
            stage.tick(0.25);
            assert_eq!(tween.now_or_never(), Some(Err(Stopped::Cancelled)));
        }
    }
}

#[test]
fn w5_a_cancelled_finish_tells_of_a_lost_target_or_a_panic() {
    let mut stage = Stage::at(0.0);
    let panics = Rc::new(RefCell::new(0));
    let count = Rc::clone(&panics);
    stage.scheduler.set_panic_hook(move |_| *count.borrow_mut() += 1);
    let lost = stage.to(1.0, 8.0).start();
    let faulty = stage.scheduler.tween(1.0, |_, _| resume_unwind(Box::new(()))).start();
    stage.world.remove_one::<X>(stage.entity).unwrap();
    lost.finish();
    faulty.finish();
    stage.scheduler.cancel_all();
    stage.tick(0.25);
    let outcomes = [lost, faulty].map(|it| it.now_or_never().unwrap());
    assert_eq!((outcomes, panics.take()), ([Err(Stopped::Cancelled), Err(Stopped::Panicked)], 1));
    stage.assert_nothing_is_left();
}

#[test]
fn w5_a_handle_never_yields_the_outcome_of_an_earlier_tween() {
    let mut stage = Stage::at(0.0);
    for is_finished in [true, false] {
        let tween = stage.to(1.0, 8.0).start();
        if is_finished {
            tween.finish();
        }
        tween.cancel();
        let mut waiter = stage.watch(tween);
        stage.tick(0.25);
        assert_eq!(waiter.try_take().unwrap().unwrap().is_ok(), is_finished);
    }
}

#[test]
fn w5_dropping_the_scheduler_discards_a_finish() {
    let Stage { world, scheduler, entity } = Stage::at(0.0);
    let tween = scheduler.tween_to(entity, 1.0, x, 8.0).start();
    let commands = scheduler.commands();
    tween.finish();
    drop(scheduler);
    let late = commands.tween_to(entity, 1.0, x, 8.0).start_in(entity, "x");
    for tween in [tween, late] {
        tween.set_speed(2.0);
        assert_eq!((tween.progress(), tween.now_or_never()), (None, Some(Err(Stopped::Cancelled))));
    }
    assert_eq!(world.get::<&X>(entity).unwrap().0, 0.0);
}

#[test]
fn e1_no_tween_writes_once_its_sequences_owner_has_been_taken() {
    let bodies: [fn(&mut Stage, Entity); 3] = [
        |stage, owner| {
            let entity = stage.entity;
            let write = move |world: &mut World, at| world.get::<&mut X>(entity).unwrap().0 = at;
            stage.scheduler.tween(1.0, write).start_on(owner);
        },
        |stage, owner| drop(stage.to(1.0, 1.0).start_on(owner)),
        |stage, owner| {
            let entity = stage.entity;
            stage.scheduler.queue_on(owner, async move |cx| cx.tween_to(entity, 1.0, x, 1.0).await);
        },
    ];
    for start in bodies {
        let (mut stage, mut elsewhere) = (Stage::at(0.0), World::new());
        let owner = stage.world.spawn(());
        start(&mut stage, owner);
        assert_eq!(stage.x_after(0.25), 0.25);
        elsewhere.spawn(stage.world.take(owner).unwrap());
        assert_eq!(stage.x_after(0.25), 0.25);
        stage.assert_nothing_is_left();
    }
}

#[test]
fn w5_a_finish_stands_if_the_cancel_comes_right_after_its_write() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).start();
    tween.finish();
    stage.scheduler.queue(async |cx| cx.commands().cancel_all());
    assert_eq!((stage.x_after(0.0), tween.now_or_never()), (8.0, Some(Ok(()))));
}
