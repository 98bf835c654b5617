use std::{any::TypeId, fmt};

use hecs::{Component, TypeIdMap};

use super::columns::{self, Copier};
use crate::{Lifetime, TimeScale, Timer, runtime::DespawnHooks};

/// The types of components that a checkpoint copies. hecs cannot clone a world by itself.
///
/// ```
/// # use hecs_wait::rollback::Components;
/// #[derive(Clone)]
/// struct Position([f32; 2]);
/// struct Cooldown;
///
/// let components = Components::new().with::<Position>().with_timer::<Cooldown>();
/// ```
#[derive(Clone)]
pub struct Components(TypeIdMap<Copier>);

impl Components {
    /// Creates a list that holds only this library's own components: [`TimeScale`],
    /// [`Timer<Lifetime>`], and the private one that tells a scheduler of a despawn.
    pub fn new() -> Self {
        let hooks = (TypeId::of::<DespawnHooks>(), columns::copy_hooks as Copier);
        Self(TypeIdMap::from_iter([hooks])).with::<TimeScale>().with_timer::<Lifetime>()
    }

    /// Adds a type of component. Its clones must not share anything that the game changes, as they
    /// would through an `Arc<Mutex<_>>`.
    #[must_use = "this returns the longer list"]
    pub fn with<C: Component + Clone>(mut self) -> Self {
        self.0.insert(TypeId::of::<C>(), columns::copy_clones::<C>);
        self
    }

    /// Adds [`Timer<K>`].
    #[must_use = "this returns the longer list"]
    pub fn with_timer<K: 'static>(mut self) -> Self {
        self.0.insert(TypeId::of::<Timer<K>>(), columns::copy_timers::<K>);
        self
    }

    pub(super) fn copier(&self, component: TypeId) -> Option<Copier> {
        self.0.get(&component).copied()
    }
}

impl Default for Components {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Components {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Components").finish_non_exhaustive()
    }
}
