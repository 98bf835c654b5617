use hecs::{Component, DynamicBundle};

/// A tuple of up to 14 components, which is what
/// [`spawn_batch_for`](crate::Commands::spawn_batch_for) takes for each entity.
///
/// This trait is sealed: it cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of components",
    note = "each item is `(components, span)`: for one component, write `((component,), span)`"
)]
pub trait ComponentTuple: DynamicBundle + sealed::Append {}

#[diagnostic::do_not_recommend]
impl<T: DynamicBundle + sealed::Append> ComponentTuple for T {}

mod sealed {
    pub trait Append {
        /// The same components, and one more.
        fn append<Last: hecs::Component>(self, last: Last) -> impl hecs::DynamicBundle;
    }
}

macro_rules! append_to_tuples {
    ($($part:ident)*) => {
        impl<$($part: Component),*> sealed::Append for ($($part,)*) {
            #[allow(non_snake_case, reason = "each value is named after its type")]
            fn append<Last: Component>(self, last: Last) -> impl DynamicBundle {
                let ($($part,)*) = self;
                ($($part,)* last,)
            }
        }
        append_to_tuples!(@shorter $($part)*);
    };
    (@shorter) => {};
    (@shorter $_first:ident $($rest:ident)*) => { append_to_tuples!($($rest)*); };
}

append_to_tuples!(A B C D E F G H I J K L M N);
