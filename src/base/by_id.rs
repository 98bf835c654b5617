//! A table with an item for every id, allocated a page at a time.
//!
//! A high id with few neighbours gets no page. Otherwise `Entity::DANGLING`, or a save with
//! scattered ids, would take far more memory than its entries need.

use std::{collections::BTreeMap, marker::PhantomData, ops::RangeInclusive, sync::Arc};

use hecs::Entity;
use prefetch_index::prefetch_index;

use super::{id::Id, shared_block::SharedBlock};

const PAGE: usize = 4096;

/// So many items are copied together.
const BLOCK: usize = 256;

/// So many pages are allocated at their first use.
const LOW_PAGES: usize = 256;

/// A later page is allocated once this many of its ids are in use.
const IDS_FOR_A_PAGE: usize = 128;

fn ids_of(page: usize) -> RangeInclusive<usize> {
    page * PAGE..=page * PAGE + (PAGE - 1)
}

struct Page<T> {
    items: [T; PAGE],
    blocks: [SharedBlock<T>; PAGE / BLOCK],
}

impl<T> Page<T> {
    #[inline(always)]
    fn get_mut(&mut self, id: usize) -> &mut T {
        self.blocks[id % PAGE / BLOCK].touch();
        &mut self.items[id % PAGE]
    }
}

pub(crate) struct ById<T, K = Entity> {
    pages: Vec<Option<Box<Page<T>>>>,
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
            Some(Some(page)) => page.items[id.index() % PAGE],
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
        self.pages[page].as_mut().expect("the page is there").get_mut(id.index())
    }

    #[cold]
    fn get_mut_without_page(&mut self, id: Id<K>) -> &mut T {
        let page = id.index() / PAGE;
        if page < LOW_PAGES || self.scattered.range(ids_of(page)).count() >= IDS_FOR_A_PAGE {
            return self.add_page(page).get_mut(id.index());
        }
        self.scattered.entry(id.index()).or_default()
    }

    pub fn prefetch(&self, id: Id<K>) {
        if let Some(Some(page)) = self.pages.get(id.index() / PAGE) {
            prefetch_index(&page.items[..], id.index() % PAGE);
        }
    }

    fn add_page(&mut self, number: usize) -> &mut Page<T> {
        self.pages.resize_with(self.pages.len().max(number + 1), || None);
        let new = || Box::new(Page { items: [T::default(); PAGE], blocks: Default::default() });
        let page = self.pages[number].get_or_insert_with(new);
        for (id, item) in self.scattered.extract_if(ids_of(number), |_, _| true) {
            *page.get_mut(id) = item;
        }
        page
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
            page.take_if(|page| page.items.iter().all(|item| *item == T::default()));
            page.iter_mut().for_each(|page| page.blocks = Default::default());
        }
        while self.pages.pop_if(|page| page.is_none()).is_some() {}
        self.pages.shrink_to_fit();
        self.scattered.retain(|_, item| *item != T::default());
    }
}

pub(crate) struct ByIdCopy<T> {
    /// Those that are not all defaults, each with its number, lowest first.
    blocks: Vec<(usize, Arc<[T]>)>,
    scattered: BTreeMap<usize, T>,
}

impl<T: Copy + Default + PartialEq, K> ById<T, K> {
    /// Each block's number, last copy and items.
    fn blocks(&mut self) -> impl Iterator<Item = (usize, &mut SharedBlock<T>, &mut [T])> {
        let pages = self.pages.iter_mut().enumerate();
        pages.filter_map(|(number, page)| Some((number, page.as_deref_mut()?))).flat_map(
            |(number, page)| {
                let blocks = page.blocks.iter_mut().zip(page.items.chunks_mut(BLOCK));
                (number * PAGE / BLOCK..)
                    .zip(blocks)
                    .map(|(number, (last, items))| (number, last, items))
            },
        )
    }

    pub fn copy(&mut self) -> ByIdCopy<T> {
        let blocks = self.blocks().filter_map(|(number, last, items)| {
            let make =
                || items.iter().any(|item| *item != T::default()).then(|| Arc::from(&*items));
            Some((number, last.copy(make)?))
        });
        ByIdCopy { blocks: blocks.collect(), scattered: self.scattered.clone() }
    }

    pub fn restore(&mut self, copy: &ByIdCopy<T>) {
        self.scattered.clear();
        copy.blocks.iter().for_each(|&(number, _)| _ = self.add_page(number * BLOCK / PAGE));
        let mut copies = copy.blocks.iter().peekable();
        for (number, last, items) in self.blocks() {
            let wanted = copies.next_if(|it| it.0 == number).map(|it| &it.1);
            match (last.restore(wanted), wanted) {
                (false, _) => {}
                (true, Some(wanted)) => items.copy_from_slice(wanted),
                (true, None) => items.fill(T::default()),
            }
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
        let mut table = ById::default();
        write(&mut table, [7, HIGH, 2 * HIGH]);
        let copy = table.copy();
        write(&mut table, (HIGH..HIGH + 1_000).chain([8, 3 * HIGH]));
        table.restore(&copy);
        let written = table.ids().filter(|&id| table.get(id) != 0).map(Id::number);
        assert!(written.eq([7, HIGH, 2 * HIGH]));
    }
}
