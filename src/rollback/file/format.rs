//! The body of a saved game, which is written by `postcard`.
//!
//! The types and order of these fields are the format, as `docs/format.md` gives it. Changing any of them
//! takes a new version. Equal games give equal bytes, unless a value has a `serde(flatten)` hash map.

use std::borrow::Cow;

use hecs::Entity;
use serde::{Deserialize, Serialize, Serializer};

use crate::{api::save::SavedTime, rollback::list::Content};

#[derive(Serialize, Deserialize)]
pub(super) struct Game<'a> {
    pub time: SavedTime,
    /// That of `Commands::checksum`, if it is on.
    pub checksum: Option<u64>,
    #[serde(borrow)]
    pub world: World<'a>,
    /// By name.
    pub resources: Vec<(&'a str, Blob<'a>)>,
    /// The `order` of each timer in the lists of expired ones.
    pub expired: Vec<u32>,
    pub sequences: Blob<'a>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct World<'a> {
    /// In the order that hecs made them, empty ones too.
    #[serde(borrow)]
    pub archetypes: Vec<Archetype<'a>>,
    pub free: Vec<Entity>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Archetype<'a> {
    pub entities: Vec<Entity>,
    /// By name.
    #[serde(borrow)]
    pub columns: Vec<Column<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Column<'a> {
    pub name: &'a str,
    pub content: Content,
    pub bytes: Blob<'a>,
}

/// Bytes that are written in one piece, and read without a copy.
#[derive(Deserialize)]
pub(super) struct Blob<'a>(#[serde(borrow)] pub Cow<'a, [u8]>);

impl Serialize for Blob<'_> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        serializer.serialize_bytes(&self.0)
    }
}
