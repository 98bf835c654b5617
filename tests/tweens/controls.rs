//! Speed, seek and progress (W2 to W4).

use super::*;

#[test]
fn w2_speed_scales_the_delay_the_plays_and_the_gaps() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).delay(1.0).repeat(2).repeat_delay(1.0).start();
    tween.set_speed(2.0);
    assert_eq!(stage.xs(0.25), [0.0, 0.0, 4.0, 8.0, 8.0, 0.0, 4.0, 8.0]);
    assert_eq!(tween.now_or_never(), Some(Ok(())));
    stage.assert_nothing_is_left();
}

#[test]
fn w2_speed_zero_pauses_and_leaves_the_field_to_the_game() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).start();
    stage.tick(0.25);
    tween.set_speed(0.0);
    assert_eq!(stage.x_after(5.0), 2.0);
    stage.world.insert_one(stage.entity, X(-1.0)).unwrap();
    tween.set_speed(-0.0);
    assert_eq!((stage.x_after(5.0), tween.progress()), (-1.0, Some(0.25)));
    tween.set_speed(1.0);
    assert_eq!(stage.xs(0.25), [4.0, 6.0, 8.0]);
    assert!(tween.is_finished());
}

#[test]
fn w2_a_negative_speed_runs_back_through_plays_and_gaps_but_not_the_delay() {
    let mut stage = Stage::at(0.1);
    let tween = stage.to(1.0, 8.1).ease(|t| t / 2.0 + 0.25).delay(9.0).endless().repeat_delay(0.5);
    let tween = tween.start();
    stage.tick(11.0);
    tween.set_speed(-1.0);
    assert_eq!(stage.xs(0.5), [2.1, 8.1, 4.1, 0.1]);
    assert_eq!(tween.now_or_never(), Some(Ok(())));
}

#[test]
fn w2_a_tween_that_is_reversed_in_its_delay_writes_its_first_value_and_ends() {
    let mut stage = Stage::at(5.0);
    let tween = stage.to(1.0, 8.0).starting_at(1.0).delay(2.0).start();
    stage.tick(1.0);
    tween.set_speed(-1.0);
    assert_eq!((stage.x_after(0.001), tween.now_or_never()), (1.0, Some(Ok(()))));
}

#[test]
fn w2_changes_of_speed_end_at_one_moment_at_any_frame_rate() {
    let ends = [7.0, 30.0, 60.0, 144.0, 0.01].map(|hz: f64| {
        let mut stage = Stage::at(0.0);
        stage.scheduler.set_max_depth(10_000);
        let mut ended_at = stage.direct(async |cx, entity| {
            let tween = cx.tween_to(entity, 10.0, x, 1.0).start();
            // Each step leaves a fraction of a nanosecond, and a round adds up to 7,777,777.
            for speed in [0.375, -0.125, 0.75].repeat(500) {
                tween.set_speed(speed);
                cx.seconds(Duration::from_nanos(7_777_777)).await;
            }
            tween.set_speed(1.0);
            (tween.await, cx.elapsed())
        });
        (0..(20.0 * hz).ceil() as u32).for_each(|_| stage.tick(1.0 / hz));
        ended_at.try_take()
    });
    let end = Duration::from_secs(10) + Duration::from_nanos(1_000 * 7_777_777);
    assert_eq!(ends, [Some(Ok((Ok(()), end))); 5]);
}

#[test]
fn w3_progress_is_of_the_current_play_before_easing() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(0.5, 8.0).ease(ease::quad_in).yoyo().delay(0.5).repeat(2);
    let tween = tween.repeat_delay(0.5).start();
    let seen = [0.25, 0.5, 0.5, 0.5, 0.25, 0.5, 0.5].map(|dt| {
        stage.tick(dt);
        tween.progress()
    });
    assert_eq!(seen[..6], [0.0, 0.25, 0.75, 1.0, 0.0, 0.5].map(Some));
    assert_eq!(seen[6], None);
}

#[test]
fn w3_seek_clamps_stays_in_its_play_and_writes_in_a_pause() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).repeat(3).start();
    stage.tick(1.5);
    stage.scheduler.set_paused(true);
    for (fraction, progress) in [(7.0, 1.0), (1.0, 1.0), (-7.0, 0.0), (0.25, 0.25), (1.0, 1.0)] {
        tween.seek(fraction);
        assert_eq!((tween.progress(), stage.x_after(0.1)), (Some(progress), 8.0 * progress));
    }
    stage.scheduler.set_paused(false);
    assert_eq!(stage.xs(0.5), [4.0, 8.0]);
    assert!(tween.is_finished());
}

#[test]
fn w3_a_tween_that_is_sought_to_its_end_lasts_until_its_clock_moves_on() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).delay(f64::INFINITY).start();
    tween.seek(1.0);
    stage.scheduler.late_tick(&mut stage.world);
    assert_eq!((stage.x_after(0.0), tween.progress()), (8.0, Some(1.0)));
    tween.set_speed(-1.0);
    assert_eq!(stage.x_after(0.25), 6.0);
    tween.seek(0.0);
    assert_eq!((stage.x_after(0.0), tween.progress()), (0.0, Some(0.0)));
    stage.tick(0.001);
    assert_eq!(tween.now_or_never(), Some(Ok(())));
}

#[test]
fn w4_controls_apply_in_call_order_and_at_their_moments() {
    let mut stage = Stage::at(0.0);
    let mut seen = stage.direct(async |cx, entity| {
        let tween = cx.tween_to(entity, 1.0, x, 8.0).start();
        tween.set_speed(-1.0);
        tween.seek(0.25);
        tween.seek(0.75);
        cx.seconds(0.25).await;
        let progress = tween.progress();
        tween.set_speed(0.5);
        (progress, tween.await, cx.elapsed())
    });
    assert_eq!(stage.x_after(0.75), 6.0);
    stage.tick(9.0);
    assert_eq!(seen.try_take(), Some(Ok((Some(0.5), Ok(()), Duration::from_millis(1250)))));
}

#[test]
fn w4_a_suspended_tween_takes_its_controls_when_they_are_given() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).start();
    stage.tick(0.25);
    stage.scheduler.suspend(tween.id());
    tween.set_speed(0.25);
    assert_eq!((stage.x_after(2.0), tween.progress()), (2.0, Some(0.75)));
    tween.set_speed(-1.0);
    stage.tick(0.125);
    stage.scheduler.resume(tween.id());
    assert_eq!(stage.x_after(0.125), 4.0);
}

#[test]
fn w4_a_tween_can_control_itself_from_any_of_its_writes() {
    let (mut stage, seen) = (Stage::at(0.0), Rc::new(RefCell::new(Vec::new())));
    let (commands, entity, log) = (stage.scheduler.commands(), stage.entity, Rc::clone(&seen));
    let bounce = move |_: &mut World, progress: f32| {
        let id = commands.sequence_in(entity, "bounce").unwrap();
        log.borrow_mut().push(progress);
        match commands.tween_progress(id) {
            Some(0.75) => commands.set_tween_speed(id, -2.0),
            _ if progress == 0.0 => commands.seek_tween(id, 0.5),
            _ => {}
        }
    };
    let tween = stage.scheduler.tween(1.0, bounce).start_in(entity, "bounce");
    (0..6).for_each(|_| stage.tick(0.25));
    assert_eq!(seen.take(), [0.25, 0.5, 0.75, 0.75, 0.25, 0.0]);
    assert_eq!(tween.now_or_never(), Some(Ok(())));
}

#[test]
fn t4_a_tween_that_seeks_in_every_write_cannot_hang_a_tick() {
    let mut stage = Stage::at(0.0);
    let (commands, entity) = (stage.scheduler.commands(), stage.entity);
    let rewind = move |_: &mut World, _| {
        commands.seek_tween(commands.sequence_in(entity, "stuck").unwrap(), 0.0);
    };
    let tween = stage.scheduler.tween(1.0, rewind).start_in(entity, "stuck");
    (0..8).for_each(|_| stage.tick(0.25));
    assert!(tween.progress().is_some_and(|it| it <= 0.25));
}

#[test]
fn w4_only_a_live_started_tween_of_this_scheduler_takes_controls() {
    let (mut stage, other) = (Stage::at(0.0), Stage::at(0.0));
    let ended = stage.to(1.0, 8.0).start().id();
    stage.scheduler.cancel(ended);
    stage.tick(0.0);
    let (_ours, foreign) = (stage.to(1.0, 8.0).start(), other.to(1.0, 8.0).start());
    let awaited = stage.direct(async |cx, _| cx.tween(1.0, |_, _| {}).await);
    for id in [ended, foreign.id(), awaited.id()] {
        stage.scheduler.set_tween_speed(id, 9.0);
        stage.scheduler.seek_tween(id, 1.0);
        assert_eq!(stage.scheduler.tween_progress(id), None);
    }
    assert_eq!((stage.x_after(0.5), awaited.is_finished()), (4.0, false));
    assert_eq!(foreign.progress(), Some(0.0));
}

#[test]
fn w5_finish_writes_the_forward_end_and_is_final() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).start();
    stage.tick(0.5);
    tween.set_speed(-1.0);
    stage.tick(0.25);
    tween.finish();
    tween.seek(0.0);
    tween.set_speed(0.0);
    assert_eq!((tween.progress(), tween.is_finished()), (Some(1.0), false));
    assert_eq!((stage.x_after(0.0), tween.now_or_never()), (8.0, Some(Ok(()))));
}

#[test]
fn t5_a_speed_or_seek_that_is_not_finite_is_refused_and_reported() {
    let mut stage = Stage::at(0.0);
    let tween = stage.to(1.0, 8.0).start();
    let line = line!();
    for input in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        tween.set_speed(input);
        tween.seek(input);
        stage.scheduler.set_tween_speed(tween.id(), input);
        stage.scheduler.seek_tween(tween.id(), input);
    }
    assert_eq!(stage.x_after(0.5), 4.0);
    let problems = stage.scheduler.take_problems();
    let seen: Vec<_> =
        problems.iter().map(|it| (it.kind, it.location.unwrap().line() - line, it.count)).collect();
    assert_eq!(seen, [2, 3, 4, 5].map(|line| (ProblemKind::InvalidTweenControl, line, 3)));
}

#[test]
fn t5_extreme_speeds_and_spans_write_only_values_on_the_curve() {
    let spans = [0.0, 1e-9, 1.0, 9e9, f64::INFINITY];
    let speeds = [f32::MAX, f32::MIN_POSITIVE, 0.0, -1e-30, 1.5, f32::MIN];
    for [span, gap, delay] in (0..125).map(|n| [n % 5, n / 5 % 5, n / 25].map(|it| spans[it])) {
        for plays in [Some(0), Some(1), Some(u32::MAX), None] {
            let mut stage = Stage::at(0.0);
            let tween = stage.to(span, 1.0).delay(delay).repeat_delay(gap).yoyo().endless();
            let tween = if let Some(plays) = plays { tween.repeat(plays) } else { tween }.start();
            for (step, speed) in speeds.into_iter().enumerate() {
                tween.set_speed(speed);
                let values = [stage.x_after(1e8), tween.progress().unwrap_or(0.0)];
                assert!(values.iter().all(|it| (0.0..=1.0).contains(it)), "{values:?}");
                tween.seek([1.0, 0.5][step % 2]);
            }
        }
    }
}

#[test]
fn the_inspector_shows_speed_progress_and_the_time_that_they_leave() {
    let mut stage = Stage::at(0.0);
    let tweens = [1.0, 2.0, 0.0, -0.5, -1.0].map(|speed| (stage.to(1.0, 8.0).start(), speed));
    stage.direct(async |cx, _| cx.tween(1.0, |_, _| {}).await);
    stage.tick(0.25);
    tweens.iter().for_each(|(tween, speed)| tween.set_speed(*speed));
    stage.tick(0.0);

    let snapshot = stage.scheduler.inspect();
    let seen = snapshot.sequences.iter().map(|it| {
        (it.tween.map(|it| (it.speed, it.progress)), it.waits[0].remaining.unwrap().to_string())
    });
    let speeds = tweens.iter().map(|(_, speed)| Some((*speed, 0.25))).chain([None]);
    let left = ["0.75 s", "0.38 s", "for ever", "0.50 s", "0.25 s", "0.75 s"].map(String::from);
    assert_eq!(seen.collect::<Vec<_>>(), speeds.zip(left).collect::<Vec<_>>());
    assert!(snapshot.to_string().contains("1 paused, 2 reversed"), "{snapshot}");
}

#[test]
fn w3_the_end_of_a_play_is_exact_even_if_no_float_holds_its_length() {
    let mut stage = Stage::at(0.0);
    let span = Duration::from_nanos((1 << 53) + 1);
    let tween = stage.scheduler.tween_to(stage.entity, span, x, 8.0).ease(|t| t / 2.0).start();
    tween.seek(1.0);
    assert_eq!(stage.x_after(0.0), 8.0);
}

#[test]
fn w4_a_control_causes_one_write() {
    let mut stage = Stage::at(0.0);
    let log = Log::default();
    let seen = Rc::clone(&log);
    let tween = stage.scheduler.tween(1.0, move |_, at| seen.borrow_mut().push((0, at))).start();
    tween.seek(0.5);
    (0..2).for_each(|_| stage.tick(0.0));
    assert_eq!(log.take(), [(0, 0.5)]);
}
