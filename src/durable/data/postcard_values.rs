//! Values from saves in format 2, which recorded them in postcard.
//!
//! Such a value can be read only with its type, so it is marked and kept as it is. A load converts
//! each one that its replay reads.

use std::cell::RefCell;

use foldhash::HashMap;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    error::{Error, Result},
    sized::Bytes,
};

/// The first byte of such a value. MessagePack never uses it.
pub(super) const POSTCARD: u8 = 0xc1;

pub(crate) fn mark_as_postcard(value: &[u8], bytes: &mut Bytes) {
    bytes.push(POSTCARD);
    bytes.extend_from_slice(value);
}

/// The values that a replay has read, in MessagePack, by the address of their marked bytes.
#[derive(Default)]
pub(crate) struct Conversions(HashMap<usize, Bytes>);

thread_local! {
    /// A thread-local, since the calls that read a value have the record borrowed and cannot replace the
    /// value.
    static CONVERSIONS: RefCell<Option<Conversions>> = const { RefCell::new(None) };
}

impl Conversions {
    /// The marked values must not move until the result has been used.
    pub fn of<R>(replay: impl FnOnce() -> R) -> (R, Self) {
        _ = CONVERSIONS.try_with(|it| it.replace(Some(Self::default())));
        let result = replay();
        (result, CONVERSIONS.try_with(RefCell::take).ok().flatten().unwrap_or_default())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Appends `value`, converted if it has been.
    pub fn write(&self, value: &[u8], bytes: &mut Bytes) {
        let converted =
            self.0.get(&value.as_ptr().addr()).filter(|_| value.first() == Some(&POSTCARD));
        bytes.extend_from_slice(converted.map_or(value, |it| it));
    }
}

/// Reads a marked value. `convert` writes it in MessagePack.
#[cold]
pub(super) fn decode<T: Serialize + DeserializeOwned>(
    marked: &[u8],
    convert: fn(&T, &mut Bytes) -> Result,
) -> Result<T> {
    let (value, []) = postcard::take_from_bytes(&marked[1..]).map_err(Error::new)? else {
        return Err(Error::new("bytes are left over"));
    };
    let mut bytes = Bytes::new();
    if CONVERSIONS.try_with(|it| it.borrow().is_some()) == Ok(true)
        && convert(&value, &mut bytes).is_ok()
    {
        CONVERSIONS.with_borrow_mut(|it| it.as_mut()?.0.insert(marked.as_ptr().addr(), bytes));
    }
    Ok(value)
}
