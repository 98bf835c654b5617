//! hecs's row serialization of the world. A `Timer` is treated like any other component.

use hecs::{EntityBuilder, EntityRef, World, serialize::row};
use hecs_wait::{TimeScale, Timer};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::MapAccess, ser::SerializeMap};

use crate::Summon;

#[derive(Serialize, Deserialize)]
enum Id {
    TimeScale,
    Summon,
}

struct Components;

impl row::SerializeContext for Components {
    fn serialize_entity<S: SerializeMap>(
        &mut self,
        entity: EntityRef<'_>,
        mut map: S,
    ) -> Result<S::Ok, S::Error> {
        row::try_serialize::<TimeScale, _, _>(&entity, &Id::TimeScale, &mut map)?;
        row::try_serialize::<Timer<Summon>, _, _>(&entity, &Id::Summon, &mut map)?;
        map.end()
    }
}

impl row::DeserializeContext for Components {
    fn deserialize_entity<'de, M: MapAccess<'de>>(
        &mut self,
        mut map: M,
        entity: &mut EntityBuilder,
    ) -> Result<(), M::Error> {
        while let Some(id) = map.next_key()? {
            match id {
                Id::TimeScale => entity.add::<TimeScale>(map.next_value()?),
                Id::Summon => entity.add::<Timer<Summon>>(map.next_value()?),
            };
        }
        Ok(())
    }
}

pub fn serialize<S: Serializer>(world: &World, serializer: S) -> Result<S::Ok, S::Error> {
    row::serialize(world, &mut Components, serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<World, D::Error> {
    row::deserialize(&mut Components, deserializer)
}
