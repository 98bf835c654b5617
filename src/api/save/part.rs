//! The durable sequences' part of a save, as a block of bytes with a checksum. It is the same with
//! or without the `durable` feature, which alone can read what is inside.
//!
//! ```text
//! number of sequences (u32), payload, checksum of both (u64)
//! ```

use std::{fmt, rc::Rc};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, SeqAccess, Visitor},
};

use super::LoadError;
use crate::{
    GameState,
    runtime::{Core, saving::LoadedTimer},
    tables::Key,
};

const MAX_BYTES: usize = 256 << 20;
const TOO_LONG: &str = "the durable sequences take more than the limit of 256 MiB";

/// FNV-1a, in 64 bits.
pub(crate) const fn fnv(bytes: &[u8]) -> u64 {
    let (mut hash, mut place) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while place < bytes.len() {
        hash = (hash ^ bytes[place] as u64).wrapping_mul(0x0100_0000_01b3);
        place += 1;
    }
    hash
}

/// What saving needs of the layer that has durable sequences. That layer implements it for `Core`.
pub(crate) trait DurableSequences {
    /// Sequences that have been read and replayed, and are not yet running.
    type Loaded;

    /// Whether a save holds this sequence.
    fn is_saved(&self, sequence: Key) -> bool;

    /// How many of the wakers that wait to be woken a save holds.
    fn saved_wakers(&self) -> usize {
        0
    }

    /// `None` if no body is registered.
    fn write_part(&self) -> Result<Option<Part>, String>;

    /// Changes nothing.
    fn read_part<S: GameState, E>(
        self: &Rc<Self>,
        version: u32,
        count: u32,
        payload: &[u8],
    ) -> Result<Self::Loaded, LoadError<E>>;

    /// Call once the clocks and timers have been loaded.
    fn start_loaded(self: &Rc<Self>, loaded: Self::Loaded, timers: &[LoadedTimer]);
}

#[cfg(not(feature = "durable"))]
impl DurableSequences for Core {
    type Loaded = ();

    fn is_saved(&self, _: Key) -> bool {
        false
    }

    fn write_part(&self) -> Result<Option<Part>, String> {
        Ok(None)
    }

    fn read_part<S, E>(self: &Rc<Self>, _: u32, count: u32, _: &[u8]) -> Result<(), LoadError<E>> {
        (count == 0).then_some(()).ok_or_else(|| {
            LoadError::Sequence(format!(
                "the save holds durable sequences ({count}): build hecs-wait with its `durable` \
                 feature to load it"
            ))
        })
    }

    fn start_loaded(self: &Rc<Self>, (): (), _: &[LoadedTimer]) {}
}

pub(crate) struct Part(Vec<u8>);

impl Part {
    #[cfg(feature = "durable")]
    pub fn new(count: u32, payload: &[u8]) -> Result<Self, String> {
        let mut bytes = [&count.to_le_bytes(), payload].concat();
        bytes.extend(fnv(&bytes).to_le_bytes());
        if bytes.len() > MAX_BYTES { Err(TOO_LONG.into()) } else { Ok(Self(bytes)) }
    }

    pub(super) fn read<S: GameState, E>(
        &self,
        core: &Rc<Core>,
        version: u32,
    ) -> Result<<Core as DurableSequences>::Loaded, LoadError<E>> {
        let checked =
            self.0.split_last_chunk().filter(|(rest, sum)| fnv(rest).to_le_bytes() == **sum);
        let Some((count, payload)) = checked.and_then(|(rest, _)| rest.split_first_chunk()) else {
            return Err(LoadError::Invalid("the sequences do not match their checksum".into()));
        };
        core.read_part::<S, E>(version, u32::from_le_bytes(*count), payload)
    }
}

/// Hexadecimal in a text format, and otherwise a list of bytes. serde's own type for bytes would let
/// some formats allocate a damaged length before we could check it.
impl Serialize for Part {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        if !serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        let digits = self.0.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let text = String::from_iter(digits.filter_map(|it| char::from_digit(it.into(), 16)));
        serializer.serialize_str(&text)
    }
}

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A binary format that has been read into a tree of values may claim to be text.
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_any(PartVisitor),
            false => deserializer.deserialize_seq(PartVisitor),
        }
    }
}

struct PartVisitor;

impl<'de> Visitor<'de> for PartVisitor {
    type Value = Part;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the durable sequences, as bytes or in hexadecimal")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Part, E> {
        if text.len() / 2 > MAX_BYTES {
            return Err(E::custom(TOO_LONG));
        }
        let digit = |digit: &u8| char::from(*digit).to_digit(16);
        let byte = |pair: &[u8]| Some((digit(pair.first()?)? << 4 | digit(pair.get(1)?)?) as u8);
        let bytes: Option<_> = text.as_bytes().chunks(2).map(byte).collect();
        bytes.map(Part).ok_or_else(|| E::custom("the durable sequences are not in hexadecimal"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Part, A::Error> {
        let (mut bytes, claimed) = (Vec::new(), seq.size_hint().unwrap_or(0));
        while bytes.len().max(claimed) <= MAX_BYTES {
            match seq.next_element()? {
                Some(byte) => bytes.push(byte),
                None => return Ok(Part(bytes)),
            }
        }
        Err(Error::custom(TOO_LONG))
    }
}
