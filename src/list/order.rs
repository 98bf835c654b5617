//! Puts due rows in order: by offset into the frame, then by stamp.
//!
//! A counting pass spreads the rows over about as many buckets, by the top bits of their keys. That
//! leaves each row near its place, and one insertion pass finishes the job.

use super::Due;

/// The most rows of one bucket that are left to the insertion pass.
const CROWD: usize = 16;

#[derive(Default)]
pub(super) struct Sorter {
    counts: Vec<u32>,
}

impl Sorter {
    /// Appends `rows` to `sorted`, in order. `rows` is used as scratch space.
    pub fn sort(&mut self, rows: &mut [Due], sorted: &mut Vec<Due>) {
        let start = sorted.len();
        sorted.extend_from_slice(rows);
        if self.spread(&mut sorted[start..], rows) {
            insertion_sort(&mut sorted[start..]);
        }
    }

    /// Moves each row near its place, given a `copy` of them. Returns false if all are in place.
    fn spread(&mut self, rows: &mut [Due], copy: &mut [Due]) -> bool {
        if rows.len() <= CROWD {
            return true;
        }
        // Waits that were made together come out of the columns in order, or in reverse.
        if rows.is_sorted_by_key(Due::key) {
            return false;
        }
        if rows.iter().rev().is_sorted_by_key(Due::key) {
            rows.reverse();
            return false;
        }
        if rows.iter().any(|due| due.offset != rows[0].offset) {
            self.spread_by(rows, copy, |due| due.offset);
        } else {
            self.spread_by(rows, copy, |due| due.stamp);
        }
        true
    }

    /// Each level of recursion uses up at least four bits of the keys.
    fn spread_by(&mut self, rows: &mut [Due], copy: &mut [Due], key: impl Fn(&Due) -> u64) {
        let widen = |(low, high): (u64, u64), key: u64| (low.min(key), high.max(key));
        let (low, high) = copy.iter().map(&key).fold((u64::MAX, 0), widen);
        let shift = (high - low).max(1).ilog2().saturating_sub(rows.len().ilog2());
        let bucket = |due: &Due| ((key(due) - low) >> shift) as usize;

        self.counts.clear();
        self.counts.resize(((high - low) >> shift) as usize + 1, 0);
        let counts = &mut self.counts[..];
        copy.iter().for_each(|due| counts[bucket(due)] += 1);
        let (mut total, mut largest) = (0, 0);
        for count in &mut *counts {
            largest |= *count;
            (*count, total) = (total, total + *count);
        }
        for due in &*copy {
            let place = &mut counts[bucket(due)];
            rows[*place as usize] = *due;
            *place += 1;
        }

        if largest as usize >= CROWD {
            for crowd in rows.chunk_by_mut(|a, b| bucket(a) == bucket(b)) {
                if crowd.len() > CROWD {
                    let copy = &mut copy[..crowd.len()];
                    copy.copy_from_slice(crowd);
                    self.spread(crowd, copy);
                }
            }
        }
    }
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
