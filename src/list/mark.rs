//! The inner loop of the sweep: finds and empties the cells that may be due.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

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
    #[cfg(test)]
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
    /// Moves the rows whose cells are at most the chunk's limit into `hits`, and returns the
    /// least cell that is left.
    pub(super) fn mark(self, chunk: &mut Chunk<'_>, hits: &mut Hits) -> u32 {
        match self {
            Self::Simd(level) => dispatch!(level, simd => mark(Vectors(simd), chunk, hits)),
            #[cfg(test)]
            Self::Scalar => mark(Scalars, chunk, hits),
        }
    }
}

#[inline(always)]
fn mark(compare: impl Compare, chunk: &mut Chunk<'_>, hits: &mut Hits) -> u32 {
    hits.len = 0;
    let mut least = EMPTY;
    let pages = chunk.minimums.iter_mut().zip(chunk.cells.as_chunks_mut::<BLOCK>().0);
    for (page, (minimums, blocks)) in pages.enumerate() {
        let (mut hot, cold_least) = compare.take(minimums, chunk.limit);
        least = least.min(cold_least);
        if hot != 0 {
            hits.make_room_for_page();
        }
        while hot != 0 {
            let block = hot.trailing_zeros() as usize;
            hot &= hot - 1;
            let (mask, minimum) = compare.take(&mut blocks[block], chunk.limit);
            minimums.0[block] = minimum;
            least = least.min(minimum);
            hits.push(chunk.first_row + (page * PAGE + block * BLOCK) as RowId, mask);
        }
    }
    least
}

trait Compare: Copy {
    /// Empties the cells that are at most `limit`. Returns them as a mask, and the least other.
    fn take(self, block: &mut Block, limit: u32) -> (u64, u32);
}

#[derive(Clone, Copy)]
struct Vectors<S>(S);

impl<S: Simd> Compare for Vectors<S> {
    #[inline(always)]
    fn take(self, block: &mut Block, limit: u32) -> (u64, u32) {
        let empty = u32x16::splat(self.0, EMPTY);
        let (mut mask, mut least) = (0, empty);
        for (index, cells) in block.0.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
            let values = u32x16::load_array_ref(self.0, cells);
            let hit = values.simd_le(limit);
            let left = hit.select(empty, values);
            left.store_array(cells);
            least = least.min(left);
            mask |= hit.to_bitmask() << (index * WIDTH);
        }
        (mask, least.reduce_min())
    }
}

#[cfg(test)]
#[derive(Clone, Copy)]
struct Scalars;

#[cfg(test)]
impl Compare for Scalars {
    fn take(self, block: &mut Block, limit: u32) -> (u64, u32) {
        let (mut mask, mut least) = (0, EMPTY);
        for (index, cell) in block.0.iter_mut().enumerate() {
            if *cell <= limit {
                *cell = EMPTY;
                mask |= 1 << index;
            }
            least = least.min(*cell);
        }
        (mask, least)
    }
}
