//! The inner loop of the sweep: finds the cells that may be due.

use fearless_simd::{Level, dispatch, i32x16, prelude::*, u32x16};

use super::column::{Chunk, EMPTY};
use crate::raw::block::{BLOCK, Block, flatten_mut};

const WIDTH: usize = 16;

/// Places written for a mask whether it has that many bits or not. Few masks have more, so the
/// branch on the count is almost always predicted.
const BLIND_WRITES: usize = 4;

/// How cells and keys are compared.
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

    /// Replaces the contents with those of `masks`, each of which comes with its first place.
    #[inline(always)]
    fn fill(&mut self, masks: impl ExactSizeIterator<Item = (u32, u64)>) {
        if self.buffer.len() < masks.len() * BLOCK {
            self.buffer.resize((masks.len() * BLOCK).next_power_of_two(), 0);
        }
        let (mut len, buffer) = (0_u32, &mut self.buffer[..]);
        for (first, mut mask) in masks {
            let count = mask.count_ones() as usize;
            let (blind, rest) = buffer[len as usize..][..BLOCK].split_at_mut(BLIND_WRITES);
            let mut write = |place: &mut u32| {
                *place = first + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            };
            blind.iter_mut().for_each(&mut write);
            if count > BLIND_WRITES {
                rest[..count - BLIND_WRITES].iter_mut().for_each(write);
            }
            len += count as u32;
        }
        self.len = len as usize;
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
    blocks.fill(chunk.minimums.iter().enumerate().map(
        #[inline(always)]
        |(page, minimums)| {
            let (mask, minimum) = compare.split(minimums, limit);
            least = least.min(minimum);
            ((page * BLOCK) as u32, mask)
        },
    ));

    let (blocks, cells) = (blocks.as_slice(), &*chunk.cells);
    let minimums = &mut flatten_mut(chunk.minimums)[..cells.len()];
    rows.fill(blocks.iter().map(
        #[inline(always)]
        |&block| {
            let (mask, minimum) = compare.split(&cells[block as usize], limit);
            minimums[block as usize] = minimum;
            least = least.min(minimum);
            (first_row + block * BLOCK as u32, mask)
        },
    ));
    least
}

trait Compare: Copy {
    /// The cells that are at most `limit` as a mask, and the least of the others.
    fn split(self, block: &Block, limit: u32) -> (u64, u32);
}

#[derive(Clone, Copy)]
struct Vectors<S>(S);

impl<S: Simd> Compare for Vectors<S> {
    /// One subtraction does both jobs: a miss wraps round, which sets its sign bit and also puts it
    /// above every hit. The nearest miss is then the unsigned maximum.
    #[inline(always)]
    fn split(self, block: &Block, limit: u32) -> (u64, u32) {
        let (cells, limits) = (block.0.as_chunks::<WIDTH>().0, u32x16::splat(self.0, limit));
        let a = limits - u32x16::load_array_ref(self.0, &cells[0]);
        let b = limits - u32x16::load_array_ref(self.0, &cells[1]);
        let c = limits - u32x16::load_array_ref(self.0, &cells[2]);
        let d = limits - u32x16::load_array_ref(self.0, &cells[3]);
        let nearest = a.max(b).max(c.max(d)).reduce_max().max(limit.wrapping_sub(EMPTY));
        // Narrowing with saturation keeps the signs, and brings all 64 into one vector.
        let low = a.bitcast::<i32x16<S>>().saturating_narrow(b.bitcast());
        let high = c.bitcast::<i32x16<S>>().saturating_narrow(d.bitcast());
        (!low.saturating_narrow(high).simd_lt(0).to_bitmask(), limit.wrapping_sub(nearest))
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
