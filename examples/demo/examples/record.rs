//! Lets the pilot play a round at a fixed frame rate, and writes pictures of it to the current
//! directory. In the last phase the ship stands still until it is hit, rewinds, and does better.

use std::{error::Error, time::Instant};

use hecs_wait_demo::{
    App, Input, pilot,
    view::{self, Overlay, window},
};
use macroquad::prelude::*;

const DT: f32 = 1.0 / 60.0;
const FRAMES_PER_PICTURE: usize = 4;

type Done = Result<(), Box<dyn Error>>;

struct Recorder {
    app: App,
    overlay: Overlay,
    pictures: usize,
}

impl Recorder {
    fn step(&mut self, input: &Input) -> Done {
        if self.app.fight.game.round.lives == 0 {
            return Err("the pilot has lost".into());
        }
        let start = Instant::now();
        self.app.update(input, DT)?;
        self.overlay.record(start.elapsed(), &self.app);
        Ok(())
    }

    fn fly(&mut self, frames: usize) -> Done {
        (0..frames).try_for_each(|_| self.step(&dodge(&self.app)))
    }

    /// Adds pictures to the animation.
    async fn film(&mut self, pictures: usize, input: fn(&App) -> Input) -> Done {
        for _ in 0..pictures {
            (0..FRAMES_PER_PICTURE).try_for_each(|_| self.step(&input(&self.app)))?;
            self.pictures += 1;
            self.shoot(&format!("rewind-{:03}", self.pictures)).await;
        }
        Ok(())
    }

    async fn shoot(&self, name: &str) {
        // Text comes out black in a frame in which macroquad makes room for new glyphs.
        view::draw(&self.app, &self.overlay);
        next_frame().await;
        view::draw(&self.app, &self.overlay);
        get_screen_data().export_png(&format!("{name}.png"));
        next_frame().await;
    }
}

fn dodge(app: &App) -> Input {
    pilot::fly(&app.fight.game)
}

fn stand_still(_: &App) -> Input {
    Input::default()
}

#[macroquad::main(window)]
async fn main() -> Done {
    let mut run =
        Recorder { app: App::new("quicksave.bin"), overlay: Overlay::visible(), pictures: 0 };
    for phase in 1..=3 {
        while run.app.fight.game.round.phase < phase {
            run.fly(1)?;
        }
        run.fly(230)?;
        run.shoot(&format!("phase-{phase}")).await;
    }

    run.film(10, dodge).await?;
    let lives = run.app.fight.game.round.lives;
    while run.app.fight.game.round.lives == lives {
        run.film(1, stand_still).await?;
    }
    run.film(10, stand_still).await?;
    run.film(14, |_| Input { is_rewinding: true, ..Input::default() }).await?;
    run.film(30, dodge).await?;

    while run.app.fight.game.round.outcome_shown < 1.0 {
        run.fly(1)?;
    }
    run.shoot("ending").await;
    Ok(())
}
