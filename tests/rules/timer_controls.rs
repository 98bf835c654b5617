//! Changing a timer while it runs. Ticks are 100 ms unless a test says otherwise.

use std::time::Duration;

use hecs::Entity;
use hecs_wait::{Clock, Ctx, ProblemKind, TimeScale, Timer};

use crate::support::*;

struct Fuse;

/// A game whose entity has this scale, and that notes the game time of each expiry.
fn scaled(scale: f32) -> (Game, Entity) {
    let mut game = Game::new();
    let entity = game.world.spawn((TimeScale(scale),));
    game.tick(0.0);
    game.on_expiry::<Fuse>(|_, commands, _| note(commands.elapsed(Clock::Game).as_millis()));
    (game, entity)
}

fn once(span: u64) -> (Game, Timer<Fuse>) {
    let (game, entity) = scaled(1.0);
    let timer = game.timer(entity, ms(span));
    (game, timer)
}

fn every(period: u64) -> (Game, Timer<Fuse>) {
    let (game, entity) = scaled(1.0);
    let timer = game.repeating(entity, ms(period));
    (game, timer)
}

/// Plays for so many milliseconds, and takes the notes.
fn play(game: &mut Game, span: u32) -> Vec<String> {
    game.ticks(span / 100, ms(100));
    notes()
}

fn await_expiry(game: &mut Game) {
    let entity = game.world.iter().next().unwrap().entity();
    game.start(async move |cx| note(format!("{:?}", cx.expiry::<Fuse>(entity).await)));
}

#[test]
fn the_span_changes_only_with_restart_with() {
    let (game, timer) = every(400);
    game.set_remaining(&timer, ms(100));
    game.set_repeats(&timer, 0);
    assert_eq!(game.timer_span(&timer), ms(400));
    game.restart_with(&timer, f64::INFINITY);
    assert_eq!(game.timer_span(&timer), Duration::MAX);
}

#[test]
fn set_remaining_moves_the_next_expiry_and_keeps_the_period() {
    let (mut game, timer) = every(400);
    game.set_remaining(&timer, ms(300));
    game.set_remaining(&timer, ms(100));
    assert_eq!((game.remaining(&timer), game.fraction(&timer)), (ms(100), 0.75));
    assert_eq!(play(&mut game, 1000), ["100", "500", "900"]);
}

#[test]
fn set_remaining_may_exceed_the_span() {
    let (mut game, timer) = every(200);
    game.set_remaining(&timer, ms(700));
    play(&mut game, 100);
    assert_eq!((game.remaining(&timer), game.fraction(&timer)), (ms(600), 0.0));
    play(&mut game, 500);
    assert_eq!((game.remaining(&timer), game.fraction(&timer)), (ms(100), 0.5));
    assert_eq!(play(&mut game, 400), ["700", "900"]);
}

#[test]
fn set_remaining_starts_a_finished_timer_again() {
    let (mut game, timer) = once(100);
    assert_eq!(play(&mut game, 200), ["100"]);
    game.set_remaining(&timer, ms(50));
    assert_eq!((game.is_finished(&timer), game.repeats_left(&timer)), (false, Some(1)));
    assert_eq!(play(&mut game, 500), ["250"]);
}

#[test]
fn t5_set_remaining_takes_odd_spans_as_a_wait_does() {
    for (span, expected) in [(0.0, &["0"][..]), (-1.0, &["0"]), (f64::NAN, &["0"]), (1e30, &[])] {
        let (mut game, timer) = once(100);
        game.set_remaining(&timer, span);
        assert_eq!(game.remaining(&timer), if span > 0.0 { Duration::MAX } else { ms(0) });
        assert_eq!(play(&mut game, 300), expected);
        let problems = game.take_problems().into_iter();
        let problems: Vec<_> =
            problems.map(|it| (it.kind, call_at(it.location.unwrap()))).collect();
        let nan = span.is_nan().then(|| (ProblemKind::NanSpan, "set_remaining".to_string()));
        assert_eq!(problems, nan.as_slice());
    }
}

#[test]
fn t3_controls_act_at_the_moment_of_their_sequence() {
    type Control = fn(Ctx, &Timer<Fuse>);
    let cases: [(Control, Control, &[&str]); 4] = [
        (|cx, it| cx.commands().set_remaining(it, ms(50)), |_, _| {}, &["250", "750"]),
        (|cx, it| cx.commands().pause_timer(it), |cx, it| cx.commands().resume_timer(it), &["700"]),
        (
            |cx, it| cx.commands().set_repeats(it, 0),
            |cx, it| cx.commands().set_repeats(it, 1),
            &["900"],
        ),
        (|_, _| {}, |cx, it| cx.commands().set_repeats(it, 1), &["500"]),
    ];
    for ((first, second, expected), frames) in cases.into_iter().flat_map(|it| [(it, 1), (it, 60)])
    {
        let (mut game, timer) = every(500);
        game.start(async move |cx| {
            for control in [first, second] {
                cx.seconds(ms(200)).await;
                control(cx, &timer);
            }
            cx.seconds(HOUR).await;
        });
        game.ticks(frames, 1.0 / f64::from(frames));
        assert_eq!(notes(), expected, "in {frames} frames");
    }
}

#[test]
fn only_set_remaining_costs_a_timer_its_place_in_a_tie() {
    type Control = fn(&Game, &Timer<Fuse>);
    let cases: [(Control, bool); 4] = [
        (|game, it| game.set_remaining(it, ms(100)), false),
        (|game, it| game.set_timer_clock(it, Clock::Real), true),
        (|game, it| game.set_repeats(it, 5), true),
        (
            |game, it| {
                game.pause_timer(it);
                game.resume_timer(it);
            },
            true,
        ),
    ];
    for (control, keeps_place) in cases {
        let mut game = Game::new();
        let [older, newer] = [game.entity(), game.entity()];
        let timers = [older, newer].map(|entity| game.timer::<Fuse>(entity, ms(100)));
        control(&game, &timers[0]);
        game.tick(ms(100));
        let expected = if keeps_place { [older, newer] } else { [newer, older] };
        assert_eq!(game.expired::<Fuse>().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_paused_timer_keeps_its_time_is_not_finished_and_is_still_awaited() {
    let (mut game, timer) = once(300);
    await_expiry(&mut game);
    play(&mut game, 100);
    game.pause_timer(&timer);
    game.pause_timer(&timer);
    await_expiry(&mut game);
    assert_eq!(play(&mut game, 1000), NOTHING);
    assert!(game.is_timer_paused(&timer) && !game.is_finished(&timer));
    assert_eq!(game.remaining(&timer), ms(200));
    game.resume_timer(&timer);
    game.resume_timer(&timer);
    assert!(!game.is_timer_paused(&timer));
    assert_eq!(play(&mut game, 500), ["1300", "Ok(())", "Ok(())"]);
}

#[test]
fn a_timers_pause_is_apart_from_the_games_and_its_entitys() {
    let (mut game, entity) = scaled(1.0);
    let timer = game.timer::<Fuse>(entity, ms(300));
    let others = (game.pause(), game.scale_time_on(entity, 0.0));
    play(&mut game, 100);
    assert!(!game.is_timer_paused(&timer));
    game.pause_timer(&timer);
    drop(others);
    play(&mut game, 100);
    let _frozen = game.scale_time_on(entity, 0.0);
    game.resume_timer(&timer);
    assert_eq!((play(&mut game, 500).len(), game.remaining(&timer)), (0, ms(300)));
}

#[test]
fn a_paused_timer_stays_paused_through_every_other_control() {
    let (mut game, timer) = every(300);
    game.pause_timer(&timer);
    game.restart_with(&timer, ms(200));
    game.restart(&timer);
    assert_eq!(game.remaining(&timer), ms(200));
    game.set_remaining(&timer, ms(500));
    game.set_timer_clock(&timer, Clock::Real);
    game.set_repeats(&timer, 2);
    assert_eq!((play(&mut game, 1000).len(), game.remaining(&timer)), (0, ms(500)));
    game.resume_timer(&timer);
    assert_eq!(play(&mut game, 1000), ["1500", "1700"]);
}

#[test]
fn pausing_a_finished_timer_does_nothing() {
    let (mut game, timer) = once(100);
    play(&mut game, 100);
    game.pause_timer(&timer);
    assert!(!game.is_timer_paused(&timer) && game.is_finished(&timer));
    game.restart(&timer);
    assert_eq!(play(&mut game, 200), ["200"]);
}

#[test]
fn a_timer_on_another_clock_keeps_the_time_it_has_left() {
    let (mut game, entity) = scaled(2.0);
    let timer = game.repeating::<Fuse>(entity, ms(600));
    play(&mut game, 100);
    game.set_timer_clock(&timer, Clock::Game);
    assert_eq!(game.remaining(&timer), ms(400));
    assert_eq!(play(&mut game, 600), ["500"]);
    game.set_timer_clock(&timer, Clock::Owner);
    assert_eq!(play(&mut game, 600), ["900", "1200"]);
}

#[test]
fn each_clock_stops_for_what_it_follows() {
    let clocks = [Clock::Owner, Clock::Game, Clock::Unscaled, Clock::Real];
    let (mut game, entity) = scaled(0.0);
    let timers = clocks.map(|_| game.timer::<Fuse>(entity, ms(1000)));
    timers.iter().zip(clocks).for_each(|(timer, clock)| game.set_timer_clock(timer, clock));
    play(&mut game, 100);
    game.set_time_scale(0.0);
    play(&mut game, 100);
    game.set_paused(true);
    play(&mut game, 100);
    assert_eq!(timers.each_ref().map(|it| game.remaining(it)), [1000, 900, 800, 700].map(ms));
}

#[test]
fn set_repeats_counts_the_expiries_from_now_and_keeps_the_beat() {
    for make in [once, every] {
        let (mut game, timer) = make(200);
        play(&mut game, 100);
        game.set_repeats(&timer, 3);
        assert_eq!(play(&mut game, 100), ["200"]);
        assert_eq!((game.repeats_left(&timer), game.is_finished(&timer)), (Some(2), false));
        game.tick(HOUR);
        assert_eq!(notes(), ["400", "600"]);
        assert_eq!(game.expired::<Fuse>().count(), 2);
        assert_eq!((game.repeats_left(&timer), game.is_finished(&timer)), (Some(0), true));
    }
}

#[test]
fn repeats_left_is_one_for_a_new_timer_and_none_for_an_endless_one() {
    let ((game, timer), (other_game, endless)) = (once(100), every(100));
    assert_eq!((game.repeats_left(&timer), other_game.repeats_left(&endless)), (Some(1), None));
    other_game.set_repeats(&endless, u32::MAX);
    assert_eq!(other_game.repeats_left(&endless), Some(u32::MAX));
}

#[test]
fn set_repeats_starts_a_finished_timer_again() {
    let (mut game, timer) = once(200);
    play(&mut game, 300);
    game.set_repeats(&timer, 2);
    assert_eq!(play(&mut game, 1000), ["500", "700"]);
}

#[test]
fn zero_repeats_finish_a_timer_unlisted_and_cancel_its_waiters() {
    let (mut game, timer) = every(100);
    await_expiry(&mut game);
    game.set_repeats(&timer, 0);
    assert_eq!((game.is_finished(&timer), game.remaining(&timer)), (true, ms(0)));
    assert_eq!(play(&mut game, 100), ["Err(Cancelled)"]);
    assert_eq!((game.expired::<Fuse>().count(), game.counts()), (0, (0, 0)));
}

#[test]
fn restart_keeps_the_clock_and_restores_the_last_count() {
    let (mut game, entity) = scaled(0.0);
    let timer = game.repeating::<Fuse>(entity, ms(100));
    game.set_timer_clock(&timer, Clock::Game);
    game.set_repeats(&timer, 5);
    game.set_repeats(&timer, 2);
    assert_eq!(play(&mut game, 100), ["100"]);
    game.restart(&timer);
    assert_eq!(play(&mut game, 400), ["200", "300"]);
    game.restart_with(&timer, ms(200));
    assert_eq!(play(&mut game, 1000), ["700", "900"]);
}

#[test]
fn the_inspector_shows_what_the_controls_did() {
    let (game, timer) = once(200);
    game.set_repeats(&timer, 2);
    game.set_remaining(&timer, ms(500));
    game.pause_timer(&timer);
    let [info] = game.inspect().timers[..] else { panic!("not one timer") };
    assert_eq!((info.span, info.remaining, info.is_repeating), (ms(200), Some(ms(500)), true));
}

#[test]
fn every_control_refuses_another_schedulers_timer() {
    let ((_, timer), game) = (once(100), Game::new());
    let controls: [&dyn Fn(); 8] = [
        &|| _ = game.timer_span(&timer),
        &|| game.set_remaining(&timer, 1.0),
        &|| game.pause_timer(&timer),
        &|| game.resume_timer(&timer),
        &|| _ = game.is_timer_paused(&timer),
        &|| game.set_timer_clock(&timer, Clock::Real),
        &|| game.set_repeats(&timer, 1),
        &|| _ = game.repeats_left(&timer),
    ];
    for control in controls {
        assert_eq!(
            panic_message(control),
            "this Timer was made by another scheduler: ask that one"
        );
    }
}

#[test]
fn t8_a_new_span_keeps_the_fraction_the_count_and_the_pause() {
    let mut game = Game::new();
    let hero = game.entity();
    let charge = game.repeating::<()>(hero, 8.0);
    game.set_repeats(&charge, 2);
    game.tick(2.0);
    game.pause_timer(&charge);
    game.set_timer_span(&charge, 4.0);
    assert_eq!((game.fraction(&charge), game.remaining(&charge)), (0.25, ms(3_000)));
    assert!(game.is_timer_paused(&charge));

    game.resume_timer(&charge);
    game.tick(7.0);
    assert_eq!(game.expired::<()>().count(), 2);
    game.set_timer_span(&charge, 1.0);
    assert!(game.is_finished(&charge) && game.timer_span(&charge) == ms(1_000));
}

#[test]
fn t8_a_restart_after_zero_repeats_runs_the_timer() {
    for (is_endless, count, expiries) in [(false, None, 1), (true, None, 10), (true, Some(3), 3)] {
        let mut game = Game::new();
        let hero = game.entity();
        let timer =
            if is_endless { game.repeating::<()>(hero, 1.0) } else { game.timer(hero, 1.0) };
        count.into_iter().chain([0, 0]).for_each(|count| game.set_repeats(&timer, count));
        game.restart(&timer);
        game.tick(10.0);
        assert_eq!(game.expired::<()>().count(), expiries);
    }
}
