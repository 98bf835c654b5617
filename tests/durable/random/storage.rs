//! The random game's own part of a save.

use hecs::{Entity, EntityBuilder, World};
use hecs_wait::{Lifetime, TimeScale, Timer};

use super::{
    game::{Burning, Pulse, Rest, Stats},
    player::Player,
};

type Actor =
    (Entity, Stats, bool, Option<TimeScale>, Option<Timer<Pulse>>, Option<Timer<Lifetime>>);

type ActorRef<'a> = (
    Entity,
    &'a Stats,
    Option<&'a Burning>,
    Option<&'a TimeScale>,
    Option<&'a Timer<Pulse>>,
    Option<&'a Timer<Lifetime>>,
);

pub struct Saved {
    bytes: Vec<u8>,
    is_json: bool,
    rest: Rest,
}

pub fn save(Player { game, scheduler, .. }: &Player, is_json: bool) -> Saved {
    let mut query = game.world.query::<ActorRef<'_>>();
    // JSON cannot tell `Some` of a unit struct from `None`.
    let actors = query.iter().map(|it| (it.0, it.1, it.2.is_some(), it.3, it.4, it.5));
    let data = (Vec::from_iter(actors), Vec::from_iter(game.world.freelist()));
    let save = scheduler.save(&data);
    let bytes = match is_json {
        true => serde_json::to_vec(&save).unwrap(),
        false => postcard::to_stdvec(&save).unwrap(),
    };
    Saved { bytes, is_json, rest: game.rest.clone() }
}

pub fn load(Player { game, scheduler, .. }: &mut Player, Saved { bytes, is_json, rest }: &Saved) {
    let (actors, free): (Vec<Actor>, Vec<Entity>) = match is_json {
        true => scheduler.load(game, &mut serde_json::Deserializer::from_slice(bytes)).unwrap(),
        false => scheduler.load(game, &mut postcard::Deserializer::from_bytes(bytes)).unwrap(),
    };
    (game.world, game.rest) = (World::new(), rest.clone());
    for (entity, stats, is_burning, scale, pulse, lifetime) in actors {
        let mut actor = EntityBuilder::new();
        actor.add(stats);
        is_burning.then(|| actor.add(Burning));
        scale.map(|it| actor.add(it));
        pulse.map(|it| actor.add(it));
        lifetime.map(|it| actor.add(it));
        game.world.spawn_at(entity, actor.build());
    }
    game.world.set_freelist(&free);
}
