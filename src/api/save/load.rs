//! A load's second step, which cannot fail.

use super::{format::SavedTime, part::DurableSequences, timer::Loading};
use crate::runtime::{
    Core, Scope,
    saving::{self, Clocks, LoadedTimer, NextGeneration},
};

/// The clocks and timers of a save, which have been read and checked.
pub(crate) struct CheckedLoad {
    clocks: Clocks,
    keys: NextGeneration,
    timers: Vec<LoadedTimer>,
}

impl CheckedLoad {
    /// # Errors
    /// What is impossible in them.
    pub fn new(loading: &Loading, time: SavedTime) -> Result<Self, String> {
        let (keys, timers) = loading.finish();
        time.check()?;
        timers.iter().try_for_each(|timer| timer.saved.check(&time, loading.version.get()))?;
        Ok(Self { clocks: time.into(), keys, timers: timers.into_iter().map(Into::into).collect() })
    }

    /// Ends the game that `scope` lends, and begins the loaded one. Returns its timers.
    pub fn commit(
        self,
        scope: &Scope<'_>,
        sequences: Option<<Core as DurableSequences>::Loaded>,
    ) -> Vec<LoadedTimer> {
        saving::commit_load(scope, self.clocks, self.keys, &self.timers);
        sequences.into_iter().for_each(|it| scope.core().start_loaded(it, &self.timers));
        self.timers
    }
}
