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

const CACHE_LINES: usize = 128;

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

/// Addresses stand in for values: equal sites at two addresses merely get two numbers.
type Key = (usize, usize);

#[inline]
fn address<T>(value: &T) -> usize {
    ptr::from_ref(value).addr()
}

#[inline]
fn cache_line(location: Caller) -> usize {
    address(location) / align_of::<Location>() % CACHE_LINES
}

pub(crate) struct Sites {
    /// Waits have no label, so their cache needs only the location.
    waits: [(usize, SiteId); CACHE_LINES],
    labelled: [(Key, SiteId); CACHE_LINES],
    ids: HashMap<Key, SiteId>,
    sites: Vec<Site>,
}

impl Default for Sites {
    fn default() -> Self {
        Self {
            waits: [(0, 0); CACHE_LINES],
            labelled: [((0, 0), 0); CACHE_LINES],
            ids: HashMap::default(),
            sites: Vec::new(),
        }
    }
}

impl Sites {
    #[inline]
    pub fn id(&mut self, site: Site) -> SiteId {
        let (key, line) =
            ((address(site.location), address(site.label)), cache_line(site.location));
        if self.labelled[line].0 != key {
            self.labelled[line] = (key, self.look_up(site));
        }
        self.labelled[line].1
    }

    #[inline]
    pub fn wait_id(&mut self, location: Caller) -> SiteId {
        self.cached_wait(location).unwrap_or_else(|| {
            let id = self.look_up(Site { location, label: Label::of::<()>() });
            self.waits[cache_line(location)] = (address(location), id);
            id
        })
    }

    #[inline]
    pub fn cached_wait(&self, location: Caller) -> Option<SiteId> {
        let (key, id) = self.waits[cache_line(location)];
        (key == address(location)).then_some(id)
    }

    #[cold]
    fn look_up(&mut self, site: Site) -> SiteId {
        *self.ids.entry((address(site.location), address(site.label))).or_insert_with(|| {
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
