//! Values, timing and clocks (W1).

use super::*;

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
    assert!(problems[0].location.unwrap().file().ends_with("main.rs"), "`Stage::to` made it");

    let never_ends = stage.to(f64::INFINITY, 9.0).repeat(u32::MAX).yoyo().start();
    assert_eq!(stage.xs(1.0), [3.0, 3.0]);
    never_ends.cancel();
    stage.to(0.0, 4.0).endless().start();
    assert_eq!(stage.xs(1.0), [4.0, 4.0]);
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
fn the_inspector_names_a_started_tween_and_its_line() {
    let mut stage = Stage::at(0.0);
    let line = line!() + 1;
    stage.scheduler.tween(1.0, |_, _| {}).start();
    stage.tick(0.25);
    let tween = &stage.scheduler.inspect().sequences[0];
    assert_eq!((&*tween.name, tween.started_at.line()), ("tween", line));
    assert!(tween.waits.iter().all(|wait| wait.location.line() == line));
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
fn w1_any_type_can_be_tweened_with_a_blend_that_never_sees_the_ends() {
    let mut stage = Stage::at(0.0);
    let label = stage.world.spawn((String::new(), Quat::IDENTITY));
    let type_out = |_, end: String, progress: f32| {
        assert!(progress > 0.0 && progress < 1.0);
        end[..(end.len() as f32 * progress) as usize].to_owned()
    };
    stage.scheduler.tween_with(label, 1.0, |it: &mut String| it, "Halt".into(), type_out).start();
    let aim = Quat::from_rotation_y(3.0);
    let mut turn = stage.direct(async move |cx, _| {
        cx.tween_with(label, 1.0, |it: &mut Quat| it, aim, Quat::slerp).await
    });
    let mut after = |dt| {
        stage.tick(dt);
        let (text, facing) = stage.world.query_one_mut::<(&String, &Quat)>(label).unwrap();
        (text.clone(), *facing)
    };
    assert_eq!(after(0.0), (String::new(), Quat::IDENTITY));
    let (text, facing) = after(0.25);
    assert!(text == "H" && facing.abs_diff_eq(Quat::from_rotation_y(0.75), 1e-4));
    assert_eq!(after(0.75), ("Halt".into(), aim));
    assert_eq!(turn.try_take(), Some(Ok(Ok(()))));
}

#[test]
fn w1_starting_at_replaces_the_value_that_is_read_after_the_delay() {
    let mut stage = Stage::at(9.0);
    stage.to(1.0, 4.0).starting_at(2.0).delay(0.5).yoyo().start();
    assert_eq!(stage.x_after(0.25), 9.0);
    assert_eq!(stage.x_after(0.25), 2.0);
    assert_eq!(stage.xs(0.5), [3.0, 4.0, 3.0, 2.0]);
    stage.assert_nothing_is_left();
}

#[test]
fn w1_a_gap_holds_the_exact_last_value_between_plays_and_not_after_the_last() {
    let mut stage = Stage::at(0.0);
    stage.to(1.0, 8.0).ease(|t| t / 2.0).repeat(2).repeat_delay(1.0).start();
    assert_eq!(stage.xs(0.5), [2.0, 8.0, 8.0, 0.0, 2.0, 8.0]);
    stage.assert_nothing_is_left();
    stage.to(0.5, 0.0).yoyo().repeat(2).repeat_delay(0.5).start();
    assert_eq!(stage.xs(0.25), [4.0, 0.0, 4.0, 8.0, 8.0, 8.0, 4.0, 0.0, 4.0, 8.0]);
    stage.assert_nothing_is_left();
}

#[test]
fn t5_odd_gaps_follow_the_rules_of_spans() {
    for (gap, is_over, problems) in
        [(f64::NAN, true, 1), (-1.0, true, 0), (f64::INFINITY, false, 0)]
    {
        let mut stage = Stage::at(0.0);
        let once = stage.to(1.0, 8.0).repeat_delay(f64::INFINITY).start();
        let twice = stage.to(1.0, 8.0).repeat(2).repeat_delay(gap).start();
        assert_eq!(stage.x_after(2.0), 8.0);
        assert_eq!((once.is_finished(), twice.is_finished()), (true, is_over));
        assert_eq!(stage.scheduler.take_problems().len(), problems);
    }
}

#[test]
fn a_tween_follows_a_clock_that_its_owner_gets_in_mid_play() {
    for is_suspended in [false, true] {
        let mut stage = Stage::at(0.0);
        let tween = stage.to(1.0, 8.0).start();
        assert_eq!(stage.xs(0.125), [1.0, 2.0]);
        if is_suspended {
            stage.scheduler.suspend(tween.id());
        }
        stage.world.insert_one(stage.entity, TimeScale(0.5)).unwrap();
        stage.tick(0.25);
        stage.scheduler.resume(tween.id());
        assert_eq!(stage.xs(0.25), [4.0, 5.0]);
    }
}

#[test]
fn w1_an_endless_tween_outlasts_its_clock() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).endless().start();
    assert_eq!((stage.x_after(9e9), stage.x_after(0.25)), (0.0, 2.0));
    stage.tick(9e9);
    assert!(!tween.is_finished());
}
