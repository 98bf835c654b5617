//! The clocks that all entities share: pause, scale and `max_delta`.

use std::time::Duration;

use hecs_wait::{Clock, TimeScale};

use crate::support::*;

const CLOCKS: [Clock; 4] = [Clock::Real, Clock::Unscaled, Clock::Game, Clock::Owner];

fn readings(game: &Game) -> [Duration; 4] {
    CLOCKS.map(|clock| game.elapsed(clock))
}

#[test]
fn t1_each_clock_moves_by_its_own_rule() {
    let mut game = Game::new();
    game.tick(ms(100));
    assert_eq!(readings(&game), [100, 100, 100, 100].map(ms));
    game.set_time_scale(0.5);
    game.tick(ms(100));
    assert_eq!(readings(&game), [200, 200, 150, 150].map(ms));
    game.set_max_delta(ms(40));
    game.tick(ms(100));
    assert_eq!(readings(&game), [300, 240, 170, 170].map(ms));
    game.set_paused(true);
    game.tick(ms(100));
    assert_eq!(readings(&game), [400, 240, 170, 170].map(ms));
    game.set_paused(false);
    game.set_max_delta(f64::INFINITY);
    game.tick(ms(100));
    assert_eq!(readings(&game), [500, 340, 220, 220].map(ms));
}

#[test]
fn t1_dt_and_elapsed_follow_the_clock_of_the_ctx() {
    let mut game = Game::new();
    game.set_max_delta(0.5);
    game.set_time_scale(0.5);
    let owner = game.world.spawn((TimeScale(0.5),));
    let mut seen = game.start_on(owner, async |cx| {
        assert_eq!(cx.dt(), 0.0);
        cx.frames(2).await;
        CLOCKS.map(|clock| (cx.on(clock).dt(), cx.on(clock).elapsed().as_millis()))
    });
    game.ticks(2, 1.0);
    assert_eq!(seen.try_take(), Some(Ok([(1.0, 2000), (0.5, 1000), (0.25, 500), (0.125, 250)])));
}

#[test]
fn t1_settings_read_back() {
    let game = Game::new();
    assert_eq!((game.time_scale(), game.is_paused()), (1.0, false));
    game.set_time_scale(2.5);
    game.set_paused(true);
    let _not_part_of_the_scale = game.scale_time(0.5);
    assert_eq!((game.time_scale(), game.is_paused()), (2.5, true));
}

#[test]
fn t1_a_scale_of_zero_stops_only_game_time() {
    let mut game = Game::new();
    game.start(|cx| after(cx.seconds(1.0), "owner"));
    game.start(|cx| after(cx.on(Clock::Game).seconds(1.0), "game"));
    game.start(|cx| after(cx.on(Clock::Unscaled).seconds(1.0), "unscaled"));
    game.start(|cx| after(cx.seconds_realtime(1.0), "real"));
    game.frames(30);
    game.set_time_scale(0.0);
    game.frames(120);
    game.set_time_scale(1.0);
    game.frames(31);
    assert_eq!(timeline(), ["unscaled @60", "real @60", "owner @180", "game @180"]);
}

#[test]
fn t1_a_pause_keeps_what_a_wait_has_left() {
    let mut game = Game::new();
    game.start(|cx| after(cx.seconds(2.0), "fuse"));
    game.start(|cx| after(cx.on(Clock::Unscaled).seconds(2.0), "unscaled"));
    game.start(|cx| after(cx.seconds_realtime(2.0), "real"));
    game.frames(60);
    game.set_paused(true);
    game.frames(600);
    game.set_paused(false);
    game.frames(61);
    assert_eq!(timeline(), ["real @120", "fuse @720", "unscaled @720"]);
}

#[test]
fn t1_a_limit_on_dt_that_is_set_during_a_tick_counts_from_the_next() {
    let mut game = Game::new();
    game.start(async move |cx| {
        cx.seconds(ms(10)).await;
        cx.commands().set_max_delta(0.0);
        after(cx.seconds(ms(80)), "same tick").await;
        after(cx.seconds(ms(20)), "next tick").await;
    });
    game.ticks(3, ms(100));
    assert_eq!(timeline(), ["same tick @1"]);
    assert_eq!(game.elapsed(Clock::Game), ms(100));
}

#[test]
fn t1_a_wait_keeps_the_clock_of_the_ctx_that_made_it() {
    let mut game = Game::new();
    game.set_paused(true);
    game.start(async |cx| {
        let menu = cx.on(Clock::Real);
        assert_eq!((cx.clock(), menu.clock()), (Clock::Owner, Clock::Real));
        let wait = menu.seconds(0.1);
        cx.start(|_| after(wait, "real"));
        after(cx.seconds(0.1), "owner").await;
    });
    game.frames(10);
    assert_eq!(timeline(), ["real @6"]);
}

#[test]
fn t2_a_scaled_clock_carries_its_fraction_of_a_nanosecond() {
    let mut game = Game::new();
    game.set_time_scale(0.25);
    game.ticks(10, Duration::from_nanos(1));
    assert_eq!(game.elapsed(Clock::Game), Duration::from_nanos(2));
}

#[test]
fn t2_only_a_scale_of_zero_stops_a_clock() {
    let mut game = Game::new();
    game.set_time_scale(f32::MIN_POSITIVE);
    game.start(|cx| after(cx.game_frames(1), "moved"));
    game.tick(Duration::from_nanos(3 << 32));
    assert_eq!(notes(), ["moved"]);
    assert_eq!(game.elapsed(Clock::Game), Duration::from_nanos(3));
}

#[test]
fn t2_a_scale_counts_as_just_under_2_to_the_32_at_most() {
    let mut game = Game::new();
    game.set_time_scale(f32::MAX);
    game.tick(Duration::from_nanos(1));
    assert_eq!(game.elapsed(Clock::Game), Duration::from_nanos((1 << 32) - 1));
}

#[test]
fn t3_waits_on_different_clocks_are_ordered_by_real_time() {
    let mut game = Game::new();
    game.tick(ms(1000));
    game.set_time_scale(2.0);
    for (clock, span) in [(Clock::Real, 40), (Clock::Game, 60), (Clock::Unscaled, 20)] {
        game.start(async move |cx| {
            cx.on(clock).seconds(ms(span)).await;
            note(format!("{clock:?} {:?}", CLOCKS.map(|it| cx.on(it).elapsed().as_millis())));
        });
    }
    game.tick(ms(100));
    let expected = [
        "Unscaled [1020, 1020, 1040, 1040]",
        "Game [1030, 1030, 1060, 1060]",
        "Real [1040, 1040, 1080, 1080]",
    ];
    assert_eq!(notes(), expected);
}

#[test]
fn t3_a_shortened_frame_is_spread_over_its_real_length() {
    let mut game = Game::new();
    game.set_max_delta(ms(100));
    game.start(async |cx| {
        cx.seconds(ms(50)).await;
        note_time(cx.on(Clock::Real), "half of the game's frame, in real time:");
    });
    game.start(async |cx| {
        cx.seconds_realtime(ms(200)).await;
        note_time(cx, "a fifth of the real frame, in game time:");
    });
    game.tick(1.0);
    let expected = [
        "a fifth of the real frame, in game time: 20ms",
        "half of the game's frame, in real time: 500ms",
    ];
    assert_eq!(notes(), expected);
}

#[test]
fn t3_a_chain_does_not_drift_at_an_awkward_scale() {
    let mut game = Game::new();
    game.set_time_scale(2.7);
    game.start(async |cx| {
        for _ in 0..1000 {
            cx.seconds(ms(1)).await;
        }
        note_time(cx, "end");
    });
    game.frames(30);
    assert_eq!(timeline(), ["end 1s @23"]);
}
