//! A table's rows in a checkpoint, without those in its gaps.

use super::{OwnClock, Rows};
use crate::{
    base::{
        gaps::{Gaps, Packed},
        id::Id,
    },
    list::ColumnsCopy,
    tables::row::{Flags, Row, RowState},
    time::Timeline,
};

pub(in crate::tables) struct RowsCopy<R> {
    rows: Packed<R>,
    gaps: Gaps,
    columns: ColumnsCopy,
    own: Packed<OwnClock>,
    first_free: Id<R>,
    timed: usize,
}

impl<R: Row + Copy> Rows<R> {
    /// Whether most rows outside the gaps are free, given about how many are in use.
    pub fn is_sparse(&self, used: usize) -> bool {
        self.gaps.are_due(self.rows.len(), used)
    }

    pub fn widen_gaps(&mut self, used: usize) {
        self.gaps.widen(self.rows.len(), used, |index| self.rows[index].head().is(RowState::Free));
        self.link_free_rows();
    }

    /// Copies a vector that is indexed by row, without the items in gaps. It may be shorter than the
    /// table.
    pub fn pack<T: Copy>(&self, vector: &[T]) -> Packed<T> {
        Packed::of(vector, self.gaps.spans(vector.len()))
    }

    pub fn copy(&self) -> RowsCopy<R> {
        let Self { rows, gaps, columns, own, first_free, timed } = self;
        RowsCopy {
            rows: self.pack(rows),
            gaps: gaps.clone(),
            columns: columns.copy(gaps.spans(rows.len())),
            own: self.pack(own),
            first_free: *first_free,
            timed: *timed,
        }
    }

    pub fn restore(&mut self, copy: &RowsCopy<R>) {
        let Self { rows, gaps, columns, own, first_free, timed } = self;
        columns.restore(&copy.columns, gaps.spans(rows.len()));
        if *gaps != copy.gaps {
            gaps.spans(rows.len()).for_each(|span| rows[span].fill(R::default()));
            gaps.clone_from(&copy.gaps);
        }
        copy.rows.restore(rows, R::default());
        copy.own.restore(own, OwnClock::default());
        (*first_free, *timed) = (copy.first_free, copy.timed);
    }
}

impl<R: Row + Copy> RowsCopy<R> {
    pub fn row(&self, id: Id<R>) -> &R {
        self.rows.get(id.index()).expect("a row in use is in no gap")
    }

    /// The rows that are neither free nor idle.
    pub fn in_use(&self) -> impl Iterator<Item = (Id<R>, &R)> {
        let rows = self.rows.iter().filter(|(_, row)| row.head().is_in_use());
        rows.map(|(index, row)| (Id::new(index as u32), row))
    }

    /// A table in which this row is the only one and has id zero, to be read as a live one is.
    pub fn only(&self, id: Id<R>) -> Rows<R> {
        let own = Vec::from_iter(self.own.get(id.index()).copied());
        Rows { rows: vec![*self.row(id)], own, ..Rows::default() }
    }

    /// A row's state and deadline, in a form that is the same for every peer. It leaves out what a save
    /// does not keep: a counter's reading, and the lane of a row that has ended.
    pub fn status_words(row: &R, timeline: &Timeline) -> [u64; 2] {
        let head = row.head();
        let (state, lane) = (head.state(), head.lane());
        let status =
            (state as u64) << 8 | u64::from(lane.0) << 1 | u64::from(head.has(Flags::FOLLOWS));
        match state {
            RowState::Pending => [status, head.deadline.wrapping_sub(timeline.count(lane))],
            RowState::Held => [status, head.deadline],
            _ => [(state as u64) << 8, 0],
        }
    }
}
