//! The demo in a window.

use std::time::Instant;

use hecs_wait::rollback;
use hecs_wait_demo::{
    App, keys,
    view::{self, Overlay, window},
};
use macroquad::prelude::*;

#[macroquad::main(window)]
async fn main() -> Result<(), rollback::Error> {
    let mut app = App::new("quicksave.bin");
    let mut overlay = Overlay::visible();

    while !is_key_pressed(KeyCode::Q) {
        let start = Instant::now();
        app.update(&keys::read(), get_frame_time())?;
        overlay.record(start.elapsed(), &app);
        overlay.is_visible ^= is_key_pressed(KeyCode::Tab);

        view::draw(&app, &overlay);
        next_frame().await;
    }
    Ok(())
}
