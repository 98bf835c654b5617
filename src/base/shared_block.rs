//! The last copy of one block of a table, which checkpoints share until the block is written to.

use std::sync::Arc;

/// `None` stands for a block in which nothing is in use.
pub(crate) type BlockCopy<T> = Option<Arc<[T]>>;

#[derive(Clone)]
pub(crate) struct SharedBlock<T> {
    copy: BlockCopy<T>,
    is_current: bool,
}

impl<T> Default for SharedBlock<T> {
    fn default() -> Self {
        Self { copy: None, is_current: false }
    }
}

impl<T> SharedBlock<T> {
    /// Call before each write to the block.
    #[inline(always)]
    pub fn touch(&mut self) {
        if cfg!(feature = "durable") {
            self.is_current = false;
        }
    }

    /// Calls `make` if the block has been written to since its last copy or restore.
    pub fn copy(&mut self, make: impl FnOnce() -> BlockCopy<T>) -> BlockCopy<T> {
        if !self.is_current || !cfg!(feature = "durable") {
            (self.copy, self.is_current) = (make(), true);
        }
        self.copy.clone()
    }

    /// Returns whether the block differs from `copy`. If so, the caller must write that into it.
    pub fn restore(&mut self, copy: Option<&Arc<[T]>>) -> bool {
        let is_same = self.copy.as_ref().map(Arc::as_ptr) == copy.map(Arc::as_ptr);
        let differs = !(is_same && self.is_current && cfg!(feature = "durable"));
        if differs {
            (self.copy, self.is_current) = (copy.cloned(), true);
        }
        differs
    }
}
