//! Puts due rows in order: by offset into the frame, then by stamp.

use super::row::Due;

/// Up to this many rows are ordered by insertion alone.
const FEW: usize = 16;

/// More buckets than this fall out of the cache and cost more than they save.
const MAX_BUCKET_BITS: u32 = 17;

/// Sorts in linear time when offsets are spread over the frame, or equal with dense stamps, and
/// in `n log n` otherwise.
#[derive(Default)]
pub(super) struct Sorter {
    buckets: Vec<u32>,
}

impl Sorter {
    /// Appends `rows` to `sorted`, in order.
    pub fn sort(&mut self, rows: &[Due], sorted: &mut Vec<Due>) {
        // Waits that were made together come out of the columns in order, or in reverse.
        if rows.is_sorted_by_key(Due::key) {
            sorted.extend_from_slice(rows);
        } else if rows.iter().rev().is_sorted_by_key(Due::key) {
            sorted.extend(rows.iter().rev());
        } else {
            let start = sorted.len();
            sorted.extend_from_slice(rows);
            let sorted = &mut sorted[start..];
            if rows.len() > FEW && !self.distribute(rows, sorted, |due| due.offset) {
                self.distribute(rows, sorted, |due| due.stamp);
            }
            insertion_sort(sorted);
        }
    }

    /// Leaves every row within `FEW` places of its own, or returns false if all keys are equal.
    fn distribute(&mut self, rows: &[Due], sorted: &mut [Due], key: impl Fn(&Due) -> u64) -> bool {
        let widen = |(low, high): (u64, u64), key: u64| (low.min(key), high.max(key));
        let (low, high) = rows.iter().map(&key).fold((u64::MAX, 0), widen);
        if low == high {
            return false;
        }
        let bucket_bits = (rows.len().ilog2() + 2).min(MAX_BUCKET_BITS);
        let shift = ((high - low).ilog2() + 1).saturating_sub(bucket_bits);
        let bucket_of = |due: &Due| ((key(due) - low) >> shift) as usize;

        self.buckets.clear();
        self.buckets.reserve(1 << bucket_bits);
        self.buckets.resize(((high - low) >> shift) as usize + 1, 0);
        let buckets = &mut self.buckets[..];
        for due in rows {
            buckets[bucket_of(due)] += 1;
        }
        let (mut start, mut all_sizes) = (0, 0);
        for bucket in buckets.iter_mut() {
            all_sizes |= *bucket;
            start += std::mem::replace(bucket, start);
        }
        for due in rows {
            let next = &mut buckets[bucket_of(due)];
            sorted[*next as usize] = *due;
            *next += 1;
        }

        if all_sizes as usize >= FEW {
            let mut start = 0;
            for end in buckets.iter().map(|&end| end as usize) {
                if end - start >= FEW {
                    sorted[start..end].sort_unstable_by_key(Due::key);
                }
                start = end;
            }
        }
        true
    }
}

fn insertion_sort(rows: &mut [Due]) {
    for next in 1..rows.len() {
        let due = rows[next];
        let mut hole = next;
        while hole > 0 && due.key() < rows[hole - 1].key() {
            rows[hole] = rows[hole - 1];
            hole -= 1;
            rows[hole] = due;
        }
    }
}

/// Appends two sorted lists to `merged`, in order.
#[cfg(feature = "rayon")]
pub(super) fn merge(left: &[Due], right: &[Due], merged: &mut Vec<Due>) {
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
