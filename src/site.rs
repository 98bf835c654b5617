//! Call sites as two-byte numbers, so that every row can say where it came from.

use std::{
    any::{TypeId, type_name},
    ops::Index,
    panic::Location,
    ptr,
};

use foldhash::HashMap;

pub(crate) type Caller = &'static Location<'static>;
pub(crate) type SiteId = u16;

const CACHE_LINES: usize = 64;

/// The type that a call site deals in: a sequence's body or a timer's marker.
pub(crate) struct Label {
    pub id: TypeId,
    pub name: fn() -> &'static str,
}

impl Label {
    pub const NONE: &'static Self = Self::of::<()>();

    pub const fn of<T: ?Sized + 'static>() -> &'static Self {
        const { &Self { id: TypeId::of::<T>(), name: type_name::<T> } }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub location: Caller,
    pub label: &'static Label,
}

/// Addresses stand in for values: equal sites at two addresses merely get two numbers.
type Key = (usize, usize);

pub(crate) struct Sites {
    cache: [(Key, SiteId); CACHE_LINES],
    ids: HashMap<Key, SiteId>,
    sites: Vec<Site>,
}

impl Default for Sites {
    fn default() -> Self {
        Self { cache: [((0, 0), 0); CACHE_LINES], ids: HashMap::default(), sites: Vec::new() }
    }
}

impl Sites {
    #[inline]
    pub fn id(&mut self, site: Site) -> SiteId {
        let key = (ptr::from_ref(site.location).addr(), ptr::from_ref(site.label).addr());
        let line = key.0 / align_of::<Location>() % CACHE_LINES;
        if self.cache[line].0 != key {
            self.cache[line] = (key, self.look_up(key, site));
        }
        self.cache[line].1
    }

    #[cold]
    fn look_up(&mut self, key: Key, site: Site) -> SiteId {
        *self.ids.entry(key).or_insert_with(|| {
            let id = SiteId::try_from(self.sites.len())
                .expect("a scheduler tells at most 65,536 call sites apart");
            self.sites.push(site);
            id
        })
    }
}

impl Index<SiteId> for Sites {
    type Output = Site;

    fn index(&self, id: SiteId) -> &Site {
        &self.sites[usize::from(id)]
    }
}
