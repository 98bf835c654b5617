use super::{Event::*, *};

/// The last is one long frame from each event to the next.
const FRAMES: [f64; 4] = [1.0 / 30.0, 1.0 / 60.0, 1.0 / 144.0, f64::INFINITY];

/// What happens in twenty seconds, without the script's own events.
fn outcome(script: &[(f64, Event)], dt: f64) -> Vec<String> {
    let mut timeline = play(&[script, &[(20.0, CutCooldown)]].concat(), dt);
    timeline.retain(|line| !line.contains('>'));
    timeline
}

#[track_caller]
fn assert_outcome(script: &[(f64, Event)], expected: &[&str]) {
    for dt in FRAMES {
        assert_eq!(outcome(script, dt), expected, "with frames of {dt} s");
    }
}

#[test]
fn a_poison_ticks_three_times() {
    for (poison, cause) in [(Bleed, "bleeding"), (Venom, "venom"), (Burn, "fire")] {
        let ticks = [1, 2, 3].map(|tick| format!("{tick}.31 {cause}: {}", 30 - 2 * tick));
        assert_outcome(&[(0.31, poison)], &ticks.each_ref().map(String::as_str));
    }
}

#[test]
fn wounds_stack_and_each_keeps_its_own_beat() {
    assert_outcome(
        &[(0.0, Bleed), (1.5, Bleed)],
        &[
            "1.00 bleeding: 28",
            "2.00 bleeding: 26",
            "2.50 bleeding: 24",
            "3.00 bleeding: 22",
            "3.50 bleeding: 20",
            "4.50 bleeding: 18",
        ],
    );
}

#[test]
fn venom_is_refreshed_on_its_beat_and_begins_anew_once_it_is_over() {
    let refreshed = ["1.00 venom: 28", "2.00 venom: 26", "3.00 venom: 24", "4.00 venom: 22"];
    let anew = ["7.20 venom: 20", "8.20 venom: 18", "9.20 venom: 16"];
    assert_outcome(
        &[(0.0, Venom), (0.9, Venom), (1.5, Venom), (6.2, Venom)],
        &[&refreshed[..], &anew].concat(),
    );
}

#[test]
fn a_burn_is_extended_by_three_ticks() {
    let ticks = [1, 2, 3, 4, 5, 6].map(|tick| format!("{tick}.00 fire: {}", 30 - 2 * tick));
    assert_outcome(&[(0.0, Burn), (1.5, Burn)], &ticks.each_ref().map(String::as_str));
}

#[test]
fn a_cleanse_ends_every_poison() {
    assert_outcome(
        &[(0.0, Bleed), (0.1, Venom), (0.2, Burn), (1.15, Cleanse)],
        &["1.00 bleeding: 28", "1.10 venom: 26"],
    );
}

#[test]
fn death_ends_the_poisons_that_are_due_in_the_same_frame() {
    for dt in FRAMES {
        let timeline = outcome(&[(0.0, Bleed); 6], dt);
        assert_eq!(timeline[14..], ["3.00 bleeding: 0", "3.00 the hero dies"]);
    }
}

#[test]
fn a_stun_ends_on_its_frozen_victim_whose_poison_waits() {
    assert_outcome(
        &[(0.0, Venom), (1.5, Stun), (2.5, Hud), (3.5, Hud)],
        &[
            "1.00 venom: 28",
            "2.50 [health 28 | dashes 2 | venom 1.50 | stun 1.00]",
            "3.50 the stun ends",
            "3.50 [health 28 | dashes 2 | venom 1.50]",
            "4.00 venom: 26",
            "5.00 venom: 24",
        ],
    );
}

#[test]
fn in_one_long_frame_a_stun_ends_on_time_and_its_victim_thaws_with_the_next_frame() {
    assert_eq!(
        outcome(&[(0.0, Stun), (0.0, Dash), (9.0, Hud)], f64::INFINITY),
        [
            "2.00 the stun ends",
            "9.00 [health 30 | dashes 1 | next in 4.00]",
            "13.00 a charge is back"
        ],
    );
}

#[test]
fn haste_doubles_the_recharge_but_does_not_shorten_itself() {
    assert_outcome(
        &[(0.0, Dash), (0.0, Dash), (1.0, Haste), (3.0, Hud)],
        &[
            "2.50 a charge is back",
            "3.00 the haste ends",
            "3.00 [health 30 | dashes 1 | next in 3.00]",
            "6.00 a charge is back",
        ],
    );
}

#[test]
fn charges_come_back_one_at_a_time() {
    assert_outcome(
        &[(0.0, Dash), (1.0, Dash), (2.0, Dash), (5.0, Dash)],
        &[
            "2.00 no charge left",
            "4.00 a charge is back",
            "8.00 a charge is back",
            "12.00 a charge is back",
        ],
    );
}

#[test]
fn cuts_shorten_one_recharge_and_leave_the_period_alone() {
    assert_outcome(
        &[(0.0, CutCooldown), (0.0, Dash), (0.0, Dash), (0.5, CutCooldown), (1.0, CutCooldown)],
        &["1.00 a charge is back", "5.00 a charge is back"],
    );
}

#[test]
fn the_hud_reads_every_time_left() {
    let events = [Bleed, Dash, Bleed, Venom, Burn, Burn, Haste, Stun, Hud];
    let times = [0.0, 0.0, 0.25, 0.25, 0.25, 0.25, 0.5, 0.75, 1.0];
    for dt in FRAMES {
        assert_eq!(
            play(&Vec::from_iter(times.into_iter().zip(events)), dt).pop().unwrap(),
            "1.00 [health 28 | dashes 1 | next in 3.00 | bleed 2.00 | bleed 2.25 | venom 2.25 | \
             burn 5.25 | stun 1.75 | haste 1.50]"
        );
    }
}
