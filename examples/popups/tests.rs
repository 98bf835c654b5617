use super::*;

struct Run {
    scheduler: Scheduler<Game>,
    game: Game,
    rate: f64,
}

fn at_each_frame_rate(test: impl Fn(Run)) {
    for rate in [30.0, 60.0, 144.0] {
        let scheduler = Scheduler::new();
        test(Run { game: Game::new(&scheduler), scheduler, rate });
    }
}

impl Run {
    fn play(&mut self, seconds: f64) {
        for _ in 0..(seconds * self.rate).round() as u32 {
            self.scheduler.tick(&mut self.game, 1.0 / self.rate);
            assert!(self.opacities().len() <= 1, "two popups show at once");
        }
    }

    fn opacities(&mut self) -> Vec<f32> {
        self.game.world.query_mut::<&Popup>().into_iter().map(|popup| popup.opacity).collect()
    }
}

#[test]
fn popups_take_turns_and_end_by_click_or_timeout_paused_or_not() {
    for is_paused in [false, true] {
        at_each_frame_rate(|mut run| {
            run.scheduler.set_paused(is_paused);
            run.game.show("A");
            run.game.show("B");
            run.play(1.0);
            assert_eq!(run.opacities(), [1.0]);
            run.game.close_button.emit(());
            run.play(11.0);
            let expected = [
                "0.00 s  A fades in",
                "1.00 s  A is closed",
                "1.25 s  B fades in",
                "11.50 s  B times out",
            ];
            assert_eq!(run.game.timeline, expected);
            assert!(run.opacities().is_empty() && run.game.popups.is_idle());
        });
    }
}

#[test]
fn a_click_during_a_fade_closes_nothing() {
    at_each_frame_rate(|mut run| {
        run.game.show("A");
        run.game.show("B");
        run.play(1.0 / 6.0);
        run.game.close_button.emit(());
        run.play(5.0 / 6.0);
        run.game.close_button.emit(());
        run.play(1.0 / 6.0);
        assert!((run.opacities()[0] - 1.0 / 3.0).abs() < 1e-4);
        run.game.close_button.emit(());
        run.play(1.0);
        let expected = ["0.00 s  A fades in", "1.00 s  A is closed", "1.25 s  B fades in"];
        assert_eq!(run.game.timeline, expected);
    });
}

#[test]
fn the_game_stands_still_until_the_last_popup_is_gone() {
    at_each_frame_rate(|mut run| {
        run.scheduler.start(&mut run.game, bomb);
        run.game.show("A");
        run.game.show("B");
        run.play(0.5);
        let frozen_at = run.scheduler.elapsed(Clock::Game);
        run.play(20.5);
        assert!((run.scheduler.elapsed(Clock::Game) - frozen_at).as_micros() < 5);
        assert_eq!(run.game.timeline.len(), 4);
        run.play(2.0);
        assert!(run.game.timeline[4].ends_with("fuse runs out"));
    });
}

#[test]
fn a_cancelled_popup_is_removed_and_the_next_one_shows() {
    at_each_frame_rate(|mut run| {
        let first = run.game.show("A");
        run.game.show("B");
        run.play(0.5);
        first.cancel();
        run.play(0.5);
        assert_eq!(run.game.timeline, ["0.00 s  A fades in", "0.50 s  B fades in"]);
        assert_eq!(run.opacities(), [1.0]);
    });
}

#[test]
fn a_popup_that_is_despawned_as_it_fades_gives_up_its_turn() {
    at_each_frame_rate(|mut run| {
        let mut first = run.game.show("A");
        run.game.show("B");
        run.play(1.0 / 6.0);
        run.game.world.clear();
        run.play(0.5);
        assert_eq!(first.try_take(), Some(Ok(Err(Stopped::Cancelled))));
        assert_eq!(run.opacities(), [1.0]);
    });
}
