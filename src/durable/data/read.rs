//! MessagePack to serde.

use rmp::Marker;
use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeSeed, EnumAccess, IntoDeserializer, MapAccess, SeqAccess, VariantAccess, Visitor,
    },
    forward_to_deserialize_any,
};

use super::{
    error::{Error, MAX_DEPTH, Result},
    token::{Token, Tokens, is_extension},
};

pub(super) const NIL: &[u8] = &[Marker::Null.to_u8()];

pub(super) struct Reader<'de> {
    tokens: Tokens<'de>,
    depth: u32,
}

impl<'de> Reader<'de> {
    pub fn new(bytes: &'de [u8]) -> Self {
        Self { tokens: Tokens(bytes), depth: 0 }
    }

    pub fn finish(self) -> Result {
        if self.tokens.0.is_empty() { Ok(()) } else { Err(Error::new("bytes are left over")) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(Error::too_deep());
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn items<T>(
        &mut self,
        length: usize,
        visit: impl FnOnce(&mut Items<'_, 'de>) -> Result<T>,
    ) -> Result<T> {
        self.nested(|reader| {
            let mut items = Items { reader, left: length };
            let value = visit(&mut items)?;
            match items.left {
                0 => Ok(value),
                left => Err(Error::new(format_args!("{left} of its {length} items are left over"))),
            }
        })
    }

    /// Reads a number that may need more than 64 bits. Such a number is in two's complement.
    fn wide_number<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        let mut rest = self.tokens;
        let Ok(Token::Bytes(bytes)) = rest.next() else { return self.deserialize_any(visitor) };
        self.tokens = rest;
        match bytes.split_last_chunk() {
            Some(([], &number)) => visitor.visit_i128(i128::from_be_bytes(number)),
            Some(([0], &number)) => visitor.visit_u128(u128::from_be_bytes(number)),
            _ => visitor.visit_borrowed_bytes(bytes),
        }
    }
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Error;

    forward_to_deserialize_any! {
        bool u8 u16 u32 u64 i8 i16 i32 i64 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map identifier ignored_any
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.tokens.next()? {
            Token::Nil => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Unsigned(number) => visitor.visit_u64(number),
            Token::Signed(number) => visitor.visit_i64(number),
            Token::F32(number) => visitor.visit_f32(number),
            Token::F64(number) => visitor.visit_f64(number),
            Token::Text(text) => visitor.visit_borrowed_str(text),
            Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Token::Array(length) => self.items(length, |items| visitor.visit_seq(items)),
            Token::Map(length) => self.items(length, |items| visitor.visit_map(items)),
            Token::Some => self.nested(|reader| visitor.visit_some(reader)),
        }
    }

    /// serde would turn a number that is too large into an infinity.
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.tokens.peek() == Some(Marker::F64)
            && let Ok(Token::F64(number)) = { self.tokens }.next()
            && number.is_finite() != (number as f32).is_finite()
        {
            return Err(Error::new(format_args!("{number:e} is too large for an f32")));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.wide_number(visitor)
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.wide_number(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.tokens.peek() {
            Some(Marker::Null) => self.tokens.next().and_then(|_| visitor.visit_none()),
            Some(marker) if is_extension(marker) => self.deserialize_any(visitor),
            _ => self.nested(|reader| visitor.visit_some(reader)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        self.nested(|reader| visitor.visit_newtype_struct(reader))
    }

    /// A patch may have given fields to a unit struct or variant, so nil reads as a struct with none.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        if self.tokens.peek() != Some(Marker::Null) {
            return self.deserialize_any(visitor);
        }
        self.tokens.next()?;
        self.items(0, |items| visitor.visit_map(items))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.tokens.next()? {
            Token::Text(variant) => {
                visitor.visit_enum(UnitVariant { name: variant, content: &mut Reader::new(NIL) })
            }
            Token::Map(1) => self.nested(|reader| visitor.visit_enum(reader)),
            _ => Err(Error::new(format_args!("expected a variant of enum {name}"))),
        }
    }
}

/// The items of an array, or the entries of a map.
struct Items<'r, 'de> {
    reader: &'r mut Reader<'de>,
    left: usize,
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        seed.deserialize(&mut *self.reader)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> EnumAccess<'de> for &mut Reader<'de> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self)> {
        Ok((seed.deserialize(&mut *self)?, self))
    }
}

/// A variant that was written as its name alone.
struct UnitVariant<'r, 'de> {
    name: &'de str,
    content: &'r mut Reader<'de>,
}

impl<'r, 'de> EnumAccess<'de> for UnitVariant<'r, 'de> {
    type Error = Error;
    type Variant = &'r mut Reader<'de>;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self::Variant)> {
        Ok((
            seed.deserialize(IntoDeserializer::<Error>::into_deserializer(self.name))?,
            self.content,
        ))
    }
}

impl<'de> VariantAccess<'de> for &mut Reader<'de> {
    type Error = Error;

    fn unit_variant(self) -> Result {
        <()>::deserialize(self)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_struct("", fields, visitor)
    }
}
