//! The parts of a table that a past peak has left empty, which a checkpoint skips.
//!
//! A table cannot move the items that outlive a peak, since their indices are their names. So it takes
//! the empty blocks between them off its free list, and puts one back only when that list runs out.
//! Nothing writes to a gap until then.

use std::ops::Range;

use smallvec::SmallVec;

/// A gap is a whole number of these.
pub(crate) const BLOCK: usize = 64;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Gaps {
    /// The highest first. None is empty.
    ranges: Vec<Range<usize>>,
    /// How many items lay outside the gaps when those were last widened, and how many were in use.
    last_outside: usize,
    last_used: usize,
}

impl Gaps {
    /// The ranges of the first `len` indices that lie outside the gaps, lowest first.
    pub fn spans(&self, len: usize) -> impl DoubleEndedIterator<Item = Range<usize>> + Clone {
        let span_below = move |gap: usize| {
            let start = self.ranges.get(gap).map_or(0, |below| below.end).min(len);
            start..gap.checked_sub(1).map_or(len, |above| self.ranges[above].start.min(len))
        };
        (0..=self.ranges.len()).rev().map(span_below).filter(|span| !span.is_empty())
    }

    /// How many indices lie in gaps.
    pub fn len(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    /// Whether a table of `len` items, of which `used` are in use, should look for more gaps. Scattered
    /// items leave none, so it looks again only once the table has changed much.
    pub fn are_due(&self, len: usize, used: usize) -> bool {
        let outside = len - self.len();
        outside > 4 * (used + BLOCK)
            && (outside > 2 * self.last_outside || 2 * used < self.last_used)
    }

    /// Adds each whole block of free items. The caller must then link its free list again.
    pub fn widen(&mut self, len: usize, used: usize, is_free: impl Fn(usize) -> bool) {
        let starts = self.spans(len / BLOCK * BLOCK).flat_map(|span| span.step_by(BLOCK));
        let empty = starts.map(|start| start..start + BLOCK).filter(|it| it.clone().all(&is_free));
        let mut ranges = Vec::from_iter(empty.chain(self.ranges.iter().cloned()));
        ranges.sort_unstable_by_key(|range| std::cmp::Reverse(range.start));
        ranges.dedup_by(|lower, higher| {
            let is_joined = lower.end == higher.start;
            if is_joined {
                higher.start = lower.start;
            }
            is_joined
        });
        ranges.shrink_to_fit();
        self.ranges = ranges;
        (self.last_outside, self.last_used) = (len - self.len(), used);
    }

    /// Takes the lowest block out of the gaps, for the caller to put on its free list.
    pub fn take_block(&mut self) -> Option<Range<usize>> {
        let lowest = self.ranges.last_mut()?;
        let block = lowest.start..lowest.start + BLOCK;
        lowest.start = block.end;
        self.ranges.pop_if(|lowest| Range::is_empty(lowest));
        Some(block)
    }
}

/// A copy of some spans of a vector.
pub(crate) struct Packed<T> {
    items: Vec<T>,
    /// Each with the place of its first item in `items`.
    spans: SmallVec<[(Range<usize>, usize); 1]>,
    len: usize,
}

impl<T: Copy> Packed<T> {
    /// `spans` must be in ascending order.
    pub fn of(vector: &[T], spans: impl Iterator<Item = Range<usize>> + Clone) -> Self {
        let mut items = Vec::with_capacity(spans.clone().map(|span| span.len()).sum());
        let pack = |span: Range<usize>| {
            let place = items.len();
            items.extend_from_slice(&vector[span.clone()]);
            (span, place)
        };
        let spans = spans.filter(|span| !span.is_empty()).map(pack).collect();
        Self { items, spans, len: vector.len() }
    }

    /// Each with its index in the vector.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.spans.iter().flat_map(|(span, place)| span.clone().zip(&self.items[*place..]))
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        let (span, place) = self.spans.get(self.spans.partition_point(|it| it.0.end <= index))?;
        self.items.get(place + index.checked_sub(span.start)?)
    }

    /// Leaves what lies between the spans as it is, or `blank` where the vector has to grow.
    pub fn restore(&self, vector: &mut Vec<T>, blank: T) {
        vector.resize(self.len, blank);
        for (span, place) in &self.spans {
            vector[span.clone()].copy_from_slice(&self.items[*place..][..span.len()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_the_whole_blocks_that_are_free() {
        let (mut gaps, used) = (Gaps::default(), [3, 300, 700]);
        gaps.widen(710, 3, |index| !used.contains(&index));
        assert!(gaps.spans(710).eq([0..64, 256..320, 640..710]));
        assert!(gaps.spans(270).eq([0..64, 256..270]));

        let vector = Vec::from_iter(0..710);
        let (packed, mut restored) = (Packed::of(&vector, gaps.spans(710)), Vec::new());
        packed.restore(&mut restored, 0);
        assert_eq!(
            used.map(|index| (packed.get(index), restored[index])),
            used.each_ref().map(|it| (Some(it), *it))
        );
        assert_eq!((packed.iter().count(), packed.get(100), restored[100]), (198, None, 0));

        gaps.widen(710, 3, |index| index != 3);
        assert_eq!(gaps.take_block(), Some(64..128));
        assert!(gaps.spans(710).eq([0..128, 704..710]));
    }
}
