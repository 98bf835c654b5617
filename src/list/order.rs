//! Puts due rows in order: by offset into the frame, then by stamp.
//!
//! A first pass leaves each row near its place, and one insertion pass finishes the job. For a few
//! rows that first pass is `rank`. More are spread over about as many buckets, by the top bits of
//! their keys, and a crowded bucket is then treated like the whole.

use std::ops::{Range, RangeInclusive};

use super::{Due, mark::Kernel, rank};

/// The most rows that are left to the insertion pass alone.
const CROWD: usize = 16;

#[derive(Default)]
pub(super) struct Sorter {
    counts: Vec<u32>,
    /// The buckets that are yet to be spread again. Each round uses up at least three more bits of the keys.
    crowds: Vec<Range<usize>>,
}

impl Sorter {
    /// Appends `rows` to `sorted`, in order. `rows` is used as scratch space.
    pub fn sort(&mut self, kernel: Kernel, rows: &mut [Due], sorted: &mut Vec<Due>) {
        let start = sorted.len();
        sorted.extend_from_slice(rows);
        self.sort_in_place(kernel, &mut sorted[start..], rows);
    }

    /// Puts `sorted` in order. `copy` must begin equal to it, and is used as scratch space.
    pub fn sort_in_place(&mut self, kernel: Kernel, sorted: &mut [Due], copy: &mut [Due]) {
        debug_assert!(sorted == copy);
        if sorted.len() > CROWD {
            if try_shortcut(sorted) {
                return;
            }
            if !rank::try_rank(kernel, sorted, copy) {
                // A frame's offsets are spread from zero, so a rough bound will do.
                let highest = copy.iter().fold(0, |bits, due| bits | due.offset);
                self.spread(sorted, copy, 0, 0..=highest, |due| due.offset);
            }
        }
        while let Some(crowd) = self.crowds.pop() {
            let (first, rows, copy) = (crowd.start, &mut sorted[crowd.clone()], &mut copy[crowd]);
            if try_shortcut(rows) {
                continue;
            }
            copy.copy_from_slice(rows);
            if rows.iter().any(|due| due.offset != rows[0].offset) {
                self.spread(rows, copy, first, bounds(copy, |due| due.offset), |due| due.offset);
            } else if !rank::try_rank(kernel, rows, copy) {
                self.spread(rows, copy, first, bounds(copy, |due| due.stamp), |due| due.stamp);
            }
        }
        insertion_sort(sorted);
    }

    /// Moves each row near its place, given a `copy` of them. They begin at `first` in the whole.
    fn spread(
        &mut self,
        rows: &mut [Due],
        copy: &[Due],
        first: usize,
        keys: RangeInclusive<u64>,
        key: impl Fn(&Due) -> u64,
    ) {
        let (low, high) = keys.into_inner();
        let shift = (high - low).max(1).ilog2().saturating_sub(rows.len().ilog2() - 1);
        let bucket = |due: &Due| ((key(due) - low) >> shift) as usize;

        self.counts.clear();
        self.counts.resize(((high - low) >> shift) as usize + 1, 0);
        let counts = &mut self.counts[..];
        copy.iter().for_each(|due| counts[bucket(due)] += 1);
        let mut total = 0;
        for count in &mut *counts {
            if *count as usize > CROWD {
                self.crowds.push(first + total as usize..first + (total + *count) as usize);
            }
            (*count, total) = (total, total + *count);
        }
        for due in copy {
            let place = &mut counts[bucket(due)];
            rows[*place as usize] = *due;
            *place += 1;
        }
    }
}

/// Waits that were made together come out of the columns in order, or in reverse.
fn try_shortcut(rows: &mut [Due]) -> bool {
    if rows.iter().rev().is_sorted_by_key(Due::key) {
        rows.reverse();
        return true;
    }
    rows.is_sorted_by_key(Due::key)
}

fn bounds(rows: &[Due], key: impl Fn(&Due) -> u64) -> RangeInclusive<u64> {
    let (low, high) =
        rows.iter().map(key).fold((u64::MAX, 0), |(low, high), key| (low.min(key), high.max(key)));
    low..=high
}

fn insertion_sort(rows: &mut [Due]) {
    for next in 1..rows.len() {
        let (row, mut place) = (rows[next], next);
        if row.key() >= rows[next - 1].key() {
            continue;
        }
        while place > 0 && row.key() < rows[place - 1].key() {
            rows[place] = rows[place - 1];
            place -= 1;
        }
        rows[place] = row;
    }
}

/// Appends two sorted lists to `merged`, in order.
pub(crate) fn merge(left: &[Due], right: &[Due], merged: &mut Vec<Due>) {
    merged.reserve(left.len() + right.len());
    let (mut from_left, mut from_right) = (0, 0);
    while let (Some(a), Some(b)) = (left.get(from_left), right.get(from_right)) {
        let take_left = a.key() <= b.key();
        merged.push(*std::hint::select_unpredictable(take_left, a, b));
        from_left += usize::from(take_left);
        from_right += usize::from(!take_left);
    }
    merged.extend_from_slice(&left[from_left..]);
    merged.extend_from_slice(&right[from_right..]);
}
