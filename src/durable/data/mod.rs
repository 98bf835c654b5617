//! The values that journals and saves keep, and their bytes.
//!
//! They are MessagePack, written through `rmp`. The serde layer is ours, since `rmp-serde` reads
//! `Some(None)` and `Some(())` back as `None`, writes a hash table in its random order, and does not
//! limit how deeply enums nest.

mod error;
mod postcard_values;
mod read;
mod sized;
#[cfg(test)]
mod tests;
mod text;
mod token;
mod write;

use std::any::{TypeId, type_name};

pub(crate) use error::Error;
use postcard_values::POSTCARD;
pub(crate) use postcard_values::{Conversions, mark_as_postcard};
use read::{NIL, Reader};
use serde::{Serialize, de::DeserializeOwned};
pub(crate) use sized::{Bytes, all_sized, push_number, push_sized, take_number, take_sized};
pub(crate) use text::{hash, text};
use write::Writer;

/// A value that a durable sequence can keep: an argument, a result, a loop's state, an event's
/// value, or what a closure returns. It is implemented for every type with these bounds.
///
/// Fields and variants are recorded by name, so a patch [may add and reorder
/// them](crate::manual::durable#versions). A value may nest 256 levels deep, and cannot hold a
/// [`Timer`](crate::Timer). A debug build reads each value back as it is recorded, and panics if it
/// cannot.
#[diagnostic::on_unimplemented(
    message = "a durable sequence cannot keep a `{Self}`",
    note = "derive `Serialize` and `Deserialize` for it, or return less from this closure"
)]
pub trait Data: Serialize + DeserializeOwned + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + 'static> Data for T {}

/// Appends `value` to `bytes`. `()`, which is what most waits yield, takes no bytes.
#[inline]
pub(crate) fn try_encode<T: Serialize + 'static>(
    value: &T,
    bytes: &mut Bytes,
) -> Result<(), Error> {
    if TypeId::of::<T>() == TypeId::of::<()>() {
        return Ok(());
    }
    value.serialize(&mut Writer::new(bytes))
}

/// Appends a value that a sequence records.
///
/// # Panics
/// If it cannot be written, or in a debug build read back.
#[inline]
pub(crate) fn encode<T: Data>(value: &T, bytes: &mut Bytes) {
    let start = bytes.len();
    if let Err(cause) = try_encode(value, bytes) {
        refuse(type_name::<T>(), "written", cause);
    }
    if cfg!(debug_assertions)
        && let Err(cause) = decode::<T>(&bytes[start..])
    {
        refuse(type_name::<T>(), "read back", cause);
    }
}

#[cold]
fn refuse(name: &str, step: &str, cause: Error) -> ! {
    panic!("a durable sequence cannot keep a `{name}`, since it cannot be {step}: {cause}")
}

/// Fails unless `bytes` are exactly one `T`.
#[inline]
pub(crate) fn decode<T: Data>(bytes: &[u8]) -> Result<T, Error> {
    let mut reader = Reader::new(match bytes {
        [] => NIL,
        [POSTCARD, ..] => return postcard_values::decode(bytes, try_encode),
        _ => bytes,
    });
    let value = T::deserialize(&mut reader)?;
    reader.finish().map(|()| value)
}

/// Zero, `false`, `None`, an empty list or the first variant, if `T` has such a value.
pub(crate) fn zero<T: Data>() -> Option<T> {
    postcard::from_bytes(&[0; 1024]).ok()
}
