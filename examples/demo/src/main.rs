//! A boss fight in which everything that takes time is a sequence or a timer.

mod game;
mod keys;
mod view;

use std::time::Instant;

use hecs_wait::Scheduler;
use macroquad::prelude::*;

use game::Game;
use view::Overlay;

fn window() -> Conf {
    Conf {
        window_title: "hecs-wait demo".into(),
        window_width: view::WINDOW.x as i32,
        window_height: view::WINDOW.y as i32,
        window_resizable: false,
        ..Conf::default()
    }
}

#[macroquad::main(window)]
async fn main() {
    let mut scheduler = Scheduler::new();
    scheduler.set_max_delta(0.1); // a hitch must not replay seconds of game at once
    let mut game = Game::new(scheduler.commands());
    let mut overlay = Overlay::visible();

    while !is_key_pressed(KeyCode::Q) {
        keys::read(&mut game, &mut overlay);

        let before_tick = Instant::now();
        scheduler.tick(&mut game, get_frame_time());
        overlay.record(before_tick.elapsed(), &scheduler);
        game.run_systems();

        view::draw(&game, &overlay);
        next_frame().await;
    }
}
