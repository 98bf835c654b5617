//! The game's list of components and resources, and what each kind of entry does.

mod column;
mod entry;
mod hooks;
mod locals;
mod resource;
mod timers;
mod values;

use std::{
    any::{TypeId, type_name},
    collections::BTreeMap,
    fmt,
    sync::Arc,
};

pub(super) use column::{Column, Restoring, Row, SetAside};
pub(super) use entry::{Content, Entry, Source};
use hecs::{Archetype, Component, Entity, TypeIdMap};
pub(super) use hooks::settle;
pub(super) use resource::{Resource, Value};

use crate::{
    GameState, Lifetime, TimeScale, Timer,
    durable::{
        Data,
        error::{Error, ErrorKind},
    },
    runtime::DespawnHooks,
};

/// The components and resources of a game. One list serves saves, checkpoints and the checksum,
/// since hecs can neither clone nor serialize a world by itself. Cloning it is cheap.
///
/// ```
/// # use hecs_wait::{GameState, rollback::Components};
/// # #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// # struct Health(u32);
/// # struct Reload;
/// # #[derive(Default)]
/// # struct Voice;
/// # struct Game { world: hecs::World, gold: u32 }
/// # impl GameState for Game { fn world(&mut self) -> &mut hecs::World { &mut self.world } }
/// let components = Components::new()
///     .with_saved::<Health>("health")
///     .with_saved_timer::<Reload>("reload")
///     .with_resource("gold", |game: &mut Game| &mut game.gold)
///     .with_local::<Voice>("voice");
/// ```
///
/// | Entry | Rolled back | Saved, and in the checksum |
/// |---|---|---|
/// | [`with_saved`](Self::with_saved), [`with_saved_timer`](Self::with_saved_timer), [`with_resource`](Self::with_resource) | yes | yes |
/// | [`with_local`](Self::with_local) | only which entities have it | only which entities have it |
/// | [`with`](Self::with), [`with_timer`](Self::with_timer) | yes | no |
///
/// A save finds entries by their names, in any order, so keep a name when you rename its type.
///
/// # Panics
/// The methods that take a name panic if it is in use, or if the type is already listed under another
/// name, or as both local and saved.
#[derive(Clone)]
pub struct Components(Arc<Entries>);

#[derive(Clone, Default)]
struct Entries {
    by_type: TypeIdMap<Entry>,
    by_name: BTreeMap<&'static str, TypeId>,
    resources: BTreeMap<&'static str, Resource>,
}

/// The names of the library's own components. They are part of the save format.
const OWN_NAMES: [&str; 3] = ["hecs_wait.hook", "hecs_wait.time_scale", "hecs_wait.lifetime"];

impl Components {
    /// Creates a list that holds only this library's own components: [`TimeScale`],
    /// [`Timer<Lifetime>`], and the private one that tells a scheduler of a despawn. Adding one of
    /// those again does nothing.
    pub fn new() -> Self {
        let [hook, time_scale, lifetime] = OWN_NAMES;
        Self(Arc::default())
            .add::<DespawnHooks>(hooks::entry(hook))
            .with_saved::<TimeScale>(time_scale)
            .with_saved_timer::<Lifetime>(lifetime)
    }

    /// Adds a type of component that is saved and rolled back.
    ///
    /// Its clones must not share anything that the game changes, as they would through an
    /// `Arc<Mutex<_>>`. A checkpoint refuses one that holds a `Signal`, `Promise` or `Token`.
    #[must_use = "this returns the longer list"]
    #[track_caller]
    pub fn with_saved<C: Component + Clone + Data>(self, name: &'static str) -> Self {
        self.add::<C>(values::saved_entry::<C>(name))
    }

    /// Adds [`Timer<K>`], to be saved and rolled back.
    #[must_use = "this returns the longer list"]
    #[track_caller]
    pub fn with_saved_timer<K: 'static>(self, name: &'static str) -> Self {
        self.add::<Timer<K>>(timers::entry::<K>(Some(name)))
    }

    /// Adds a part of the game state that is outside the world, such as a score or a random number
    /// generator's seed, to be saved and rolled back. If a save lacks it, it keeps its value.
    #[must_use = "this returns the longer list"]
    #[track_caller]
    pub fn with_resource<S: GameState, R: Clone + Data + Send + Sync>(
        mut self,
        name: &'static str,
        field: impl Fn(&mut S) -> &mut R + Send + Sync + 'static,
    ) -> Self {
        let taken = Arc::make_mut(&mut self.0).resources.insert(name, Resource::new(name, field));
        assert!(taken.is_none(), "two resources are named {name:?}: give each a name of its own");
        self
    }

    /// Adds a type of component whose value belongs to this machine, such as a sound's or a
    /// texture's handle. Only which entities have it is saved and rolled back.
    ///
    /// An entity that has it both before and after a restore keeps its value. Any other gets the
    /// default, as every entity does in a load.
    #[must_use = "this returns the longer list"]
    #[track_caller]
    pub fn with_local<C: Component + Default>(self, name: &'static str) -> Self {
        self.add::<C>(locals::entry::<C>(name))
    }

    /// Adds a type of component for checkpoints alone. The checksum leaves it out, and `save_game`
    /// refuses a world that has one. Its clones must share nothing, as for
    /// [`with_saved`](Self::with_saved).
    #[must_use = "this returns the longer list"]
    pub fn with<C: Component + Clone>(self) -> Self {
        self.add::<C>(values::unsaved_entry::<C>())
    }

    /// Adds [`Timer<K>`] for checkpoints alone. `save_game` refuses a world that has one.
    #[must_use = "this returns the longer list"]
    pub fn with_timer<K: 'static>(self) -> Self {
        self.add::<Timer<K>>(timers::entry::<K>(None))
    }

    /// An entry with a name replaces one without.
    #[track_caller]
    fn add<C: Component>(mut self, entry: Entry) -> Self {
        let (entries, id) = (Arc::make_mut(&mut self.0), TypeId::of::<C>());
        let listed = entries.by_type.get(&id);
        let is_local = |entry: &Entry| entry.set_aside.is_some();
        match (listed.and_then(Entry::name), entry.name()) {
            (Some(old), _) if OWN_NAMES.contains(&old) => return self,
            (Some(old), Some(new)) if old != new => {
                panic!("`{}` is listed as {old:?} and as {new:?}: keep one", type_name::<C>())
            }
            (Some(_), Some(_)) if listed.is_some_and(is_local) != is_local(&entry) => {
                panic!("`{}` is listed as local and as saved: keep one", type_name::<C>())
            }
            (Some(_), _) => return self,
            (None, None) => {}
            (None, Some(name)) => {
                if let Some(other) = entries.by_name.insert(name, id) {
                    panic!(
                        "`{}` and `{}` are both named {name:?}: give each a name of its own",
                        entries.by_type[&other].type_name,
                        type_name::<C>()
                    );
                }
            }
        }
        entries.by_type.insert(id, entry);
        self
    }

    pub(super) fn of_type(&self, component: TypeId) -> Option<&Entry> {
        self.0.by_type.get(&component)
    }

    pub(super) fn named(&self, name: &str) -> Option<&Entry> {
        self.of_type(*self.0.by_name.get(name)?)
    }

    /// In the order of their names.
    pub(super) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.resources.values()
    }

    pub(super) fn resource(&self, name: &str) -> Option<&Resource> {
        self.0.resources.get(name)
    }

    /// Whether the game has given any entry a name, and so means to be saved with `save_game`.
    pub(super) fn has_names(&self) -> bool {
        self.0.by_name.len() > OWN_NAMES.len() || !self.0.resources.is_empty()
    }

    /// The error for an entity with a component that is not listed. hecs does not know that
    /// component's name, so this gives the others'.
    pub(super) fn refuse_unlisted(&self, archetype: &Archetype, entity: Entity) -> Error {
        let listed = archetype.component_types().filter(|&it| it != TypeId::of::<DespawnHooks>());
        let mut listed = Vec::from_iter(listed.filter_map(|it| Some(self.of_type(it)?.label())));
        listed.sort_unstable();
        let text = format!(
            "entity {entity:?} has a component or timer that `Components` does not list: add it with \
             `with_saved`, `with_saved_timer` or `with_local`. hecs cannot tell its type, but the \
             entity's listed components are {listed:?}. (A hecs `ChangeTracker` adds one that cannot be listed.)"
        );
        Error::new(ErrorKind::UnlistedComponent, text)
    }
}

impl Default for Components {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Components {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut components = Vec::from_iter(self.0.by_type.values().map(Entry::label));
        components.sort_unstable();
        f.debug_struct("Components")
            .field("components", &components)
            .field("resources", &self.0.resources.keys())
            .finish()
    }
}
