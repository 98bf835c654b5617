use super::{Action::*, *};

const FRAME_RATES: [u32; 3] = [30, 60, 144];

#[track_caller]
fn assert_timeline(script: &[(u32, Action)], frames: u32, expected: &[(u32, &str)]) {
    let expected: Vec<_> =
        expected.iter().map(|(frame, text)| format!("frame {frame}: {text}")).collect();
    for hz in FRAME_RATES {
        assert_eq!(play(script, frames, hz).1.timeline, expected, "at {hz} Hz");
    }
}

#[test]
fn the_pattern_repeats_on_the_same_frames_at_any_rate() {
    let round = [(60, "ring of 12"), (150, "ring of 8"), (170, "ring of 8"), (190, "ring of 8")];
    let next_round = round.map(|(frame, ring)| (frame + 190, ring));
    assert_timeline(&[], 400, &[round, next_round].concat());
}

#[test]
fn half_health_cuts_a_volley_short_and_changes_the_phase_once() {
    let expected = [
        (60, "ring of 12"),
        (150, "ring of 8"),
        (160, "the boss is enraged"),
        (190, "ring of 24"),
        (220, "ring of 24"),
    ];
    assert_timeline(&[(10, Hit(49)), (160, Hit(1)), (200, Hit(10))], 240, &expected);
}

#[test]
fn a_pause_freezes_the_pattern_where_it_stands() {
    let expected = [(60, "ring of 12"), (150, "ring of 8"), (270, "ring of 8"), (290, "ring of 8")];
    assert_timeline(&[(160, Pause), (260, Unpause)], 300, &expected);
}

#[test]
fn a_pause_holds_back_the_change_of_phase_and_freezes_the_second_phase_too() {
    let script = [(10, Pause), (20, Hit(50)), (30, Unpause), (40, Pause), (140, Unpause)];
    assert_timeline(&script, 170, &[(30, "the boss is enraged"), (160, "ring of 24")]);
}

#[test]
fn death_stops_either_phase_even_on_the_frame_of_a_ring() {
    assert_timeline(&[(60, Hit(100)), (70, Hit(1))], 300, &[(60, "the boss dies")]);
    let expected = [(10, "the boss is enraged"), (40, "ring of 24"), (70, "the boss dies")];
    assert_timeline(&[(10, Hit(50)), (70, Hit(999))], 300, &expected);
}

#[test]
fn bullets_outlive_the_boss_for_their_lifetime_and_then_nothing_is_left() {
    for hz in FRAME_RATES {
        let left_after = |frames| {
            let (scheduler, game) = play(&[(61, Hit(100))], frames, hz);
            (game.world.len(), scheduler.stats().sequences, scheduler.stats().waits)
        };
        assert_eq!(left_after(60 + 2 * hz - 1), (12, 0, 12));
        assert_eq!(left_after(60 + 2 * hz), (0, 0, 0));
    }
}
