//! Puts due rows in order: by offset into the frame, then by stamp.

use super::row::{Due, LATE};

/// Sorts one word for each row, which needs no branches, and then moves each row once.
#[derive(Default)]
pub(super) struct Sorter {
    unsorted: Vec<Due>,
    words: Vec<u64>,
}

impl Sorter {
    pub fn sort(&mut self, rows: &mut [Due]) {
        // Waits that were made together come out of the columns in order, or in reverse.
        if rows.is_sorted_by_key(Due::key) {
            return;
        }
        if rows.iter().rev().is_sorted_by_key(Due::key) {
            return rows.reverse();
        }
        let Some(packing) = Packing::for_rows(rows) else {
            return rows.sort_unstable_by_key(Due::key);
        };
        self.unsorted.clear();
        self.unsorted.extend_from_slice(rows);
        self.words.clear();
        self.words.extend(rows.iter().zip(0..).map(|(due, index)| packing.word(due, index)));
        self.words.sort_unstable();
        for (row, word) in rows.iter_mut().zip(&self.words) {
            *row = self.unsorted[packing.index(*word)];
        }
        if packing.lost_stamp_bits > 0 {
            let alike = rows.chunk_by_mut(|a, b| packing.word(a, 0) == packing.word(b, 0));
            alike.for_each(|rows| rows.sort_unstable_by_key(Due::key));
        }
    }
}

/// How a row's key and its index fit into one word.
struct Packing {
    first_offset: u64,
    first_stamp: u64,
    /// The low bits of the stamps that there is no room for.
    lost_stamp_bits: u32,
    offset_shift: u32,
    index_bits: u32,
}

impl Packing {
    fn for_rows(rows: &[Due]) -> Option<Self> {
        let widen = |(low, high): (u64, u64), key: u64| (low.min(key), high.max(key));
        let (mut offsets, mut stamps) = ((u64::MAX, 0), (u64::MAX, 0));
        for due in rows {
            (offsets, stamps) = (widen(offsets, due.offset), widen(stamps, due.stamp & !LATE));
        }
        let bits = |(low, high): (u64, u64)| u64::BITS - (high - low).leading_zeros();
        let index_bits = bits((0, rows.len() as u64));
        let room = u64::BITS.checked_sub(bits(offsets) + LATE.count_ones() + index_bits)?;
        Some(Self {
            first_offset: offsets.0,
            first_stamp: stamps.0,
            lost_stamp_bits: bits(stamps).saturating_sub(room),
            offset_shift: index_bits + room,
            index_bits,
        })
    }

    #[inline]
    fn word(&self, due: &Due, index: u64) -> u64 {
        let offset = (due.offset - self.first_offset) << 1 | u64::from(due.stamp & LATE != 0);
        let stamp = ((due.stamp & !LATE) - self.first_stamp) >> self.lost_stamp_bits;
        offset << self.offset_shift | stamp << self.index_bits | index
    }

    #[inline]
    fn index(&self, word: u64) -> usize {
        (word & ((1 << self.index_bits) - 1)) as usize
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
