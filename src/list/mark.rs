//! The inner loop of the sweep: finds the cells that may be due.

use fearless_simd::{Level, dispatch, i32x16, prelude::*, u32x16};

use super::{
    column::{BLOCK, Block, Chunk, EMPTY, PAGE},
    row::RowId,
};

const WIDTH: usize = 16;

/// Rows written for a block whether it has that many hits or not. Few blocks have more, so the
/// branch on the count is almost always predicted.
const BLIND_WRITES: usize = 4;

/// How cells are compared.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Simd(Level),
    /// One cell at a time: what the SIMD kernels are tested and measured against.
    #[allow(dead_code, reason = "made by the tests and benchmarks that include this module")]
    Scalar,
}

/// The rows that a chunk's marking found. The buffer stays longer than its contents.
#[derive(Default)]
pub(super) struct Hits {
    buffer: Vec<RowId>,
    len: usize,
}

impl Hits {
    pub fn rows(&self) -> &[RowId] {
        &self.buffer[..self.len]
    }

    #[inline(always)]
    fn make_room_for_page(&mut self) {
        let needed = self.len + PAGE + BLIND_WRITES;
        if self.buffer.len() < needed {
            self.buffer.resize(needed.next_power_of_two(), 0);
        }
    }

    #[inline(always)]
    fn push(&mut self, first_row: RowId, mut mask: u64) {
        let count = mask.count_ones() as usize;
        let mut write = |slots: &mut [RowId]| {
            for slot in slots {
                *slot = first_row + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
        };
        write(&mut self.buffer[self.len..][..BLIND_WRITES]);
        if count > BLIND_WRITES {
            write(&mut self.buffer[self.len + BLIND_WRITES..self.len + count]);
        }
        self.len += count;
    }
}

impl Kernel {
    /// Lists the rows whose cells are at most the chunk's limit, which the caller must disarm or
    /// rearm. Returns the least of the other cells.
    pub(super) fn mark(self, chunk: &mut Chunk<'_>, hits: &mut Hits) -> u32 {
        match self {
            Self::Simd(level) => dispatch!(level, simd => mark(Vectors(simd), chunk, hits)),
            Self::Scalar => mark(Scalars, chunk, hits),
        }
    }
}

#[inline(always)]
fn mark(compare: impl Compare, chunk: &mut Chunk<'_>, hits: &mut Hits) -> u32 {
    hits.len = 0;
    let mut least = EMPTY;
    let pages = chunk.minimums.iter_mut().zip(chunk.cells.as_chunks::<BLOCK>().0);
    for (page, (minimums, blocks)) in pages.enumerate() {
        let (mut hot, cold_least) = compare.split(minimums, chunk.limit);
        least = least.min(cold_least);
        if hot != 0 {
            hits.make_room_for_page();
        }
        while hot != 0 {
            let block = hot.trailing_zeros() as usize;
            hot &= hot - 1;
            let (mask, minimum) = compare.split(&blocks[block], chunk.limit);
            minimums.0[block] = minimum;
            least = least.min(minimum);
            hits.push(chunk.first_row + (page * PAGE + block * BLOCK) as RowId, mask);
        }
    }
    least
}

trait Compare: Copy {
    /// The cells that are at most `limit` as a mask, and the least of the others.
    fn split(self, block: &Block, limit: u32) -> (u64, u32);
}

#[derive(Clone, Copy)]
struct Vectors<S>(S);

impl<S: Simd> Compare for Vectors<S> {
    /// One subtraction does both jobs: a hit wraps round, which sets its sign bit and also keeps
    /// it out of the unsigned minimum.
    #[inline(always)]
    fn split(self, block: &Block, limit: u32) -> (u64, u32) {
        let first_miss = limit + 1;
        let cells = block.0.as_chunks::<WIDTH>().0;
        let a = u32x16::load_array_ref(self.0, &cells[0]) - first_miss;
        let b = u32x16::load_array_ref(self.0, &cells[1]) - first_miss;
        let c = u32x16::load_array_ref(self.0, &cells[2]) - first_miss;
        let d = u32x16::load_array_ref(self.0, &cells[3]) - first_miss;
        let least = a.min(b).min(c.min(d)).reduce_min().min(EMPTY - first_miss);
        // Narrowing with saturation keeps the signs, and brings all 64 into one vector.
        let low = a.bitcast::<i32x16<S>>().saturating_narrow(b.bitcast());
        let high = c.bitcast::<i32x16<S>>().saturating_narrow(d.bitcast());
        (low.saturating_narrow(high).simd_lt(0).to_bitmask(), least + first_miss)
    }
}

#[derive(Clone, Copy)]
struct Scalars;

impl Compare for Scalars {
    fn split(self, block: &Block, limit: u32) -> (u64, u32) {
        let (mut mask, mut least) = (0, EMPTY);
        for (index, &cell) in block.0.iter().enumerate() {
            if cell <= limit {
                mask |= 1 << index;
            } else {
                least = least.min(cell);
            }
        }
        (mask, least)
    }
}
