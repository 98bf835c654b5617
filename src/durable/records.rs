//! Copies of all sequences' records. Two copies share what did not change between them, so taking
//! one, or finding their differences, costs little more than what did.

use std::sync::Arc;

use super::record::Record;

const CHUNK: usize = 16;

/// The sums come first, beside the counts of its `Arc`, so that replacing it reads one cache line.
#[repr(C)]
pub(super) struct RecordCopy {
    hash: u64,
    rows: usize,
    record: Record,
}

impl RecordCopy {
    pub fn new(record: &Record, hash: u64) -> Arc<Self> {
        Arc::new(Self { hash, rows: record.rows(), record: record.clone() })
    }
}

type Chunk = [Option<Arc<RecordCopy>>; CHUNK];

#[derive(Clone, Default)]
pub(super) struct Records {
    chunks: Vec<Arc<Chunk>>,
    /// Sums over the records.
    hash: u64,
    rows: usize,
}

impl Records {
    #[inline]
    pub fn get(&self, index: usize) -> Option<&Record> {
        Some(&self.chunks.get(index / CHUNK)?[index % CHUNK].as_ref()?.record)
    }

    pub fn set(&mut self, index: usize, copy: Option<Arc<RecordCopy>>) {
        if index / CHUNK >= self.chunks.len() {
            self.chunks.resize(index / CHUNK + 1, Arc::default());
        }
        let slot = &mut Arc::make_mut(&mut self.chunks[index / CHUNK])[index % CHUNK];
        if let Some(old) = slot {
            self.hash = self.hash.wrapping_sub(old.hash);
            self.rows -= old.rows;
        }
        if let Some(new) = &copy {
            self.hash = self.hash.wrapping_add(new.hash);
            self.rows += new.rows;
        }
        *slot = copy;
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// How many rows of waits the records hold.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Visits the indices whose records the two do not share.
    pub fn for_each_difference(&self, other: &Self, mut visit: impl FnMut(usize)) {
        for place in 0..self.chunks.len().max(other.chunks.len()) {
            let [ours, theirs] = [self, other].map(|it| it.chunks.get(place));
            if ours.map(Arc::as_ptr) == theirs.map(Arc::as_ptr) {
                continue;
            }
            for slot in 0..CHUNK {
                let address = |chunk: Option<&Arc<Chunk>>| chunk?[slot].as_ref().map(Arc::as_ptr);
                if address(ours) != address(theirs) {
                    visit(place * CHUNK + slot);
                }
            }
        }
    }
}
