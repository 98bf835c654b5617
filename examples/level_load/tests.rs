use super::*;

const FRAME_RATES: [u32; 3] = [30, 60, 144];

/// The timeline of twelve seconds, and the scene at the end. The game must be playable by then.
fn play(script: Script, hz: u32) -> (Vec<String>, Vec<&'static str>) {
    let (mut scheduler, mut game) = scripted(script);
    for _ in 0..12 * hz {
        scheduler.tick(&mut game, 1.0 / f64::from(hz));
    }
    assert_eq!((scheduler.is_paused(), game.brightness), (false, 1.0));
    assert_eq!((scheduler.stats().sequences, scheduler.stats().waits), (0, 0));
    (game.timeline, game.world.query_mut::<&Level>().into_iter().map(|level| level.0).collect())
}

#[track_caller]
fn assert_changes_level(script: Script, cleared_at: f64) {
    for hz in FRAME_RATES {
        let frame_of_clearing = (cleared_at * f64::from(hz)).ceil();
        let built_at = (frame_of_clearing + 2.0) / f64::from(hz);
        let expected = vec![
            "0.00 loading screen".to_owned(),
            format!("{cleared_at:.2} old scene cleared"),
            format!("{built_at:.2} the castle fades in"),
            format!("{:.2} play resumes", built_at + 0.5),
        ];
        assert_eq!(play(script, hz), (expected, vec!["castle"]), "at {hz} Hz");
    }
}

#[track_caller]
fn assert_stays(script: Script, time: &str, reason: Stopped) {
    for hz in FRAME_RATES {
        let expected = vec![
            "0.00 loading screen".to_owned(),
            format!("{time} play resumes"),
            format!("{time} still in the village: {reason}"),
        ];
        assert_eq!(play(script, hz), (expected, vec!["village"]), "at {hz} Hz");
    }
}

#[test]
fn a_quick_load_still_shows_the_screen_for_the_minimum() {
    assert_changes_level(Script::Loads { at: 0.1 }, 0.6);
}

#[test]
fn a_slow_load_adds_no_wait_of_its_own() {
    assert_changes_level(Script::Loads { at: 3.0 }, 3.0);
}

#[test]
fn a_load_that_ends_exactly_at_the_limit_counts() {
    assert_changes_level(Script::Loads { at: 8.0 }, 8.0);
}

#[test]
fn a_load_that_takes_too_long_times_out() {
    assert_stays(Script::Loads { at: 8.001 }, "8.00", Stopped::TimedOut);
}

#[test]
fn a_load_that_fails_is_shown_for_the_minimum_too() {
    assert_stays(Script::Fails { at: 0.1 }, "0.60", Stopped::Closed);
    assert_stays(Script::Fails { at: 1.0 }, "1.00", Stopped::Closed);
}

#[test]
fn cancel_works_at_once_whether_or_not_the_level_has_arrived() {
    assert_stays(Script::Cancelled { at: 2.0, loads_at: 3.0 }, "2.00", Stopped::Cancelled);
    assert_stays(Script::Cancelled { at: 0.3, loads_at: 0.1 }, "0.30", Stopped::Cancelled);
}

#[test]
fn cancel_comes_too_late_once_the_old_scene_is_cleared() {
    assert_changes_level(Script::Cancelled { at: 1.01, loads_at: 1.0 }, 1.0);
}

#[test]
fn the_old_scene_stands_still_and_the_new_one_brightens_steadily() {
    for hz in FRAME_RATES {
        let (mut scheduler, mut game) = scripted(Script::Loads { at: 1.0 });
        let mut brightness = Vec::new();
        while scheduler.is_paused() {
            scheduler.tick(&mut game, 1.0 / f64::from(hz));
            brightness.push(game.brightness);
        }
        // The pause ends with the fade, which rounding puts just before the end of its frame.
        assert_eq!(scheduler.elapsed(Clock::Game).as_micros(), 0);
        let (dark, fade) = brightness.split_at(hz as usize + 2);
        assert!(dark.iter().all(|&value| value == 0.0));
        assert_eq!(fade.len(), hz as usize / 2);
        for (frame, value) in (1..).zip(fade) {
            assert!((value - 2.0 * frame as f32 / hz as f32).abs() < 1e-4, "{value} at {hz} Hz");
        }
    }
}

#[test]
fn killing_the_change_at_any_frame_unpauses_the_game() {
    for hz in FRAME_RATES {
        for frames in 0..hz {
            let (mut scheduler, mut game) = scripted(Script::Loads { at: 0.1 });
            (0..frames).for_each(|_| scheduler.tick(&mut game, 1.0 / f64::from(hz)));
            assert!(scheduler.is_paused());
            scheduler.cancel_all();
            scheduler.tick(&mut game, 1.0 / f64::from(hz));
            assert_eq!((scheduler.is_paused(), game.brightness), (false, 1.0));
        }
    }
}
