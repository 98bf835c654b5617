//! Saving and loading clocks and timers, around the game's own data.

mod envelope;
mod error;
mod format;
mod load;
pub(crate) mod part;
mod timer;
mod timer_format;

use std::{fmt, marker::PhantomData, panic::Location, rc::Rc};

use envelope::{Envelope, EnvelopeSeed};
pub use error::LoadError;
pub(crate) use format::{SavedTime, VERSION};
pub(crate) use load::CheckedLoad;
use part::DurableSequences;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeSeed, Error},
};
use timer::Loading;
pub(crate) use timer::{while_loading, while_saving};

use crate::{
    GameState, Scheduler,
    runtime::{Core, poll, saving},
};

/// A scheduler's clocks together with the game's data, ready for any serde format.
///
/// [`Scheduler::save`] makes one. Nothing is read until it is serialized.
#[must_use = "nothing is saved until this is serialized"]
pub struct Save<'a, T: ?Sized> {
    core: &'a Rc<Core>,
    game: &'a T,
}

impl<T: Serialize + ?Sized> Serialize for Save<'_, T> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        let sequences = self.core.write_part().map_err(serde::ser::Error::custom)?;
        let (core, saved_wakers) = (&self.core, self.core.saved_wakers());
        saving::report_unsaved_wakes(&mut core.runtime(), |key| core.is_saved(key), saved_wakers);
        let time = SavedTime::of(&self.core.runtime());
        let envelope = Envelope { format_version: VERSION, time, game: self.game, sequences };
        let (written, left_out) = while_saving(self.core, || envelope.serialize(serializer));
        written.inspect(|_| saving::report_unsaved_lifetimes(&mut self.core.runtime(), &left_out))
    }
}

impl<T: ?Sized> fmt::Debug for Save<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save").finish_non_exhaustive()
    }
}

/// A save that has been read but not yet checked. The closure given to [`Scheduler::load_with`]
/// returns one. It cannot be deserialized anywhere else.
pub struct Loaded<T>(Envelope<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Loaded<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let loading = Loading::current().ok_or_else(|| {
            D::Error::custom("a save can only be deserialized inside `Scheduler::load_with`")
        })?;
        let seed = EnvelopeSeed { version: &loading.version, game: PhantomData };
        seed.deserialize(deserializer).map(Self)
    }
}

impl<T> fmt::Debug for Loaded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded").finish_non_exhaustive()
    }
}

/// # Saving and loading
///
/// These need the `serde` feature.
impl<S: GameState> Scheduler<S> {
    /// Wraps the game's data together with this scheduler's clocks, time scale, pause and
    /// `max_delta`. Serialize the result with any serde format.
    ///
    /// The data may hold this scheduler's [`Timer`](crate::Timer)s anywhere, usually as components
    /// in a world that hecs serializes. Timers cannot be serialized in any other way.
    ///
    /// [Durable sequences](crate::manual::durable) are saved too. Plain sequences, their time
    /// guards and the [`expired`](crate::Commands::expired) lists are not. A running
    /// `Timer<Lifetime>` that the data leaves out is reported.
    ///
    /// This is for a game with a format of its own. With the `durable` feature, `save_game` saves the
    /// world too, and refuses what would be lost. [The manual](crate::manual::saving) has both.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use hecs_wait::Timer;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Fuse;
    /// # let bomb = world.spawn(());
    /// let fuse = scheduler.timer::<Fuse>(bomb, 3.0);
    /// scheduler.tick(&mut world, 1.0);
    /// let json = serde_json::to_string(&scheduler.save(&fuse))?;
    ///
    /// scheduler.tick(&mut world, 5.0);
    /// let mut reader = serde_json::Deserializer::from_str(&json);
    /// let fuse: Timer<Fuse> = scheduler.load(&mut world, &mut reader)?;
    /// assert_eq!(scheduler.remaining(&fuse), Duration::from_secs(2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "serialize")]
    pub fn save<'a, T: Serialize + ?Sized>(&'a self, game: &'a T) -> Save<'a, T> {
        Save { core: &self.core, game }
    }

    /// Reads a [`Save`], ends the running game, and returns the saved data with its timers running.
    /// The clocks and any durable sequences are put back as they were saved.
    ///
    /// Put the returned data in place before the next tick, and start its plain sequences again.
    ///
    /// `outgoing` is the state of the game that ends. Every running sequence is cancelled and
    /// dropped here, so that its clean-up acts on that state and not on the loaded one. Timers from
    /// before the load stop for good, guards on entities end, and the `expired` lists are emptied.
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.tick(&mut world, 5.0);
    /// let json = serde_json::to_string(&scheduler.save("the crypt"))?;
    /// scheduler.tick(&mut world, 60.0);
    ///
    /// let level: String = scheduler.load(&mut world, &mut serde_json::Deserializer::from_str(&json))?;
    /// assert_eq!(level, "the crypt");
    /// assert_eq!(scheduler.elapsed(Clock::Game).as_secs(), 5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the save is damaged, is of a newer format, or holds a durable sequence that cannot be
    /// rebuilt. Neither the scheduler nor `outgoing` has then been changed.
    ///
    /// # Panics
    /// Inside a sequence. A panic in a sequence's clean-up is treated as in [`tick`](Self::tick).
    #[doc(alias = "deserialize")]
    #[track_caller]
    pub fn load<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        &mut self,
        outgoing: &mut S,
        deserializer: D,
    ) -> Result<T, LoadError<D::Error>> {
        self.load_seed(outgoing, PhantomData, deserializer)
    }

    /// Like [`load`](Self::load), for data that needs some context to deserialize. `seed` reads the
    /// game's part of the save.
    ///
    /// ```
    /// use serde::de::{Deserialize, DeserializeSeed, Deserializer};
    ///
    /// /// Turns a saved index into one of the game's levels.
    /// struct Levels(&'static [&'static str]);
    ///
    /// impl<'de> DeserializeSeed<'de> for Levels {
    ///     type Value = Option<&'static str>;
    ///
    ///     fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Self::Value, D::Error> {
    ///         Ok(self.0.get(usize::deserialize(reader)?).copied())
    ///     }
    /// }
    ///
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let save = serde_json::to_value(scheduler.save(&1))?;
    /// let level = scheduler.load_seed(&mut world, Levels(&["town", "crypt"]), &save)?;
    /// assert_eq!(level, Some("crypt"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for `load`.
    #[track_caller]
    pub fn load_seed<'de, T: DeserializeSeed<'de>, D: Deserializer<'de>>(
        &mut self,
        outgoing: &mut S,
        seed: T,
        deserializer: D,
    ) -> Result<T::Value, LoadError<D::Error>> {
        self.load_envelope(outgoing, |loading| {
            EnvelopeSeed { version: &loading.version, game: seed }.deserialize(deserializer)
        })
    }

    /// Like [`load`](Self::load), for a format that offers a function such as `from_reader` and
    /// keeps its deserializer private. Call that function in `read`.
    ///
    /// ```
    /// # use hecs_wait::{Scheduler, Timer};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
    /// # struct Fuse;
    /// # let fuse = scheduler.timer::<Fuse>(world.spawn(()), 3.0);
    /// let mut bytes = Vec::new();
    /// ciborium::into_writer(&scheduler.save(&fuse), &mut bytes)?;
    ///
    /// let fuse: Timer<Fuse> =
    ///     scheduler.load_with(&mut world, || ciborium::from_reader(bytes.as_slice()))?;
    /// assert_eq!(scheduler.remaining(&fuse).as_secs(), 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for `load`.
    #[track_caller]
    pub fn load_with<T, E>(
        &mut self,
        outgoing: &mut S,
        read: impl FnOnce() -> Result<Loaded<T>, E>,
    ) -> Result<T, LoadError<E>> {
        self.load_envelope(outgoing, |_| read().map(|loaded| loaded.0))
    }

    #[track_caller]
    fn load_envelope<T, E>(
        &mut self,
        outgoing: &mut S,
        read: impl FnOnce(&Loading) -> Result<Envelope<T>, E>,
    ) -> Result<T, LoadError<E>> {
        let (read, loading) = while_loading(&self.core, Location::caller(), read);
        let Envelope { time, game, sequences, .. } =
            read.map_err(|error| match loading.version.get() {
                1..=VERSION => LoadError::Unreadable(error),
                0 => LoadError::Invalid("there is no format version 0".into()),
                newer => LoadError::NewerVersion(newer),
            })?;
        let load = CheckedLoad::new(&loading, time).map_err(LoadError::Invalid)?;
        let version = loading.version.get();
        let sequences = sequences.map(|part| part.read::<S, E>(&self.core, version)).transpose()?;
        poll::lend(&self.core, outgoing, |scope| load.commit(scope, sequences));
        Ok(game)
    }
}
