//! Counts, and reads the engine's tables into the inspector's plain data.

use super::{
    Engine,
    sequences::State,
    timeline::{COUNT, Counter, base_of},
    timers::LINKED_TIMER,
    waits::TieBreak,
    watches::DESPAWN,
};
use crate::{
    Clock, SequenceId, Stats,
    list::{Flags, Lane, Row, RowId, Status},
    report::inspect::{Remaining, SequenceInfo, Snapshot, TimerInfo, WaitInfo, WaitKind},
    time::{Base, Nanos, duration},
};

#[derive(Default)]
pub(super) struct Tally {
    pub sequences: usize,
    pub timed_rows: usize,
    pub polls: usize,
    polls_in_last_tick: usize,
    peak: Stats,
}

impl Tally {
    #[inline]
    pub fn add_sequence(&mut self) {
        self.sequences += 1;
        self.peak.sequences = self.peak.sequences.max(self.sequences);
    }

    #[inline]
    pub fn remove_row(&mut self, lane: Lane) {
        self.timed_rows -= usize::from(base_of(lane).is_some());
    }

    pub fn begin_tick(&mut self) {
        self.polls = 0;
        self.peak = self.peak();
    }

    pub fn end_tick(&mut self) {
        self.polls_in_last_tick = self.polls;
        self.peak = self.peak();
    }

    fn peak(&self) -> Stats {
        let waits = self.peak.waits.max(self.timed_rows);
        Stats { waits, resumed: self.peak.resumed.max(self.polls_in_last_tick), ..self.peak }
    }
}

impl Engine {
    pub fn stats(&self) -> Stats {
        let Tally { sequences, timed_rows, polls_in_last_tick, .. } = self.tally;
        Stats { sequences, waits: timed_rows, resumed: polls_in_last_tick }
    }

    pub fn snapshot(&self, id_of: impl Fn(super::Key) -> SequenceId) -> Snapshot {
        let mut waits = self.survey_waits(|_| true).into_iter().peekable();
        let sequences = self.sequences.live().map(|key| {
            let sequence = &self.sequences[key.index];
            let own_waits = std::iter::from_fn(|| waits.next_if(|wait| wait.0 == key.index));
            SequenceInfo {
                id: id_of(key),
                name: self.name_of(key.index),
                owner: sequence.owner,
                started_at: self.sites[sequence.site].location,
                age: duration(self.age(self.sequences.started_at(key.index))),
                is_suspended: sequence.state.contains(State::SUSPENDED),
                waits: own_waits.map(|(_, wait)| wait).collect(),
            }
        });
        let mut timers: Vec<_> = self.list.iter().filter(|(_, row)| is_live_timer(row)).collect();
        timers.sort_unstable_by_key(|(_, row)| row.stamp);
        Snapshot {
            sequences: sequences.collect(),
            timers: timers.into_iter().filter_map(|(id, row)| self.timer_info(id, row)).collect(),
            stats: self.stats(),
            peak: self.tally.peak(),
        }
    }

    /// The waits of live sequences whose ages pass the test, by sequence, oldest sequence first.
    pub(super) fn survey_waits(&self, wanted: impl Fn(Nanos) -> bool) -> Vec<(u32, WaitInfo)> {
        let is_live = |index| self.sequences.get(index).is_some_and(|sequence| sequence.is_live());
        let mut found = Vec::new();
        let mut has_row = vec![false; self.sequences.slots.len()];
        for (id, row) in self.list.iter() {
            if row.status.is_pending() && !row.flags.contains(Flags::TIMER) {
                let index = self.foreign.sequence_behind(row.target);
                if is_live(index) {
                    has_row[index as usize] = true;
                    if wanted(self.age(row.detail)) {
                        found.push((index, self.wait_info(id, row)));
                    }
                }
            }
        }
        for (index, sequence) in (0..).zip(&self.sequences.slots).filter(|it| it.1.is_live()) {
            let notes = self.notes_of(index).map(|note| (note.kind, note.location, note.since));
            let is_silent = !has_row[index as usize] && self.notes_of(index).next().is_none();
            let is_ready = sequence.state.intersects(State::QUEUED | State::MISSED)
                || index == self.ready.running;
            let kind = if is_ready { WaitKind::Ready } else { WaitKind::Foreign };
            let fallback = (kind, self.sites[sequence.site].location, Some(sequence.polled_at));
            for (kind, location, since) in notes.chain(is_silent.then_some(fallback)) {
                let age = since.map_or(0, |since| self.age(since));
                if wanted(age) {
                    found.push((index, WaitInfo::new(kind, location, duration(age))));
                }
            }
        }
        found.sort_by_key(|(index, wait)| (self.sequences[*index].serial, wait.location));
        found
    }

    fn age(&self, since: Nanos) -> Nanos {
        self.timeline.today.saturating_sub(since)
    }

    fn is_stopped(&self, id: RowId, base: Base) -> bool {
        self.timeline.settings.rate(base).is_zero() || self.is_frozen(id)
    }

    fn wait_info(&self, id: RowId, row: &Row) -> WaitInfo {
        let info = |kind| {
            WaitInfo::new(kind, self.sites[row.site].location, duration(self.age(row.detail)))
        };
        let Some(lane) = row.status.lane() else {
            return info(if row.deadline == DESPAWN { WaitKind::Despawn } else { WaitKind::Timer });
        };
        let is_limit = row.stamp & TieBreak::Last as u64 != 0;
        let (kind, base) = match Counter::of(lane) {
            None => (if is_limit { WaitKind::Timeout } else { WaitKind::Seconds }, base_of(lane)),
            Some(Counter::Ticks) => (WaitKind::Frames, None),
            Some(Counter::LateTicks) => (WaitKind::EndOfFrame, None),
            Some(Counter::Moving(base)) => (WaitKind::GameFrames, Some(base)),
            Some(Counter::Physics(base)) => (WaitKind::PhysicsFrames, Some(base)),
        };
        let counted = if self.is_frozen(id) { 0 } else { self.timeline.count(lane) };
        let remaining = match base_of(lane) {
            Some(_) => Remaining::Time(duration(self.time_left(id))),
            None => Remaining::Frames((row.deadline.saturating_sub(counted) / COUNT) as u32),
        };
        let clock = base.map(|base| match base {
            _ if row.flags.contains(Flags::FOLLOWS) => Clock::Owner,
            Base::Game => Clock::Game,
            Base::Unscaled => Clock::Unscaled,
            Base::Real => Clock::Real,
        });
        let is_clock_stopped = base.is_some_and(|base| self.is_stopped(id, base));
        WaitInfo { clock, remaining: Some(remaining), is_clock_stopped, ..info(kind) }
    }

    fn timer_info(&self, id: RowId, row: &Row) -> Option<TimerInfo> {
        let (site, (left, span)) = (self.sites[row.site], self.timer_progress(id));
        Some(TimerInfo {
            name: (site.label.name)(),
            owner: self.entity_of(id)?,
            started_at: site.location,
            span: duration(span),
            remaining: row.status.is_pending().then(|| duration(left)),
            age: duration(span - left),
            is_repeating: row.flags.contains(Flags::REPEATING),
            is_clock_stopped: self.is_stopped(id, Base::Game),
        })
    }
}

fn is_live_timer(row: &Row) -> bool {
    row.flags.contains(LINKED_TIMER) && row.status != Status::IDLE
}
