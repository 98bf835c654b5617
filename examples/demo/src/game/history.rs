//! Rewinding: a checkpoint of every recent frame.

use std::{collections::VecDeque, time::Duration};

use hecs_wait::{
    Clock,
    rollback::{Checkpoint, Error},
};

use super::Fight;

const LENGTH: Duration = Duration::from_secs(10);

struct Snapshot {
    time: Duration,
    checkpoint: Checkpoint,
}

#[derive(Default)]
pub struct History {
    /// Oldest first.
    snapshots: VecDeque<Snapshot>,
}

impl History {
    pub fn record(
        &mut self,
        Fight { scheduler, game, components }: &mut Fight,
    ) -> Result<(), Error> {
        let time = scheduler.elapsed(Clock::Unscaled);
        let checkpoint = scheduler.checkpoint(game, components)?;
        self.snapshots.push_back(Snapshot { time, checkpoint });
        let too_old = self.snapshots.partition_point(|old| old.time + LENGTH < time);
        self.snapshots.drain(..too_old);
        Ok(())
    }

    /// Goes back to the frame that is nearest to `span` ago, and by at least one if there is one.
    pub fn rewind(
        &mut self,
        Fight { scheduler, game, .. }: &mut Fight,
        span: Duration,
    ) -> Result<(), Error> {
        let target = scheduler.elapsed(Clock::Unscaled).saturating_sub(span);
        let earlier = self.snapshots.range(..self.snapshots.len().saturating_sub(1));
        let nearest = earlier.enumerate().min_by_key(|(_, it)| it.time.abs_diff(target));
        if let Some((index, snapshot)) = nearest {
            scheduler.restore(game, &snapshot.checkpoint)?;
            self.snapshots.truncate(index + 1);
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        self.snapshots.clear();
    }

    /// How much there is to rewind, from 0 to 1.
    pub fn fullness(&self) -> f32 {
        let ends = self.snapshots.front().zip(self.snapshots.back());
        ends.map_or(0.0, |(oldest, newest)| (newest.time - oldest.time).div_duration_f32(LENGTH))
    }
}
