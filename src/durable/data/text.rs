//! A value as text and as a hash, both of which are the same for equal values.

use std::fmt::Write;

use rmp::Marker;

use super::{
    error::{Error, MAX_DEPTH, Result},
    token::{Token, Tokens},
};
use crate::base::hash::Hasher;

/// Much like JSON, on one line. A value that is not MessagePack is shown as its bytes.
pub(crate) fn text(value: &[u8]) -> String {
    let mut text = String::new();
    match value {
        [] => "null".into(),
        _ if write(&mut text, &mut Tokens(value), 0).is_ok() => text,
        _ => format!("{value:02x?}"),
    }
}

/// A struct with a `flatten` field is a map of unknown length, which is written as a `Map32` in the order
/// that its entries come. A flattened `HashMap` makes that order random, so such a value is hashed as its
/// text, in which those maps are sorted. Any value that contains the byte of `Map32` takes this slower
/// way.
#[inline]
pub(crate) fn hash(value: &[u8], hasher: &mut Hasher) {
    if value.contains(&Marker::Map32.to_u8()) {
        hasher.add_bytes(text(value).as_bytes());
    } else {
        hasher.add_bytes(value);
    }
}

fn write(text: &mut String, tokens: &mut Tokens<'_>, depth: u32) -> Result {
    if depth > MAX_DEPTH {
        return Err(Error::too_deep());
    }
    let is_unordered = tokens.peek() == Some(Marker::Map32);
    let written = match tokens.next()? {
        Token::Nil => text.write_str("null"),
        Token::Bool(value) => write!(text, "{value}"),
        Token::Unsigned(number) => write!(text, "{number}"),
        Token::Signed(number) => write!(text, "{number}"),
        // The checksum tells NaNs apart, so the text must too.
        Token::F32(number) if number.is_nan() => write!(text, "NaN({:#x})", number.to_bits()),
        Token::F64(number) if number.is_nan() => write!(text, "NaN({:#x})", number.to_bits()),
        Token::F32(number) => write!(text, "{number:?}"),
        Token::F64(number) => write!(text, "{number:?}"),
        Token::Text(value) => write!(text, "{value:?}"),
        Token::Bytes(bytes) => write!(text, "{bytes:02x?}"),
        Token::Some => {
            text.push_str("Some(");
            write(text, tokens, depth + 1)?;
            text.write_str(")")
        }
        Token::Array(length) => {
            text.push('[');
            for place in 0..length {
                text.push_str(if place == 0 { "" } else { ", " });
                write(text, tokens, depth + 1)?;
            }
            text.write_str("]")
        }
        Token::Map(length) => {
            let mut entries = Vec::new();
            for _ in 0..length {
                let mut entry = String::new();
                write(&mut entry, tokens, depth + 1)?;
                entry.push_str(": ");
                write(&mut entry, tokens, depth + 1)?;
                entries.push(entry);
            }
            if is_unordered {
                entries.sort_unstable();
            }
            write!(text, "{{{}}}", entries.join(", "))
        }
    };
    written.map_err(Error::new)
}
