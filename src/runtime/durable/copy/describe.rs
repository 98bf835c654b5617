//! A checkpoint's tables as text, for its dump.

use std::{fmt::Write, time::Duration};

use super::Tables;
use crate::{
    tables::{Key, RowState, TimerId, WaitId},
    time::{Base, COUNT, NEVER, Nanos, Rate},
};

fn time(nanos: Nanos) -> String {
    if nanos == NEVER { "for ever".into() } else { format!("{:?}", Duration::from_nanos(nanos)) }
}

fn factor(rate: Rate) -> f64 {
    rate.0 as f64 / Rate::ONE.0 as f64
}

impl Tables {
    pub fn describe_timer(&self, id: TimerId) -> String {
        let timer = self.timers.read(id, &self.timeline);
        let (left, span, clock) = (time(timer.left.nanos()), time(timer.span), timer.clock);
        let repeats = timer.repeats_left().map_or("endless".into(), |it| format!("{it} to come"));
        format!("timer, {:?} with {left} of {span} left on {clock:?}, {repeats}", timer.state)
    }

    pub fn describe_wait(&self, id: WaitId) -> String {
        let (wait, left) = self.waits.view(id, &self.timeline);
        let left = left.nanos();
        match (wait.state, Base::of(wait.lane)) {
            (RowState::Pending | RowState::Held, Some(_)) => format!("waits {}", time(left)),
            (RowState::Pending | RowState::Held, None) => format!("waits {} frames", left / COUNT),
            (state, _) => format!("is {state:?}"),
        }
    }

    /// Its owner, slot and suspension, each after a comma.
    pub fn describe_sequence(&self, key: Key) -> String {
        let owner = self.sequences.owner(key.index).map(|owner| format!(", on {owner:?}"));
        let slot = self.metadata.slot(key.index).filter(|_| self.sequences.is_live(key));
        let suspension = self.sequences.is_suspended(key.index).then(|| ", suspended".into());
        let end = (!self.sequences.is_live(key)).then(|| ", cancelled".into());
        [owner, slot.map(|slot| format!(", in {slot:?}")), suspension, end]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Appends a line for each clock, and for each hash.
    pub fn dump(&self, text: &mut String) {
        let (timeline, settings) = (&self.timeline, &self.timeline.settings);
        let [real, unscaled, game] =
            Base::ALL.map(|base| time(timeline.frame(base).end().reading()));
        _ = writeln!(text, "clocks: real {real}, unscaled {unscaled}, game {game}");
        _ = writeln!(
            text,
            "time: scale {:?}, paused {}, rate {:?}",
            settings.scale,
            settings.paused,
            factor(settings.rate(Base::Game))
        );
        let mut clocks = Vec::from_iter(timeline.clocks.iter().map(|(_, clock)| clock));
        clocks.sort_unstable_by_key(|clock| clock.entity);
        for clock in clocks {
            let reading = time(clock.position(timeline.game_now()).reading());
            let rate = factor(clock.rate);
            _ = writeln!(text, "clock of {:?}: {reading}, rate {rate:?}", clock.entity);
        }
        for (name, hash) in self.hashes() {
            _ = writeln!(text, "hash of {name}: {hash:016x}");
        }
    }
}
