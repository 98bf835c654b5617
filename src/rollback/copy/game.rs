//! All that a checkpoint holds, and how two peers compare it.

use std::fmt::Write;

use hecs::Entity;

use super::world::WorldCopy;
use crate::{
    base::hash::Hasher,
    durable::{
        data::{self, Bytes},
        snapshot::Snapshot,
    },
    rollback::list::{Resource, Row, Value},
};

pub(super) struct GameCopy {
    pub scheduler: Snapshot,
    pub world: WorldCopy,
    /// One for each of the list's resources.
    pub values: Vec<Box<dyn Value>>,
}

fn hash_value(value: Result<&[u8], data::Error>, hasher: &mut Hasher) {
    match value {
        Ok(value) => data::hash(value, hasher),
        Err(error) => hasher.add_bytes(error.to_string().as_bytes()),
    }
}

fn text_of(value: Result<&[u8], data::Error>) -> String {
    value.map_or_else(|error| format!("cannot be written: {:?}", error.to_string()), data::text)
}

fn encoded<'a>(value: &dyn Value, buffer: &'a mut Bytes) -> Result<&'a [u8], data::Error> {
    buffer.clear();
    value.encode(buffer).map(|()| &buffer[..])
}

impl GameCopy {
    pub fn resources(&self) -> impl Iterator<Item = (&Resource, &dyn Value)> {
        self.world.components.resources().zip(self.values.iter().map(|it| &**it))
    }

    /// The entities in query order, and the free list. They are left out for a list with no names,
    /// whose peers can join only through `load`, which does not keep them.
    fn orders(&self) -> impl Iterator<Item = (&'static str, Vec<Entity>)> {
        let alive = self.world.entities().copied().collect();
        let orders = [("query order", alive), ("free list", self.world.free.clone())];
        orders.into_iter().filter(|_| self.world.components.has_names())
    }

    pub fn checksum(&self) -> u64 {
        let (mut hasher, mut buffer) = (Hasher::default(), Bytes::new());
        self.scheduler.hash(&mut hasher);
        for (resource, value) in self.resources() {
            hasher.add_bytes(resource.name.as_bytes());
            hash_value(encoded(value, &mut buffer), &mut hasher);
        }
        for (_, entities) in self.orders() {
            hasher.add(entities.len() as u64);
            entities.iter().for_each(|entity| hasher.add(entity.to_bits().get()));
        }
        hasher.add(self.sum_of_components(&mut buffer));
        hasher.finish()
    }

    /// A sum, since the order of an archetype's columns differs between builds.
    fn sum_of_components(&self, buffer: &mut Bytes) -> u64 {
        let (mut sum, tables) = (0_u64, self.scheduler.tables());
        for (column, entry, entities) in self.world.columns() {
            let Some(name) = entry.name() else { continue };
            let mut named = Hasher::default();
            named.add_bytes(name.as_bytes());
            for (index, entity) in entities.iter().enumerate() {
                let mut hasher = named;
                hasher.add(entity.to_bits().get());
                match column.row(index, buffer) {
                    Row::Value(value) => hash_value(value, &mut hasher),
                    // The scheduler's hash has all of a timer but its kind.
                    Row::Timer(id) => {
                        id.into_iter().for_each(|id| tables.hash_timer(id, &mut hasher))
                    }
                    Row::Local => {}
                    Row::Unsaved | Row::Hidden => break,
                }
                sum = sum.wrapping_add(hasher.finish());
            }
        }
        sum
    }

    pub fn dump(&self) -> String {
        let (mut text, mut buffer) = (String::new(), Bytes::new());
        for (resource, value) in self.resources() {
            _ = writeln!(
                text,
                "resource {:?}: {}",
                resource.name,
                text_of(encoded(value, &mut buffer))
            );
        }
        text.extend(self.component_lines(&mut buffer));
        for (name, entities) in self.orders() {
            // By its neighbour and not its place, so that one extra entity changes few lines.
            let before = [None].into_iter().chain(entities.iter().map(Some));
            for (before, entity) in before.zip(&entities) {
                _ = match before {
                    Some(before) => writeln!(text, "{name}: {entity:?} after {before:?}"),
                    None => writeln!(text, "{name}: {entity:?} first"),
                };
            }
        }
        self.scheduler.dump(&mut text);
        text
    }

    /// By entity id, and then by name.
    fn component_lines(&self, buffer: &mut Bytes) -> impl Iterator<Item = String> {
        let (mut lines, tables) = (Vec::new(), self.scheduler.tables());
        for (column, entry, entities) in self.world.columns() {
            for (index, entity) in entities.iter().enumerate() {
                let value = match column.row(index, buffer) {
                    Row::Value(value) => text_of(value),
                    Row::Timer(Some(id)) => tables.describe_timer(id),
                    Row::Timer(None) => "timer, stopped for good".into(),
                    Row::Local => "local".into(),
                    Row::Unsaved => "not saved".into(),
                    Row::Hidden => break,
                };
                lines.push((
                    entity.id(),
                    format!("entity {entity:?} {:?}: {value}\n", entry.label()),
                ));
            }
        }
        lines.sort_unstable();
        lines.into_iter().map(|(_, line)| line)
    }
}
