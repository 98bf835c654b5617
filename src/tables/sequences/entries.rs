//! The entries of the table of sequences. It notes each block that is written to, so that a checkpoint
//! copies only those.

use std::ops::{Deref, Index, IndexMut};

use super::entry::{EntryCopy, Sequence};
use crate::base::{gaps::BLOCK, shared_block::SharedBlock};

#[derive(Default)]
pub(super) struct Entries {
    items: Vec<Sequence>,
    /// Empty until the first checkpoint.
    blocks: Vec<SharedBlock<EntryCopy>>,
}

impl Entries {
    #[inline(always)]
    fn touch(&mut self, index: usize) {
        if cfg!(feature = "durable")
            && let Some(block) = self.blocks.get_mut(index / BLOCK)
        {
            block.touch();
        }
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut Sequence> {
        self.touch(index);
        self.items.get_mut(index)
    }

    /// Lends the entries without marking a block as written. Use it only for `task`, which no checkpoint
    /// holds, and for `polled_at`. Only the inspector shows `polled_at`, for a sequence with no waiting
    /// row and no reason. That is normally a queued sequence, and queueing marks its block.
    #[inline(always)]
    pub fn untouched(&mut self) -> &mut [Sequence] {
        &mut self.items
    }

    pub fn push(&mut self, entry: Sequence) {
        self.touch(self.items.len());
        self.items.push(entry);
    }

    pub fn truncate(&mut self, len: usize) {
        if len < self.items.len() {
            self.items.truncate(len);
            self.blocks.truncate(len / BLOCK);
        }
    }

    /// A block's last copy, and its entries.
    pub fn block(&mut self, number: usize) -> (&mut SharedBlock<EntryCopy>, &mut [Sequence]) {
        if number >= self.blocks.len() {
            self.blocks.resize(number + 1, SharedBlock::default());
        }
        let entries = self.items.chunks_mut(BLOCK).nth(number).expect("the block is in the table");
        (&mut self.blocks[number], entries)
    }

    pub fn reserve_exact(&mut self, additional: usize) {
        self.items.reserve_exact(additional);
    }

    pub fn forget_copies(&mut self) {
        self.blocks = Vec::new();
    }

    pub fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
        self.forget_copies();
    }
}

impl Deref for Entries {
    type Target = [Sequence];

    #[inline]
    fn deref(&self) -> &[Sequence] {
        &self.items
    }
}

impl Index<usize> for Entries {
    type Output = Sequence;

    #[inline]
    fn index(&self, index: usize) -> &Sequence {
        &self.items[index]
    }
}

impl IndexMut<usize> for Entries {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut Sequence {
        self.touch(index);
        &mut self.items[index]
    }
}
