//! The unit that the sweep reads: numbers that are aligned for SIMD loads.

use std::slice;

pub(crate) const BLOCK: usize = 64;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [u32; BLOCK]);

const _: () = assert!(size_of::<Block>() == size_of::<[u32; BLOCK]>());

pub(crate) fn flatten(blocks: &[Block]) -> &[u32] {
    // SAFETY: a block is `BLOCK` numbers with no padding, and is aligned for them.
    unsafe { slice::from_raw_parts(blocks.as_ptr().cast(), blocks.len() * BLOCK) }
}

pub(crate) fn flatten_mut(blocks: &mut [Block]) -> &mut [u32] {
    // SAFETY: as above, and any numbers make a valid block.
    unsafe { slice::from_raw_parts_mut(blocks.as_mut_ptr().cast(), blocks.len() * BLOCK) }
}
