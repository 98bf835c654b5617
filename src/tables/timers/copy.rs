//! The table of timers in a checkpoint.

use foldhash::HashMap;

use super::{Repeats, TimerGeneration, TimerId, TimerRow, TimerState, Timers};
use crate::{
    base::{by_id::ByIdCopy, hash::Hasher, ring::Ring},
    tables::{row::Flags, rows::RowsCopy},
    time::Timeline,
};

pub(crate) struct TimersCopy {
    rows: RowsCopy<TimerRow>,
    rings: ByIdCopy<Ring>,
    repeats: HashMap<TimerId, Repeats>,
    retired: Vec<TimerId>,
}

impl Timers {
    /// How many have not been dropped.
    pub fn count(&self) -> usize {
        self.rows.in_use()
    }

    pub fn is_sparse(&self, count: usize) -> bool {
        self.rows.is_sparse(count + self.retired.len())
    }

    pub fn widen_gaps(&mut self, count: usize) {
        self.rows.widen_gaps(count + self.retired.len());
        self.repeats.shrink_to_fit();
    }

    pub fn copy(&mut self) -> TimersCopy {
        let Self { generation: _, rows, rings, repeats, retired } = self;
        TimersCopy {
            rows: rows.copy(),
            rings: rings.copy(),
            repeats: repeats.clone(),
            retired: retired.clone(),
        }
    }

    /// The keys of the outgoing timers then name nothing.
    pub fn restore(&mut self, copy: &TimersCopy, next: TimerGeneration) {
        let Self { generation, rows, rings, repeats, retired } = self;
        *generation = next;
        rows.restore(&copy.rows);
        rings.restore(&copy.rings);
        repeats.clone_from(&copy.repeats);
        retired.clone_from(&copy.retired);
    }
}

impl TimersCopy {
    pub fn read(&self, id: TimerId, timeline: &Timeline) -> TimerState {
        let only = TimerId::new(0);
        let repeats = self.repeats.get(&id).map(|&repeats| (only, repeats)).into_iter().collect();
        Timers { rows: self.rows.only(id), repeats, ..Timers::default() }.read(only, timeline)
    }

    pub fn hash(&self, hasher: &mut Hasher, timeline: &Timeline) {
        hasher.add_unordered(self.rows.in_use(), |hasher, (id, _)| {
            self.hash_one(id, hasher, timeline)
        });
    }

    pub fn hash_one(&self, id: TimerId, hasher: &mut Hasher, timeline: &Timeline) {
        let row = self.rows.row(id);
        let [status, deadline] = RowsCopy::status_words(row, timeline);
        let repeats = row.head.has(Flags::COUNTED).then(|| self.repeats[&id]);
        hasher.add(u64::from(row.head.has(Flags::ENDLESS)) << 16 | status);
        repeats.inspect(|it| hasher.add(u64::from(it.set) << 32 | u64::from(it.left)));
        hasher.add_all([deadline, row.span, { row.entity }.to_bits().get()]);
    }
}
