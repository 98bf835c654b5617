//! The values that a journal can keep, and their bytes.

use std::any::type_name;

use postcard::ser_flavors::Flavor;
use serde::{Serialize, de::DeserializeOwned};
use smallvec::SmallVec;

/// A value that a durable sequence can keep: an argument, a result, a loop's state, an event's
/// value, or what a closure returns. It is implemented for every type with these bounds.
///
/// Values are stored by `postcard`, which does not describe its data. So serde's `untagged`,
/// `tag`, `flatten` and `skip_serializing_if` do not work, and neither does a
/// [`Timer`](crate::Timer). A debug build reads each value back as it is recorded, and panics if
/// it cannot.
#[diagnostic::on_unimplemented(
    message = "a durable sequence cannot keep a `{Self}`",
    note = "derive `Serialize` and `Deserialize` for it, or return less from this closure"
)]
pub trait Data: Serialize + DeserializeOwned + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + 'static> Data for T {}

/// Inline up to a size that most journals stay under.
pub(super) type Bytes = SmallVec<[u8; 24]>;

struct Append<'a>(&'a mut Bytes);

impl Flavor for Append<'_> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        // Most slices are the few bytes of a number, for which a call of `memcpy` costs more than it saves.
        if bytes.len() <= 8 {
            bytes.iter().for_each(|&byte| self.0.push(byte));
        } else {
            self.0.extend_from_slice(bytes);
        }
        Ok(())
    }

    #[inline]
    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Appends `value` to `bytes`.
///
/// # Panics
/// If it cannot be written, or in a debug build read back.
#[inline]
pub(super) fn encode<T: Data>(value: &T, bytes: &mut Bytes) {
    let start = bytes.len();
    if postcard::serialize_with_flavor(value, Append(bytes)).is_err() {
        refuse(type_name::<T>(), "written");
    }
    if cfg!(debug_assertions) && decode::<T>(&bytes[start..]).is_none() {
        refuse(type_name::<T>(), "read back");
    }
}

#[cold]
fn refuse(name: &str, step: &str) -> ! {
    panic!(
        "a durable sequence cannot keep a `{name}`, since it cannot be {step}: use a type with no \
         `Timer` in it, and none of serde's `untagged`, `tag`, `flatten` or `skip_serializing_if`"
    )
}

/// The value, if `bytes` are exactly one `T`.
#[inline]
pub(super) fn decode<T: Data>(bytes: &[u8]) -> Option<T> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Some(value),
        _ => None,
    }
}

/// Zero, `false`, `None`, an empty collection or the first variant, if `T` has such a value.
pub(super) fn zero<T: Data>() -> Option<T> {
    postcard::from_bytes(&[0; 1024]).ok()
}

/// Appends a number in seven bits a byte, lowest first.
#[inline]
pub(super) fn push_number(bytes: &mut Bytes, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
pub(super) fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let (number, rest) = match **bytes {
        [byte @ ..0x80, ref rest @ ..] => (byte.into(), rest),
        _ => postcard::take_from_bytes(bytes).ok()?,
    };
    *bytes = rest;
    Some(number)
}

/// Appends the bytes that `write` produces, with their length in front.
#[inline]
pub(super) fn push_sized(bytes: &mut Bytes, write: impl FnOnce(&mut Bytes)) {
    let start = bytes.len();
    bytes.push(0);
    write(bytes);
    match bytes.len() - start - 1 {
        length @ ..0x80 => bytes[start] = length as u8,
        length => widen_length(bytes, start, length),
    }
}

#[cold]
fn widen_length(bytes: &mut Bytes, start: usize, length: usize) {
    let mut digits = Bytes::new();
    push_number(&mut digits, length as u64);
    bytes[start] = digits[0];
    bytes.insert_from_slice(start + 1, &digits[1..]);
}

#[inline]
pub(super) fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(take_number(bytes)?).ok()?;
    bytes.split_off(..length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sized_values_of_any_length_come_back_in_order() {
        let values = [0, 1, 126, 127, 128, 20_000].map(|length| vec![7_u8; length]);
        let mut bytes = Bytes::new();
        for value in &values {
            push_sized(&mut bytes, |bytes| encode(value, bytes));
        }
        let mut rest = &bytes[..];
        for value in values {
            assert_eq!(take_sized(&mut rest).and_then(decode), Some(value));
        }
        assert_eq!(take_sized(&mut rest), None);
    }

    #[test]
    fn a_value_must_use_all_its_bytes() {
        assert_eq!(decode::<u8>(&[1]), Some(1));
        assert_eq!(decode::<u8>(&[1, 2]), None);
    }
}
