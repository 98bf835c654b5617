//! Numbers and values with their lengths in front, as journals and mailboxes keep them.

use smallvec::SmallVec;

/// Most journals fit without an allocation.
pub(crate) type Bytes = SmallVec<[u8; 24]>;

/// Appends a number in seven bits a byte, lowest first.
#[inline]
pub(crate) fn push_number(bytes: &mut Bytes, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
pub(crate) fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let (number, rest) = match **bytes {
        [byte @ ..0x80, ref rest @ ..] => (byte.into(), rest),
        _ => postcard::take_from_bytes(bytes).ok()?,
    };
    *bytes = rest;
    Some(number)
}

/// Appends what `write` does, with its length in front.
#[inline]
pub(crate) fn push_sized(bytes: &mut Bytes, write: impl FnOnce(&mut Bytes)) {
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
pub(crate) fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(take_number(bytes)?).ok()?;
    bytes.split_off(..length)
}

/// The values in `bytes`, each of which has its length in front.
pub(crate) fn all_sized(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || take_sized(&mut bytes))
}
