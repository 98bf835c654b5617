use hecs_wait::{Clock, Scheduler};

use super::{components::*, *};

struct Headless {
    scheduler: Scheduler<Game>,
    game: Game,
}

impl Headless {
    fn after(seconds: f32) -> Self {
        let scheduler = Scheduler::new();
        let mut headless = Self { game: Game::new(scheduler.commands()), scheduler };
        headless.play(seconds);
        headless
    }

    fn play(&mut self, seconds: f32) {
        for _ in 0..(seconds * 60.0).round() as u32 {
            self.scheduler.tick(&mut self.game, 1.0 / 60.0);
            self.game.run_systems();
        }
    }

    fn act(&mut self, action: Action, then_play: f32) {
        self.game.act(action);
        self.play(then_play);
    }

    fn count<C: hecs::Component>(&self) -> usize {
        self.game.world.query::<&C>().iter().count()
    }

    fn positions(&self) -> Vec<Vec2> {
        self.game.world.query::<&Body>().iter().map(|body| body.position).collect()
    }

    fn game_time_in(&mut self, seconds: f32) -> f32 {
        let before = self.scheduler.elapsed(Clock::Game);
        self.play(seconds);
        (self.scheduler.elapsed(Clock::Game) - before).as_secs_f32()
    }
}

#[test]
fn the_fight_keeps_5000_waits_alive() {
    let mut run = Headless::after(4.0);
    for _ in 0..5 {
        let stats = run.scheduler.stats();
        assert!(stats.waits >= 5000 && stats.sequences >= 1000, "{stats:?}");
        run.play(1.0);
    }
}

#[test]
fn a_phase_ends_at_a_third_of_the_health_and_its_popups_take_turns() {
    let mut run = Headless::after(4.0);
    assert!(run.game.round.phase == 1 && run.count::<Bullet>() > 0);

    run.game.round.damage_boss(Round::FULL_HEALTH / 3.0);
    run.play(0.5);
    assert_eq!((run.game.round.phase, run.count::<Bullet>()), (2, 0));
    assert_eq!(run.game.popup.unwrap().text, "PHASE CLEAR");
    run.play(1.4);
    assert_eq!(run.game.popup.unwrap().text, "II. HUNT");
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
    let (positions, wave) = (run.positions(), run.game.menu.unwrap().wave);
    run.play(0.5);
    assert_eq!(run.positions(), positions);
    assert!(run.game.menu.unwrap().wave > wave);

    run.act(Action::TogglePause, 0.1);
    assert!(run.game.menu.is_none() && run.positions() != positions);
}

#[test]
fn a_restart_leaves_no_old_sequence_timer_pause_or_slow_motion() {
    let mut run = Headless::after(1.5);
    run.act(Action::BulletTime, 0.3);
    run.act(Action::TogglePause, 0.1);
    let old = run.scheduler.inspect();
    assert!(run.game.popup.is_some() && old.timers.len() > 1000);

    run.act(Action::Restart, 0.05);
    assert!(old.sequences.iter().all(|sequence| !run.scheduler.is_running(sequence.id)));
    assert!(run.scheduler.inspect().timers.iter().all(|timer| timer.age.as_secs_f32() < 0.06));
    assert!(run.game.popup.is_none() && run.game.menu.is_none());
    assert!((run.game_time_in(1.0) - 1.0).abs() < 0.001);
}

#[test]
fn emptying_the_health_bar_wins() {
    let mut run = Headless::after(3.0);
    run.game.round.damage_boss(Round::FULL_HEALTH);
    run.play(7.0);
    assert_eq!(run.game.round.outcome, Some(Outcome::Won));
}

#[test]
fn standing_still_loses() {
    let run = Headless::after(60.0);
    assert_eq!((run.game.round.outcome, run.game.round.lives), (Some(Outcome::Lost), 0));
}
