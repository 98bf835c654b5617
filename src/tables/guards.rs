//! The factors of the time guards on entities. For the runtime only.

use foldhash::HashMap;
use hecs::Entity;

use crate::base::hash::Hasher;
use crate::time::{FactorId, Factors};

#[derive(Clone, Default)]
pub(crate) struct Guards {
    /// No entry is empty.
    by_entity: HashMap<Entity, Factors>,
    last_id: FactorId,
}

impl Guards {
    /// Issues the id of a new guard, global or on an entity.
    pub fn next_id(&mut self) -> FactorId {
        self.last_id.0 += 1;
        self.last_id
    }

    pub fn add(&mut self, entity: Entity, id: FactorId, factor: f32) {
        self.by_entity.entry(entity).or_default().add(id, factor);
    }

    /// Returns whether the entity had any guard.
    pub fn remove(&mut self, entity: Entity, id: FactorId) -> bool {
        let Some(factors) = self.by_entity.get_mut(&entity) else { return false };
        factors.remove(id);
        if factors.is_empty() {
            self.by_entity.remove(&entity);
        }
        true
    }

    /// Returns whether the entity had any guard.
    #[inline]
    pub fn remove_all(&mut self, entity: Entity) -> bool {
        !self.by_entity.is_empty() && self.by_entity.remove(&entity).is_some()
    }

    pub fn clear(&mut self) {
        self.by_entity.clear();
    }

    pub fn on(&self, entity: Entity) -> Option<&Factors> {
        self.by_entity.get(&entity)
    }

    pub fn shrink_to_fit(&mut self) {
        self.by_entity.shrink_to_fit();
    }

    pub fn hash(&self, hasher: &mut Hasher) {
        hasher.add_unordered(&self.by_entity, |hasher, (entity, factors)| {
            hasher.add(entity.to_bits().get());
            factors.hash(hasher);
        });
    }
}
