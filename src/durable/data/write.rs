//! serde to MessagePack. Fields and variants are written by name.

use std::{any::type_name, io};

use rmp::{Marker, encode};
use serde::{Serialize, Serializer, ser};

use super::{
    error::{Error, MAX_DEPTH, Result},
    sized::Bytes,
    token::{SOME, is_extension},
};

pub(super) struct Writer<'a> {
    bytes: &'a mut Bytes,
    depth: u32,
}

/// It never fails, so the results of `rmp`'s functions are ignored.
impl io::Write for Writer<'_> {
    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        // Most are numbers, for which a call of `memcpy` costs more than it saves.
        if bytes.len() <= 8 {
            bytes.iter().for_each(|&byte| self.bytes.push(byte));
        } else {
            self.bytes.extend_from_slice(bytes);
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Array,
    Map,
}

/// Whether `T` is a hash table, a reference to one, or its `iter()`. serde gives a `HashSet` and a
/// `Vec` to the same method, so only the name tells them apart.
fn is_hash_table<T>() -> bool {
    let outer = type_name::<T>().split('<').next().unwrap_or_default();
    ["::HashSet", "::HashMap", "::hash::set::Iter", "::hash::map::Iter"]
        .iter()
        .any(|name| outer.ends_with(name))
}

fn length_of(length: usize) -> Result<u32> {
    u32::try_from(length).map_err(|_| Error::new("it has over four billion items"))
}

impl<'a> Writer<'a> {
    #[inline]
    pub fn new(bytes: &'a mut Bytes) -> Self {
        Self { bytes, depth: 0 }
    }

    #[inline]
    fn descend(&mut self) -> Result {
        self.depth += 1;
        if self.depth <= MAX_DEPTH { Ok(()) } else { Err(Error::too_deep()) }
    }

    fn nested(&mut self, value: &(impl Serialize + ?Sized)) -> Result {
        self.descend()?;
        value.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    /// An unknown length is written as the widest, and filled in at the end.
    #[inline]
    fn begin(&mut self, shape: Shape, length: Option<usize>) -> Result<Compound<'_, 'a>> {
        let (start, outer_depth) = (self.bytes.len(), self.depth);
        self.descend()?;
        let written = length.map_or(Ok(u32::MAX), length_of)?;
        match shape {
            Shape::Array => _ = encode::write_array_len(self, written),
            Shape::Map => _ = encode::write_map_len(self, written),
        }
        Ok(Compound { writer: self, start, outer_depth, length, count: 0 })
    }

    /// A variant with content is a map of one entry, whose key is the variant's name.
    fn begin_variant(
        &mut self,
        name: &str,
        shape: Shape,
        length: usize,
    ) -> Result<Compound<'_, 'a>> {
        let outer_depth = self.depth;
        self.descend()?;
        self.variant_name(name)?;
        Ok(Compound { outer_depth, ..self.begin(shape, Some(length))? })
    }

    fn variant_name(&mut self, name: &str) -> Result {
        _ = encode::write_map_len(self, 1);
        self.serialize_str(name)
    }

    /// Writes a hash table's items in the order of their bytes, so that equal tables are equal.
    fn sorted<T>(
        &mut self,
        shape: Shape,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Writer<'_>, T) -> Result,
    ) -> Result {
        let mut sorted = Vec::new();
        for item in items {
            let mut bytes = Bytes::new();
            write(&mut Writer { bytes: &mut bytes, depth: self.depth + 1 }, item)?;
            sorted.push(bytes);
        }
        sorted.sort_unstable();
        let mut compound = self.begin(shape, Some(sorted.len()))?;
        sorted.iter().for_each(|bytes| compound.writer.bytes.extend_from_slice(bytes));
        compound.count = sorted.len();
        compound.finish()
    }
}

macro_rules! write_with {
    ($($method:ident($type:ty) => $write:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result {
            _ = encode::$write(self, value.into());
            Ok(())
        }
    )*};
}

impl<'w, 'a> Serializer for &'w mut Writer<'a> {
    type Error = Error;
    type Ok = ();
    type SerializeMap = Compound<'w, 'a>;
    type SerializeSeq = Compound<'w, 'a>;
    type SerializeStruct = Compound<'w, 'a>;
    type SerializeStructVariant = Compound<'w, 'a>;
    type SerializeTuple = Compound<'w, 'a>;
    type SerializeTupleStruct = Compound<'w, 'a>;
    type SerializeTupleVariant = Compound<'w, 'a>;

    write_with! {
        serialize_bool(bool) => write_bool,
        serialize_u8(u8) => write_uint,
        serialize_u16(u16) => write_uint,
        serialize_u32(u32) => write_uint,
        serialize_u64(u64) => write_uint,
        serialize_i8(i8) => write_sint,
        serialize_i16(i16) => write_sint,
        serialize_i32(i32) => write_sint,
        serialize_i64(i64) => write_sint,
        serialize_f32(f32) => write_f32,
        serialize_f64(f64) => write_f64,
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_u128(self, value: u128) -> Result {
        match i128::try_from(value) {
            Ok(value) => self.serialize_i128(value),
            // The zero keeps it from reading as negative.
            Err(_) => self.serialize_bytes(&[&[0], &value.to_be_bytes()[..]].concat()),
        }
    }

    fn serialize_i128(self, value: i128) -> Result {
        match (i64::try_from(value), u64::try_from(value)) {
            (Ok(value), _) => self.serialize_i64(value),
            (_, Ok(value)) => self.serialize_u64(value),
            _ => self.serialize_bytes(&value.to_be_bytes()),
        }
    }

    fn serialize_char(self, value: char) -> Result {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result {
        _ = encode::write_str_len(self, length_of(text.len())?);
        _ = io::Write::write_all(self, text.as_bytes());
        Ok(())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        _ = encode::write_bin_len(self, length_of(bytes.len())?);
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result {
        _ = encode::write_nil(self);
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result {
        self.serialize_unit()
    }

    fn serialize_none(self) -> Result {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        let start = self.bytes.len();
        self.nested(value)?;
        let first = Marker::from_u8(self.bytes[start]);
        if first == Marker::Null || is_extension(first) {
            let content = Bytes::from_slice(&self.bytes[start..]);
            self.bytes.truncate(start);
            _ = encode::write_ext_meta(self, content.len() as u32, SOME);
            self.bytes.extend_from_slice(&content);
        }
        Ok(())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result {
        self.nested(value)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Result {
        self.serialize_str(name)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Result<()> {
        self.variant_name(name)?;
        self.nested(value)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        length: usize,
    ) -> Result<Compound<'w, 'a>> {
        self.begin_variant(name, Shape::Array, length)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        length: usize,
    ) -> Result<Compound<'w, 'a>> {
        self.begin_variant(name, Shape::Map, length)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Compound<'w, 'a>> {
        self.begin(Shape::Array, length)
    }

    #[inline]
    fn serialize_tuple(self, length: usize) -> Result<Compound<'w, 'a>> {
        self.begin(Shape::Array, Some(length))
    }

    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Result<Compound<'w, 'a>> {
        self.serialize_tuple(length)
    }

    /// serde's adapters for `flatten` and `tag` come this way, and may be passing on a hash table. An
    /// unknown length marks the map as one whose order does not count.
    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'w, 'a>> {
        self.begin(Shape::Map, None)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, length: usize) -> Result<Compound<'w, 'a>> {
        self.begin(Shape::Map, Some(length))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result {
        if is_hash_table::<I>() {
            return self.sorted(Shape::Array, items, |writer, item| item.serialize(writer));
        }
        let mut items = items.into_iter();
        let mut array = self.begin(Shape::Array, exact_length(&items))?;
        items.try_for_each(|item| array.item(&item))?;
        array.finish()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result {
        if is_hash_table::<I>() {
            return self.sorted(Shape::Map, entries, |writer, (key, value)| {
                key.serialize(&mut *writer)?;
                value.serialize(writer)
            });
        }
        let mut entries = entries.into_iter();
        let mut map = self.begin(Shape::Map, exact_length(&entries))?;
        entries.try_for_each(|(key, value)| map.entry(&key, &value))?;
        map.finish()
    }
}

fn exact_length(items: &impl Iterator) -> Option<usize> {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least)
}

/// An array or a map that is being written.
pub(super) struct Compound<'w, 'a> {
    writer: &'w mut Writer<'a>,
    /// Where its header is.
    start: usize,
    outer_depth: u32,
    length: Option<usize>,
    count: usize,
}

impl Compound<'_, '_> {
    fn item(&mut self, value: &(impl Serialize + ?Sized)) -> Result {
        self.count += 1;
        value.serialize(&mut *self.writer)
    }

    fn entry(
        &mut self,
        key: &(impl Serialize + ?Sized),
        value: &(impl Serialize + ?Sized),
    ) -> Result {
        key.serialize(&mut *self.writer)?;
        self.item(value)
    }

    #[inline]
    fn finish(self) -> Result {
        self.writer.depth = self.outer_depth;
        match self.length {
            Some(length) if length == self.count => {}
            Some(_) => return Err(Error::new("its `Serialize` gives a wrong length")),
            None => {
                let count = length_of(self.count)?.to_be_bytes();
                self.writer.bytes[self.start + 1..][..count.len()].copy_from_slice(&count);
            }
        }
        Ok(())
    }
}

/// Implements one of serde's traits for the parts of a value: `$method` passes its arguments to `$to`.
macro_rules! compound {
    ($($trait:ident::$method:ident($($key:ident)?) => $to:ident,)*) => {$(
        impl ser::$trait for Compound<'_, '_> {
            type Error = Error;
            type Ok = ();

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result {
                self.$to($($key,)? value)
            }

            #[inline]
            fn end(self) -> Result {
                self.finish()
            }
        }
    )*};
}

compound! {
    SerializeSeq::serialize_element() => item,
    SerializeTuple::serialize_element() => item,
    SerializeTupleStruct::serialize_field() => item,
    SerializeTupleVariant::serialize_field() => item,
    SerializeStruct::serialize_field(name) => entry,
    SerializeStructVariant::serialize_field(name) => entry,
}

impl ser::SerializeMap for Compound<'_, '_> {
    type Error = Error;
    type Ok = ();

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        key.serialize(&mut *self.writer)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.item(value)
    }

    fn end(self) -> Result {
        self.finish()
    }
}
