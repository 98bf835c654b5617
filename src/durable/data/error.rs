use std::fmt;

/// How deeply a value may nest. Each list, map, struct, variant and `Some` is one level.
pub(super) const MAX_DEPTH: u32 = 256;

/// Why a value could not be written or read. It is one word, so that a `Result` fits a register.
#[derive(Debug)]
#[expect(clippy::box_collection, reason = "a `String` is three words")]
pub(crate) struct Error(Box<String>);

pub(super) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub(super) fn new(cause: impl fmt::Display) -> Self {
        Self(Box::new(cause.to_string()))
    }

    #[cold]
    pub(super) fn too_deep() -> Self {
        Self::new(format_args!("it nests deeper than the limit of {MAX_DEPTH} levels"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }
}
