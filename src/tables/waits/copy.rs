//! The table of waits in a checkpoint.

use foldhash::HashMap;

use super::{Link, WaitId, WaitRow, WaitView, Waits};
use crate::{
    base::{gaps::Packed, hash::Hasher, ring::Ring},
    tables::{Left, SequenceIndex, TimerId, rows::RowsCopy},
    time::Timeline,
};

pub(crate) struct WaitsCopy {
    rows: RowsCopy<WaitRow>,
    links: Packed<Link>,
    timer_watchers: HashMap<TimerId, Ring>,
}

impl Waits {
    /// How many rows something holds.
    pub fn in_use(&self) -> usize {
        self.rows.in_use()
    }

    pub fn is_sparse(&self, used: usize) -> bool {
        self.rows.is_sparse(used)
    }

    pub fn widen_gaps(&mut self, used: usize) {
        self.rows.widen_gaps(used);
        self.timer_watchers.shrink_to_fit();
    }

    pub fn copy(&self) -> WaitsCopy {
        let Self { rows, links, timer_watchers } = self;
        WaitsCopy {
            rows: rows.copy(),
            links: rows.pack(links),
            timer_watchers: timer_watchers.clone(),
        }
    }

    pub fn restore(&mut self, copy: &WaitsCopy) {
        let Self { rows, links, timer_watchers } = self;
        rows.restore(&copy.rows);
        copy.links.restore(links, Link::default());
        timer_watchers.clone_from(&copy.timer_watchers);
    }
}

impl WaitsCopy {
    pub fn view(&self, id: WaitId, timeline: &Timeline) -> (WaitView, Left) {
        let (table, only) =
            (Waits { rows: self.rows.only(id), ..Waits::default() }, WaitId::new(0));
        (WaitView { id, ..table.view(only) }, table.left(only, timeline))
    }

    pub fn hash(
        &self,
        hasher: &mut Hasher,
        timeline: &Timeline,
        number_of: impl Fn(SequenceIndex) -> u64,
    ) {
        hasher.add_unordered(self.rows.in_use(), |hasher, (_, row)| {
            let [status, deadline] = RowsCopy::status_words(row, timeline);
            hasher.add(row.target.sequence().map_or(0, &number_of) << 16 | status);
            hasher.add(deadline);
        });
    }
}
