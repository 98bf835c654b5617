//! What the layers above keep for each scheduler, by type.

use std::{
    any::{Any, TypeId},
    rc::Rc,
};

use super::Core;

pub(crate) trait Extension: Any {
    fn shrink_to_fit(&self) {}
}

impl Core {
    /// This scheduler's one value of type `T`. It is kept at least while the result is.
    pub fn extension<T: Extension>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        let mut extensions = self.extensions.borrow_mut();
        let value = extensions.entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(make()));
        (Rc::clone(value) as Rc<dyn Any>).downcast().expect("it is filed under its type")
    }

    pub(super) fn shrink_extensions(&self) {
        let mut extensions = self.extensions.borrow_mut();
        extensions.retain(|_, value| Rc::strong_count(value) > 1);
        extensions.values().for_each(|value| value.shrink_to_fit());
    }
}
