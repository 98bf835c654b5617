//! One frame: the fight goes on or goes back, and the effects follow it.

use std::{error::Error, path::PathBuf, time::Duration};

use hecs_wait::rollback;
use macroquad::math::Vec2;

use crate::{
    LONGEST_FRAME,
    effects::Effects,
    game::{Cue, Fight, History, components::Tint},
};

const REWIND_SPEED: f32 = 2.0;

#[derive(Clone, Copy)]
pub enum Action {
    Lance,
    BulletTime,
    TogglePause,
    Restart,
    QuickSave,
    QuickLoad,
}

#[derive(Default)]
pub struct Input {
    pub steering: Vec2,
    pub is_rewinding: bool,
    pub actions: Vec<Action>,
}

pub struct App {
    pub fight: Fight,
    pub(crate) history: History,
    pub(crate) effects: Effects,
    pub(crate) is_rewinding: bool,
    save_file: PathBuf,
}

impl App {
    pub fn new(save_file: impl Into<PathBuf>) -> Self {
        let (fight, history, effects) = Default::default();
        Self { fight, history, effects, is_rewinding: false, save_file: save_file.into() }
    }

    pub fn update(&mut self, input: &Input, dt: f32) -> Result<(), rollback::Error> {
        self.is_rewinding = input.is_rewinding && !self.is_paused();
        input.actions.iter().for_each(|&action| self.act(action));

        if self.is_rewinding {
            let span = Duration::from_secs_f32(dt.min(LONGEST_FRAME) * REWIND_SPEED);
            self.history.rewind(&mut self.fight, span)?;
        } else if !self.is_paused() {
            self.fight.update(input.steering, dt);
            self.history.record(&mut self.fight)?;
        }
        self.effects.follow(&mut self.fight.game);
        self.effects.update(dt);
        Ok(())
    }

    /// The pause belongs to the effects, so that it is in no checkpoint and no save.
    fn is_paused(&self) -> bool {
        self.effects.stage.commands.is_paused()
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Lance | Action::BulletTime if self.is_paused() || self.is_rewinding => {}
            Action::Lance => self.fight.game.use_lance(),
            Action::BulletTime => self.fight.game.use_bullet_time(),
            Action::TogglePause => self.effects.stage.pause_pressed.emit(()),
            Action::Restart => {
                self.fight.game.restart();
                self.forget_the_past();
            }
            Action::QuickSave => {
                let saved = self.fight.save(&self.save_file);
                self.report(saved, "SAVED", "CANNOT SAVE");
            }
            Action::QuickLoad => {
                let loaded = self.fight.load(&self.save_file).inspect(|()| self.forget_the_past());
                self.report(loaded, "LOADED", "CANNOT LOAD");
            }
        }
    }

    fn forget_the_past(&mut self) {
        self.history.clear();
        self.effects.stage.restart();
    }

    fn report(
        &mut self,
        result: Result<(), Box<dyn Error>>,
        done: &'static str,
        failed: &'static str,
    ) {
        self.effects.stage.show(match result {
            Ok(()) => Cue::Announce(done, Tint::Cyan),
            Err(error) => {
                eprintln!("{}: {error}", self.save_file.display());
                Cue::Announce(failed, Tint::Rose)
            }
        });
    }
}
