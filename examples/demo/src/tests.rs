use std::fs;

use hecs_wait::Clock;
use tempfile::TempDir;

use crate::{
    game::{Outcome, Round, components::*},
    *,
};

const DT: f32 = 1.0 / 60.0;

struct Headless {
    app: App,
    folder: TempDir,
}

impl Headless {
    fn after(seconds: f32) -> Self {
        let folder = TempDir::new().unwrap();
        let mut headless = Self { app: App::new(folder.path().join("save")), folder };
        headless.play(seconds);
        headless
    }

    fn hold(&mut self, input: &Input, seconds: f32) {
        (0..(seconds / DT).round() as u32).for_each(|_| self.app.update(input, DT).unwrap());
    }

    fn play(&mut self, seconds: f32) {
        self.hold(&Input::default(), seconds);
    }

    fn rewind(&mut self, key_held_for: f32) {
        self.hold(&Input { is_rewinding: true, ..Input::default() }, key_held_for);
    }

    fn act(&mut self, action: Action, then_play: f32) {
        self.hold(&Input { actions: vec![action], ..Input::default() }, DT);
        self.play(then_play - DT);
    }

    fn round(&mut self) -> &mut Round {
        &mut self.app.fight.game.round
    }

    fn popup(&self) -> Option<&str> {
        self.app.effects.stage.popup.map(|popup| popup.text)
    }

    fn count<C: hecs::Component>(&self) -> usize {
        self.app.fight.game.world.query::<&C>().iter().count()
    }

    fn game_time_in(&mut self, seconds: f32) -> f32 {
        let before = self.app.fight.scheduler.elapsed(Clock::Game);
        self.play(seconds);
        (self.app.fight.scheduler.elapsed(Clock::Game) - before).as_secs_f32()
    }

    fn state(&self) -> State {
        state(&self.app.fight)
    }
}

/// Without the handles of bullets, which depend on query order.
type State = (Round, Vec<Body>);

fn state(fight: &game::Fight) -> State {
    let mut bodies: Vec<_> = fight.game.world.query::<&Body>().iter().copied().collect();
    bodies.sort_by_key(|it| [it.position, it.velocity].map(|it| it.to_array().map(f32::to_bits)));
    (fight.game.round.clone(), bodies)
}

/// Plays one frame without the effects, which are most of a frame's cost.
fn fly(fight: &mut game::Fight) {
    let input = pilot::fly(&fight.game);
    if !input.actions.is_empty() {
        fight.game.use_lance();
        fight.game.use_bullet_time();
    }
    fight.update(input.steering, DT);
    fight.game.cues.clear();
}

/// Lets the pilot win twice side by side, and calls `disturb` on one of the fights every 37 frames.
fn assert_nothing_changes(mut disturb: impl FnMut(&mut game::Fight)) {
    let [mut calm, mut disturbed] = [(); 2].map(|()| game::Fight::default());
    for frame in 0..6000 {
        if frame % 37 == 0 {
            disturb(&mut disturbed);
            assert!(state(&disturbed) == state(&calm), "frame {frame}");
        }
        fly(&mut calm);
        fly(&mut disturbed);
        if calm.game.round.outcome_shown == 1.0 {
            break;
        }
    }
    assert_eq!(disturbed.game.round.outcome, Some(Outcome::Won));
    assert!(disturbed.scheduler.take_problems().is_empty());
}

#[test]
fn rewinding_in_any_phase_changes_nothing_that_follows() {
    assert_nothing_changes(|fight| {
        let mut history = game::History::default();
        history.record(fight).unwrap();
        for _ in 0..10 {
            fight.game.use_bullet_time();
            fight.game.round.damage_boss(10.0);
            fight.update(macroquad::math::Vec2::X, DT);
            history.record(fight).unwrap();
        }
        history.rewind(fight, std::time::Duration::from_secs(1)).unwrap();
    });
}

#[test]
fn a_save_in_any_phase_goes_on_in_a_new_game_as_it_would_have() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("save");
    assert_nothing_changes(|fight| {
        fight.save(&file).unwrap();
        *fight = game::Fight::default();
        fight.load(&file).unwrap();
    });
}

#[test]
fn the_rewind_key_goes_back_at_twice_the_speed_and_at_most_ten_seconds() {
    let mut run = Headless::after(3.0);
    let oldest = run.state();
    run.play(8.0);
    let two_seconds_ago = run.state();
    run.play(2.0);
    run.rewind(1.0);
    assert!(run.state() == two_seconds_ago);

    run.rewind(5.0);
    let next_after_oldest = Headless::after(3.0 + DT).state();
    assert!([oldest, next_after_oldest].contains(&run.state()));
}

#[test]
fn a_quick_load_returns_to_the_middle_of_a_pattern_and_of_bullet_time() {
    let mut run = Headless::after(3.0);
    run.act(Action::BulletTime, 1.0);
    run.act(Action::QuickSave, 3.0);
    let expected = run.state();
    run.act(Action::Restart, 1.0);

    run.act(Action::QuickLoad, 0.5);
    assert_eq!(run.popup(), Some("LOADED"));
    assert!((run.game_time_in(1.0) - 0.25).abs() < 0.001);
    run.play(1.5);
    assert!(run.state() == expected);
}

#[test]
fn a_missing_or_damaged_save_is_reported_and_the_fight_goes_on() {
    let mut run = Headless::after(0.1);
    run.act(Action::QuickLoad, 0.1);
    assert_eq!(run.popup(), Some("CANNOT LOAD"));

    let file = run.folder.path().join("save");
    run.app.fight.save(&file).unwrap();
    let mut bytes = fs::read(&file).unwrap();
    bytes[40] ^= 1;
    fs::write(&file, bytes).unwrap();
    run.act(Action::QuickLoad, 2.8);
    assert!(run.state() == Headless::after(3.0).state());
}

#[test]
fn the_effects_keep_4500_waits_alive() {
    let mut run = Headless::after(4.0);
    for _ in 0..5 {
        let stats = run.app.effects.stage.commands.stats();
        assert!(stats.waits >= 4500 && stats.sequences >= 1000, "{stats:?}");
        run.play(1.0);
    }
}

#[test]
fn a_phase_ends_at_a_third_of_the_health_and_its_popups_take_turns() {
    let mut run = Headless::after(4.0);
    assert!(run.round().phase == 1 && run.count::<Bullet>() > 0);

    run.round().damage_boss(Round::FULL_HEALTH / 3.0);
    run.play(0.5);
    assert_eq!((run.round().phase, run.count::<Bullet>()), (2, 0));
    assert_eq!(run.popup(), Some("PHASE CLEAR"));
    run.play(1.4);
    assert_eq!(run.popup(), Some("II. HUNT"));
}

#[test]
fn the_lance_winds_up_and_then_stops_time() {
    let mut run = Headless::after(2.5);
    run.act(Action::Lance, 0.55);
    assert_eq!(run.count::<Beam>(), 0);
    run.play(0.1);
    assert_eq!((run.count::<Beam>(), run.game_time_in(0.1)), (1, 0.0));
    run.act(Action::Lance, 0.9);
    assert_eq!(run.count::<Beam>(), 0, "it is still recharging");
}

#[test]
fn a_pause_freezes_the_boss_but_not_the_menu() {
    let mut run = Headless::after(4.5);
    run.act(Action::TogglePause, 0.5);
    let (state, wave) = (run.state(), run.app.effects.stage.menu.unwrap().wave);
    run.play(0.5);
    assert!(run.state() == state);
    assert!(run.app.effects.stage.menu.unwrap().wave > wave);

    run.act(Action::TogglePause, 0.1);
    assert!(run.app.effects.stage.menu.is_none() && run.state() != state);
}

#[test]
fn a_restart_leaves_no_old_sequence_timer_pause_or_slow_motion() {
    let mut run = Headless::after(1.5);
    run.act(Action::BulletTime, 0.3);
    run.act(Action::TogglePause, 0.1);
    let old = run.app.fight.scheduler.inspect();
    assert!(run.popup().is_some() && !old.timers.is_empty());

    run.act(Action::Restart, 0.05);
    let scheduler = &run.app.fight.scheduler;
    assert!(old.sequences.iter().all(|old| !scheduler.is_running(old.id)));
    assert!(scheduler.inspect().timers.iter().all(|timer| timer.age.as_secs_f32() < 0.06));
    assert!(run.popup().is_none() && run.app.effects.stage.menu.is_none());
    assert!((run.game_time_in(1.0) - 1.0).abs() < 0.001);
}

#[test]
fn emptying_the_health_bar_wins() {
    let mut run = Headless::after(3.0);
    run.round().damage_boss(Round::FULL_HEALTH);
    run.play(7.0);
    assert_eq!(run.round().outcome, Some(Outcome::Won));
}

#[test]
fn standing_still_loses() {
    let mut run = Headless::after(60.0);
    assert_eq!((run.round().outcome, run.round().lives), (Some(Outcome::Lost), 0));
}
