//! Orders a few rows without a branch, by counting for each how many come before it.
//!
//! Ties are common, and their stamps come in no order. An insertion pass alone mispredicts about one
//! branch for each such row, which takes longer than comparing all pairs in vectors.

use fearless_simd::{dispatch, i32x16, prelude::*};

use super::{Due, mark::Kernel};

// A key is the top bits of a row's offset, then those of its stamp, then its index. The index keeps
// the keys apart, so no two rows get the same place.
const OFFSET_BITS: u32 = 14;
const STAMP_BITS: u32 = 10;
const INDEX_BITS: u32 = 7;

const MOST_ROWS: usize = 1 << INDEX_BITS;
const WIDTH: usize = 16;

/// How many keys have their places counted at a time.
const GROUP: usize = 2 * WIDTH;

/// Moves each row near its place, given a `copy` of them. Returns false if there are too many.
pub(super) fn try_rank(kernel: Kernel, rows: &mut [Due], copy: &[Due]) -> bool {
    match kernel {
        _ if copy.len() > MOST_ROWS => return false,
        Kernel::Simd(level) => dispatch!(level, simd => rank(simd, rows, copy)),
        #[cfg(test)]
        Kernel::Scalar => return false,
    }
    true
}

#[inline(always)]
fn rank<S: Simd>(simd: S, rows: &mut [Due], copy: &[Due]) {
    let keys = keys_of(copy);
    let all = &keys.as_chunks::<4>().0[..copy.len().div_ceil(4)];
    for (group, dues) in keys.as_chunks::<GROUP>().0.iter().zip(copy.chunks(GROUP)) {
        let (low, high) = group.split_at(WIDTH);
        let (low, high) = (i32x16::from_slice(simd, low), i32x16::from_slice(simd, high));
        let mut places = [i32x16::splat(simd, 0); 2];
        for four in all {
            for &key in four {
                // A lane that compares true is -1.
                places[0] -= low.simd_gt(key).to_vector();
                places[1] -= high.simd_gt(key).to_vector();
            }
        }
        let places = [places[0].to_array(), places[1].to_array()];
        for (due, &place) in dues.iter().zip(places.as_flattened()) {
            rows[place as usize] = *due;
        }
    }
}

/// The keys past the last row come before none.
#[inline(always)]
fn keys_of(rows: &[Due]) -> [i32; MOST_ROWS] {
    let (mut offsets, mut oldest, mut newest) = (0, u64::MAX, 0);
    for due in rows {
        (offsets, oldest, newest) =
            (offsets | due.offset, oldest.min(due.stamp), newest.max(due.stamp));
    }
    let shift = |highest: u64, bits| (u64::BITS - highest.leading_zeros()).saturating_sub(bits);
    let (offset_shift, stamp_shift) =
        (shift(offsets, OFFSET_BITS), shift(newest - oldest, STAMP_BITS));
    let mut keys = [i32::MAX; MOST_ROWS];
    for (index, (key, due)) in keys.iter_mut().zip(rows).enumerate() {
        let (offset, stamp) = (due.offset >> offset_shift, (due.stamp - oldest) >> stamp_shift);
        *key = ((offset << STAMP_BITS | stamp) << INDEX_BITS | index as u64) as i32;
    }
    keys
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;

    /// The insertion pass would hide a wrong place, at a cost in time.
    #[test]
    fn rows_that_differ_in_their_top_bits_need_no_further_pass() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in 1..=MOST_ROWS as u64 {
            let due =
                |n| Due { offset: n / 5 * 600_000, stamp: (1 << 40) + n * 77, row: 0, hint: 0 };
            let sorted: Vec<_> = (0..count).map(due).collect();
            let (mut rows, mut copy) = (vec![Due::default(); sorted.len()], sorted.clone());
            rng.shuffle(&mut copy);
            assert!(try_rank(Kernel::Simd(Level::new()), &mut rows, &copy));
            assert_eq!(rows, sorted);
        }
    }
}
