//! A table with a place for every entity id, allocated a page at a time.

const PAGE: usize = 4096;

pub(crate) struct ById<T> {
    pages: Vec<Option<Box<[T; PAGE]>>>,
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { pages: Vec::new() }
    }
}

impl<T: Copy + Default + PartialEq> ById<T> {
    #[inline]
    pub fn get(&self, id: u32) -> T {
        match self.pages.get(id as usize / PAGE) {
            Some(Some(page)) => page[id as usize % PAGE],
            _ => T::default(),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, id: u32) -> &mut T {
        let page = id as usize / PAGE;
        if page >= self.pages.len() {
            self.pages.resize(page + 1, None);
        }
        &mut self.pages[page].get_or_insert_with(Self::blank_page)[id as usize % PAGE]
    }

    #[cold]
    fn blank_page() -> Box<[T; PAGE]> {
        Box::new([T::default(); PAGE])
    }

    /// Allocates the pages for the ids below `count`.
    pub fn reserve(&mut self, count: usize) {
        for id in (0..count).step_by(PAGE) {
            self.get_mut(id as u32);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        for page in &mut self.pages {
            page.take_if(|page| page.iter().all(|item| *item == T::default()));
        }
        while self.pages.pop_if(|page| page.is_none()).is_some() {}
        self.pages.shrink_to_fit();
    }
}
