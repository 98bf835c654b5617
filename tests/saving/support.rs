//! A small game, and the ways to save it.

use std::time::Duration;

use hecs::{Entity, World};
use hecs_wait::{Clock, LoadError, Scheduler, Timer};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::layouts::{Columns, Rows};

pub struct Fuse;
pub struct Step;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Phase(pub u64);

#[derive(Clone, Copy, Debug)]
pub enum Format {
    JsonRows,
    JsonColumns,
    /// Through `serde_json::Value`, which sorts keys and has no number wider than 64 bits.
    JsonValue,
    PostcardRows,
    PostcardColumns,
    /// Through ciborium, whose deserializer is private.
    CborRows,
}

pub const FORMATS: [Format; 6] = [
    Format::JsonRows,
    Format::JsonColumns,
    Format::JsonValue,
    Format::PostcardRows,
    Format::PostcardColumns,
    Format::CborRows,
];

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[derive(Default)]
pub struct Game {
    pub world: World,
    pub scheduler: Scheduler,
}

impl Game {
    pub fn tick(&mut self, dt: Duration) {
        self.scheduler.tick(&mut self.world, dt);
    }

    pub fn fuse(&mut self, span: Duration) -> Entity {
        let entity = self.world.spawn(());
        self.world.insert_one(entity, self.scheduler.timer::<Fuse>(entity, span)).unwrap();
        entity
    }

    pub fn repeating_fuse(&mut self, period: Duration) -> Entity {
        let entity = self.world.spawn(());
        self.world.insert_one(entity, self.scheduler.repeating::<Fuse>(entity, period)).unwrap();
        entity
    }

    pub fn timer(&self, entity: Entity) -> hecs::Ref<'_, Timer<Fuse>> {
        self.world.get::<&Timer<Fuse>>(entity).unwrap()
    }

    pub fn remaining(&self, entity: Entity) -> Duration {
        self.scheduler.remaining(&self.timer(entity))
    }

    pub fn expired(&self) -> Vec<Entity> {
        self.scheduler.expired::<Fuse>().collect()
    }

    pub fn clocks(&self) -> [Duration; 3] {
        [Clock::Real, Clock::Unscaled, Clock::Game].map(|clock| self.scheduler.elapsed(clock))
    }

    pub fn to_json(&self) -> Value {
        serde_json::to_value(self.scheduler.save(&Rows(&self.world))).unwrap()
    }

    pub fn load_json(&mut self, json: &Value) -> Result<(), LoadError<serde_json::Error>> {
        self.load_rows(json)
    }

    pub fn save(&self, format: Format) -> Vec<u8> {
        let (rows, columns) = (Rows(&self.world), Columns(&self.world));
        let (rows, columns) = (self.scheduler.save(&rows), self.scheduler.save(&columns));
        match format {
            Format::JsonRows => serde_json::to_vec(&rows).unwrap(),
            Format::JsonColumns => serde_json::to_vec(&columns).unwrap(),
            Format::JsonValue => self.to_json().to_string().into_bytes(),
            Format::PostcardRows => postcard::to_stdvec(&rows).unwrap(),
            Format::PostcardColumns => postcard::to_stdvec(&columns).unwrap(),
            Format::CborRows => {
                let mut bytes = Vec::new();
                ciborium::into_writer(&rows, &mut bytes).unwrap();
                bytes
            }
        }
    }

    pub fn load(&mut self, format: Format, bytes: &[u8]) -> Result<(), String> {
        let json = &mut serde_json::Deserializer::from_slice(bytes);
        let postcard = &mut postcard::Deserializer::from_bytes(bytes);
        match format {
            Format::JsonRows | Format::JsonValue => self.load_rows(json).map_err(text),
            Format::JsonColumns => self.load_columns(json).map_err(text),
            Format::PostcardRows => self.load_rows(postcard).map_err(text),
            Format::PostcardColumns => self.load_columns(postcard).map_err(text),
            Format::CborRows => {
                let read = || ciborium::from_reader(bytes);
                Rows(self.world) = self.scheduler.load_with(&mut self.world, read).map_err(text)?;
                Ok(())
            }
        }
    }

    fn load_rows<'de, D: Deserializer<'de>>(&mut self, from: D) -> Result<(), LoadError<D::Error>> {
        Rows(self.world) = self.scheduler.load(&mut self.world, from)?;
        Ok(())
    }

    fn load_columns<'de, D: Deserializer<'de>>(
        &mut self,
        from: D,
    ) -> Result<(), LoadError<D::Error>> {
        self.world = self.scheduler.load_seed(&mut self.world, Columns(Vec::new()), from)?;
        Ok(())
    }

    /// This game as a new process would have it.
    pub fn reloaded(&self, format: Format) -> Self {
        let mut loaded = Self::default();
        loaded.load(format, &self.save(format)).unwrap();
        loaded
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
