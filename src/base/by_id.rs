//! A table with an item for every id, allocated a page at a time.
//!
//! A high id with few neighbours gets no page. Otherwise `Entity::DANGLING`, or a save with
//! scattered ids, would take far more memory than its entries need.

use std::{collections::BTreeMap, marker::PhantomData, ops::RangeInclusive};

use hecs::Entity;
use prefetch_index::prefetch_index;

use super::id::Id;

const PAGE: usize = 4096;

/// So many pages are allocated at their first use.
const LOW_PAGES: usize = 256;

/// A later page is allocated once this many of its ids are in use.
const IDS_FOR_A_PAGE: usize = 128;

fn ids_of(page: usize) -> RangeInclusive<usize> {
    page * PAGE..=page * PAGE + (PAGE - 1)
}

#[derive(Clone)]
pub(crate) struct ById<T, K = Entity> {
    pages: Vec<Option<Box<[T; PAGE]>>>,
    /// The items that have no page.
    scattered: BTreeMap<usize, T>,
    key: PhantomData<Id<K>>,
}

impl<T, K> Default for ById<T, K> {
    fn default() -> Self {
        Self { pages: Vec::new(), scattered: BTreeMap::new(), key: PhantomData }
    }
}

impl<T: Copy + Default + PartialEq, K> ById<T, K> {
    /// The default, where nothing has been written.
    #[inline]
    pub fn get(&self, id: Id<K>) -> T {
        match self.pages.get(id.index() / PAGE) {
            Some(Some(page)) => page[id.index() % PAGE],
            _ if self.scattered.is_empty() => T::default(),
            _ => self.get_scattered(id),
        }
    }

    #[cold]
    fn get_scattered(&self, id: Id<K>) -> T {
        self.scattered.get(&id.index()).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: Id<K>) -> &mut T {
        let page = id.index() / PAGE;
        if !matches!(self.pages.get(page), Some(Some(_))) {
            return self.get_mut_without_page(id);
        }
        &mut self.pages[page].as_mut().expect("the page is there")[id.index() % PAGE]
    }

    #[cold]
    fn get_mut_without_page(&mut self, id: Id<K>) -> &mut T {
        let page = id.index() / PAGE;
        if page < LOW_PAGES || self.scattered.range(ids_of(page)).count() >= IDS_FOR_A_PAGE {
            return &mut self.add_page(page)[id.index() % PAGE];
        }
        self.scattered.entry(id.index()).or_default()
    }

    pub fn prefetch(&self, id: Id<K>) {
        if let Some(Some(page)) = self.pages.get(id.index() / PAGE) {
            prefetch_index(&page[..], id.index() % PAGE);
        }
    }

    fn add_page(&mut self, page: usize) -> &mut [T; PAGE] {
        self.pages.resize(self.pages.len().max(page + 1), None);
        let items = self.pages[page].get_or_insert_with(|| Box::new([T::default(); PAGE]));
        for (id, item) in self.scattered.extract_if(ids_of(page), |_, _| true) {
            items[id % PAGE] = item;
        }
        items
    }

    /// Every id that may have been written to. Those that have no page come last.
    pub fn ids(&self) -> impl Iterator<Item = Id<K>> {
        let pages = self.pages.iter().enumerate().filter(|(_, page)| page.is_some());
        let ids = pages.flat_map(|(page, _)| ids_of(page)).chain(self.scattered.keys().copied());
        ids.map(|id| Id::new(id as u32))
    }

    /// Allocates the pages for the ids below `count`.
    pub fn reserve(&mut self, count: usize) {
        (0..count.div_ceil(PAGE)).for_each(|page| _ = self.add_page(page));
    }

    pub fn shrink_to_fit(&mut self) {
        for page in &mut self.pages {
            page.take_if(|page| page.iter().all(|item| *item == T::default()));
        }
        while self.pages.pop_if(|page| page.is_none()).is_some() {}
        self.pages.shrink_to_fit();
        self.scattered.retain(|_, item| *item != T::default());
    }
}

pub(crate) struct ByIdCopy<T> {
    /// The first items of each page, with its number.
    pages: Vec<(usize, Box<[T]>)>,
    scattered: BTreeMap<usize, T>,
}

impl<T: Copy + Default + PartialEq> ById<T> {
    /// Copies the items of the ids below `end`.
    pub fn copy(&self, end: usize) -> ByIdCopy<T> {
        let pages = self.pages.iter().enumerate().take(end.div_ceil(PAGE));
        let copy = |(index, page): (usize, &Option<Box<[T; PAGE]>>)| {
            Some((index, page.as_ref()?[..PAGE.min(end - index * PAGE)].into()))
        };
        ByIdCopy { pages: pages.filter_map(copy).collect(), scattered: self.scattered.clone() }
    }

    /// Only the ids below `end` may have been written to.
    pub fn restore(&mut self, copy: &ByIdCopy<T>, end: usize) {
        self.scattered.clear();
        copy.pages.iter().for_each(|&(index, _)| _ = self.add_page(index));
        let mut copies = copy.pages.iter().peekable();
        for (index, page) in self.pages.iter_mut().enumerate() {
            let Some(page) = page else { continue };
            let items = copies.next_if(|it| it.0 == index).map_or(&[][..], |it| &it.1);
            page[..items.len()].copy_from_slice(items);
            let written = end.saturating_sub(index * PAGE).clamp(items.len(), PAGE);
            page[items.len()..written].fill(T::default());
        }
        for (&id, &item) in &copy.scattered {
            *self.get_mut(Id::new(id as u32)) = item;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HIGH: u32 = (LOW_PAGES * PAGE) as u32;

    fn write(table: &mut ById<u32>, ids: impl IntoIterator<Item = u32>) {
        ids.into_iter().for_each(|id| *table.get_mut(Id::new(id)) = id);
    }

    fn holds(table: &ById<u32>, ids: impl IntoIterator<Item = u32>) -> bool {
        ids.into_iter().all(|id| table.get(Id::new(id)) == id)
    }

    #[test]
    fn scattered_ids_take_no_pages() {
        let (mut table, ids) = (ById::default(), (HIGH..=u32::MAX).rev().step_by(1_000_003));
        write(&mut table, ids.clone());
        assert!(holds(&table, ids) && table.pages.is_empty());
        assert_eq!(table.get(Id::new(u32::MAX - 1)), 0);
    }

    #[test]
    fn neighbours_move_to_a_page() {
        let mut table = ById::default();
        write(&mut table, HIGH..HIGH + 1_000);
        assert!(holds(&table, HIGH..HIGH + 1_000) && table.scattered.is_empty());
    }

    #[test]
    fn a_restore_undoes_writes_on_both_sides_of_that_move() {
        let (mut table, end) = (ById::default(), u32::MAX as usize);
        write(&mut table, [7, HIGH, 2 * HIGH]);
        let copy = table.copy(end);
        write(&mut table, (HIGH..HIGH + 1_000).chain([8, 3 * HIGH]));
        table.restore(&copy, end);
        let written = table.ids().filter(|&id| table.get(id) != 0).map(Id::number);
        assert!(written.eq([7, HIGH, 2 * HIGH]));
    }
}
