//! Call sites as two-byte numbers, so that every row can say where it came from.

use std::{
    any::{TypeId, type_name},
    cell::Cell,
    ops::Index,
    panic::Location,
    ptr,
};

use foldhash::HashMap;

pub(crate) type Caller = &'static Location<'static>;

const CACHE_ENTRIES: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SiteId(u16);

impl SiteId {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The type that a call site deals in: a sequence's body or a timer's marker.
pub(crate) struct Label {
    pub id: TypeId,
    pub name: fn() -> &'static str,
}

impl Label {
    pub const fn of<T: ?Sized + 'static>() -> &'static Self {
        const { &Self { id: TypeId::of::<T>(), name: type_name::<T> } }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub location: Caller,
    pub label: &'static Label,
}

fn address<T>(value: &T) -> usize {
    ptr::from_ref(value).addr()
}

/// Remembers one value for each of the call sites that were used last.
pub(crate) struct SiteCache<T>([Cell<(usize, T)>; CACHE_ENTRIES]);

impl<T: Default> Default for SiteCache<T> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Cell::default()))
    }
}

impl<T: Copy> SiteCache<T> {
    fn entry(&self, location: Caller) -> &Cell<(usize, T)> {
        &self.0[address(location) / align_of::<Location>() % CACHE_ENTRIES]
    }

    pub fn get(&self, location: Caller) -> Option<T> {
        let (key, value) = self.entry(location).get();
        (key == address(location)).then_some(value)
    }

    pub fn set(&self, location: Caller, value: T) {
        self.entry(location).set((address(location), value));
    }
}

/// Addresses stand in for values, so equal sites at two addresses merely get two numbers.
#[derive(Default)]
pub(crate) struct Sites {
    cache: SiteCache<(usize, SiteId)>,
    ids: HashMap<(usize, usize), SiteId>,
    sites: Vec<Site>,
}

impl Sites {
    /// # Panics
    /// If there is no number left. Call it before changing anything, and from the game's own call,
    /// so that only that call fails.
    #[inline]
    pub fn id(&mut self, site: Site) -> SiteId {
        match self.cache.get(site.location) {
            Some((label, id)) if label == address(site.label) => id,
            _ => self.look_up(site),
        }
    }

    #[cold]
    fn look_up(&mut self, site: Site) -> SiteId {
        let key = (address(site.location), address(site.label));
        let id = *self.ids.entry(key).or_insert_with(|| {
            let Ok(id) = u16::try_from(self.sites.len()) else {
                panic!("a scheduler tells at most 65,536 call sites apart");
            };
            self.sites.push(site);
            SiteId(id)
        });
        self.cache.set(site.location, (address(site.label), id));
        id
    }
}

impl Index<SiteId> for Sites {
    type Output = Site;

    fn index(&self, id: SiteId) -> &Site {
        &self.sites[id.index()]
    }
}
