//! Copies of all sequences' records. Successive copies share the records that did not change. So
//! the cost of taking a copy, or of comparing two, mostly follows the number that changed.

use std::sync::Arc;

use crate::durable::journal::Record;

const CHUNK: usize = 16;

/// `rows` comes first, next to the `Arc`'s counts, so that replacing a copy reads one cache line.
#[repr(C)]
struct RecordCopy {
    rows: usize,
    record: Record,
}

type Chunk = [Option<Arc<RecordCopy>>; CHUNK];

#[derive(Clone, Default)]
pub(in crate::durable) struct Records {
    chunks: Vec<Arc<Chunk>>,
    /// The sum over the records.
    rows: usize,
}

impl Records {
    #[inline]
    pub fn get(&self, index: usize) -> Option<&Record> {
        Some(&self.chunks.get(index / CHUNK)?[index % CHUNK].as_ref()?.record)
    }

    pub fn set(&mut self, index: usize, record: Option<&Record>) {
        let copy = record.map(|it| Arc::new(RecordCopy { rows: it.rows(), record: it.clone() }));
        if index / CHUNK >= self.chunks.len() {
            self.chunks.resize(index / CHUNK + 1, Arc::default());
        }
        let entry = &mut Arc::make_mut(&mut self.chunks[index / CHUNK])[index % CHUNK];
        if let Some(old) = entry {
            self.rows -= old.rows;
        }
        if let Some(new) = &copy {
            self.rows += new.rows;
        }
        *entry = copy;
    }

    pub fn iter(&self) -> impl Iterator<Item = &Record> {
        self.chunks.iter().flat_map(|chunk| chunk.iter().flatten()).map(|it| &it.record)
    }

    /// How many rows of waits the records hold.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Visits the indices whose records the two do not share.
    pub fn for_each_difference(&self, other: &Self, mut visit: impl FnMut(usize)) {
        for chunk in 0..self.chunks.len().max(other.chunks.len()) {
            let [ours, theirs] = [self, other].map(|it| it.chunks.get(chunk));
            if ours.map(Arc::as_ptr) == theirs.map(Arc::as_ptr) {
                continue;
            }
            for offset in 0..CHUNK {
                let address = |chunk: Option<&Arc<Chunk>>| chunk?[offset].as_ref().map(Arc::as_ptr);
                if address(ours) != address(theirs) {
                    visit(chunk * CHUNK + offset);
                }
            }
        }
    }
}
