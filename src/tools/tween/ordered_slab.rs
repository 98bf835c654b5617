//! A slab that is visited oldest first, by a cursor that survives any insertion or removal.

use slab::Slab;

/// Names no item. It marks the gaps that removed items leave in `order`.
pub(super) const NO_KEY: u32 = u32::MAX;

pub(super) struct OrderedSlab<T> {
    /// Each item with its place in `order`.
    items: Slab<(T, u32)>,
    /// The keys, oldest first. At most half are gaps.
    order: Vec<u32>,
    /// The place in `order` to visit next.
    cursor: usize,
}

impl<T> Default for OrderedSlab<T> {
    fn default() -> Self {
        Self { items: Slab::new(), order: Vec::new(), cursor: 0 }
    }
}

impl<T> OrderedSlab<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Returns the item's key, which is its own until it is removed.
    #[inline]
    pub fn push(&mut self, item: T) -> u32 {
        let key = self.items.insert((item, self.order.len() as u32)) as u32;
        self.order.push(key);
        key
    }

    #[inline]
    pub fn get_mut(&mut self, key: u32) -> Option<&mut T> {
        self.items.get_mut(key as usize).map(|(item, _)| item)
    }

    #[inline]
    pub fn remove(&mut self, key: u32) -> T {
        let place = self.items[key as usize].1 as usize;
        debug_assert_eq!(self.order[place], key);
        self.order[place] = NO_KEY;
        if self.order.len() > 2 * (self.items.len() - 1) {
            self.close_gaps();
        }
        self.items.remove(key as usize).0
    }

    #[cold]
    fn close_gaps(&mut self) {
        self.cursor = self.order[..self.cursor].iter().filter(|&&key| key != NO_KEY).count();
        self.order.retain(|&key| key != NO_KEY);
        for (place, &key) in (0..).zip(&self.order) {
            self.items[key as usize].1 = place;
        }
    }

    /// Puts the cursor before the oldest item.
    pub fn rewind(&mut self) {
        self.cursor = 0;
    }

    #[inline]
    pub fn rest(&mut self) -> Rest<'_, T> {
        Rest { items: &mut self.items, order: &self.order, cursor: &mut self.cursor }
    }

    pub fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
        self.order.shrink_to_fit();
    }
}

/// The items from the cursor on.
pub(super) struct Rest<'a, T> {
    items: &'a mut Slab<(T, u32)>,
    order: &'a [u32],
    cursor: &'a mut usize,
}

impl<T> Rest<'_, T> {
    /// Moves the cursor past the next item, and gives that with its key.
    #[inline(always)]
    pub fn next(&mut self) -> Option<(u32, &mut T)> {
        loop {
            let key = *self.order.get(*self.cursor)?;
            *self.cursor += 1;
            if self.items.contains(key as usize) {
                return Some((key, &mut self.items[key as usize].0));
            }
        }
    }

    /// Has the item that `next` gave last be given again.
    pub fn put_back(&mut self) {
        *self.cursor -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cursor_visits_what_is_left_in_order_and_gaps_stay_few() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut slab = OrderedSlab::default();
        let (mut expected, mut cursor) = (Vec::new(), 0);
        for item in 0..20_000 {
            match rng.u8(..16) {
                0..5 => expected.push((slab.push(item), item)),
                5..10 if !expected.is_empty() => {
                    let place = rng.usize(..expected.len());
                    let (key, item) = expected.remove(place);
                    cursor -= usize::from(place < cursor);
                    assert_eq!(slab.remove(key), item);
                }
                10 => (_, cursor) = (slab.rewind(), 0),
                _ => {
                    let next = slab.rest().next().map(|(key, item)| (key, *item));
                    assert_eq!(next, expected.get(cursor).copied());
                    cursor += usize::from(next.is_some());
                }
            }
            assert!(slab.order.len() <= 2 * expected.len());
        }
    }
}
