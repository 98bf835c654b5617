//! The marker types of timers, and for each the timers that fell due in the last tick. For the
//! runtime only.

use std::any::{Any, TypeId};

use foldhash::HashMap;
use hecs::{Entity, World};

use super::TimerId;
use crate::base::{
    id::Id,
    site::{Label, SiteId},
};

pub(crate) type KindId = Id<TimerKind>;

/// What the scheduler knows of a marker type.
#[derive(Clone, Copy)]
pub(crate) struct TimerKind {
    pub label: &'static Label,
    /// Whether its timers despawn their entities.
    pub despawns: bool,
    /// Fetches the entity's component of this kind into the cache.
    pub prefetch: fn(&mut World, Entity),
    /// Visits the components of this kind: the given entity's, or else all.
    pub visit: fn(&World, Option<Entity>, &mut Visitor<'_>),
}

/// Takes an entity, and the key that its `Timer` holds.
type Visitor<'a> = dyn FnMut(Entity, &dyn Any) + 'a;

/// Which of the game's code an expiry runs.
#[derive(Clone, Copy)]
pub(crate) struct TimerCode {
    pub has_handlers: bool,
    pub despawns: bool,
}

#[derive(Clone)]
struct Entry {
    kind: TimerKind,
    code: TimerCode,
    expired: Vec<(TimerId, Entity)>,
}

#[derive(Clone, Default)]
pub(crate) struct TimerKinds {
    entries: Vec<Entry>,
    by_type: HashMap<TypeId, KindId>,
    /// The kind that each call site makes, so that an expiry hashes nothing.
    by_site: Vec<KindId>,
}

impl TimerKinds {
    pub fn find(&self, marker: TypeId) -> Option<KindId> {
        self.by_type.get(&marker).copied()
    }

    pub fn register(&mut self, kind: TimerKind) -> KindId {
        *self.by_type.entry(kind.label.id).or_insert_with(|| {
            let code = TimerCode { has_handlers: false, despawns: kind.despawns };
            self.entries.push(Entry { kind, code, expired: Vec::new() });
            Id::new(self.entries.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn register_site(&mut self, site: SiteId, kind: fn() -> TimerKind) {
        if self.by_site.get(site.index()).is_none_or(|&id| id == Id::NONE) {
            self.add_site(site, kind());
        }
    }

    #[cold]
    fn add_site(&mut self, site: SiteId, kind: TimerKind) {
        self.by_site.resize(self.by_site.len().max(site.index() + 1), Id::NONE);
        self.by_site[site.index()] = self.register(kind);
    }

    pub fn of_site(&self, site: SiteId) -> KindId {
        self.by_site[site.index()]
    }

    pub fn get(&self, id: KindId) -> &TimerKind {
        &self.entries[id.index()].kind
    }

    pub fn code(&self, id: KindId) -> TimerCode {
        self.entries[id.index()].code
    }

    /// The kind that a site makes, if it makes timers and they despawn their entities.
    pub fn despawning(&self, site: SiteId) -> Option<&TimerKind> {
        let entry = self.entries.get(self.by_site.get(site.index())?.index())?;
        entry.code.despawns.then_some(&entry.kind)
    }

    pub fn note_handler(&mut self, id: KindId) {
        self.entries[id.index()].code.has_handlers = true;
    }

    /// Returns whether the kind has handlers or despawns its entities.
    pub fn add_expired(&mut self, id: KindId, timer: TimerId, entity: Entity) -> bool {
        let entry = &mut self.entries[id.index()];
        entry.expired.push((timer, entity));
        entry.code.has_handlers | entry.code.despawns
    }

    /// Adds the timer unless its kind has handlers or despawns its entities. Returns whether it did.
    #[inline(always)]
    pub fn try_add_expired(&mut self, site: SiteId, timer: TimerId, entity: Entity) -> bool {
        let Entry { code, expired, .. } = &mut self.entries[self.by_site[site.index()].index()];
        let is_quiet = !(code.has_handlers | code.despawns);
        if is_quiet {
            expired.push((timer, entity));
        }
        is_quiet
    }

    #[inline]
    pub fn expired(&self, id: KindId) -> &[(TimerId, Entity)] {
        &self.entries[id.index()].expired
    }

    pub fn ids(&self) -> impl Iterator<Item = KindId> + use<> {
        (0..self.entries.len() as u32).map(Id::new)
    }

    pub fn clear_expired_of(&mut self, id: KindId) {
        self.entries[id.index()].expired.clear();
    }

    pub fn clear_expired(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.expired.clear());
    }

    pub fn shrink_to_fit(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.expired.shrink_to_fit());
    }

    pub fn copy_expired(&self) -> ExpiredCopy {
        ExpiredCopy(self.entries.iter().map(|entry| entry.expired.clone()).collect())
    }

    pub fn restore_expired(&mut self, copy: &ExpiredCopy) {
        self.clear_expired();
        self.entries.iter_mut().zip(&copy.0).for_each(|(entry, list)| entry.expired.extend(list));
    }
}

/// The lists of expired timers. Kinds are only ever added, so each list is at its kind's place.
pub(crate) struct ExpiredCopy(Vec<Vec<(TimerId, Entity)>>);
