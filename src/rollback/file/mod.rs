//! A whole game as one file.

mod format;
mod frame;
mod world;

use std::{mem, panic::Location};

use format::Blob;

use super::list::{Components, Resource, Value, settle};
use crate::{
    GameState, Scheduler,
    api::save::{CheckedLoad, SavedTime, while_loading, while_saving},
    durable::{
        self,
        data::Bytes,
        error::{Error, ErrorKind},
    },
    runtime::{Scope, durable::whole_game, poll},
};

/// # Saving a whole game
///
/// These need the `durable` feature. See [the manual](crate::manual::saving).
impl<S: GameState> Scheduler<S> {
    /// Saves the world, the listed resources, and this scheduler's clocks, timers and durable
    /// sequences. The game goes on as if this had not been called.
    ///
    /// It flushes the world's reserved entities. [`rollback`](crate::rollback) has an example.
    ///
    /// # Errors
    /// If the save would leave something out: a component that is not listed by name, a plain
    /// sequence, tween or guard on an entity, or a `Timer` outside the world. What is
    /// [cosmetic](crate::Ctx::mark_cosmetic) is left out without an error, and so are plain guards
    /// on the whole game, such as a menu's pause.
    ///
    /// # Panics
    /// Inside a sequence.
    #[doc(alias("quicksave", "serialize"))]
    #[track_caller]
    pub fn save_game(&mut self, state: &mut S, components: &Components) -> Result<Vec<u8>, Error> {
        poll::refuse_nesting();
        let (core, world) = (&self.core, state.world());
        settle(core, world)?;
        durable::save::refuse_plain(core)?;
        let (world, left_out) = while_saving(core, || world::write(core, world, components));
        let world = world?;
        durable::save::refuse_timers(core, &left_out)?;

        let mut resources = Vec::new();
        for resource in components.resources() {
            let mut bytes = Bytes::new();
            resource.find(state)?.write(&mut bytes)?;
            resources.push((resource.name, Blob(bytes.into_vec().into())));
        }
        let sequences = Blob(durable::save::write(core)?.into());
        let rt = core.runtime();
        let (time, checksum) = (SavedTime::of(&rt), whole_game::checksum(&rt));
        let expired = whole_game::expired(&rt);
        let game = format::Game { time, checksum, world, resources, expired, sequences };
        frame::wrap(|file| {
            postcard::to_extend(&game, file).expect("it holds nothing that can fail")
        })
    }

    /// Ends the running game, and puts in its place the one that [`save_game`](Self::save_game)
    /// wrote. Entities have the same handles and query order, and later spawns get the same handles.
    ///
    /// The scheduler and `state` may be new or in use. [Register](crate::durable::Commands::register)
    /// the bodies first. Every running sequence is cancelled, and cleans up in the old world, which
    /// is then dropped whatever components it has. What the list does not name in `state` is kept.
    ///
    /// ```
    /// # use hecs_wait::{Scheduler, rollback::Components};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
    /// let components = Components::new().with_saved::<String>("name");
    /// let ghost = scheduler.spawn_for(&mut world, (String::from("ghost"),), 2.0);
    /// scheduler.tick(&mut world, 1.0);
    /// let save = scheduler.save_game(&mut world, &components)?;
    ///
    /// let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
    /// scheduler.load_game(&mut world, &components, &save)?;
    /// assert_eq!(*world.get::<&String>(ghost)?, "ghost");
    /// scheduler.tick(&mut world, 1.0);
    /// assert!(!world.contains(ghost));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the save is damaged or of a newer format, or has a component, resource or sequence that
    /// this game does not know or cannot read. Nothing has then been changed.
    ///
    /// # Panics
    /// Inside a sequence. A panic in a sequence's clean-up is raised once the game is loaded.
    #[doc(alias("quickload", "deserialize"))]
    #[track_caller]
    pub fn load_game(
        &mut self,
        state: &mut S,
        components: &Components,
        bytes: &[u8],
    ) -> Result<(), Error> {
        poll::refuse_nesting();
        let (core, (version, body)) = (&self.core, frame::unwrap(bytes)?);
        let (read, loading) = while_loading(core, Location::caller(), |loading| {
            loading.version.set(version);
            let Ok((game, [])) = postcard::take_from_bytes::<format::Game<'_>>(body) else {
                return Err(Error::damaged("it is malformed"));
            };
            Ok((world::read(&game.world, components)?, game))
        });
        let (mut world, game) = read?;
        let load = CheckedLoad::new(&loading, game.time).map_err(Error::damaged)?;
        let values = read_resources(&game.resources, components, state)?;
        let sequences = durable::save::read::<S>(core, version, &game.sequences.0)?;

        let timers =
            Scope::enter(core, Some(&mut *state), |scope| load.commit(scope, Some(sequences)));
        whole_game::finish_load(&mut core.runtime(), &mut world, game.checksum);
        whole_game::list_expired(&mut core.runtime(), &timers, &game.expired);
        let old_world = mem::replace(state.world(), world);
        for ReadResource { resource, value } in values {
            resource.find(state).expect("it has been found before").assign(&*value);
        }
        drop(old_world);
        core.panics.raise_first();
        Ok(())
    }
}

struct ReadResource<'a> {
    resource: &'a Resource,
    value: Box<dyn Value>,
}

fn read_resources<'a, S: 'static>(
    saved: &[(&str, Blob<'_>)],
    components: &'a Components,
    state: &mut S,
) -> Result<Vec<ReadResource<'a>>, Error> {
    let read = |(name, bytes): &(&str, Blob<'_>)| {
        let resource = components.resource(name).ok_or_else(|| {
            let text = format!(
                "the save has the resource {name:?}, which `Components` does not list: add it with \
                 `with_resource`"
            );
            Error::new(ErrorKind::UnknownResource, text)
        })?;
        resource.find(state)?;
        Ok(ReadResource { resource, value: resource.read(&bytes.0)? })
    };
    saved.iter().map(read).collect()
}
