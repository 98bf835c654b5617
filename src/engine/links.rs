//! Which rows belong to which entity, so that a change to one entity costs only its own rows.
//!
//! A ring is per entity *id*. A timer in it carries its own generation; a wait in it belongs to
//! the id's current owner, and leaves when that owner ends.

use bytemuck::{Pod, Zeroable};
use hecs::Entity;
use prefetch_index::prefetch_index;

use super::Engine;
use crate::{
    base::{
        by_id::ById,
        ring::{Neighbours, Node, Ring, Walk},
    },
    list::{Flags, RowId},
};

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Link {
    neighbours: Neighbours,
    entity_id: u32,
}

impl Node for Link {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

#[derive(Default)]
pub(super) struct Links {
    /// A column of the list, as long as the last row that was ever linked.
    column: Vec<Link>,
    rings: ById<Ring>,
}

impl Links {
    #[inline]
    pub fn entity_id(&self, row: RowId) -> u32 {
        self.column[row as usize].entity_id
    }

    #[inline]
    pub fn prefetch(&self, row: RowId) {
        prefetch_index(&self.column, row as usize);
    }

    pub fn walk(&self, entity_id: u32) -> Walk {
        self.rings.get(entity_id).walk(&self.column)
    }

    pub fn next(&self, walk: &mut Walk) -> Option<RowId> {
        walk.next(&self.column)
    }

    pub fn reserve(&mut self, rows: usize) {
        self.column.reserve_exact(rows.saturating_sub(self.column.len()));
        self.rings.reserve(rows);
    }

    pub fn shrink_to(&mut self, rows: usize) {
        self.column.truncate(rows);
        self.column.shrink_to_fit();
        self.rings.shrink_to_fit();
    }
}

pub(super) fn generation(entity: Entity) -> u32 {
    (entity.to_bits().get() >> 32) as u32
}

pub(super) fn entity_from(id: u32, generation: u32) -> Option<Entity> {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(id))
}

impl Engine {
    pub(super) fn link(&mut self, row: RowId, entity: Entity) {
        let Links { column, rings } = &mut self.links;
        if row as usize >= column.len() {
            column.resize(row as usize + 1, Link::default());
        }
        column[row as usize].entity_id = entity.id();
        rings.get_mut(entity.id()).push(column, row);
        let flags = &mut self.list[row].flags;
        flags.insert(Flags::LINKED);
        flags.set(Flags::SCALED, self.timeline.clock_of(entity).is_some());
    }

    pub(super) fn unlink(&mut self, row: RowId) {
        let id = self.links.entity_id(row);
        self.links.rings.get_mut(id).remove(&mut self.links.column, row);
        self.list[row].flags.remove(Flags::LINKED | Flags::SCALED);
    }

    /// The entity that a linked row belongs to.
    pub(super) fn entity_of(&self, row: RowId) -> Option<Entity> {
        let id = self.links.entity_id(row);
        if self.list[row].flags.contains(Flags::TIMER) {
            entity_from(id, self.list[row].target)
        } else {
            self.owners.tied(id)
        }
    }

    #[inline]
    pub(super) fn free_row(&mut self, row: RowId) {
        if self.list[row].flags.contains(Flags::LINKED) {
            self.unlink(row);
        }
        self.list.free(row);
    }
}
