//! Copies of all sequences' records. Successive copies share the records that did not change, so the
//! cost of taking a copy, or of comparing two, mostly follows the number that changed.
//!
//! The records that one checkpoint copies go into a batch, which is shared as a whole. Counting the
//! owners of each record would cost more than copying it. A batch's outdated records are freed only
//! with it, so when little of a batch is current, that part moves to the next one.

use std::{
    num::NonZeroU64,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use crate::durable::journal::Record;

/// The most records in a batch, and the number of locations in a chunk.
const WIDTH: usize = 256;

/// A batch's number times `WIDTH`, plus the index in it. No two copies of a record have the same one.
#[derive(Clone, Copy, PartialEq)]
struct Location(NonZeroU64);

impl Location {
    fn new(batch: u64, index: usize) -> Self {
        Self(NonZeroU64::new(batch * WIDTH as u64 + index as u64).expect("batches count from 1"))
    }

    fn batch(self) -> u64 {
        self.0.get() / WIDTH as u64
    }

    fn index(self) -> usize {
        (self.0.get() % WIDTH as u64) as usize
    }
}

#[derive(Clone, Copy)]
struct Summary {
    /// The index of the record's sequence.
    index: usize,
    bytes: usize,
    rows: usize,
}

#[derive(Default)]
struct Contents {
    records: Vec<Record>,
    /// Kept apart from the records, so that outdating a record does not read it.
    summaries: Vec<Summary>,
    bytes: usize,
}

#[derive(Clone)]
struct Batch {
    number: u64,
    contents: Arc<Contents>,
    /// How many of its records are not outdated, and their size.
    current: usize,
    current_bytes: usize,
}

/// A record in a batch.
struct Stored<'a> {
    record: &'a Record,
    /// The index of the record's sequence.
    index: usize,
    location: Location,
}

impl Batch {
    fn records(&self) -> impl Iterator<Item = Stored<'_>> {
        let Contents { records, summaries, .. } = &*self.contents;
        records.iter().zip(summaries).enumerate().map(|(place, (record, summary))| Stored {
            record,
            index: summary.index,
            location: Location::new(self.number, place),
        })
    }
}

type Chunk = [Option<Location>; WIDTH];

#[derive(Clone, Default)]
pub(in crate::durable) struct Records {
    /// By sequence index. `None` for a chunk with no record.
    chunks: Vec<Option<Arc<Chunk>>>,
    /// By number.
    batches: Vec<Batch>,
    count: usize,
    rows: usize,
}

impl Records {
    fn location(&self, index: usize) -> Option<Location> {
        self.chunks.get(index / WIDTH)?.as_ref()?[index % WIDTH]
    }

    fn batch_of(&self, location: Location) -> usize {
        self.batches.partition_point(|batch| batch.number < location.batch())
    }

    fn record_at(&self, location: Location) -> &Record {
        &self.batches[self.batch_of(location)].contents.records[location.index()]
    }

    pub fn get(&self, index: usize) -> Option<&Record> {
        Some(self.record_at(self.location(index)?))
    }

    /// In no order that peers share.
    pub fn iter(&self) -> impl Iterator<Item = &Record> {
        self.batches
            .iter()
            .flat_map(|batch| batch.records().filter(|it| self.is_current(it)))
            .map(|it| it.record)
    }

    fn is_current(&self, stored: &Stored<'_>) -> bool {
        self.location(stored.index) == Some(stored.location)
    }

    /// How many rows of waits the records hold.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Begins to replace about `count` records.
    pub fn update(&mut self, count: usize) -> Update<'_> {
        Update { records: self, expected: count, open: None, outdated: Vec::with_capacity(count) }
    }

    /// Visits the indices whose records the two do not share.
    pub fn for_each_difference(&self, other: &Self, mut visit: impl FnMut(usize)) {
        for number in 0..self.chunks.len().max(other.chunks.len()) {
            let [ours, theirs] = [self, other].map(|it| it.chunks.get(number)?.as_deref());
            if ours.map(std::ptr::from_ref) != theirs.map(std::ptr::from_ref) {
                let pairs =
                    ours.unwrap_or(&[None; WIDTH]).iter().zip(theirs.unwrap_or(&[None; WIDTH]));
                (number * WIDTH..)
                    .zip(pairs)
                    .filter(|(_, (a, b))| a != b)
                    .for_each(|it| visit(it.0));
            }
        }
    }

    /// Sets the location of a sequence's record. Returns the old location, if it was another.
    fn relocate(&mut self, index: usize, new: Option<Location>) -> Option<Location> {
        let old = self.location(index);
        if old == new {
            return None;
        }
        self.chunks.resize(self.chunks.len().max(index / WIDTH + 1), None);
        let chunk = &mut self.chunks[index / WIDTH];
        let locations = Arc::make_mut(chunk.get_or_insert_with(|| Arc::new([None; WIDTH])));
        locations[index % WIDTH] = new;
        if new.is_none() && locations.iter().rev().all(Option::is_none) {
            *chunk = None;
        }
        old
    }

    fn outdate(&mut self, location: Location) {
        let batch = self.batch_of(location);
        let batch = &mut self.batches[batch];
        let summary = batch.contents.summaries[location.index()];
        (batch.current, batch.current_bytes) =
            (batch.current - 1, batch.current_bytes - summary.bytes);
        (self.count, self.rows) = (self.count - 1, self.rows - summary.rows);
    }
}

/// Replaces records, each at most once. The change is complete after [`finish`](Self::finish).
pub(in crate::durable) struct Update<'a> {
    records: &'a mut Records,
    expected: usize,
    /// The batch that is being filled, with its number.
    open: Option<(u64, Contents)>,
    /// These are counted in one go, so that their cache misses overlap.
    outdated: Vec<Location>,
}

impl Update<'_> {
    pub fn remove(&mut self, index: usize) {
        self.outdated.extend(self.records.relocate(index, None));
    }

    pub fn set(&mut self, index: usize, record: &Record) {
        // A number is never used again, not even after a restore.
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
        let (number, contents) = self.open.get_or_insert_with(|| {
            let room = self.expected.clamp(1, WIDTH);
            let (records, summaries) = (Vec::with_capacity(room), Vec::with_capacity(room));
            (NEXT_NUMBER.fetch_add(1, Ordering::Relaxed), Contents { records, summaries, bytes: 0 })
        });
        self.expected = self.expected.saturating_sub(1);
        let location = Location::new(*number, contents.records.len());
        self.outdated.extend(self.records.relocate(index, Some(location)));
        let summary = Summary { index, bytes: record.bytes(), rows: record.rows() };
        contents.records.push(record.clone());
        contents.summaries.push(summary);
        contents.bytes += summary.bytes;
        self.records.count += 1;
        self.records.rows += summary.rows;
        if contents.records.len() == WIDTH {
            self.close();
        }
    }

    fn close(&mut self) {
        self.outdated.drain(..).for_each(|location| self.records.outdate(location));
        if let Some((number, contents)) = self.open.take() {
            let (current, current_bytes) = (contents.records.len(), contents.bytes);
            self.records.batches.push(Batch {
                number,
                contents: contents.into(),
                current,
                current_bytes,
            });
        }
    }

    /// Empties the batches that are mostly outdated, and the small batches if there are many. So the
    /// copies take at most eight times the size of the current records, and the number of batches follows
    /// the number of records.
    pub fn finish(mut self) {
        self.close();
        let Records { batches, count, .. } = &*self.records;
        let has_many = batches.len() > 16 + count / 8;
        let is_wasteful = |it: &&Batch| {
            it.current > 0
                && (8 * it.current_bytes < it.contents.bytes || has_many && it.current < 16)
        };
        let wasteful = Vec::from_iter(batches.iter().filter(is_wasteful).cloned());
        self.expected = wasteful.iter().map(|batch| batch.current).sum();
        for stored in wasteful.iter().flat_map(Batch::records) {
            if self.records.is_current(&stored) {
                self.set(stored.index, stored.record);
            }
        }
        self.close();
        self.records.batches.retain(|batch| batch.current > 0);
    }
}
