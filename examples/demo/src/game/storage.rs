//! Saving the fight to a file. The scheduler adds its clocks and sequences to the game's data.

use std::{error::Error, fs, path::Path};

use hecs::{Component, Entity, World};
use hecs_wait::{Lifetime, Timer};
use serde::{Deserialize, Serialize};

use super::{Fight, Round, components::*};

/// `T` is a reference to a timer when saving, since a timer cannot be cloned.
#[derive(Serialize, Deserialize)]
struct Saved<T> {
    round: Round,
    /// With this, new entities get the same handles after a load.
    free: Vec<Entity>,
    bodies: Vec<(Entity, Body)>,
    tints: Vec<(Entity, Tint)>,
    bosses: Vec<(Entity, Boss)>,
    players: Vec<(Entity, Player)>,
    bullets: Vec<(Entity, Bullet)>,
    shots: Vec<(Entity, Shot)>,
    beams: Vec<(Entity, Beam)>,
    lifetimes: Vec<(Entity, T)>,
}

impl Fight {
    pub fn save(&self, file: &Path) -> Result<(), Box<dyn Error>> {
        let world = &self.game.world;
        let mut lifetimes = world.query::<(Entity, &Timer<Lifetime>)>();
        let saved = Saved {
            round: self.game.round.clone(),
            free: world.freelist().collect(),
            bodies: column(world),
            tints: column(world),
            bosses: column(world),
            players: column(world),
            bullets: column(world),
            shots: column(world),
            beams: column(world),
            lifetimes: lifetimes.iter().collect(),
        };
        let mut bytes = postcard::to_stdvec(&self.scheduler.save(&saved))?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());

        // A write that fails half way must not cost the player the last save.
        let unfinished = file.with_extension("part");
        fs::write(&unfinished, bytes)?;
        Ok(fs::rename(unfinished, file)?)
    }

    /// After an error the fight goes on as it was.
    pub fn load(&mut self, file: &Path) -> Result<(), Box<dyn Error>> {
        // The library checks its own part of a save, but hecs trusts any entity that it is given.
        let bytes = fs::read(file)?;
        let (bytes, _) = (bytes.split_last_chunk())
            .filter(|(bytes, crc)| crc32fast::hash(bytes).to_le_bytes() == **crc)
            .ok_or("the file is damaged")?;
        let mut reader = postcard::Deserializer::from_bytes(bytes);
        let saved: Saved<Timer<Lifetime>> = self.scheduler.load(&mut self.game, &mut reader)?;

        let mut world = World::new();
        saved.bodies.into_iter().for_each(|(entity, body)| world.spawn_at(entity, (body,)));
        world.set_freelist(&saved.free);
        insert(&mut world, saved.tints);
        insert(&mut world, saved.bosses);
        insert(&mut world, saved.players);
        insert(&mut world, saved.bullets);
        insert(&mut world, saved.shots);
        insert(&mut world, saved.beams);
        insert(&mut world, saved.lifetimes);
        (self.game.world, self.game.round) = (world, saved.round);
        Ok(())
    }
}

fn column<C: Component + Copy>(world: &World) -> Vec<(Entity, C)> {
    world.query::<(Entity, &C)>().iter().map(|(entity, component)| (entity, *component)).collect()
}

fn insert<C: Component>(world: &mut World, column: Vec<(Entity, C)>) {
    for (entity, component) in column {
        world.insert_one(entity, component).expect("every entity has a body");
    }
}
