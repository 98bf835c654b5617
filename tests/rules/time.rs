//! Timed waits: precision, moments and odd spans.

use std::time::Duration;

use hecs_wait::{Clock, ProblemKind, Signal, Span, Stopped, TimeScale};

use crate::support::*;

const NANOSECOND: Duration = Duration::from_nanos(1);

/// The tick in which a wait of `span` ends.
fn frame_of(span: impl Span + 'static, dt: impl Span) -> u32 {
    let mut game = Game::new();
    let wait = game.start(async move |cx| cx.seconds(span).await);
    let mut frame = 0;
    while !wait.is_finished() {
        assert!(frame < 20_000, "the wait never ended");
        game.tick(dt);
        frame += 1;
    }
    frame
}

#[test]
fn t1_time_moves_only_in_tick() {
    let mut game = Game::new();
    game.start(|cx| after(cx.seconds_realtime(1e-9), "due"));
    game.physics_tick(HOUR);
    game.late_tick();
    game.tick(0.0);
    assert_eq!((notes().len(), game.elapsed(Clock::Real)), (0, Duration::ZERO));
    game.tick(1e-9);
    assert_eq!(notes(), ["due"]);
}

#[test]
fn t2_whole_frames_are_exact_in_every_span_type() {
    assert_eq!(frame_of(0.3_f32, 1.0_f32 / 60.0), 18);
    for hz in [30_u32, 60, 144, 240] {
        for frames in [1, 2, 7, 18, 31] {
            let (span, dt) = (f64::from(frames) / f64::from(hz), 1.0 / f64::from(hz));
            let ends = [
                frame_of(span, dt),
                frame_of(span as f32, dt),
                frame_of(span, dt as f32),
                frame_of(span as f32, dt as f32),
                frame_of(Duration::from_secs_f64(span), Duration::from_secs_f64(dt)),
            ];
            assert_eq!(ends, [frames; 5], "at {hz} Hz");
        }
    }
}

#[test]
fn t2_a_long_wait_ends_on_its_exact_frame() {
    assert_eq!(frame_of(120.0, 1.0 / 144.0), 17_280);
    assert_eq!(frame_of(120.0_f32, 1.0_f32 / 144.0), 17_280);
}

#[test]
fn t2_the_allowance_is_exactly_50_microseconds() {
    assert_eq!(frame_of(Duration::from_nanos(10_050_000), ms(10)), 1);
    assert_eq!(frame_of(Duration::from_nanos(10_050_001), ms(10)), 2);
}

#[test]
fn t2_the_allowance_is_real_time_on_a_scaled_clock() {
    let mut game = Game::new();
    game.set_time_scale(4.0);
    game.start(|cx| after(cx.seconds(Duration::from_nanos(40_200_000)), "inside"));
    game.start(|cx| after(cx.seconds(Duration::from_nanos(40_200_001)), "outside"));
    game.ticks(2, ms(10));
    assert_eq!(timeline(), ["inside @1", "outside @2"]);
}

#[test]
fn t2_the_allowance_does_not_accumulate() {
    let mut game = Game::new();
    game.start(async |cx| {
        for _ in 0..4 {
            after(cx.seconds(Duration::from_micros(10_020)), "beat").await;
        }
    });
    game.ticks(5, ms(10));
    assert_eq!(timeline(), ["beat @1", "beat @2", "beat @4", "beat @5"]);
}

#[test]
fn t2_a_stopped_clock_gets_no_allowance() {
    let mut game = Game::new();
    game.start(|cx| after(cx.seconds(1e-6), "due"));
    game.set_paused(true);
    game.frames(2);
    game.set_paused(false);
    game.frames(1);
    assert_eq!(timeline(), ["due @3"]);
}

#[test]
fn t2_floats_round_to_the_nearest_nanosecond() {
    let mut game = Game::new();
    let readings = [1.4e-9, 1.6e-9, 1e-30].map(|dt| {
        game.tick(dt);
        game.elapsed(Clock::Real).as_nanos()
    });
    assert_eq!(readings, [1, 3, 4]);
}

#[test]
fn t2_precision_survives_years_of_play() {
    let mut game = Game::new();
    game.tick(Duration::from_secs(100 * 365 * 86_400));
    game.start(|cx| after(cx.seconds(0.3_f32), "due"));
    game.frames(20);
    assert_eq!(timeline(), ["due @19"]);
}

#[test]
fn t2_clocks_stop_at_the_end_of_time() {
    let mut game = Game::new();
    game.set_time_scale(f32::MAX);
    game.start(|cx| after(cx.seconds(f64::INFINITY), "endless"));
    game.start(|cx| after(cx.seconds_realtime(1e30), "endless"));
    game.start(|cx| after(cx.seconds(HOUR), "an hour"));
    game.ticks(3, Duration::MAX);
    game.start(|cx| after(cx.seconds_realtime(1e-9), "past the end"));
    game.frames(1);
    assert_eq!(timeline(), ["an hour @1"]);
    for clock in [Clock::Real, Clock::Unscaled, Clock::Game] {
        assert_eq!(game.elapsed(clock), Duration::from_nanos(i64::MAX as u64));
    }
}

#[test]
fn t2_the_longest_span_ends_and_one_nanosecond_more_never_does() {
    let longest = Duration::from_nanos(i64::MAX as u64 - 1);
    for scale in [1.0, 2.0, 1e9] {
        let mut game = Game::new();
        let owner = game.world.spawn((TimeScale(scale),));
        game.start_on(owner, move |cx| after(cx.seconds(longest), "longest"));
        game.start_on(owner, move |cx| after(cx.seconds(longest + NANOSECOND), "too long"));
        game.start_on(owner, |cx| after(cx.seconds(f64::INFINITY), "endless"));
        game.ticks(2, Duration::MAX);
        assert_eq!(timeline(), ["longest @1"], "at scale {scale}");
    }
}

#[test]
fn t2_a_deadline_at_the_end_of_time_comes_and_none_after_it() {
    let end = Duration::from_nanos(i64::MAX as u64);
    for scale in [1.0, 2.0] {
        let mut game = Game::new();
        game.tick(end - ms(1));
        let owner = game.world.spawn((TimeScale(scale),));
        game.start_on(owner, |cx| after(cx.seconds(ms(1)), "at the end"));
        game.start_on(owner, |cx| after(cx.seconds(ms(1) + NANOSECOND), "past it"));
        // The allowance reaches past the end.
        game.tick(ms(1) - NANOSECOND);
        game.frames(1);
        assert_eq!(timeline(), ["at the end @2"], "at scale {scale}");
    }
}

#[test]
fn t3_a_chain_of_waits_does_not_drift() {
    for (hz, last_frame) in [(1, 15), (30, 450), (60, 900), (144, 2160)] {
        let mut game = Game::new();
        game.start(async |cx| {
            for _ in 0..200 {
                cx.seconds(0.075).await;
            }
            note_time(cx, "end");
        });
        game.ticks(last_frame + 1, 1.0 / f64::from(hz));
        assert_eq!(timeline(), [format!("end 15s @{last_frame}")]);
    }
}

#[test]
fn t3_a_short_loop_catches_up_and_leaves_no_backlog() {
    let mut game = Game::new();
    game.start(async |cx| {
        loop {
            after(cx.seconds(0.004), "beat").await;
        }
    });
    game.ticks(10, 0.1);
    assert_eq!(notes().len(), 250);
    game.ticks(9, 0.001);
    assert_eq!(timeline(), ["beat @14", "beat @18"]);
}

#[test]
fn t3_a_wait_is_not_charged_for_the_tick_before_it() {
    let mut game = Game::new();
    game.tick(0.4);
    game.start(|cx| after(cx.seconds(0.5), "started"));
    game.queue(|cx| after(cx.seconds(0.5), "queued"));
    game.frames(31);
    assert_eq!(timeline(), ["started @31", "queued @31"]);
}

#[test]
fn t3_a_wait_counts_from_its_creation() {
    let mut game = Game::new();
    game.start(async |cx| {
        let (short, long) = (cx.seconds(ms(10)), cx.seconds(ms(50)));
        cx.seconds(ms(30)).await;
        short.await;
        note_time(cx, "short");
        long.await;
        note_time(cx, "long");
    });
    game.tick(1.0);
    assert_eq!(notes(), ["short 30ms", "long 50ms"]);
}

#[test]
fn t3_each_cause_gives_its_moment() {
    let mut game = Game::new();
    let (inside, outside) = (Signal::new(), Signal::new());
    for (wait, label) in [(inside.wait(), "woken"), (outside.wait(), "woken from outside")] {
        game.start(async move |cx| {
            wait.await.unwrap();
            note_time(cx, label);
        });
    }
    game.tick(ms(100));
    game.start(async move |cx| {
        note_time(cx, "between ticks");
        cx.seconds(ms(30)).await;
        note_time(cx, "timed");
        inside.emit(());
        cx.start(async |cx| note_time(cx, "started"));
        cx.next_frame().await;
        note_time(cx, "frame");
    });
    outside.emit(());
    game.ticks(2, ms(100));
    let expected = [
        "between ticks 100ms @1",
        "woken from outside 100ms @2",
        "timed 130ms @2",
        "woken 130ms @2",
        "started 130ms @2",
        "frame 300ms @3",
    ];
    assert_eq!(timeline(), expected);
}

#[test]
fn t3_events_are_the_same_at_any_frame_rate() {
    for hz in [1, 7, 30, 60, 144, 1000] {
        let mut game = Game::new();
        let shot = Signal::new();
        let mut shots = shot.listen();
        game.start(async move |cx| {
            for _ in 0..3 {
                cx.seconds(0.21).await;
                note_time(cx, "shot");
                shot.emit(());
            }
        });
        game.start(async move |cx| {
            while shots.next().await.is_ok() {
                cx.start(async |cx| {
                    cx.seconds_realtime(0.211).await;
                    note_time(cx, "echo");
                });
            }
        });
        game.ticks(hz, 1.0 / f64::from(hz));
        let expected =
            ["shot 210ms", "shot 420ms", "echo 421ms", "shot 630ms", "echo 631ms", "echo 841ms"];
        assert_eq!(notes(), expected, "at {hz} Hz");
    }
}

#[test]
fn t5_zero_negative_and_nan_spans_end_at_the_start_of_the_next_tick() {
    let mut game = Game::new();
    game.tick(ms(10));
    game.start(|cx| after(cx.seconds(1e-9), "positive"));
    for span in [0.0, -0.0, -1.0, f64::NEG_INFINITY, f64::NAN] {
        game.start(async move |cx| {
            cx.seconds(span).await;
            note_time(cx, span);
        });
    }
    assert_eq!(notes(), NOTHING);
    game.tick(ms(10));
    assert_eq!(notes(), ["0 10ms", "-0 10ms", "-1 10ms", "-inf 10ms", "NaN 10ms", "positive"]);
    let problems: Vec<_> = game.take_problems().iter().map(|it| (it.kind, it.count)).collect();
    assert_eq!(problems, [(ProblemKind::NanSpan, 1)]);
}

#[test]
fn t5_a_loop_of_zero_spans_runs_once_a_frame() {
    let mut game = Game::new();
    game.start(async |cx| {
        loop {
            after(cx.seconds(Duration::ZERO), "beat").await;
        }
    });
    game.frames(10);
    assert_eq!(timeline(), (1..=10).map(|frame| format!("beat @{frame}")).collect::<Vec<_>>());
}

#[test]
fn t5_a_zero_span_waits_until_its_clock_moves() {
    let mut game = Game::new();
    game.start(|cx| after(cx.seconds(0.0), "game"));
    game.start(|cx| after(cx.seconds_realtime(0.0), "real"));
    game.tick(0.0);
    game.set_paused(true);
    game.frames(2);
    game.set_paused(false);
    game.frames(1);
    assert_eq!(timeline(), ["real @2", "game @4"]);
}

#[test]
fn t5_huge_spans_stay_pending_and_can_be_cancelled() {
    let mut game = Game::new();
    game.tick(5.0);
    let endless = [
        game.start(|cx| after(cx.seconds(Duration::MAX), "max")),
        game.start(|cx| after(cx.seconds(1e30), "1e30")),
        game.start(|cx| after(cx.seconds(f32::INFINITY), "infinity")),
        game.start(|cx| after(cx.seconds(Duration::from_nanos(u64::MAX - 1)), "nearly wraps")),
    ];
    game.start(|cx| after(cx.seconds(0.1), "on time"));
    game.frames(10);
    game.tick(1e9);
    assert_eq!(timeline(), ["on time @7"]);
    assert_eq!(game.counts(), (4, 4));
    for mut handle in endless {
        handle.cancel();
        assert_eq!(handle.try_take(), Some(Err(Stopped::Cancelled)));
    }
    game.frames(1);
    assert_eq!((game.counts(), game.take_problems()), ((0, 0), vec![]));
}
