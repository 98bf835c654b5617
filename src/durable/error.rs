use std::fmt;

/// Why a game could not be saved, loaded, copied into a checkpoint or restored. Nothing has then
/// been changed.
///
/// Its text names the cause and says what to do. Match on its [`kind`](Self::kind).
///
/// ```
/// # use hecs_wait::rollback::{Components, ErrorKind};
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let error = scheduler.load_game(&mut world, &Components::new(), b"junk").unwrap_err();
/// let message = match error.kind() {
///     ErrorKind::Damaged => "This save is damaged.",
///     ErrorKind::NewerFormat => "Update the game to load this save.",
///     _ => "This save is from another version of the game.",
/// };
/// assert_eq!(message, "This save is damaged.");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    text: String,
}

/// What went wrong, in an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes are not a save, or have been changed or cut short.
    Damaged,
    /// A later release of this library wrote the save.
    NewerFormat,
    /// The game or the save is past a [limit](crate::manual::saving#limits).
    TooLarge,
    /// An entity in the save has a component whose name the list lacks.
    UnknownComponent,
    /// The save has a resource whose name the list lacks.
    UnknownResource,
    /// The save has a sequence whose name and version have neither a body nor an upgrade.
    UnknownBody,
    /// A value does not fit its type: a patch has changed the type, or its `Serialize` failed.
    InvalidValue,
    /// A body makes other calls than its journal holds.
    ReplayFailed,
    /// An entity has a component that is not in the list.
    UnlistedComponent,
    /// An entity has a component that is listed only for checkpoints, with `with` or `with_timer`.
    UnsavedComponent,
    /// A plain sequence, tween, guard or wait is alive, or a `Timer` is outside the world.
    NotDurable,
    /// A component or resource holds a `Signal`, `Promise` or `Token`, which a copy would share.
    SharedState,
    /// The checkpoint, or a sequence or timer in the world, belongs to another scheduler.
    OtherScheduler,
    /// A resource is listed for another type of game state than the scheduler's.
    OtherState,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }

    /// Returns what went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    #[cold]
    pub(crate) fn damaged(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, cause)
    }

    /// The text, without what `Display` puts in front of it.
    pub(crate) fn into_cause(self) -> String {
        self.text
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind == ErrorKind::Damaged {
            f.write_str("the save is damaged: ")?;
        }
        f.write_str(&self.text)
    }
}

impl std::error::Error for Error {}
