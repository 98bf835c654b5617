use super::{Event::*, *};

const FRAME_RATES: [u32; 3] = [30, 60, 144];
const WHOLE_STRIKE: [&str; 4] = ["0.00 WindUp", "0.40 Strike", "0.60 Recovery", "0.90 Idle"];

/// Plays four seconds at each frame rate. Nothing may be left running, and time must flow.
#[track_caller]
fn assert_timeline(script: &[(f64, Event)], expected: &[&str]) {
    for hz in FRAME_RATES {
        let (mut scheduler, mut game) = scripted(script);
        for _ in 0..4 * hz {
            scheduler.tick(&mut game, 1.0 / f64::from(hz));
        }
        assert_eq!(game.timeline, expected, "at {hz} Hz");
        assert_eq!(scheduler.stats().sequences, 0);
        assert!(!is_frozen_for_a_frame(&mut scheduler, &mut game, hz));
    }
}

fn is_frozen_for_a_frame(scheduler: &mut Scheduler<Game>, game: &mut Game, hz: u32) -> bool {
    let before = scheduler.elapsed(Clock::Game);
    scheduler.tick(game, 1.0 / f64::from(hz));
    scheduler.elapsed(Clock::Game) == before
}

#[test]
fn a_strike_goes_through_its_stances() {
    assert_timeline(&[(0.0, Cast)], &WHOLE_STRIKE);
}

#[test]
fn moving_interrupts_the_wind_up_and_costs_no_cooldown() {
    assert_timeline(
        &[(0.0, Cast), (0.39, Move), (0.5, Cast)],
        &["0.00 WindUp", "0.39 Idle", "0.50 WindUp", "0.90 Strike", "1.10 Recovery", "1.40 Idle"],
    );
}

#[test]
fn moving_interrupts_neither_the_strike_nor_the_recovery() {
    assert_timeline(&[(0.0, Cast), (0.41, Move), (0.7, Move)], &WHOLE_STRIKE);
}

#[test]
fn casting_again_does_not_restart_the_wind_up() {
    assert_timeline(&[(0.0, Cast), (0.2, Cast)], &WHOLE_STRIKE);
}

#[test]
fn the_blade_hits_only_inside_the_window() {
    assert_timeline(
        &[
            (0.0, Cast),
            (0.39, BladeTouches("early bird")),
            (0.41, BladeTouches("slime")),
            (0.59, BladeTouches("bat")),
            (0.61, BladeTouches("straggler")),
        ],
        &[
            "0.00 WindUp",
            "0.40 Strike",
            "0.41 hit the slime",
            "0.59 hit the bat",
            "0.60 Recovery",
            "0.90 Idle",
        ],
    );
}

#[test]
fn a_hit_stops_the_game_even_past_the_end_of_the_window() {
    for hz in FRAME_RATES {
        let (mut scheduler, mut game) = scripted(&[(0.0, Cast), (0.596, BladeTouches("slime"))]);
        (0..2 * hz).for_each(|_| scheduler.tick(&mut game, 1.0 / f64::from(hz)));
        let frozen = scheduler.elapsed(Clock::Real) - scheduler.elapsed(Clock::Game);
        assert_eq!(frozen.as_micros(), 100_000, "at {hz} Hz");
    }
}

#[test]
fn death_ends_the_strike_at_any_point() {
    for (time, stances_reached) in [(0.2, 1), (0.5, 2), (0.8, 3), (1.0, 4)] {
        let death = format!("{time:.2} the hero dies");
        let expected = [&WHOLE_STRIKE[..stances_reached], &[&death]].concat();
        assert_timeline(&[(0.0, Cast), (time, Death), (3.0, Cast)], &expected);
    }
}

#[test]
fn death_during_a_hit_stop_lets_time_go_on() {
    for hz in FRAME_RATES {
        let (mut scheduler, mut game) = scripted(&[(0.0, Cast), (0.49, BladeTouches("slime"))]);
        assert!((0..hz).any(|_| is_frozen_for_a_frame(&mut scheduler, &mut game, hz)));
        game.handle(Death);
        assert!(!is_frozen_for_a_frame(&mut scheduler, &mut game, hz), "at {hz} Hz");
    }
}

#[test]
fn the_cooldown_refuses_a_cast_until_it_has_run_out() {
    let later =
        ["2.39 not ready for 0.01 s", "2.41 WindUp", "2.81 Strike", "3.01 Recovery", "3.31 Idle"];
    assert_timeline(
        &[(0.0, Cast), (2.39, Cast), (2.41, Cast)],
        &[&WHOLE_STRIKE[..], &later].concat(),
    );
}

#[test]
fn the_hud_counts_the_cooldown_down() {
    for hz in FRAME_RATES {
        let (mut scheduler, mut game) = scripted(&[(0.0, Cast)]);
        let each_half_second = [(); 5].map(|()| {
            (0..hz / 2).for_each(|_| scheduler.tick(&mut game, 1.0 / f64::from(hz)));
            format!("{:.3}", game.cooldown_left().as_secs_f64())
        });
        assert_eq!(each_half_second, ["1.900", "1.400", "0.900", "0.400", "0.000"]);
    }
}
