//! Writes a world into a save, and builds a new one from that.

use std::mem;

use hecs::{ColumnBatchType, Entity, World};

use super::format::{self, Blob};
use crate::{
    Problem, ProblemKind,
    durable::{
        data::Bytes,
        error::{Error, ErrorKind},
        save::MAX_ENTITY_ID,
    },
    rollback::{
        batch::{self, entities_of},
        list::{Components, Content, Entry, Source},
    },
    runtime::Core,
};

/// hecs makes room for 64 entities in each archetype, so a small file could otherwise take much memory.
const MAX_ARCHETYPES: usize = 1 << 16;

/// The world must have been flushed. Call it while the scheduler is saving.
pub(super) fn write(
    core: &Core,
    world: &World,
    components: &Components,
) -> Result<format::World<'static>, Error> {
    let mut archetypes = Vec::new();
    for (archetype, entities) in world.archetypes().zip(&entities_of(core, world)) {
        archetypes.extend(write_archetype(Source { core, archetype, entities }, components)?);
    }
    let saved = format::World { archetypes, free: world.freelist().collect() };
    check_limits(&saved)?;
    if !has_each_id_once(&saved) {
        let text = "the world's free list does not hold each dead entity once, so the handles of later \
                    spawns cannot be saved: give `World::set_freelist` the whole list";
        return Err(Error::new(ErrorKind::InvalidValue, text));
    }
    Ok(saved)
}

/// `None` if it is empty, and has a component without a name.
fn write_archetype(
    source: Source<'_>,
    components: &Components,
) -> Result<Option<format::Archetype<'static>>, Error> {
    let mut columns = Vec::new();
    for component in source.archetype.component_types() {
        let saved = match (components.of_type(component), source.entities.first()) {
            (Some(&Entry { saved: Some(saved), .. }), _) => saved,
            (None, Some(&entity)) => {
                return Err(components.refuse_unlisted(source.archetype, entity));
            }
            (Some(Entry { type_name, .. }), Some(entity)) => {
                let text = format!(
                    "entity {entity:?} has a `{type_name}`, which `Components` lists only for \
                     checkpoints: add it with `with_saved`, `with_saved_timer` or `with_local`"
                );
                return Err(Error::new(ErrorKind::UnsavedComponent, text));
            }
            (_, None) => {
                source.core.runtime().problems.report(Problem::new(ProblemKind::UnlistedComponent));
                return Ok(None);
            }
        };
        let mut bytes = Bytes::new();
        (saved.write)(source, &mut bytes)?;
        let bytes = Blob(bytes.into_vec().into());
        columns.push(format::Column { name: saved.name, content: saved.content, bytes });
    }
    columns.sort_unstable_by_key(|column| column.name);
    Ok(Some(format::Archetype { entities: source.entities.into(), columns }))
}

fn ids<'a>(world: &'a format::World<'_>) -> impl Iterator<Item = u32> + 'a {
    let alive = world.archetypes.iter().flat_map(|it| &it.entities);
    alive.chain(&world.free).map(|entity| entity.id())
}

fn check_limits(world: &format::World<'_>) -> Result<(), Error> {
    let text = match ids(world).max() {
        Some(id @ MAX_ENTITY_ID..) => {
            format!(
                "the world has used entity id {id}, and a save holds only ids below {MAX_ENTITY_ID}"
            )
        }
        _ if world.archetypes.len() > MAX_ARCHETYPES => {
            format!("the world has more archetypes than the limit of {MAX_ARCHETYPES}")
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::TooLarge, text))
}

/// In a hecs world, each id up to the highest is either alive or free. So the size of a save bounds
/// what hecs allocates for its ids.
fn has_each_id_once(world: &format::World<'_>) -> bool {
    let mut is_seen = vec![false; ids(world).count()];
    ids(world).all(|id| is_seen.get_mut(id as usize).is_some_and(|it| !mem::replace(it, true)))
}

/// Call it while the scheduler is loading. The world's timers and hooks name nothing until that is
/// committed.
pub(super) fn read(saved: &format::World<'_>, components: &Components) -> Result<World, Error> {
    check_limits(saved)?;
    if !has_each_id_once(saved) {
        return Err(Error::damaged("an entity is missing, or is there twice"));
    }
    let mut world = World::new();
    for archetype in &saved.archetypes {
        read_archetype(&mut world, archetype, components)?;
    }
    world.set_freelist(&saved.free);
    Ok(world)
}

fn read_archetype(
    world: &mut World,
    format::Archetype { entities, columns }: &format::Archetype<'_>,
    components: &Components,
) -> Result<(), Error> {
    if !columns.is_sorted_by(|a, b| a.name < b.name) {
        return Err(Error::damaged("an archetype's components are out of order"));
    }
    let (mut types, mut entries) = (ColumnBatchType::new(), Vec::new());
    for column in columns {
        match (components.named(column.name), entities.first()) {
            (Some(entry), _) => entries.push(entry),
            (None, Some(&entity)) => return Err(refuse_unknown(column.name, entity)),
            // No entity can have an unknown component, so this empty archetype's place in query order
            // does not matter.
            (None, None) => return Ok(()),
        }
        if column.content != Content::Nothing && column.bytes.0.len() < entities.len() {
            return Err(Error::damaged("a column is cut short"));
        }
    }
    entries.iter().for_each(|entry| (entry.declare)(&mut types));
    let batch = types.into_batch(entities.len() as u32);
    for (column, entry) in columns.iter().zip(entries).filter(|_| !entities.is_empty()) {
        let saved = entry.saved.expect("an entry with a name is saved");
        let read = match column.content {
            _ if [column.content, Content::Nothing].contains(&saved.content) => {
                (saved.read)(&column.bytes.0, entities.len(), &batch)
            }
            Content::Nothing => Err("it was local, so the save has no values for it".into()),
            Content::Values => Err("it was not a timer".into()),
            Content::Timers => Err("it was a timer".into()),
        };
        read.map_err(|cause| {
            let (name, type_name) = (saved.name, entry.type_name);
            let text = format!("the saved component {name:?} is not a `{type_name}`: {cause}");
            Error::new(ErrorKind::InvalidValue, text)
        })?;
    }
    batch::spawn(world, entities, batch);
    Ok(())
}

fn refuse_unknown(name: &str, entity: Entity) -> Error {
    let text = format!(
        "entity {entity:?} was saved with the component {name:?}, which `Components` does not list: \
         add it, or list an empty type under that name with `with_local` to discard its values"
    );
    Error::new(ErrorKind::UnknownComponent, text)
}
