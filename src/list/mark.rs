//! The inner loop of the sweep: finds the cells that may be due.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch, i32x16, prelude::*, u32x16};
use prefetch_index::prefetch_index;

use super::column::{BLOCK, Block, Chunk, EMPTY, PAGE};

const WIDTH: usize = 16;
const CELLS_A_LINE: usize = 16;

/// How many blocks ahead their cells are fetched.
const LOOKAHEAD: usize = 6;

/// Places written for a mask whether it has that many bits or not. Few masks have more, so the
/// branch on the count is almost always predicted.
const BLIND_WRITES: usize = 4;

/// How cells are compared.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    Simd(Level),
    /// One cell at a time: what the SIMD kernels are tested against.
    #[cfg(test)]
    Scalar,
}

/// What a chunk's marking found: the blocks that it had to read, and the rows in them.
#[derive(Default)]
pub(super) struct Marks {
    blocks: SetBits,
    pub rows: SetBits,
}

/// The places of the set bits of some masks. The buffer stays longer than its contents.
#[derive(Default)]
pub(super) struct SetBits {
    buffer: Vec<u32>,
    len: usize,
}

impl SetBits {
    pub fn as_slice(&self) -> &[u32] {
        &self.buffer[..self.len]
    }

    fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    fn push(&mut self, first: u32, mut mask: u64) {
        let count = mask.count_ones() as usize;
        if self.buffer.len() < self.len + BLOCK {
            self.grow();
        }
        let (blind, rest) = self.buffer[self.len..][..BLOCK].split_at_mut(BLIND_WRITES);
        let mut write = |place: &mut u32| {
            *place = first + mask.trailing_zeros();
            mask &= mask.wrapping_sub(1);
        };
        blind.iter_mut().for_each(&mut write);
        if count > BLIND_WRITES {
            rest[..count - BLIND_WRITES].iter_mut().for_each(write);
        }
        self.len += count;
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize((self.len + PAGE).next_power_of_two(), 0);
    }
}

impl Kernel {
    /// Lists the rows whose cells are at most the chunk's limit, which the caller must disarm or
    /// rearm. Returns the least of the other cells.
    pub(super) fn mark(self, chunk: &mut Chunk<'_>, marks: &mut Marks) -> u32 {
        match self {
            Self::Simd(level) => dispatch!(level, simd => mark(Vectors(simd), chunk, marks)),
            #[cfg(test)]
            Self::Scalar => mark(Scalars, chunk, marks),
        }
    }
}

#[inline(always)]
fn mark(compare: impl Compare, chunk: &mut Chunk<'_>, marks: &mut Marks) -> u32 {
    let Marks { blocks, rows } = marks;
    let (limit, first_row, mut least) = (chunk.limit, chunk.first_row, EMPTY);
    blocks.clear();
    for (first_block, minimums) in (0..).step_by(BLOCK).zip(&*chunk.minimums) {
        let (mask, minimum) = compare.split(minimums, limit);
        least = least.min(minimum);
        blocks.push(first_block, mask);
    }

    rows.clear();
    let (blocks, minimums) = (blocks.as_slice(), cast_slice_mut(chunk.minimums));
    let cells: &[u32] = cast_slice(chunk.cells);
    let fetch = |&block: &u32| {
        let lines = (0..BLOCK).step_by(CELLS_A_LINE);
        lines.for_each(|cell| prefetch_index(cells, block as usize * BLOCK + cell));
    };
    blocks.iter().take(LOOKAHEAD).for_each(fetch);
    for (place, &block) in blocks.iter().enumerate() {
        if let Some(ahead) = blocks.get(place + LOOKAHEAD) {
            fetch(ahead);
        }
        let (mask, minimum) = compare.split(&chunk.cells[block as usize], limit);
        minimums[block as usize] = minimum;
        least = least.min(minimum);
        rows.push(first_row + block * BLOCK as u32, mask);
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

#[cfg(test)]
#[derive(Clone, Copy)]
struct Scalars;

#[cfg(test)]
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
