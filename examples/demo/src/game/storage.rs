//! Saving the fight to a file.

use std::{error::Error, fs, path::Path};

use super::Fight;

impl Fight {
    pub fn save(&mut self, file: &Path) -> Result<(), Box<dyn Error>> {
        // A write that fails half way must not cost the player the last save.
        let unfinished = file.with_extension("part");
        fs::write(&unfinished, self.scheduler.save_game(&mut self.game, &self.components)?)?;
        Ok(fs::rename(unfinished, file)?)
    }

    /// After an error the fight goes on as it was.
    pub fn load(&mut self, file: &Path) -> Result<(), Box<dyn Error>> {
        Ok(self.scheduler.load_game(&mut self.game, &self.components, &fs::read(file)?)?)
    }
}
