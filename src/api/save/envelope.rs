//! The outermost struct of a save. Its reader is not derived, since the game's part takes a seed.

use std::{cell::Cell, fmt};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};

use super::{
    format::{SavedTime, VERSION},
    part::Part,
};

const FIELDS: [&str; 4] = ["format_version", "time", "game", "sequences"];

#[derive(Serialize)]
#[serde(rename = "Save")]
pub(super) struct Envelope<T> {
    /// First in the alphabet too, so it is read first even from a format that sorts its keys.
    pub format_version: u32,
    pub time: SavedTime,
    pub game: T,
    /// Version 1 has no such field.
    pub sequences: Option<Part>,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Field {
    FormatVersion,
    Time,
    Game,
    Sequences,
}

pub(super) struct EnvelopeSeed<'a, T> {
    /// Receives the version, which a serde error could not carry out.
    pub version: &'a Cell<u32>,
    pub game: T,
}

/// Stops the reading at once if the rest has a layout that we do not know.
fn accept<E: Error>(version: u32, seen: &Cell<u32>) -> Result<u32, E> {
    seen.set(version);
    if (1..=VERSION).contains(&version) {
        Ok(version)
    } else {
        Err(E::custom("unknown format version"))
    }
}

fn required<T, E: Error>(value: Option<T>, field: Field) -> Result<T, E> {
    value.ok_or_else(|| E::missing_field(FIELDS[field as usize]))
}

impl<'de, T: DeserializeSeed<'de>> DeserializeSeed<'de> for EnvelopeSeed<'_, T> {
    type Value = Envelope<T::Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_struct("Save", &FIELDS, self)
    }
}

impl<'de, T: DeserializeSeed<'de>> Visitor<'de> for EnvelopeSeed<'_, T> {
    type Value = Envelope<T::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a save made by `Scheduler::save`")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let version = required::<_, A::Error>(seq.next_element()?, Field::FormatVersion)?;
        Ok(Envelope {
            format_version: accept(version, self.version)?,
            time: match version {
                1 | 2 => {
                    required::<SavedTime<()>, A::Error>(seq.next_element()?, Field::Time)?.into()
                }
                _ => required(seq.next_element()?, Field::Time)?,
            },
            game: required(seq.next_element_seed(self.game)?, Field::Game)?,
            sequences: match version {
                1 => None,
                _ => required(seq.next_element()?, Field::Sequences)?,
            },
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut version, mut time, mut game, mut sequences) = (None, None, None, None);
        let mut seed = Some(self.game);
        while let Some(field) = map.next_key()? {
            match field {
                Field::FormatVersion if version.is_none() => {
                    version = Some(accept(map.next_value()?, self.version)?);
                }
                Field::Time if time.is_none() => time = Some(map.next_value()?),
                Field::Game if seed.is_some() => {
                    game = seed.take().map(|seed| map.next_value_seed(seed)).transpose()?;
                }
                Field::Sequences if sequences.is_none() => sequences = Some(map.next_value()?),
                _ => return Err(Error::duplicate_field(FIELDS[field as usize])),
            }
        }
        Ok(Envelope {
            format_version: required(version, Field::FormatVersion)?,
            time: required(time, Field::Time)?,
            game: required(game, Field::Game)?,
            // A format such as TOML leaves out a field that is none.
            sequences: sequences.flatten(),
        })
    }
}
