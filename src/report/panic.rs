use std::{any::Any, borrow::Cow, panic::Location};

use hecs::Entity;

/// A panic that the scheduler caught, as given to the [panic
/// hook](crate::Scheduler::set_panic_hook).
///
/// The fields that describe the sequence are `None` if the panic came from a destructor or waker
/// that ran outside any sequence.
#[derive(Debug)]
#[non_exhaustive]
pub struct Panic {
    /// What the code panicked with.
    pub payload: Box<dyn Any + Send>,
    /// The sequence's name.
    pub name: Option<Cow<'static, str>>,
    /// The sequence's owner.
    pub owner: Option<Entity>,
    /// Where the sequence was started.
    pub started_at: Option<&'static Location<'static>>,
}

impl Panic {
    /// The panic's message, if its payload is text.
    pub fn message(&self) -> Option<&str> {
        let literal = self.payload.downcast_ref::<&str>().copied();
        literal.or_else(|| self.payload.downcast_ref::<String>().map(String::as_str))
    }
}
