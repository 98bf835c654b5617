//! hecs has no despawn hook, and a stale handle can become valid again. So the end of an entity is
//! the `Drop` of a component that we put on it.

use std::{
    ptr,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use smallvec::SmallVec;

use super::{Inbox, endings, inbox::Ending};
use crate::{base::entity::EntityId, tables::HookNumber};

/// The component, with a hook for each scheduler. It stays for the entity's life, so only the first
/// sequence moves the entity between archetypes.
#[derive(Default)]
pub(crate) struct DespawnHooks(SmallVec<[Hook; 1]>);

pub(super) struct Hook {
    inbox: Arc<Inbox>,
    id: EntityId,
    number: HookNumber,
}

impl Hook {
    pub fn new(inbox: &Arc<Inbox>, id: EntityId, number: HookNumber) -> Self {
        Self { inbox: Arc::clone(inbox), id, number }
    }

    fn is_for(&self, inbox: &Inbox) -> bool {
        ptr::eq(&*self.inbox, inbox)
    }
}

impl Drop for Hook {
    #[inline]
    fn drop(&mut self) {
        endings::post(&self.inbox, || Ending::Owner(self.id, self.number));
    }
}

impl DespawnHooks {
    pub(super) fn new(hook: Hook) -> Self {
        Self(SmallVec::from_buf([hook]))
    }

    /// The entity id and the number of this scheduler's hook. After a `take`, the id may not be the
    /// holder's.
    #[inline]
    pub(super) fn of(&self, inbox: &Inbox) -> Option<(EntityId, HookNumber)> {
        self.0.iter().find(|hook| hook.is_for(inbox)).map(|hook| (hook.id, hook.number))
    }

    /// Whether any hook was made for an entity with another id.
    pub(super) fn is_from_other_than(&self, id: EntityId) -> bool {
        self.0.iter().any(|hook| hook.id != id)
    }

    /// Whether another live scheduler has a hook here.
    pub(super) fn has_other_than(&self, inbox: &Inbox) -> bool {
        self.0.iter().any(|hook| !hook.is_for(inbox) && !hook.inbox.is_closed())
    }

    /// Adds `new` in place of any hook of the same scheduler, and drops the hooks of schedulers that are
    /// gone.
    pub(super) fn set(&mut self, new: Hook) {
        self.0.retain(|hook| !hook.is_for(&new.inbox) && !hook.inbox.is_closed());
        self.0.push(new);
        if self.0.len() > 1 {
            self.0.iter().for_each(|hook| hook.inbox.has_shared_entity.store(true, Relaxed));
        }
    }
}
