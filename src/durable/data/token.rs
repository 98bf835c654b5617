//! Splits MessagePack into tokens. No token allocates, and none claims more than the input holds.

use rmp::Marker;

use super::error::{Error, Result};

/// The extension type of a `Some` whose content would otherwise read as `None`.
pub(super) const SOME: i8 = 0;

pub(super) enum Token<'a> {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    F32(f32),
    F64(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// So many values follow.
    Array(usize),
    /// So many keys follow, each with its value.
    Map(usize),
    /// One value follows.
    Some,
}

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a>(pub &'a [u8]);

#[cold]
fn cut_short() -> Error {
    Error::new("it is cut short")
}

impl<'a> Tokens<'a> {
    pub fn peek(&self) -> Option<Marker> {
        self.0.first().copied().map(Marker::from_u8)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*bytes)
    }

    /// Reads the length that goes with `marker`. Each thing counted takes at least one byte.
    fn length(&mut self, marker: Marker) -> Result<usize> {
        use Marker::*;
        let length = match marker {
            FixStr(length) | FixArray(length) | FixMap(length) => length.into(),
            Str8 | Bin8 | Ext8 => u8::from_be_bytes(self.take()?).into(),
            Str16 | Bin16 | Ext16 | Array16 | Map16 => u16::from_be_bytes(self.take()?).into(),
            Str32 | Bin32 | Array32 | Map32 => u32::from_be_bytes(self.take()?) as usize,
            _ => 0,
        };
        if length <= self.0.len() { Ok(length) } else { Err(cut_short()) }
    }

    fn bytes(&mut self, marker: Marker) -> Result<&'a [u8]> {
        let length = self.length(marker)?;
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    #[inline]
    pub fn next(&mut self) -> Result<Token<'a>> {
        use Marker::*;
        let [byte] = self.take()?;
        Ok(match Marker::from_u8(byte) {
            Null => Token::Nil,
            True => Token::Bool(true),
            False => Token::Bool(false),
            FixPos(number) => Token::Unsigned(number.into()),
            U8 => Token::Unsigned(u8::from_be_bytes(self.take()?).into()),
            U16 => Token::Unsigned(u16::from_be_bytes(self.take()?).into()),
            U32 => Token::Unsigned(u32::from_be_bytes(self.take()?).into()),
            U64 => Token::Unsigned(u64::from_be_bytes(self.take()?)),
            FixNeg(number) => Token::Signed(number.into()),
            I8 => Token::Signed(i8::from_be_bytes(self.take()?).into()),
            I16 => Token::Signed(i16::from_be_bytes(self.take()?).into()),
            I32 => Token::Signed(i32::from_be_bytes(self.take()?).into()),
            I64 => Token::Signed(i64::from_be_bytes(self.take()?)),
            F32 => Token::F32(f32::from_be_bytes(self.take()?)),
            F64 => Token::F64(f64::from_be_bytes(self.take()?)),
            marker => return self.next_with_length(marker),
        })
    }

    fn next_with_length(&mut self, marker: Marker) -> Result<Token<'a>> {
        use Marker::*;
        Ok(match marker {
            FixStr(_) | Str8 | Str16 | Str32 => {
                Token::Text(str::from_utf8(self.bytes(marker)?).map_err(Error::new)?)
            }
            Bin8 | Bin16 | Bin32 => Token::Bytes(self.bytes(marker)?),
            FixArray(_) | Array16 | Array32 => Token::Array(self.length(marker)?),
            FixMap(_) | Map16 | Map32 => Token::Map(self.length(marker)?),
            _ if is_extension(marker) => {
                self.length(marker)?;
                match i8::from_be_bytes(self.take()?) {
                    SOME => Token::Some,
                    _ => return Err(Error::new("it holds an unknown extension")),
                }
            }
            _ => return Err(Error::new("it is not MessagePack")),
        })
    }
}

pub(super) fn is_extension(marker: Marker) -> bool {
    use Marker::*;
    matches!(marker, FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16)
}
