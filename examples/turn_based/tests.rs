use super::*;

const FRAME_RATES: [u32; 3] = [30, 60, 144];

/// Checks how the timeline ends, and whether the battle is then waiting at a menu or over.
#[track_caller]
fn assert_ends_with(buttons: &'static [&str], expected: &[&str]) {
    let is_at_a_menu = expected.last().is_some_and(|line| line.ends_with(']'));
    for hz in FRAME_RATES {
        let (scheduler, game) = play(buttons, hz);
        let start = game.timeline.len().saturating_sub(expected.len());
        assert_eq!(&game.timeline[start..], expected, "at {hz} Hz");
        assert_eq!(game.menu.is_some(), is_at_a_menu);
        assert_eq!(scheduler.stats().sequences, usize::from(is_at_a_menu));
    }
}

#[test]
fn a_round_asks_for_a_skill_and_a_target_and_then_every_monster_acts() {
    let expected = [
        "0.00 [attack | magic]",
        "1.00 > attack",
        "1.00 [bat | ogre]",
        "2.00 > ogre",
        "2.25 hero's sword: ogre has 4 left",
        "2.50 bat's bite: hero has 6 left",
        "2.75 ogre's bite: hero has 3 left",
        "2.75 [attack | magic]",
    ];
    assert_ends_with(&["attack", "ogre"], &expected);
}

#[test]
fn back_goes_up_one_menu_at_a_time_and_stops_at_the_top() {
    let expected = [
        "1.00 [fire | spark]",
        "2.00 > fire",
        "2.00 [bat | ogre]",
        "3.00 > back",
        "3.00 [fire | spark]",
        "4.00 > back",
        "4.00 [attack | magic]",
        "5.00 > back",
        "5.00 [attack | magic]",
    ];
    assert_ends_with(&["magic", "fire", "back", "back", "back"], &expected);
    assert_ends_with(&["attack", "back"], &["2.00 > back", "2.00 [attack | magic]"]);
}

#[test]
fn going_back_forgets_the_earlier_choice() {
    let expected = [
        "5.25 hero's spark: bat has 3 left",
        "5.50 bat's bite: hero has 6 left",
        "5.75 ogre's bite: hero has 3 left",
        "5.75 [attack | magic]",
    ];
    assert_ends_with(&["magic", "fire", "back", "spark", "bat"], &expected);
}

#[test]
fn a_button_that_is_not_on_the_menu_does_nothing() {
    assert_ends_with(&["ogre", "fire"], &["0.00 [attack | magic]"]);
}

#[test]
fn a_dead_monster_neither_acts_nor_is_offered() {
    let expected = [
        "2.25 hero's sword: bat has 0 left",
        "2.50 ogre's bite: hero has 6 left",
        "2.50 [attack | magic]",
        "3.00 > attack",
        "3.00 [ogre]",
    ];
    assert_ends_with(&["attack", "bat", "attack"], &expected);
}

#[test]
fn the_last_monsters_death_is_a_victory_and_later_buttons_do_nothing() {
    let buttons = &["attack", "bat", "magic", "fire", "ogre", "attack"];
    assert_ends_with(buttons, &["5.25 hero's fire: ogre has 0 left", "5.25 victory"]);
}

#[test]
fn the_heros_death_ends_the_battle_in_the_middle_of_a_round() {
    let buttons = &["attack", "ogre", "magic", "spark", "ogre"];
    assert_ends_with(buttons, &["5.50 bat's bite: hero has 0 left", "5.50 defeat"]);
}

#[test]
fn an_open_menu_costs_nothing_and_closes_if_the_battle_is_cancelled() {
    for hz in FRAME_RATES {
        let (mut scheduler, mut game) = play(&["magic"], hz);
        assert_eq!((scheduler.stats().resumed, scheduler.stats().waits), (0, 0));
        scheduler.cancel_all();
        scheduler.tick(&mut game, 1.0 / f64::from(hz));
        assert!(game.menu.is_none());
    }
}
