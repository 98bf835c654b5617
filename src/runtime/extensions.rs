//! What the layers above keep for each scheduler, by type.

use std::{
    any::{Any, TypeId},
    cell::RefCell,
    rc::Rc,
};

use foldhash::HashMap;

use super::Core;
use crate::report::inspect::Snapshot;

pub(crate) trait Extension: Any {
    fn shrink_to_fit(&self) {}

    /// Adds what only it knows to the inspector's snapshot.
    fn describe(&self, _: &Core, _: &mut Snapshot) {}

    /// Whether it may be dropped, and made anew, while nothing holds it.
    fn is_cache(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(crate) struct Extensions(RefCell<HashMap<TypeId, Rc<dyn Extension>>>);

impl Extensions {
    /// This scheduler's one value of type `T`. It is kept at least while the result is.
    pub fn get<T: Extension>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        let mut extensions = self.0.borrow_mut();
        let value = extensions.entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(make()));
        (Rc::clone(value) as Rc<dyn Any>).downcast().expect("it is filed under its type")
    }

    pub fn describe(&self, core: &Core, snapshot: &mut Snapshot) {
        self.0.borrow().values().for_each(|value| value.describe(core, snapshot));
    }

    pub(super) fn shrink_to_fit(&self) {
        let mut extensions = self.0.borrow_mut();
        extensions.retain(|_, value| Rc::strong_count(value) > 1 || !value.is_cache());
        extensions.values().for_each(|value| value.shrink_to_fit());
    }
}
