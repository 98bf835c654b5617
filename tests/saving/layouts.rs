//! hecs's row and column serialization of the test game's components.

use hecs::{
    Archetype, ColumnBatchBuilder, ColumnBatchType, EntityBuilder, EntityRef, World,
    serialize::{column, row},
};
use hecs_wait::{TimeScale, Timer};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeSeed, MapAccess, SeqAccess},
    ser::{SerializeMap, SerializeTuple},
};

use crate::support::{Fuse, Phase, Step};

pub struct Rows<T>(pub T);
pub struct Columns<T>(pub T);

macro_rules! components {
    ($($id:ident: $component:ty),*) => {
        #[derive(Serialize, Deserialize)]
        pub enum Id { $($id),* }

        impl row::SerializeContext for Rows<()> {
            fn serialize_entity<S: SerializeMap>(
                &mut self,
                entity: EntityRef<'_>,
                mut map: S,
            ) -> Result<S::Ok, S::Error> {
                $(row::try_serialize::<$component, _, _>(&entity, &Id::$id, &mut map)?;)*
                map.end()
            }

            fn component_count(&self, entity: EntityRef<'_>) -> Option<usize> {
                Some(0 $(+ usize::from(entity.has::<$component>()))*)
            }
        }

        impl row::DeserializeContext for Rows<()> {
            fn deserialize_entity<'de, M: MapAccess<'de>>(
                &mut self,
                mut map: M,
                entity: &mut EntityBuilder,
            ) -> Result<(), M::Error> {
                while let Some(id) = map.next_key()? {
                    match id { $(Id::$id => entity.add::<$component>(map.next_value()?)),* };
                }
                Ok(())
            }
        }

        impl column::SerializeContext for Columns<()> {
            fn component_count(&self, archetype: &Archetype) -> usize {
                0 $(+ usize::from(archetype.has::<$component>()))*
            }

            fn serialize_component_ids<S: SerializeTuple>(
                &mut self,
                archetype: &Archetype,
                mut out: S,
            ) -> Result<S::Ok, S::Error> {
                $(column::try_serialize_id::<$component, _, _>(archetype, &Id::$id, &mut out)?;)*
                out.end()
            }

            fn serialize_components<S: SerializeTuple>(
                &mut self,
                archetype: &Archetype,
                mut out: S,
            ) -> Result<S::Ok, S::Error> {
                $(column::try_serialize::<$component, _>(archetype, &mut out)?;)*
                out.end()
            }
        }

        impl column::DeserializeContext for Columns<Vec<Id>> {
            fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
                &mut self,
                mut seq: A,
            ) -> Result<ColumnBatchType, A::Error> {
                self.0.clear();
                let mut batch = ColumnBatchType::new();
                while let Some(id) = seq.next_element()? {
                    match id { $(Id::$id => batch.add::<$component>()),* };
                    self.0.push(id);
                }
                Ok(batch)
            }

            fn deserialize_components<'de, A: SeqAccess<'de>>(
                &mut self,
                count: u32,
                mut seq: A,
                batch: &mut ColumnBatchBuilder,
            ) -> Result<(), A::Error> {
                self.0.iter().try_for_each(|id| match id {
                    $(Id::$id => column::deserialize_column::<$component, _>(count, &mut seq, batch)),*
                })
            }
        }
    };
}

components!(Fuse: Timer<Fuse>, Step: Timer<Step>, Phase: Phase, Scale: TimeScale);

impl Serialize for Rows<&World> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row::serialize(self.0, &mut Rows(()), serializer)
    }
}

impl<'de> Deserialize<'de> for Rows<World> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        row::deserialize(&mut Rows(()), deserializer).map(Rows)
    }
}

impl Serialize for Columns<&World> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        column::serialize(self.0, &mut Columns(()), serializer)
    }
}

impl<'de> DeserializeSeed<'de> for Columns<Vec<Id>> {
    type Value = World;

    fn deserialize<D: Deserializer<'de>>(mut self, deserializer: D) -> Result<World, D::Error> {
        column::deserialize(&mut self, deserializer)
    }
}
