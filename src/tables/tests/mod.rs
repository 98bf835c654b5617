//! Each table alone, with no runtime round it.

mod entities;
mod queues;
mod scale_scan;
mod sequences;
mod timers;
mod waits;

use super::{Key, Stamp, Stamps, TieBreak};
use crate::{
    base::id::Id,
    list::{Due, List, Sweeper},
    time::{Base, Nanos, Timeline},
};

const MS: Nanos = 1_000_000;

/// The clocks and the sweep, for a table of rows.
#[derive(Default)]
struct Time {
    timeline: Timeline,
    sweeper: Sweeper,
    stamps: Stamps,
}

impl Time {
    fn stamp(&mut self) -> Stamp {
        self.stamps.next(TieBreak::CreationOrder)
    }

    /// Begins a frame, and returns the rows that are due in it, in game time.
    fn advance(&mut self, dt: Nanos, list: List<'_>) -> Vec<Due> {
        self.timeline.advance(dt);
        let horizons = [Some(self.timeline.reach(Base::Game))];
        let mut due = Vec::new();
        self.sweeper.sweep([list], Base::Game.lane(), horizons, self.timeline.frames(), &mut due);
        due
    }
}

fn key(number: u32) -> Key {
    Key { serial: number.into(), index: Id::new(number) }
}
