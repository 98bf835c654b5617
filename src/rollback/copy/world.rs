//! Copies a world and puts it back.
//!
//! A restore keeps the entities at the front of each archetype that are still in their places, and
//! spawns the rest anew.

use std::{any::TypeId, sync::Arc};

use hecs::{Archetype, ColumnBatchType, Entity, World};

use crate::{
    Problem, ProblemKind,
    durable::error::{Error, ErrorKind},
    rollback::{
        batch::{self, entities_of},
        list::{Column, Components, Entry, Restoring, SetAside, Source},
    },
    runtime::{Core, durable::copy::TimerKeys},
};

struct ArchetypeCopy {
    types: Box<[TypeId]>,
    entities: Arc<[Entity]>,
    /// One for each type. `None` if it is empty and has an unlisted type, so it cannot be made again.
    columns: Option<Vec<Box<dyn Column>>>,
}

impl ArchetypeCopy {
    fn is_of(&self, archetype: &Archetype) -> bool {
        archetype.component_types().eq(self.types.iter().copied())
    }
}

pub(super) struct WorldCopy {
    pub components: Components,
    /// In the order that hecs made them, empty ones too.
    archetypes: Vec<ArchetypeCopy>,
    pub free: Vec<Entity>,
}

/// What [`WorldCopy::remove_differences`] has left of a world.
pub(super) struct Remains {
    /// For each archetype that the world still has, how many entities are in it.
    kept: Vec<usize>,
    set_aside: SetAside,
}

impl WorldCopy {
    /// The world must have been flushed. `timers` is how many the scheduler has.
    pub fn take(
        core: &Core,
        world: &World,
        components: &Components,
        timers: usize,
    ) -> Result<Self, Error> {
        let mut archetypes = Vec::with_capacity(world.archetypes().len());
        for (archetype, entities) in world.archetypes().zip(entities_of(core, world)) {
            let columns =
                copy_columns(Source { core, archetype, entities: &entities }, components)?;
            archetypes.push(ArchetypeCopy {
                types: archetype.component_types().collect(),
                entities,
                columns,
            });
        }
        let columns = archetypes.iter().flat_map(|it| it.columns.iter().flatten());
        if columns.map(|it| it.timers()).sum::<usize>() != timers {
            let text = "a `Timer` is kept outside the world, or inside another component, and cannot \
                        be rolled back: insert it on its entity, or drop it";
            return Err(Error::new(ErrorKind::NotDurable, text));
        }
        Ok(Self { components: components.clone(), archetypes, free: world.freelist().collect() })
    }

    fn entry(&self, component: TypeId) -> &Entry {
        self.components.of_type(component).expect("a column's type is listed")
    }

    /// In query order.
    pub fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.archetypes.iter().flat_map(|copy| copy.entities.iter())
    }

    /// Each column, with its entry in the list and its entities.
    pub fn columns(&self) -> impl Iterator<Item = (&dyn Column, &Entry, &[Entity])> {
        self.archetypes.iter().flat_map(move |copy| {
            let (columns, entities) = (copy.columns.iter().flatten(), &copy.entities[..]);
            columns.zip(&copy.types).map(move |(column, &id)| (&**column, self.entry(id), entities))
        })
    }

    /// Despawns the entities that are not in their places.
    pub fn remove_differences(&self, core: &Core, world: &mut World) -> Remains {
        world.flush();
        // hecs never forgets an archetype, and one that is made too early changes query order.
        let mut copies = self.archetypes.iter();
        let has_other_archetypes =
            !world.archetypes().all(|it| copies.next().is_some_and(|copy| copy.is_of(it)));
        // Only `clear` makes hecs forget an entity id.
        let alive: usize = self.archetypes.iter().map(|copy| copy.entities.len()).sum();
        let has_more_ids = world.len() as usize + world.freelist().len() > alive + self.free.len();

        let (present, set_aside) = (entities_of(core, world), SetAside::default());
        let (mut kept, mut unwanted) = (Vec::new(), Vec::new());
        for (index, (archetype, present)) in world.archetypes().zip(&present).enumerate() {
            let wanted = match has_other_archetypes || has_more_ids {
                true => &[][..],
                false => &self.archetypes[index].entities,
            };
            kept.push(common_prefix(present, wanted));
            let others = &present[kept[index]..];
            if !others.is_empty() {
                let entries =
                    archetype.component_types().filter_map(|it| self.components.of_type(it));
                entries
                    .filter_map(|it| it.set_aside)
                    .for_each(|it| it(archetype, others, &set_aside));
                unwanted.push(others);
            }
        }

        if has_other_archetypes {
            *world = World::new();
            kept.truncate(1);
        } else if has_more_ids {
            world.clear();
        } else {
            // From the back, so that no other entity moves.
            for &entity in unwanted.into_iter().flat_map(|it| it.iter().rev()) {
                world.despawn(entity).expect("it was just listed");
            }
        }
        Remains { kept, set_aside }
    }

    /// Sets the components of the entities that remain, and spawns the others.
    pub fn fill(&self, world: &mut World, remains: &Remains, core: &Core, timer_keys: &TimerKeys) {
        for (index, copy) in self.archetypes.iter().enumerate() {
            let Some(columns) = &copy.columns else { continue };
            let entities = &copy.entities[..];
            let restoring = Restoring { core, timer_keys, set_aside: &remains.set_aside, entities };
            let kept = remains.kept.get(index).copied();
            let first = kept.unwrap_or(0);
            if first > 0 {
                let archetype = world.archetypes().nth(index).expect("it has kept entities");
                columns.iter().for_each(|column| column.overwrite(archetype, restoring));
            }
            if kept != Some(entities.len()) {
                let mut types = ColumnBatchType::new();
                copy.types.iter().for_each(|&id| (self.entry(id).declare)(&mut types));
                let batch = types.into_batch((entities.len() - first) as u32);
                columns.iter().for_each(|column| column.write(&batch, first, restoring));
                batch::spawn(world, &entities[first..], batch);
            }
        }
        world.set_freelist(&self.free);
    }
}

fn common_prefix(a: &[Entity], b: &[Entity]) -> usize {
    if std::ptr::eq(a, b) {
        return a.len();
    }
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn copy_columns(
    source: Source<'_>,
    components: &Components,
) -> Result<Option<Vec<Box<dyn Column>>>, Error> {
    let mut columns = Vec::with_capacity(source.archetype.component_types().len());
    for component in source.archetype.component_types() {
        match (components.of_type(component), source.entities.first()) {
            (Some(entry), _) => columns.push((entry.copy)(source)?),
            (None, Some(&entity)) => {
                return Err(components.refuse_unlisted(source.archetype, entity));
            }
            (None, None) => {
                source.core.runtime().problems.report(Problem::new(ProblemKind::UnlistedComponent));
                return Ok(None);
            }
        }
    }
    Ok(Some(columns))
}
