//! Waits that count ticks.

use hecs_wait::Clock;

use crate::support::*;

#[test]
fn t6_frames_count_from_the_tick_that_is_running_or_last_ran() {
    let mut game = Game::new();
    game.frames(9);
    game.start(async |cx| {
        cx.seconds(ms(1)).await;
        after(cx.frames(1), "made in a timed step").await;
    });
    game.start(async |cx| {
        cx.next_frame().await;
        after(cx.frames(1), "made in a frame step").await;
    });
    game.queue(|cx| after(cx.frames(1), "made in the first step"));
    game.frames(1);
    game.start(|cx| after(cx.frames(1), "made between ticks"));
    game.start(|cx| after(cx.frames(70), "seventy"));
    game.frames(71);
    let expected = [
        "made in the first step @11",
        "made in a timed step @11",
        "made in a frame step @11",
        "made between ticks @11",
        "seventy @80",
    ];
    assert_eq!(timeline(), expected);
}

#[test]
fn t6_a_count_of_zero_does_not_suspend() {
    let mut game = Game::new();
    game.set_paused(true);
    let handle = game.start(async |cx| {
        cx.frames(0).await;
        cx.game_frames(0).await;
        cx.physics_frames(0).await;
    });
    assert!(handle.is_finished());
}

#[test]
fn t6_frames_run_on_in_a_pause_and_in_empty_ticks() {
    let mut game = Game::new();
    game.start(|cx| after(cx.frames(4), "due"));
    game.ticks(2, 0.0);
    game.set_paused(true);
    game.frames(3);
    assert_eq!(timeline(), ["due @4"]);
}

#[test]
fn t6_game_frames_count_only_ticks_in_which_their_clock_moves() {
    let mut game = Game::new();
    for clock in [Clock::Owner, Clock::Game, Clock::Unscaled, Clock::Real] {
        game.start(async move |cx| {
            cx.on(clock).game_frames(3).await;
            note(format!("{clock:?}"));
        });
    }
    game.tick(0.0);
    game.set_paused(true);
    game.frames(2);
    game.set_paused(false);
    game.set_time_scale(0.0);
    game.frames(2);
    game.set_time_scale(0.01);
    game.frames(4);
    assert_eq!(timeline(), ["Real @4", "Unscaled @6", "Owner @8", "Game @8"]);
}

#[test]
fn t6_a_frame_wait_counts_from_its_creation() {
    let mut game = Game::new();
    game.start(async |cx| {
        let (short, long) = (cx.frames(1), cx.frames(5));
        cx.frames(3).await;
        after(short, "short").await;
        after(long, "long").await;
    });
    game.frames(9);
    assert_eq!(timeline(), ["short @3", "long @5"]);
}

#[test]
fn t6_the_largest_count_does_not_wrap() {
    let mut game = Game::new();
    game.frames(5);
    game.start(|cx| after(cx.frames(u32::MAX), "frames"));
    game.start(|cx| after(cx.game_frames(u32::MAX), "game frames"));
    game.frames(10);
    assert_eq!((notes().len(), game.counts()), (0, (2, 0)));
}
