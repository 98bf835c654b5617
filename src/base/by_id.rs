//! A table with a place for every id, allocated a page at a time.

use std::marker::PhantomData;

use hecs::Entity;
use prefetch_index::prefetch_index;

use super::id::Id;

const PAGE: usize = 4096;

#[derive(Clone)]
pub(crate) struct ById<T, K = Entity> {
    pages: Vec<Option<Box<[T; PAGE]>>>,
    key: PhantomData<Id<K>>,
}

impl<T, K> Default for ById<T, K> {
    fn default() -> Self {
        Self { pages: Vec::new(), key: PhantomData }
    }
}

impl<T: Copy + Default + PartialEq, K> ById<T, K> {
    /// The default, where nothing has been written.
    pub fn get(&self, id: Id<K>) -> T {
        match self.pages.get(id.index() / PAGE) {
            Some(Some(page)) => page[id.index() % PAGE],
            _ => T::default(),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, id: Id<K>) -> &mut T {
        let page = id.index() / PAGE;
        if !matches!(self.pages.get(page), Some(Some(_))) {
            self.add_page(page);
        }
        &mut self.pages[page].as_mut().expect("the page was just added")[id.index() % PAGE]
    }

    #[inline]
    pub fn prefetch(&self, id: Id<K>) {
        if let Some(Some(page)) = self.pages.get(id.index() / PAGE) {
            prefetch_index(&page[..], id.index() % PAGE);
        }
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        self.pages.resize(self.pages.len().max(page + 1), None);
        self.pages[page].get_or_insert_with(|| Box::new([T::default(); PAGE]));
    }

    /// The ids of every page that has been written to.
    #[cfg(feature = "serde")]
    pub fn ids(&self) -> impl Iterator<Item = Id<K>> {
        let pages = self.pages.iter().enumerate().filter(|(_, page)| page.is_some());
        pages.flat_map(|(page, _)| page * PAGE..(page + 1) * PAGE).map(|id| Id::new(id as u32))
    }

    /// Allocates the pages for the ids below `count`.
    pub fn reserve(&mut self, count: usize) {
        (0..count.div_ceil(PAGE)).for_each(|page| self.add_page(page));
    }

    pub fn shrink_to_fit(&mut self) {
        for page in &mut self.pages {
            page.take_if(|page| page.iter().all(|item| *item == T::default()));
        }
        while self.pages.pop_if(|page| page.is_none()).is_some() {}
        self.pages.shrink_to_fit();
    }
}

/// Some of a table's items, each page's with its place.
#[cfg(feature = "durable")]
pub(crate) struct ByIdCopy<T>(Vec<(usize, Box<[T]>)>);

#[cfg(feature = "durable")]
impl<T: Copy + Default + PartialEq> ById<T> {
    /// Copies the items of the ids below `end`.
    pub fn copy(&self, end: usize) -> ByIdCopy<T> {
        let pages = self.pages.iter().enumerate().take(end.div_ceil(PAGE));
        let copy = |(place, page): (usize, &Option<Box<[T; PAGE]>>)| {
            Some((place, page.as_ref()?[..PAGE.min(end - place * PAGE)].into()))
        };
        ByIdCopy(pages.filter_map(copy).collect())
    }

    /// Only the ids below `end` may have been written to.
    pub fn restore(&mut self, ByIdCopy(copies): &ByIdCopy<T>, end: usize) {
        copies.iter().for_each(|&(place, _)| self.add_page(place));
        let mut copies = copies.iter().peekable();
        for (place, page) in self.pages.iter_mut().enumerate() {
            let Some(page) = page else { continue };
            let items = copies.next_if(|it| it.0 == place).map_or(&[][..], |it| &it.1);
            page[..items.len()].copy_from_slice(items);
            let written = end.saturating_sub(place * PAGE).clamp(items.len(), PAGE);
            page[items.len()..written].fill(T::default());
        }
    }
}
